package preview_test

import (
	"encoding/json"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestDrifted(t *testing.T) {
	changed := func(path string, live any) artifact.FieldDrift {
		parsed, err := expr.ParsePath(path)
		if err != nil {
			t.Fatal(err)
		}
		return artifact.FieldDrift{Path: parsed, Live: live, Absent: live == nil}
	}
	of := func(name string, fields ...artifact.FieldDrift) artifact.Drift {
		return artifact.Drift{Ref: artifact.Ref{Kind: "Widget", Namespace: "x", Name: name}, Fields: fields, Missing: fields == nil}
	}
	widget := func(spec string) string { return `{<<Widget>>, spec: ` + spec + `}` }
	for name, c := range map[string]struct {
		entry string
		drift artifact.Drift
		want  string
	}{
		"a value":       {widget(`{a: 1, big: 9007199254740993}`), of("w", changed("spec.a", 2)), widget(`{a: 2, big: 9007199254740993}`)},
		"a lost field":  {widget(`{a: 1, b: 2}`), of("w", changed("spec.a", nil)), widget(`{b: 2}`)},
		"lost items":    {widget(`{l: [a, b, c]}`), of("w", changed("spec.l[0]", nil), changed("spec.l[2]", nil)), widget(`{l: [b]}`)},
		"an added item": {widget(`{l: [a, b]}`), of("w", changed("spec.l[0]", nil), changed("spec.l[2]", "c")), widget(`{l: [b, c]}`)},
		"an added map":  {widget(`{a: 1}`), of("w", changed("spec.m.k", 2)), widget(`{a: 1, m: {k: 2}}`)},
		"a mask":        {widget(`{p: <sensitive>}`), of("w", changed("spec.p", "leak")), widget(`{p: <sensitive> (changed in the cluster)}`)},
		"above a mask":  {widget(`{p: <sensitive>}`), of("w", changed("spec", map[string]any{"p": "leak"})), widget(`<sensitive> (changed in the cluster)`)},
		"beside a mask": {widget(`{l: [a, <sensitive>]}`), of("w", changed("spec.l[0]", "leak")), widget(`{l: [<sensitive> (changed in the cluster), <sensitive>]}`)},
		"in a summary":  {widget(`{s: "${a.spec}"}`), of("w", changed("spec.s.x", 1)), widget(`{s: "${a.spec} (changed in the cluster)"}`)},
		"nowhere":       {widget(`{a: 1}`), of("w", changed("spec.a", 1)), `{<<Widget>>, spec: {a: 1}, (drift): Widget x/w differs}`},
		"an item":       {`{a: {k: 1}, b: {k: 1}}`, of("b", changed("k", 2)), `{a: {k: 1}, b: {k: 2}}`},
		"a lost item":   {`{x/a: {k: 1}, z/a: {k: 1}}`, of("a"), `{z/a: {k: 1}}`},
		"a live name":   {`{"${x}": {k: 1}}`, of("a"), `{"${x}": {k: 1}, (drift): Widget x/a differs}`},
	} {
		t.Run(name, func(t *testing.T) {
			got, present := preview.Drifted(sketch.JSON(t, sketch.Arguments(t, c.entry).JSON()), []artifact.Drift{c.drift})
			if !present {
				t.Fatal("the entry is gone")
			}
			sketch.WantTree(t, json.RawMessage(got), c.want)
		})
	}
	if _, present := preview.Drifted(`{"apiVersion":"v1"}`, []artifact.Drift{of("w")}); present {
		t.Error("an object that is missing is still shown")
	}
}
