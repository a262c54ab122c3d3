package kro

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// removeSecretKeys removes from KRO's Secrets the keys that have left their templates.
// KRO cannot: to the server it manages stringData, and not the data that is made of it.
func (k Instance) removeSecretKeys(ctx context.Context, nodes []*walk.Node) []walk.Failure {
	var failures []walk.Failure
	for _, n := range nodes {
		if n.Role != artifact.RoleGraphChild || !kinds.IsSecret(n.Identity.GroupKind()) {
			continue
		}
		for _, secret := range n.Objects() {
			reread := func() (cluster.Object, error) { return k.Walker.Client.Get(ctx, artifact.RefOf(secret)) }
			err := retry.OnConflict(ctx, secret, reread, func(secret cluster.Object) error {
				if secret == nil {
					return nil
				}
				return k.removeKeysOf(ctx, n, secret)
			})
			if err != nil {
				failures = append(failures, walk.Failure{Node: n, Err: err})
			}
		}
	}
	return failures
}

func (k Instance) removeKeysOf(ctx context.Context, n *walk.Node, secret cluster.Object) error {
	ref, unmanaged, reporter := artifact.RefOf(secret), fields.UnmanagedKeys(secret, FieldManager), k.Walker.Reporter
	earlier, listed := k.Journal.Tracker.Earlier(ref)
	if listed && earlier.AppliedKeys == nil && len(unmanaged) > 0 {
		reporter.Add(diag.Warningf(diag.NotUpdated, "%s has keys that no field manager owns, and that may be left over from an earlier template", ref).
			On(n.ID, "").Fix("Compare its keys with the template, and remove the old ones with kubectl. KRO cannot remove them."))
	}
	entry, removed := n.Entry(ref), map[string]any{}
	entry.AppliedKeys = []string{}
	for _, key := range fields.StringDataKeys(secret, FieldManager) {
		entry.AppliedKeys = append(entry.AppliedKeys, keyDigest(secret, key))
	}
	slices.Sort(entry.AppliedKeys)
	for _, key := range unmanaged {
		// A key that admission has added has no manager either, and must stay.
		if digest := keyDigest(secret, key); slices.Contains(earlier.AppliedKeys, digest) {
			removed[key], entry.AppliedKeys = nil, append(entry.AppliedKeys, digest) // the removal may fail
		}
	}
	k.Journal.Tracker.Record(entry, false)
	if len(removed) == 0 {
		return nil
	}
	if err := k.Journal.BeforeWrite(ctx); err != nil {
		return err
	}
	_, err := k.Walker.Client.PatchUnchanged(cluster.Because(ctx, "keys have left the Secret's template"), secret, map[string]any{"data": removed}, cluster.WriteOptions{})
	switch {
	case cluster.Is(err, cluster.Forbidden, cluster.Invalid):
		reporter.Add(diag.Warningf(diag.NotUpdated, "%s still has keys that were removed from its template, as KRO cannot remove them: %s", ref, err).
			On(n.ID, "").Fix("Delete the Secret, and KRO creates it again without them."))
		return nil
	case err == nil:
		reporter.Emit(report.Event{Node: n.ID, Ref: ref, Action: report.Updated})
	}
	return err
}

// keyDigest stands for a key in the inventory, as its name may come from a secret.
func keyDigest(secret cluster.Object, key string) string {
	sum := sha256.Sum256([]byte(cluster.UID(secret) + " " + key))
	return hex.EncodeToString(sum[:6])
}
