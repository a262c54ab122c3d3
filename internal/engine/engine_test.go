package engine

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

type object = map[string]any

func configMapComposition(value any) *expr.Value {
	return expr.FromJSON(object{
		"name": "note", "kind": "Note", "revision": "1",
		"resources": object{"config": object{"template": object{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "note"}, "data": object{"text": value},
		}}},
	})
}

func TestACompositionIsLoadedOnceForItsContentAndPlaces(t *testing.T) {
	var e Engine
	first, problems := e.Load(configMapComposition("1"))
	if first == nil {
		t.Fatal(problems)
	}
	for name, test := range map[string]struct {
		arguments *expr.Value
		shared    bool
	}{
		"the same again": {configMapComposition("1"), true},
		"another text":   {configMapComposition("2"), false},
		"another type":   {configMapComposition(int64(1)), false},
		"an unknown":     {configMapComposition(expr.Unknown{}), false},
		"another place":  {configMapComposition("1").At(diag.Argument("composition")), false},
	} {
		if again, _ := e.Load(test.arguments); (again == first) != test.shared {
			t.Errorf("%s: shared is %t", name, again == first)
		}
	}
}

func TestOnlyADeploymentNeedsARevision(t *testing.T) {
	var e Engine
	draft, _ := e.Load(configMapComposition("a").With("revision", nil))
	instance := expr.FromJSON(object{"name": "one"})
	if text, problems := Compile(draft, instance); text == "" {
		t.Errorf("a draft does not compile: %v", problems)
	}
	if deployment, problems := Instance(draft, instance, policy.Terraform); deployment != nil || !problems.Has(diag.UnstableIdentity) {
		t.Errorf("a draft's instance gives %v", problems)
	}
	if deployment, problems := Definition(draft, policy.Terraform, expr.String("")); deployment != nil || !problems.Has(diag.UnstableIdentity) {
		t.Errorf("a draft's definition gives %v", problems)
	}
}

func TestAnUnknownLeafLeavesEveryDocumentEmptyWithoutAnError(t *testing.T) {
	var e Engine
	c, problems := e.Load(configMapComposition(expr.Unknown{}))
	instance := expr.FromJSON(object{"name": "one"})
	inspection, ofInspect := Inspect(c)
	planned, ofPlan := Plan(c, instance)
	compiled, ofCompile := Compile(c, instance)
	if text := inspection + planned + compiled + Graph(c); c == nil || text != "" {
		t.Errorf("got %q", text)
	}
	for _, found := range []diag.List{problems, ofInspect, ofPlan, ofCompile} {
		if found.HasErrors() {
			t.Error(found)
		}
	}
}
