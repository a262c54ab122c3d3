package artifact

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names one object in a cluster.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Key is what makes two Refs the same object. The version is no part of it.
type Key struct {
	Group, Kind, Namespace, Name string
}

// RefOf returns the Ref of an object.
func RefOf(object map[string]any) Ref {
	metadata, _ := object["metadata"].(map[string]any)
	text := func(field any) string {
		s, _ := field.(string)
		return s
	}
	return Ref{text(object["apiVersion"]), text(object["kind"]), text(metadata["namespace"]), text(metadata["name"])}
}

// GroupVersionKind returns the object's type.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// GroupKind returns the object's type, without its version.
func (r Ref) GroupKind() schema.GroupKind { return r.GroupVersionKind().GroupKind() }

// Key returns the object's identity.
func (r Ref) Key() Key { return Key{r.GroupKind().Group, r.Kind, r.Namespace, r.Name} }

// String names the object for a message: "Deployment shop/web".
func (r Ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// AsOwner gives the instance that a Ref stands for, as that of a singleton does.
func (r Ref) AsOwner() Owner {
	return Owner{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// SystemNamespace holds the inventories and pinned Secrets of cluster-scoped instances.
const SystemNamespace = "typekro-system"

// definitionNamespace holds the inventories of compositions. It is one that
// every cluster has, so that destroying a composition leaves nothing behind.
const definitionNamespace = "default"

// Owner is who a plan's objects belong to: an instance or, if Name is empty,
// a composition, for its shared objects.
type Owner struct {
	// Composition is the composition's name. It is no part of an instance's identity.
	Composition string `json:"composition"`
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	// Namespace is empty for a cluster-scoped instance.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// IsDefinition reports whether o is a composition and not an instance.
func (o Owner) IsDefinition() bool { return o.Name == "" }

// Ref returns an instance's custom resource, as it is on kro.
func (o Owner) Ref() Ref { return Ref{o.APIVersion, o.Kind, o.Namespace, o.Name} }

// ID identifies the owner, in annotations and for import: GROUP/KIND/NAMESPACE/NAME,
// with no namespace for cluster scope, or a composition's name.
func (o Owner) ID() string {
	if o.IsDefinition() {
		return o.Composition
	}
	return path.Join(o.Ref().GroupKind().Group, o.Kind, o.Namespace, o.Name)
}

// ParseOwner reads an ID. It holds no version, so APIVersion is "GROUP/".
func ParseOwner(id string) (Owner, error) {
	parts := strings.Split(id, "/")
	switch {
	case slices.Contains(parts, "") || slices.Contains(parts, ".") || slices.Contains(parts, ".."):
	case len(parts) == 1:
		return Owner{Composition: id}, nil
	case len(parts) == 3:
		return Owner{APIVersion: parts[0] + "/", Kind: parts[1], Name: parts[2]}, nil
	case len(parts) == 4:
		return Owner{APIVersion: parts[0] + "/", Kind: parts[1], Namespace: parts[2], Name: parts[3]}, nil
	}
	return Owner{}, fmt.Errorf("%q is not GROUP/KIND/NAMESPACE/NAME, GROUP/KIND/NAME or a composition's name", id)
}

// String names the owner for a message.
func (o Owner) String() string {
	if o.IsDefinition() {
		return "composition " + o.Composition
	}
	return o.Ref().String()
}

// InventoryNamespace is where the owner's inventory and pinned Secret are.
func (o Owner) InventoryNamespace() string {
	switch {
	case o.IsDefinition():
		return definitionNamespace
	case o.Namespace == "":
		return SystemNamespace
	default:
		return o.Namespace
	}
}

// NamespaceKey identifies the Namespace that holds the object.
func (r Ref) NamespaceKey() Key { return Key{Kind: "Namespace", Name: r.Namespace} }

// InventoryRef returns the ConfigMap that holds the owner's inventory.
func (o Owner) InventoryRef() Ref {
	name := NamePrefix(o.Kind) + o.Name
	if o.IsDefinition() {
		// A kind has no dots, so this is never an instance's.
		name = "typekro.composition." + o.Composition
	}
	return Ref{"v1", "ConfigMap", o.InventoryNamespace(), name}
}

// SecretsRef returns the Secret that pins an instance's sensitive inputs.
func (o Owner) SecretsRef() Ref {
	return Ref{"v1", "Secret", o.InventoryNamespace(), NamePrefix(o.Kind) + o.Name + SecretsSuffix}
}

// NamePrefix starts the names of the inventories and pinned Secrets of a kind's instances.
func NamePrefix(kind string) string { return "typekro-" + strings.ToLower(kind) + "-" }

// SecretsSuffix ends the name of a pinned Secret.
const SecretsSuffix = "-inputs"
