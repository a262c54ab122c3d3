package k8sops

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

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
// that is made of it.
func (r *run) dropWithdrawnKeys(ctx context.Context, nodes []*node) []failure {
	var failures []failure
	for _, n := range nodes {
		if n.Role != artifact.RoleGraphChild || !kinds.IsSecret(n.Identity.GroupKind()) {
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
	ref, unmanaged := artifact.RefOf(secret), fields.UnmanagedKeys(secret, kroManager)
	earlier, listed := r.book.earlier[ref.Key()]
	if listed && earlier.AppliedKeys == nil && len(unmanaged) > 0 {
		r.add(diag.Warningf(diag.NotUpdated, "%s has keys that nobody manages, and as the last apply did not follow it to the end, nothing shows whether they have left its template", ref).
			On(n.ID, "").Fix("If they have, remove them, as KRO cannot."))
	}
	entry, removed := r.entryOf(n, ref), map[string]any{}
	entry.AppliedKeys = appliedKeys(secret)
	for _, key := range unmanaged {
		// A key that admission has added has no manager either, and must stay.
		if digest := keyDigest(secret, key); slices.Contains(earlier.AppliedKeys, digest) {
			removed[key], entry.AppliedKeys = nil, append(entry.AppliedKeys, digest) // the removal may fail
		}
	}
	if r.book.settle(entry, false); len(removed) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": cluster.Meta(secret).GetResourceVersion()}, "data": removed})
	if err != nil {
		return err
	}
	_, err = r.client.Patch(ctx, ref, types.MergePatchType, patch, cluster.WriteOptions{FieldManager: policy.DefaultFieldManager})
	switch {
	case cluster.Is(err, cluster.Conflict):
		if secret, err = r.client.Get(ctx, ref); secret != nil {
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

// appliedKeys gives a digest of each key that KRO sends as stringData. It is never nil.
func appliedKeys(secret cluster.Object) []string {
	digests := []string{}
	for _, managed := range cluster.Meta(secret).GetManagedFields() {
		var owned struct {
			StringData map[string]struct{} `json:"f:stringData"`
		}
		if managed.Manager != kroManager || managed.FieldsV1 == nil || json.Unmarshal(managed.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		for field := range owned.StringData {
			digests = append(digests, keyDigest(secret, strings.TrimPrefix(field, "f:")))
		}
	}
	slices.Sort(digests)
	return digests
}

// keyDigest stands for a key in the inventory, as its name may come from a secret.
func keyDigest(secret cluster.Object, key string) string {
	sum := sha256.Sum256([]byte(cluster.UID(secret) + " " + key))
	return hex.EncodeToString(sum[:6])
}
