package changes_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestDiff(t *testing.T) {
	crd := func(properties string) string {
		return `{<<CustomResourceDefinition w>>, spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {` + properties + `}}}}}}]}}`
	}
	for name, test := range map[string]struct {
		before, after string
		want          []string
	}{
		"keys":               {`{a: 1, b: {c: false}}`, `{b: {c: true}, d: 0}`, []string{"removed a", "changed b.c", "added d"}},
		"another type":       {`{a: "1"}`, `{a: 1}`, []string{"changed a"}},
		"an item in front":   {`{env: [{name: b, value: x}]}`, `{env: [{name: a}, {name: b, value: z}]}`, []string{"changed env[name=b].value", "added env[name=a]"}},
		"another order":      {`{env: [{name: a}, {name: b}]}`, `{env: [{name: b}, {name: a}]}`, []string{"reordered env"}},
		"a key that repeats": {`{m: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]}`, `{m: [{name: v, mountPath: /b}]}`, []string{`removed m[mountPath="/a"]`}},
		"a number as key":    {`{p: [{port: 80}, {port: 81}]}`, `{p: [{port: 81}]}`, []string{`removed p[port="80"]`}},
		"no key":             {`{args: [a, b, c, d]}`, `{args: [x, a, b, e]}`, []string{"added args[0]", "changed args[3]", "removed args[3]"}},
		"a schema": {
			crd(`size: {type: integer}, old: {type: string}, items: {items: {properties: {properties: {type: string}}}}`),
			crd(`size: {type: string}, new: {type: string}, items: {items: {properties: {properties: {type: integer}}}}`),
			[]string{"changed v1 spec.items[*].properties (type)", "added v1 spec.new", "removed v1 spec.old", "changed v1 spec.size (type)"},
		},
	} {
		before, _ := sketch.Arguments(t, test.before).JSON().(map[string]any)
		after, _ := sketch.Arguments(t, test.after).JSON().(map[string]any)
		var got []string
		for _, field := range changes.Diff(before, after) {
			got = append(got, string(field.Change)+" "+cmp.Or(field.Schema, field.Path.String()))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
