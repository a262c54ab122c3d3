package engine

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestADocumentIsRefusedForWhatADeploymentWouldBe(t *testing.T) {
	for _, target := range []string{"direct", "kro"} {
		arguments := configMapComposition("${schema.spec.note}").With("target", expr.String(target)).
			With("schema", expr.FromJSON(object{"note": "string"})).
			With("inputs", expr.FromJSON(object{"image": object{"artifact": object{"outputs": []any{"ref"}}}}))
		c, _ := new(Engine).Load(arguments)
		unset := expr.FromJSON(object{"name": "one"})
		planned, ofPlan := Plan(c, unset)
		compiled, ofCompile := Compile(c, unset.With("artifacts", expr.FromJSON(object{"image": object{"ref": "r"}})))
		if planned+compiled != "" || !ofPlan.Has(diag.ExpressionFailed) || !ofCompile.Has(diag.ExpressionFailed) {
			t.Errorf("on %s, got %v and %v", target, ofPlan, ofCompile)
		}
		if planned, problems := Plan(c, unset.With("spec", expr.FromJSON(object{"note": "a"}))); planned == "" {
			t.Errorf("on %s, a sound spec without artifact outputs gives %v", target, problems)
		}
	}
}
