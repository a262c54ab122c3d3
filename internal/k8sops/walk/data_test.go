package walk

import (
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestASchemaRulesOutAFieldThatAStructureLacks(t *testing.T) {
	zone := expr.ObjectSchema(map[string]spec.Schema{"address": *spec.StringProperty()})
	schema := expr.ObjectSchema(map[string]spec.Schema{"byName": *spec.MapProperty(zone), "list": *spec.ArrayProperty(zone), "raw": *expr.ObjectSchema(nil)})
	for _, test := range []struct {
		path expr.Path
		want bool
	}{
		{expr.Keys("other"), true},
		{expr.Keys("byName", "east", "address"), false},
		{expr.Keys("byName", "east", "other"), true},
		{expr.Keys("list").Index(0).Key("other"), true},
		{expr.Keys("raw", "other"), false},
	} {
		if got := rulesOut(schema, test.path); got != test.want {
			t.Errorf("%s is ruled out: %v", test.path, got)
		}
	}
}
