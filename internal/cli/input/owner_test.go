package input

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

func TestOwner(t *testing.T) {
	for operands, want := range map[string]artifact.Owner{
		"web/shop":                     {Kind: "web", Name: "shop"},
		"Web shop.eu":                  {Kind: "Web", Name: "shop.eu"},
		"web.kro.run/shop":             {APIVersion: "kro.run/", Kind: "web", Name: "shop"},
		"kro.run/Web/prod/shop":        {APIVersion: "kro.run/", Kind: "Web", Namespace: "prod", Name: "shop"},
		"kro.run/Web/shop":             {APIVersion: "kro.run/", Kind: "Web", Name: "shop"},
		"composition/web":              {Composition: "web"},
		"composition.example.com/mine": {APIVersion: "example.com/", Kind: "composition", Name: "mine"},
		"web":                          {}, "web/": {}, "/shop": {}, ".kro.run/shop": {}, "web/a web/b": {}, "web/a b": {}, "a/b/c/d/e": {},
	} {
		got, problems := Owner(strings.Fields(operands))
		if got != want || problems.HasErrors() != (want == artifact.Owner{}) {
			t.Errorf("%s: got %#v, %v", operands, got, problems)
		}
	}
}
