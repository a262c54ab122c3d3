package expr

import (
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

func TestViewSchemaIsShared(t *testing.T) {
	schema := ObjectSchema(map[string]spec.Schema{"ports": *spec.ArrayProperty(spec.Int64Property())})
	ports := viewSchemaOf(schema).Properties()["ports"]
	if again := viewSchemaOf(schema).Properties()["ports"]; again != ports {
		t.Error("a second look made another adapter")
	}
	if item := ports.Items(); item.Type() != "integer" || item.Items() != nil || item.Properties() != nil {
		t.Errorf("the items are %q, with the items %v and the properties %v", item.Type(), item.Items(), item.Properties())
	}
}
