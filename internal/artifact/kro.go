package artifact

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// KRO's own labels.
const (
	// KROGraphLabel, on an instance and on a generated CRD, is the name of the RGD.
	KROGraphLabel = "kro.run/resource-graph-definition-name"

	// These name the instance that an object is a child of.
	KROInstanceIDLabel        = "kro.run/instance-id"
	KROInstanceNameLabel      = "kro.run/instance-name"
	KROInstanceNamespaceLabel = "kro.run/instance-namespace"
	KROInstanceKindLabel      = "kro.run/instance-kind"
	KROInstanceGroupLabel     = "kro.run/instance-group"

	// KROManagedByLabel is "kro" on every child, whatever its template says.
	KROManagedByLabel = "app.kubernetes.io/managed-by"
	// KRONodeLabel is the id of a child's node.
	KRONodeLabel = "kro.run/node-id"
	// KROPartOfLabel is the one by which KRO finds the children to prune or delete.
	KROPartOfLabel = "applyset.kubernetes.io/part-of"
)

// IsKROKey reports whether a label or annotation is one of KRO's.
func IsKROKey(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return prefix == "kro.run" || prefix == "internal.kro.run" || prefix == "applyset.kubernetes.io"
}

// IsAddedByKRO reports whether a label or annotation is one that KRO puts on an instance or a child.
func IsAddedByKRO(key string, value any) bool {
	return IsKROKey(key) || key == KROManagedByLabel && value == "kro"
}

// InstanceKind gives the kind that an RGD defines.
func InstanceKind(rgd map[string]any) schema.GroupVersionKind {
	field := func(name string) string {
		value, _ := expr.Keys("spec", "schema", name).Get(rgd)
		text, _ := value.(string)
		return text
	}
	return schema.GroupVersionKind{Group: cmp.Or(field("group"), "kro.run"), Version: cmp.Or(field("apiVersion"), "v1alpha1"), Kind: field("kind")}
}

// Sparse flags, in an RGD, a map that stands for an object with fields that are
// left out while they are null. KRO needs one dyn(); the second is the flag.
func Sparse(object *expr.Term) *expr.Term { return expr.Call("dyn", expr.Call("dyn", object)) }

// SparseStart is how the text of a Sparse term starts.
const SparseStart = "dyn(dyn({"

// HoistRefused is the error for Namespaces that are to be hoisted, and are KRO's children now.
func HoistRefused(namespaces ...Ref) diag.Diagnostic {
	return diag.Errorf(diag.HoistConflict, "KRO owns %s, and deletes a Namespace that leaves its graph, with all that is in it", Enumerate(namespaces)).
		Fix("Set hoist_namespaces = false on the composition, so that its Namespaces stay in the graph.")
}

// GraphRef names the RGD of a plan for the kro target.
func (p *Plan) GraphRef() (Ref, bool) {
	graph, found := p.Resource(GraphID)
	if !found {
		return Ref{}, false
	}
	name, _ := graph.Identity.Name.Text()
	return Ref{APIVersion: graph.Identity.APIVersion, Kind: graph.Identity.Kind, Name: name}, true
}

// GraphDigestOf gives the Plan.GraphDigest that an RGD was written with, or "" if we did not write it.
func GraphDigestOf(rgd map[string]any) string {
	annotation, _ := expr.Keys("metadata", "annotations", GraphAnnotation).Get(rgd)
	digest, _ := annotation.(string)
	return digest
}
