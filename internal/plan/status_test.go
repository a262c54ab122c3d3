package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestStatusProjections(t *testing.T) {
	c := sketch.Composition(t, `
schema: {size: integer}
resources: {web: {template: {<<Service web>>}}}
status_modes: {local: client-only, local.kept: native}
status:
	ip: ${web.spec.clusterIP}
	size: ${schema.spec.size}
	url: http://${web.spec.clusterIP}
	tier: gold
	local: {uid: "${web.metadata.uid}", kept: "${web.metadata.name}"}`)
	var got []string
	for _, p := range c.Status.Projections {
		got = append(got, fmt.Sprintf("%s %s %s %s", p.Path, p.Source, p.Mode, p.PersistedPath))
	}
	want := []string{
		"ip live-resource auto status.ip", "local.kept live-resource native status.local.kept", "local.uid client-only client-only ",
		"size desired-spec auto status.size", "tier static auto ", "url derived auto status.url",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	const shared = `type: object, properties: {ip: {type: string}, size: {type: integer}, url: {type: string}, `
	sketch.WantTree(t, c.Status.PersistedSchema.OpenAPI, `{`+shared+`local: {type: object, properties: {kept: {type: string}}}}}`)
	sketch.WantTree(t, c.Status.HydratedSchema.OpenAPI,
		`{`+shared+`tier: {type: string}, local: {type: object, properties: {kept: {type: string}, uid: {type: string}}}}}`)
	if inspection, _ := c.Inspect(); len(inspection.Diagnostics) != 1 || !inspection.Diagnostics.Has(diag.StatusClientOnly) {
		t.Errorf("want a note on tier alone, got %v", inspection.Diagnostics)
	}
}

func TestFaultyStatusModes(t *testing.T) {
	checkAll(t, map[string]faulty{
		"native constant": says(`{status: {a: x}, status_modes: {a: native}}`, `UNSUPPORTED_CAPABILITY|At status.a.`),
		"unknown path":    says(`{status: {ready: x}, status_modes: {redy: auto}}`, `At status_modes.redy.|Did you mean "ready"?`),
		"KRO's names":     says(`status: {state: "${schema.metadata.name}", conditions: []}`),
	})
}
