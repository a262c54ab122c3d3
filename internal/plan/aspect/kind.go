package aspect

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// objectKind is what aspects need to know of the kind of a subject.
type objectKind struct {
	schema.GroupKind
	// known is false while the object's type is unknown.
	known bool
	// schema is nil for a custom kind.
	schema               *spec.Schema
	hasPods              bool
	podSpec, podMetadata expr.Path
}

func kindOf(object *expr.Value) objectKind {
	apiVersion, kind := lookUp(object, "apiVersion"), lookUp(object, "kind")
	apiVersionText, _ := apiVersion.Text()
	kindText, _ := kind.Text()
	gvk := schema.FromAPIVersionAndKind(apiVersionText, kindText)
	k := objectKind{GroupKind: gvk.GroupKind(), known: !apiVersion.IsUnknown() && !kind.IsUnknown(), schema: kinds.Schema(gvk)}
	k.podSpec, k.podMetadata, k.hasPods = kinds.PodTemplatePaths(k.GroupKind)
	return k
}

// resolve spells out podSpec and podMetadata. It is false if the kind has no Pods.
func (k objectKind) resolve(path expr.Path) (expr.Path, bool) {
	switch path[0].Key {
	case "podSpec":
		return k.podSpec.Join(path[1:]...), k.hasPods
	case "podMetadata":
		return k.podMetadata.Join(path[1:]...), k.hasPods
	default:
		return path, true
	}
}
