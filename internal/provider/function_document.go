package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// documentFunction turns a composition, and perhaps more, into text. Its
// parameters take unknown values, since a resource's computed attributes are
// unknown during a plan and are no part of the composition.
type documentFunction struct {
	engine               *engine.Engine
	name                 string
	summary, description string
	// parameters are those after the composition.
	parameters []function.Parameter
	variadic   function.Parameter
	// run gets the composition, which is nil while it is unknown, and the other
	// arguments. Those of the variadic parameter come as one tuple.
	run func(c *engine.Composition, arguments []tftypes.Value) (types.String, diag.List)
}

func documentFunctions(e *engine.Engine) []documentFunction {
	return []documentFunction{{
		engine: e, name: "inspect", summary: "Describe a composition, as JSON",
		description: "Returns the inspection as canonical, versioned JSON: the composition's identity, schemas, inputs, nodes and needs.",
		run: func(c *engine.Composition, _ []tftypes.Value) (types.String, diag.List) {
			text, problems := engine.Inspect(c)
			return knownUnlessEmpty(text), problems
		},
	}, {
		engine: e, name: "plan", summary: "Plan an instance, as JSON", parameters: []function.Parameter{instanceParameter},
		description: "Returns the desired-state plan as canonical, versioned JSON. It is symbolic, and the same for either target.",
		run:         ofInstance(engine.Plan),
	}, {
		engine: e, name: "compile", summary: "Compile an instance for its target, as JSON", parameters: []function.Parameter{instanceParameter},
		description: "Returns the artifact plan as canonical, versioned JSON: what is written, in which order, and under which policies.",
		run:         ofInstance(engine.Compile),
	}, {
		engine: e, name: "graph", summary: "Draw a composition",
		description: "Returns a Mermaid diagram of the composition's nodes and typed edges.",
		run: func(c *engine.Composition, _ []tftypes.Value) (types.String, diag.List) {
			return knownUnlessEmpty(engine.Graph(c)), nil
		},
	}, renderFunction(e)}
}

var instanceParameter = function.DynamicParameter{
	Name: "instance", AllowUnknownValues: true,
	MarkdownDescription: "An object with the arguments of `typekro_instance`, such as `{ name = \"shop\", spec = { image = \"nginx\" } }`.",
}

func ofInstance(document func(*engine.Composition, *expr.Value) (string, diag.List)) func(*engine.Composition, []tftypes.Value) (types.String, diag.List) {
	return func(c *engine.Composition, arguments []tftypes.Value) (types.String, diag.List) {
		instance, problems := instanceArguments(arguments[0])
		text, found := document(c, instance)
		return knownUnlessEmpty(text), append(problems, found...)
	}
}

func knownUnlessEmpty(text string) types.String {
	if text == "" {
		return types.StringUnknown()
	}
	return types.StringValue(text)
}

func (f documentFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = f.name
}

func (f documentFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	composition := function.DynamicParameter{
		Name: "composition", AllowUnknownValues: true,
		MarkdownDescription: "A `typekro_composition`, or any object with the same keys.",
	}
	resp.Definition = function.Definition{
		Summary:             f.summary,
		MarkdownDescription: f.description + " It needs no cluster.",
		Parameters:          append([]function.Parameter{composition}, f.parameters...),
		VariadicParameter:   f.variadic,
		Return:              function.StringReturn{},
	}
}

func (f documentFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	arguments := make([]tftypes.Value, 1+len(f.parameters))
	if f.variadic != nil {
		arguments = append(arguments, tftypes.Value{})
	}
	for i := range arguments {
		var argument attr.Value
		resp.Error = req.Arguments.GetArgument(ctx, i, &argument)
		if resp.Error != nil {
			return
		}
		value, err := argument.ToTerraformValue(ctx)
		if err != nil {
			resp.Error = function.NewArgumentFuncError(int64(i), err.Error())
			return
		}
		arguments[i] = value
	}
	loaded, problems := loadComposition(f.engine, arguments[0], diag.Argument("composition"))
	result, found := f.run(loaded, arguments[1:])
	resp.Error = tfvalue.FunctionError(append(problems, found...))
	if resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, result)
	}
}
