package specschema_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
)

func TestAMapTakesAnyKeyWithAValueOfItsType(t *testing.T) {
	schema, problems := specschema.Parse(expr.FromJSON(map[string]any{"sizes": "map[string]map[string]integer"}), nil)
	if problems.HasErrors() {
		t.Fatal(problems.Err())
	}
	for value, valid := range map[any]bool{int64(1): true, true: false} {
		_, problems := schema.Admit(expr.FromJSON(expr.Keys("sizes", "north", "small").Set(nil, value)))
		if problems.HasErrors() == valid {
			t.Errorf("with the value %v: %v", value, problems)
		}
	}
}
