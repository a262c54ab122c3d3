package singleton

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/instances"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// HeldBy finds, for an instance whose inventory was deleted, the singletons that
// have it as a holder. They are to be deleted after its objects.
func (r Registry) HeldBy(ctx context.Context, recovered artifact.Inventory) ([]artifact.Entry, error) {
	if recovered.Token == "" || recovered.Owner.IsDefinition() {
		return nil, nil
	}
	var nodes []string
	for _, entry := range recovered.Entries {
		nodes = append(nodes, entry.Node)
	}
	nodes = slices.Compact(nodes)
	var held []artifact.Entry
	for _, namespace := range []string{policy.SingletonNamespace, artifact.SystemNamespace} {
		inventories, _, err := r.Store.List(ctx, namespace)
		if err != nil && !cluster.Is(err, cluster.Forbidden) { // a user who may not look there has never joined one
			return nil, err
		}
		for _, stored := range inventories {
			record, _ := RecordOf(stored) // its holders report a record that cannot be read
			if record != nil && record.Holders.ByID[recovered.Owner.ID()].Token == recovered.Token {
				held = append(held, artifact.Entry{
					Ref: stored.Owner.Ref(), Node: record.Holders.ByID[recovered.Owner.ID()].Node, Role: artifact.RoleSingletonOwner,
					Lifecycle: policy.Singleton(stored.Owner.Name), DeleteAfter: nodes,
				})
			}
		}
	}
	return held, nil
}

// RestoreHolders completes a record that was started again because someone deleted
// the inventory. Without its other holders, the singleton could go before they do.
func (r Registry) RestoreHolders(ctx context.Context, singleton artifact.Owner) error {
	inventories, _, err := r.Store.List(ctx, "")
	if err != nil {
		return err
	}
	_, _, err = r.update(cluster.Because(ctx, "restoring the singleton's holders"), singleton, func(record *Record) error {
		for _, stored := range inventories {
			entry := inventory.Index(stored.Entries)[singleton.Ref().Key()]
			if _, known := record.Holders.ByID[stored.Owner.ID()]; !known && entry.IsSingleton() {
				record.Holders = record.Holders.With(stored.Owner.ID(), ownership.Holder{Composition: stored.Owner.Composition, Token: stored.Token, Node: entry.Node})
			}
		}
		return nil
	})
	return err
}

// StillNeeds reports whether an entry is the RGD of a singleton that still exists, and
// has no other holder. A composition drops it before its instances have left the singleton.
func (r Registry) StillNeeds(ctx context.Context, holder artifact.Owner, entry artifact.Entry) bool {
	if entry.Role != artifact.RoleGraph || !entry.Lifecycle.DefinesSingleton() {
		return false
	}
	// If a read fails, the prune that follows reports it.
	rgd, _ := r.Client.Get(ctx, entry.Ref)
	if annotations, _ := ownership.Read(rgd); rgd == nil || !annotations.Holders.IsLast(holder.ID()) {
		return false
	}
	running, _ := instances.Of(ctx, r.Client.ListMetadata, rgd)
	return len(running) > 0
}
