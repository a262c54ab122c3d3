package kro

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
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
			if err := k.removeKeysOf(ctx, n, secret); err != nil {
				failures = append(failures, walk.Failure{Node: n, Err: err})
			}
		}
	}
	return failures
}

func (k Instance) removeKeysOf(ctx context.Context, n *walk.Node, inHand cluster.Object) error {
	ref, reporter := artifact.RefOf(inHand), k.Walker.Reporter
	var stale []string
	edit := write.Edit{Ref: ref, InHand: inHand, Before: k.Journal.BeforeWrite, Patch: func(secret cluster.Object) (map[string]any, error) {
		stale = k.recordKeys(n, secret)
		return removalOf(stale), nil
	}}
	err := edit.Send(cluster.Because(ctx, "keys have left the Secret's template"), k.Walker.Client)
	switch {
	case len(stale) == 0:
	case isRefusedPatch(err):
		reporter.Add(diag.Warningf(diag.NotUpdated, "%s still has keys that were removed from its template, as KRO cannot remove them: %s", ref, err).
			On(n.ID, "").Fix("Delete the Secret, and KRO creates it again without them."))
		return nil
	case err == nil:
		reporter.Emit(report.Event{Node: n.ID, Ref: ref, Action: report.Updated})
	}
	return err
}

// isRefusedPatch tells the server's refusal of the patch itself from one of a read, or of the inventory's write.
func isRefusedPatch(err error) bool {
	refusal, refused := errors.AsType[*cluster.Error](err)
	return refused && refusal.Verb == "patch" && cluster.Is(err, cluster.Forbidden, cluster.Invalid)
}

// recordKeys notes in the inventory which keys of a Secret have come from its template, and gives those that have left it.
func (k Instance) recordKeys(n *walk.Node, secret cluster.Object) (stale []string) {
	if secret == nil {
		return nil
	}
	entry := n.Entry(artifact.RefOf(secret))
	earlier, listed := k.Journal.Tracker.Earlier(entry.Ref)
	stale = staleKeys(secret, func(key string) bool { return slices.Contains(earlier.AppliedKeys, keyDigest(secret, key)) })
	mayLackKeys := listed && (earlier.AppliedKeys == nil || !k.WasReady)
	if mayLackKeys && len(fields.UnmanagedKeys(secret, FieldManager)) > len(stale) {
		k.Walker.Reporter.Add(diag.Warningf(diag.NotUpdated, "%s has keys that no field manager owns, and that may be left over from an earlier template", entry.Ref).
			On(n.ID, "").Fix("Compare its keys with the template, and remove the old ones with kubectl. KRO cannot remove them."))
	}
	entry.AppliedKeys = []string{}
	// The stale keys stay on record, as their removal may fail.
	for _, key := range slices.Concat(fields.StringDataKeys(secret, FieldManager), stale) {
		entry.AppliedKeys = append(entry.AppliedKeys, keyDigest(secret, key))
	}
	slices.Sort(entry.AppliedKeys)
	k.Journal.Tracker.Record(entry, false)
	return stale
}

// staleKeys gives the keys that KRO once applied, and that now have no manager. A key that admission has added has none either, and must stay.
func staleKeys(secret cluster.Object, wasApplied func(key string) bool) []string {
	return slices.DeleteFunc(fields.UnmanagedKeys(secret, FieldManager), func(key string) bool { return !wasApplied(key) })
}

// removalOf gives the patch that removes keys from a Secret.
func removalOf(keys []string) map[string]any {
	var patch map[string]any
	for _, key := range keys {
		patch = expr.Keys("data", key).Set(patch, nil)
	}
	return patch
}

// keyDigest stands for a key in the inventory, as its name may come from a secret.
func keyDigest(secret cluster.Object, key string) string {
	sum := sha256.Sum256([]byte(cluster.UID(secret) + " " + key))
	return hex.EncodeToString(sum[:6])
}
