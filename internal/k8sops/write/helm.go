package write

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// helmAnnotations are those by which a later helm install of the same name would claim an object.
var helmAnnotations = []string{"meta.helm.sh/release-name", "meta.helm.sh/release-namespace"}

// withoutHelmClaim takes Helm's annotations off a chart's object that is being adopted.
func (u *update) withoutHelmClaim(object cluster.Object) cluster.Object {
	if !u.Entry.OfChart || u.held.Relation.IsWritable() {
		return object
	}
	for _, key := range helmAnnotations {
		path := expr.Keys("metadata", "annotations", key)
		if _, isDeclared := path.Get(u.Declared.Object()); !isDeclared {
			object, _ = path.Remove(object).(cluster.Object)
		}
	}
	return object
}

// helmManagers lists the field managers of an object that are Helm. It names itself after the program's file.
func helmManagers(live cluster.Object) []string {
	var names []string
	for _, entry := range cluster.Meta(live).GetManagedFields() {
		if entry.Manager == "helm" || entry.Manager == "helm.exe" || strings.HasPrefix(entry.Manager, "terraform-provider-helm") {
			names = append(names, entry.Manager)
		}
	}
	return slices.Compact(names)
}
