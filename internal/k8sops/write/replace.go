package write

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// replaceMutable falls back to patches if the server or another manager has set an
// immutable field, such as a PVC's volume. Only a declared change may recreate an object.
func (u *update) replaceMutable(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	updated, err := u.replace(ctx, live, merged)
	if touchesImmutable(err) {
		updated, err = u.patch(ctx, live, merged)
	}
	if basis := u.basis; touchesImmutable(err) && basis.Exclusive {
		basis.Exclusive = false
		return u.patch(ctx, live, u.held.stamp(u.Declared.Merge(live, basis)))
	}
	return updated, err
}

// replace keeps the finalizers and owners, which protect more than the object's content.
func (u *update) replace(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	object := u.successor(u.Declared.Replacement(live, u.basis), live)
	for _, path := range []expr.Path{expr.Keys("metadata", "finalizers"), expr.Keys("metadata", "ownerReferences"), fields.ManagedFields} {
		if value, found := path.Get(merged); found {
			object = path.Set(object, value)
		}
	}
	object = withKROKeys(object, merged)
	return u.send(ctx, object, func(options cluster.WriteOptions) (cluster.Result, error) {
		return u.client.Update(ctx, object, options)
	})
}

// withKROKeys copies KRO's labels and annotations. Without them it could not delete the children of a custom resource.
func withKROKeys(object, from cluster.Object) cluster.Object {
	for field, entries := range map[string]map[string]string{"labels": cluster.Meta(from).GetLabels(), "annotations": cluster.Meta(from).GetAnnotations()} {
		for key, value := range entries {
			if artifact.IsKROKey(key) {
				object = expr.Keys("metadata", field, key).Set(object, value)
			}
		}
	}
	return object
}
