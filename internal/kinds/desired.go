package kinds

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Canonicalizer rewrites a template into the form in which the API server will
// keep it. Its id and revision enter the digests, so a change to what a released
// one does needs a new revision.
type Canonicalizer struct {
	ID, Revision string
	// Apply is idempotent, and decides nothing that depends on an expression or an unknown value.
	Apply func(template *expr.Value) *expr.Value
}

var desiredCanonicalizers = map[schema.GroupVersionKind]Canonicalizer{
	NetworkPolicy.WithVersion("v1"): {"kubernetes.networking.k8s.io/network-policy", "1", canonicalNetworkPolicy},
}

// DesiredCanonicalizer returns the canonicalizer of a kind's templates, if it has one.
func DesiredCanonicalizer(gvk schema.GroupVersionKind) (Canonicalizer, bool) {
	canonicalizer, ok := desiredCanonicalizers[gvk]
	return canonicalizer, ok
}

// canonicalNetworkPolicy drops empty lists of rules, as the server does: to KRO
// they would be drift that never ends. It also spells out the policy types.
func canonicalNetworkPolicy(template *expr.Value) *expr.Value {
	spec := template.Get("spec")
	if !spec.Is(expr.ObjectKind) {
		return template
	}
	for _, rules := range []string{"ingress", "egress"} {
		if isEmptyList(spec.Get(rules)) {
			spec = spec.With(rules, nil)
		}
	}
	if types := spec.Get("policyTypes"); types.IsNull() || isEmptyList(types) {
		if egress := spec.Get("egress"); egress.IsNull() || hasLiteralItem(egress) {
			spec = spec.With("policyTypes", expr.FromJSON(impliedPolicyTypes(!egress.IsNull())).At(spec.Where()))
		}
	}
	return template.With("spec", spec)
}

func isEmptyList(v *expr.Value) bool { return v.Is(expr.ListKind) && len(v.Items) == 0 }

// hasLiteralItem reports whether v is a list that is sure not to be empty. An
// item that is an expression may turn out to be omitted.
func hasLiteralItem(v *expr.Value) bool {
	return v.Is(expr.ListKind) && slices.ContainsFunc(v.Items, func(item *expr.Value) bool { return item.Is(expr.ObjectKind) })
}

// WithoutNullItems returns a template of a built-in kind without the null items of its lists, which the server
// would read as empty strings or objects. Free-form fields and custom kinds keep their nulls, as those may have a
// meaning.
func WithoutNullItems(gvk schema.GroupVersionKind, template *expr.Value) *expr.Value {
	if !template.Contains((*expr.Value).IsNull) {
		return template
	}
	return withoutNullItems(template, Schema(gvk))
}

func withoutNullItems(v *expr.Value, s *spec.Schema) *expr.Value {
	switch {
	case s == nil:
	case v.Is(expr.ListKind) && s.Items != nil:
		var items []*expr.Value
		for _, item := range v.Items {
			if !item.IsNull() {
				items = append(items, withoutNullItems(item, s.Items.Schema))
			}
		}
		return expr.List(items...).At(v.Place)
	case v.Is(expr.ObjectKind):
		fields := maps.Clone(v.Fields)
		for key, field := range fields {
			if property, declared := s.Properties[key]; declared {
				fields[key] = withoutNullItems(field, &property)
			}
		}
		return expr.Object(fields).At(v.Place)
	}
	return v
}
