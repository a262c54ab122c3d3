// Package instances finds the custom resources that KRO runs for a ResourceGraphDefinition (RGD).
package instances

import (
	"cmp"
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Lister is the client's List or ListMetadata.
type Lister func(context.Context, cluster.Selection) ([]cluster.Object, error)

// Of lists the objects of an RGD's kind, but for those that KRO runs for another RGD. A nil RGD has none.
func Of(ctx context.Context, list Lister, rgd cluster.Object) ([]cluster.Object, error) {
	kind, name := artifact.InstanceKind(rgd), artifact.RefOf(rgd).Name
	if kind.Kind == "" {
		return nil, nil
	}
	objects, err := list(ctx, cluster.SelectKind(kind))
	return slices.DeleteFunc(objects, func(object cluster.Object) bool {
		return cmp.Or(cluster.Meta(object).GetLabels()[artifact.KROGraphLabel], name) != name
	}), err
}
