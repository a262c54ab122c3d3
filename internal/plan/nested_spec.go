package plan

import (
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
)

// nestedSpec is the spec of a flattened composition, in the outer one's terms.
type nestedSpec struct {
	id     string
	spec   *expr.Value
	schema *specschema.Schema
	// activation holds the conditions under which the spec matters.
	activation []*expr.Value
}

func (n nestedSpec) rewrite(change func(*expr.Value) *expr.Value) nestedSpec {
	n.spec, n.activation = change(n.spec), change(expr.List(n.activation...)).Items
	return n
}

func (n nestedSpec) admit(spec *expr.Value) diag.List {
	_, problems := n.schema.Admit(spec.At(n.spec.Place))
	for i := range problems {
		problems[i].Node = n.id
	}
	return problems
}

// transitionRule is a validation rule that compares a field with its earlier value.
type transitionRule struct{ field, source string }

func transitionRules(schema *extv1.JSONSchemaProps) []transitionRule {
	var rules []transitionRule
	specschema.Walk(schema, func(path expr.Path, field *extv1.JSONSchemaProps) {
		for _, validation := range field.XValidations {
			if strings.Contains(validation.Rule, "oldSelf") {
				rules = append(rules, transitionRule{path.String(), validation.Rule})
			}
		}
	})
	return rules
}

// checkTransitionRules warns of each rule of a nested schema that compares a
// field with its earlier value, unless the outer schema keeps the same rule.
// No nested spec is stored, so there is no earlier value.
func (n nestedSpec) checkTransitionRules(outerSchema *specschema.Schema) diag.List {
	var warnings diag.List
	outer := map[transitionRule]bool{}
	for _, rule := range transitionRules(outerSchema.OpenAPI) {
		outer[rule] = true
	}
	for _, rule := range transitionRules(n.schema.OpenAPI) {
		path, _ := expr.ParsePath(rule.field)
		given := n.spec
		for len(path) > 0 && given.Is(expr.ObjectKind) && path[0].Kind == expr.KeyStep {
			given, path = given.Get(path[0].Key), path[1:]
		}
		references := given.References()
		if len(references) == 0 || len(references) == 1 && references[0].Root == expr.InstanceRoot && len(references[0].Path) > 0 &&
			outer[transitionRule{references[0].Path[1:].Join(path...).String(), rule.source}] {
			continue
		}
		warnings.Add(diag.Warningf(diag.Unsupported, "the rule %q is not kept, as a nested spec is never stored", rule.source).On(n.id, "spec."+rule.field).
			At(given.Place).Fix("Put the same marker, such as immutable=true, on the outer field that is passed in."))
	}
	return warnings
}
