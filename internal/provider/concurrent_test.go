package provider

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// Terraform plans ten resources at a time. They share the cache of compositions and the session.
func TestConcurrentPlansGetTheirOwnCompositionAndShareTheSession(t *testing.T) {
	type object = map[string]any
	const typeName, instances = "typekro_instance", 8
	server, valueType := NewServer("test"), servedSchemas(t).ResourceSchemas[typeName].ValueType()
	encode := func(value tftypes.Value) *tfprotov6.DynamicValue {
		encoded, err := tfprotov6.NewDynamicValue(valueType, value)
		if err != nil {
			t.Fatal(err)
		}
		return &encoded
	}

	var running sync.WaitGroup
	var duplicates atomic.Int32
	// Each instance is planned twice, and half of them share each of two compositions.
	for i := range 2 * instances {
		name, edition := fmt.Sprint("note-", i%instances), fmt.Sprint("edition-", i%2)
		config := tfvalue.Attributes{"name": tfvalue.TextOrNull(name), "composition": tfvalue.FromJSON(object{
			"name": "note", "kind": "Note", "revision": "1", "target": "direct",
			"resources": object{"config": object{"template": object{
				"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "${schema.metadata.name}"},
				"data": object{"text": "${schema.metadata.name} in " + edition},
			}}},
		})}.As(valueType)
		request := &tfprotov6.PlanResourceChangeRequest{
			TypeName: typeName, Config: encode(config), ProposedNewState: encode(config), PriorState: encode(tfvalue.Null(valueType)),
		}
		running.Go(func() {
			response, err := server.PlanResourceChange(t.Context(), request)
			switch {
			case err == nil && len(response.Diagnostics) == 1 && strings.Contains(response.Diagnostics[0].Summary, string(diag.DuplicateCreate)):
				duplicates.Add(1)
			case err != nil || len(response.Diagnostics) > 0:
				t.Errorf("%s: %v %+v", name, err, response)
			default:
				planned, err := response.PlannedState.Unmarshal(valueType)
				if preview := tfvalue.AttributesOf(planned).Nested("objects").Text("config"); !strings.Contains(preview, name+" in "+edition) {
					t.Errorf("%s of %s is planned as %s, %v", name, edition, preview, err)
				}
			}
		})
	}
	running.Wait()
	if duplicates.Load() != instances {
		t.Errorf("%d plans were refused as duplicates, want %d", duplicates.Load(), instances)
	}
}
