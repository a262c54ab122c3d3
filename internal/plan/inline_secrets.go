package plan

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// allowInlineSecrets says how to set that argument, which an RGD has no place for.
var allowInlineSecrets = diag.Text{
	Provider: "set allow_inline_secrets = true",
	CLI:      "put `allow_inline_secrets: true` in a YAML file, and give that with a further -f",
}

// checkInlineSecret refuses a Secret whose data comes only from the configuration.
// isTemplate says that it is an entry's own template, and so may hold expressions.
func checkInlineSecret(id string, intent policy.Intent, isTemplate bool) diag.List {
	if !kinds.IsSecret(intent.Identity.GroupKind()) {
		return nil
	}
	data := kinds.SecretValues(intent.Desired)
	isEmpty := !data.Contains(func(leaf *expr.Value) bool { return !leaf.Equal(expr.String("")) })
	if isEmpty || data.HasUnknown() || comesFromElsewhere(data, intent) {
		return nil
	}
	// The source line is left out: it would show the very secret.
	place := intent.Desired.Get("kind").Where()
	place.Source = ""
	remedy := "Declare inputs = { NAME = { sensitive = true } }, write ${inputs.NAME} here"
	if intent.Chart != nil {
		remedy = "The Secret holds a text of the chart's values. Declare inputs = { NAME = { sensitive = true } }, write ${inputs.NAME} in the values"
	} else if !isTemplate {
		remedy = "Manifests and prerequisites hold no expressions. Move the Secret to an entry with a template, " +
			"declare inputs = { NAME = { sensitive = true } }, write ${inputs.NAME} as its data"
	}
	return diag.List{diag.Errorf(diag.InlineSecret, "the Secret's data is all literal or from spec, so it would be stored in state and in plan files").On(id, "").At(place).
		Fix("%s, and give the value %s. If the data is no secret, %s.", remedy, policy.SecretValues, allowInlineSecrets)}
}

// checkPrerequisiteSecrets checks a definition's own prerequisites. Those of a nested composition follow its own setting.
func checkPrerequisiteSecrets(definition *Definition) diag.List {
	if definition.AllowInlineSecrets {
		return nil
	}
	var problems diag.List
	for i, id := range objectIDs(definition.Prerequisites) {
		object := definition.Prerequisites[i]
		problems.Add(checkInlineSecret(id, policy.Intent{Desired: object, Identity: policy.IdentityOf(object, "")}, false)...)
	}
	return problems
}

// instanceUID is what a generated password is seeded with.
var instanceUID = expr.Keys("metadata", "uid")

// comesFromElsewhere reports whether a Secret's data reads more than the configuration:
// a sensitive input, another object, or the instance's UID.
func comesFromElsewhere(data *expr.Value, intent policy.Intent) bool {
	return slices.ContainsFunc(withIteratedLists(data, intent).References(), func(reference expr.Reference) bool {
		if reference.Root == expr.InstanceRoot {
			return reference.Path.HasPrefix(instanceUID)
		}
		return !intent.IsIterator(reference.Root)
	})
}

// withIteratedLists returns a list of the value, and the lists whose items it reads.
func withIteratedLists(value *expr.Value, intent policy.Intent) *expr.Value {
	sources := expr.List(value)
	for _, iterator := range intent.Iteration {
		if slices.Contains(value.Roots(), iterator.Name) {
			sources.Items = append(sources.Items, iterator.List)
		}
	}
	return sources
}

// shortestSecret is the length below which a value is taken for a word that happens to be in a Secret.
const shortestSecret = 4

// holdsGivenText reports whether a Secret's data has a string of the values in it, or is part of a YAML text of those.
func (r *renderedChart) holdsGivenText(secret *expr.Value) bool {
	for path, leaf := range kinds.SecretValues(secret).Leaves() {
		text, _ := leaf.Text()
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err == nil && path[0].Key == "data" {
			text = string(decoded)
		}
		if slices.ContainsFunc(r.given, func(given string) bool {
			return min(len(given), len(text)) >= shortestSecret && (strings.Contains(text, given) || strings.Contains(given, text))
		}) {
			return true
		}
	}
	return false
}
