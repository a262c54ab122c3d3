package k8sops

import (
	"cmp"
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// recover makes up for an inventory that someone deleted, from the marks of the
// objects that bear the caller's token or, if it has none, any of the owner's.
// Their edges and field records are lost.
func (e *Executor) recover(ctx context.Context, owner artifact.Owner, caller Caller, report *reporter) (artifact.Inventory, error) {
	objects, err := e.markedObjects(ctx, owner, caller.Known)
	if err != nil {
		return artifact.Inventory{}, err
	}
	inventory := artifact.Inventory{Owner: owner, Target: policy.Direct, Host: caller.Host, Token: caller.Token, Phase: artifact.PhaseIncomplete}
	found := entries{}
	for _, object := range objects {
		entry, token := entryFromMarks(object), write.TokenOf(object, owner)
		if token == "" || (caller.Token != "" && token != caller.Token) || entry.Key() == owner.InventoryRef().Key() {
			continue
		}
		found[entry.Key()], inventory.Token = entry, cmp.Or(inventory.Token, token)
		if token != inventory.Token && !slices.Contains(inventory.Supersedes, token) {
			inventory.Supersedes = append(inventory.Supersedes, token)
		}
		if entry.Role == artifact.RoleInstance || entry.Role == artifact.RoleGraph {
			inventory.Target = policy.KRO
		}
	}
	singletons, err := e.recoverSingletons(ctx, owner, inventory.Token, found.sorted())
	if err != nil {
		return artifact.Inventory{}, err
	}
	if inventory.Entries = append(found.sorted(), singletons...); len(inventory.Entries) > 0 {
		report.add(diag.Warningf(diag.InventoryLost, "%s, the inventory of %s, was deleted, so its objects were found by their marks", owner.InventoryRef(), owner).
			Fix("An apply writes it again."))
	}
	return inventory, nil
}

// admitUnlisted keeps the standalone host from resuming objects whose inventory is lost.
func (r *run) admitUnlisted(ctx context.Context) error {
	if !r.unlisted || r.creates() || r.Override || r.consumer {
		return nil
	}
	return forEach(ctx, r.book.inventory(true).Entries, func(ctx context.Context, _ int, entry artifact.Entry) error {
		if entry.WrittenByKRO() || isSingleton(entry) || r.home != nil && entry.Node == r.home.ID {
			return nil // the home goes ahead of the inventory, so a killed run leaves it without one
		}
		live, err := r.client.GetManaged(ctx, entry.Ref)
		switch {
		case passes(err), cluster.Is(err, cluster.Forbidden):
			return nil // its write waits for that, or reports it
		case err == nil && write.TokenOf(live, r.plan.Owner) != "" && cluster.Meta(live).GetDeletionTimestamp() == nil:
			return hostUnknown(r.plan.Owner)
		}
		return err
	})
}

func hostUnknown(owner artifact.Owner) error {
	return diag.Errorf(diag.ManagedElsewhere, "without its inventory, nothing shows that Terraform or OpenTofu does not manage %s", owner).
		Fix("If neither does, use --force.")
}

// markedObjects reads the known objects, the owner's namespace, and the objects with our label in it.
func (e *Executor) markedObjects(ctx context.Context, owner artifact.Owner, known []artifact.Ref) ([]cluster.Object, error) {
	// A dead aggregated API must not hold this up: of its kinds, we have the known objects.
	served, err := e.client.NamespacedKinds(ctx)
	if len(served) == 0 {
		return nil, err
	}
	listed := make([][]cluster.Object, len(served))
	err = forEach(ctx, served, func(ctx context.Context, i int, kind cluster.Resource) (err error) {
		listed[i], err = e.client.ListMetadata(ctx, cluster.Selection{
			APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: owner.HomeNamespace(), Labels: artifact.ManagedLabel + "=true",
		})
		if cluster.Is(err, cluster.Forbidden, cluster.Unsupported, cluster.WebhookNotReady) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// The home is written ahead of the inventory, so it may be all that a run has left.
	known = append(slices.Clip(known), artifact.Ref{APIVersion: "v1", Kind: "Namespace", Name: owner.HomeNamespace()})
	read := make([]cluster.Object, len(known))
	err = forEach(ctx, known, func(ctx context.Context, i int, ref artifact.Ref) (err error) {
		if ref.Namespace == "" {
			ref.Namespace = owner.Namespace // a cluster-scoped kind drops it
		}
		if read[i], err = e.client.Get(ctx, ref); cluster.Is(err, cluster.Invalid, cluster.Forbidden) {
			return nil // its name is an expression, or it is one of KRO's children
		}
		return err
	})
	return append(slices.Concat(listed...), read...), err
}

var rolesByID = map[string]artifact.Role{
	artifact.InstanceID: artifact.RoleInstance, artifact.GraphID: artifact.RoleGraph, artifact.SecretsID: artifact.RolePinnedSecrets,
}

func entryFromMarks(object cluster.Object) artifact.Entry {
	marks := cluster.Meta(object).GetAnnotations()
	entry := artifact.Entry{
		Ref: artifact.RefOf(object), Node: marks[artifact.NodeAnnotation], Role: artifact.RoleApplication,
		Lifecycle: policy.Owned(), Adopted: marks[artifact.AdoptedAnnotation] == "true",
	}
	entry.Lifecycle.Deletion = policy.Deletion(marks[artifact.DeletionAnnotation])
	if role, ok := rolesByID[entry.Node]; ok {
		entry.Role = role
	}
	if _, recorded := marks[artifact.ConsumersAnnotation]; recorded {
		entry.Lifecycle.Sharing, entry.Lifecycle.UnusedEvidence = policy.Shareable, policy.Consumers
	}
	return entry
}
