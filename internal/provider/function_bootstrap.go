package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// bootstrapFunction is the function that gives the runtime bootstrap as a composition.
type bootstrapFunction struct{}

func (bootstrapFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "runtime_bootstrap"
}

func (bootstrapFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary:             "The runtime bootstrap, as a composition",
		MarkdownDescription: "Returns what `typekro_runtime_bootstrap` installs as a composition value, to render for GitOps or to extend. It downloads nothing, and needs no cluster.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "options", AllowUnknownValues: true,
			MarkdownDescription: "An object with the arguments of `typekro_runtime_bootstrap`, other than `flux_manifest_url`, `wait` and `timeouts`. " +
				"It needs `flux_manifest`, unless Flux is external. The composition has the label guard only with `label_guard_api_version`.",
		}},
		Return: function.DynamicReturn{},
	}
}

func (bootstrapFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var options types.Dynamic
	resp.Error = req.Arguments.Get(ctx, &options)
	if resp.Error != nil {
		return
	}
	given, err := options.ToTerraformValue(ctx)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	arguments, problems := tfvalue.ToExpr(given, diag.Place{})
	composition, found := bootstrap.Value(arguments)
	resp.Error = tfvalue.FunctionError(append(problems, found...))
	if resp.Error != nil {
		return
	}
	value := tfvalue.Unknown(tftypes.DynamicPseudoType)
	if composition != nil {
		value = tfvalue.FromJSON(composition.JSON())
	}
	result, err := types.DynamicType.ValueFromTerraform(ctx, value)
	resp.Error = tfvalue.FunctionError(diag.From(err, diag.InvalidDocument))
	if resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, result)
	}
}
