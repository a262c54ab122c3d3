package k8sops

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// dropWithdrawnKeys removes from KRO's Secrets the keys that have left their
// templates. KRO cannot: to the server it manages stringData, and not the data
// that is made of it. The first apply after an import changes no child.
func (r *run) dropWithdrawnKeys(ctx context.Context, nodes []*node) []failure {
	var failures []failure
	for _, n := range nodes {
		if r.Imported || n.Role != artifact.RoleGraphChild || !kinds.IsSecret(n.Identity.GroupKind()) {
			continue
		}
		secrets, _ := n.snapshot()
		for _, secret := range secrets {
			if err := r.dropKeysOf(ctx, n, secret); err != nil {
				failures = append(failures, failure{n, err})
			}
		}
	}
	return failures
}

func (r *run) dropKeysOf(ctx context.Context, n *node, secret cluster.Object) error {
	keys := fields.UnmanagedKeys(secret, kroManager)
	if len(keys) == 0 {
		return nil
	}
	ref, removed := artifact.RefOf(secret), map[string]any{}
	for _, key := range keys {
		removed[key] = nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": cluster.Meta(secret).GetResourceVersion()}, "data": removed})
	if err != nil {
		return err
	}
	_, err = r.client.Patch(ctx, ref, types.MergePatchType, patch, cluster.WriteOptions{FieldManager: policy.DefaultFieldManager})
	switch {
	case cluster.Is(err, cluster.Conflict):
		if secret, err = r.client.Get(ctx, ref); err == nil {
			return r.dropKeysOf(ctx, n, secret)
		}
	case cluster.Is(err, cluster.Forbidden, cluster.Invalid):
		r.add(diag.Warningf(diag.NotUpdated, "%s keeps keys that have left its template, as KRO cannot remove them: %s", ref, err).
			On(n.ID, "").Fix("Delete the Secret, and KRO makes it again without them."))
		return nil
	case err == nil:
		r.emit(Event{Node: n.ID, Ref: ref, Action: Updated})
	}
	return err
}
