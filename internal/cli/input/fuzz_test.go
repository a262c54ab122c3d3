package input

import (
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func FuzzSet(f *testing.F) {
	for _, pair := range []string{"image=1.10", "replicas=010", `a["b=c"].d[0]={e: [1]}`, "list[1]=x", "a[*]=1", "=", "a=\xff", "image.tag=null"} {
		f.Add(pair)
	}
	schema := &extv1.JSONSchemaProps{Type: "object", Properties: map[string]extv1.JSONSchemaProps{"image": {Type: "string"}, "replicas": {Type: "integer"}}}
	f.Fuzz(func(t *testing.T, pair string) {
		spec, problems := Instance{Set: []string{pair}}.spec(nil, schema, nil)
		if problems.HasErrors() {
			return
		}
		parts := assignment.FindStringSubmatch(pair)
		path, _ := expr.ParsePath(parts[1])
		if got, _ := path.Get(spec.JSON()); !spec.Is(expr.ObjectKind) || path.String() == "image" && got != parts[2] {
			t.Errorf("%q gives %v", pair, spec.JSON())
		}
	})
}

func FuzzOwner(f *testing.F) {
	for _, operand := range []string{"Web/shop", "web.kro.run/shop", "composition/web", "kro.run/Web/prod/shop", "./x", "a//b"} {
		f.Add(operand)
	}
	f.Fuzz(func(t *testing.T, operand string) {
		owner, problems := Owner([]string{operand})
		if named := owner.Composition != "" || owner.Kind != "" && owner.Name != ""; named == problems.Has(diag.Usage) {
			t.Errorf("%q gives %+v and %v", operand, owner, problems)
		}
	})
}
