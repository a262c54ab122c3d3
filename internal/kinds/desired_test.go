package kinds

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// template is object, with an expression for each EXPR and an unknown value for each UNKNOWN.
func template(t *testing.T, fields string) *expr.Value {
	t.Helper()
	expression, err := expr.Parse("schema.spec.rules")
	if err != nil {
		t.Fatal(err)
	}
	return expr.FromJSON(object(t, fields)).Map(func(leaf *expr.Value) *expr.Value {
		switch leaf.Literal {
		case "EXPR":
			return expr.Computed(expression)
		case "UNKNOWN":
			return expr.UnknownValue()
		}
		return leaf
	})
}

func TestNetworkPolicyCanonicalizer(t *testing.T) {
	canonicalizer, _ := DesiredCanonicalizer(NetworkPolicy.WithVersion("v1"))
	for given, want := range map[string]string{
		"spec: {podSelector: {}, ingress: [], egress: []}": "spec: {podSelector: {}, policyTypes: [Ingress]}",
		"spec: {egress: [{}]}":                             "spec: {egress: [{}], policyTypes: [Ingress, Egress]}",
		"spec: {egress: [{to: EXPR}], policyTypes: []}":    "spec: {egress: [{to: EXPR}], policyTypes: [Ingress, Egress]}",
		"spec: {egress: [], policyTypes: [Egress]}":        "spec: {policyTypes: [Egress]}",
		"spec: {ingress: EXPR}":                            "spec: {ingress: EXPR, policyTypes: [Ingress]}",
		"spec: {ingress: [], egress: EXPR}":                "spec: {egress: EXPR}",
		"spec: {egress: [EXPR]}":                           "spec: {egress: [EXPR]}",
		"spec: {egress: UNKNOWN}":                          "spec: {egress: UNKNOWN}",
		"spec: {policyTypes: UNKNOWN}":                     "spec: {policyTypes: UNKNOWN}",
		"spec: EXPR":                                       "spec: EXPR",
	} {
		original := template(t, given)
		got := canonicalizer.Apply(original)
		if !got.Equal(template(t, want)) {
			t.Errorf("%s became %v, want %s", given, got.JSON(), want)
		}
		if !canonicalizer.Apply(got).Equal(got) || !original.Equal(template(t, given)) {
			t.Errorf("%s: a second pass changed the result, or the first its argument", given)
		}
	}
}

func TestCanonicalizersGoByGroupVersionAndKind(t *testing.T) {
	for _, gvk := range []schema.GroupVersionKind{
		{Group: "projectcalico.org", Version: "v1", Kind: "NetworkPolicy"}, NetworkPolicy.WithVersion("v2"),
	} {
		if canonicalizer, ok := DesiredCanonicalizer(gvk); ok {
			t.Errorf("%s has canonicalizer %s", gvk, canonicalizer.ID)
		}
	}
}
