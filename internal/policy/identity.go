package policy

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Identity says which object is meant, as far as that is known before a plan runs.
type Identity struct {
	APIVersion string      `json:"apiVersion"`
	Kind       string      `json:"kind"`
	Name       *expr.Value `json:"name,omitempty"`
	Namespace  *expr.Value `json:"namespace,omitempty"`
	// Scope is empty for a kind that is unknown offline. The cluster decides.
	Scope Scope `json:"scope,omitempty"`
}

// ServerMetadata lists the metadata that only the server sets.
var ServerMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
}

// IdentityOf returns the identity of an object.
func IdentityOf(object *expr.Value, scope Scope) Identity {
	apiVersion, _ := object.Get("apiVersion").Text()
	kind, _ := object.Get("kind").Text()
	return Identity{apiVersion, kind, object.Get("metadata", "name"), object.Get("metadata", "namespace"), scope}
}

// NamespaceOr returns the object's namespace or, if it names none, the instance's.
func (i Identity) NamespaceOr(instanceNamespace *expr.Value) *expr.Value {
	if i.Namespace == nil || i.Namespace.Equal(expr.String("")) {
		return instanceNamespace
	}
	return i.Namespace
}

// Outline returns an object that has this identity, and nothing else.
func (i Identity) Outline() *expr.Value {
	return expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(i.APIVersion), "kind": expr.String(i.Kind),
		"metadata": expr.Object(map[string]*expr.Value{"name": i.Name, "namespace": i.Namespace}),
	})
}

// GroupVersionKind returns the object's type.
func (i Identity) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(i.APIVersion, i.Kind)
}

// GroupKind returns the object's type, without its version.
func (i Identity) GroupKind() schema.GroupKind { return i.GroupVersionKind().GroupKind() }
