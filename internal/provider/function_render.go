package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func renderFunction(e *engine.Engine) documentFunction {
	instance := instanceParameter
	instance.AllowNullValue = true
	instance.MarkdownDescription += " For the side `definition` it may be `{}`. Null works in Terraform only: OpenTofu calls no provider function " +
		"with a bare `null`, and leaves the result unknown."
	return documentFunction{
		engine: e, name: "render", summary: "Render a composition or an instance as YAML",
		description: "Returns YAML for kubectl or GitOps. The target `direct` refuses what only a live cluster could resolve.",
		parameters:  []function.Parameter{instance},
		variadic: function.DynamicParameter{
			Name: "options", AllowUnknownValues: true,
			MarkdownDescription: "An object with `side` (`bundle`, the default, `definition` or `instance`) and `allow_plaintext_secrets`, " +
				"which writes the instance's `secrets_wo` into the YAML. Of several objects, the later wins.",
		},
		run: renderYAML,
	}
}

func renderYAML(c *engine.Composition, arguments []tftypes.Value) (types.String, diag.List) {
	instance, problems := instanceArguments(arguments[0])
	given, found := tfvalue.ToExpr(arguments[1], diag.Argument("options"))
	problems.Add(found...)
	options, found := renderOptions(given)
	problems.Add(found...)
	if problems.HasErrors() || given.HasUnknown() {
		return types.StringUnknown(), problems
	}
	if secrets, ok := tfvalue.AttributesOf(arguments[0])[tfvalue.SecretsArgument]; ok && options.AllowPlaintextSecrets {
		if !secrets.IsFullyKnown() {
			return types.StringUnknown(), problems
		}
		options.Secrets, found = secretTexts(secrets)
		if found.HasErrors() {
			return types.StringUnknown(), found
		}
	}
	text, known, found := engine.Render(c, instance, options)
	problems.Add(found...)
	if !known {
		return types.StringUnknown(), problems
	}
	return types.StringValue(text), problems
}

// secretTexts reads secrets_wo where no schema has made it a map of strings.
func secretTexts(secrets tftypes.Value) (map[string]string, diag.List) {
	given, problems := tfvalue.ToExpr(secrets, diag.Argument(tfvalue.SecretsArgument))
	if !given.IsNull() && !given.Is(expr.ObjectKind) {
		problems.Add(diag.Errorf(diag.InvalidArgument, "this must be a map of strings, not %s", given.TypeName()).At(given.Place))
	}
	texts := map[string]string{}
	for _, name := range given.Keys() {
		if text, ok := given.Get(name).Text(); ok {
			texts[name] = text
		} else if secret := given.Get(name); !secret.IsNull() {
			problems.Add(diag.Errorf(diag.InvalidArgument, "a secret must be a string, not %s", secret.TypeName()).At(secret.Place))
		}
	}
	return texts, problems
}

func renderOptions(given *expr.Value) (render.Options, diag.List) {
	var problems diag.List
	merged := map[string]*expr.Value{}
	for _, object := range given.Items {
		if !object.Is(expr.ObjectKind) && !object.IsUnknown() {
			problems.Add(diag.Errorf(diag.InvalidArgument, "the options must be an object, not %s", object.TypeName()))
		}
		maps.Copy(merged, object.Fields)
	}
	var options render.Options
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		value := merged[key]
		text, _ := value.Text()
		allowed, isBool := value.Literal.(bool)
		switch {
		case key != "side" && key != "allow_plaintext_secrets":
			problems.Add(diag.Errorf(diag.InvalidArgument, "there is no option %q", key).Fix("The options are side and allow_plaintext_secrets."))
		case value.IsNull() || value.IsUnknown():
		case key == "side" && policy.Valid(render.Side(text)):
			options.Side = render.Side(text)
		case key == "side":
			problems.Add(diag.Errorf(diag.InvalidArgument, "side must be one of %q", policy.Names[render.Side]()))
		case isBool:
			options.AllowPlaintextSecrets = allowed
		default:
			problems.Add(diag.Errorf(diag.InvalidArgument, "allow_plaintext_secrets must be true or false"))
		}
	}
	return options, problems
}
