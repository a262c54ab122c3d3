package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
)

// recoverInventory makes up for an inventory that someone deleted, from the annotations
// of the objects that have the caller's token or, if it has none, any of the instance's.
func (e *Executor) recoverInventory(ctx context.Context, owner artifact.Owner, caller Caller, reporter *report.Reporter) (artifact.Inventory, error) {
	found, err := e.store.Recover(ctx, owner, caller.Token, caller.Known)
	if err != nil {
		return artifact.Inventory{}, err
	}
	held, err := e.singletons.HeldBy(ctx, found.Inventory)
	if err != nil {
		return artifact.Inventory{}, err
	}
	found.Host, found.Entries = caller.Host, append(found.Entries, held...)
	if len(found.Entries) > 0 {
		reporter.Add(diag.Warningf(diag.InventoryLost, "%s, the inventory of %s, was deleted, so its objects were found by their annotations", e.store.Ref(owner), owner).
			Fix("An apply writes it again."))
	}
	if len(found.Unproven) > 0 {
		reporter.Add(diag.Warningf(diag.ObjectRetained, "these objects have the ownership annotations of %s, but are left alone because they may be copies: %s", owner, artifact.Enumerate(found.Unproven)).
			Fix("If nothing needs them, delete them with kubectl."))
	}
	return found.Inventory, nil
}

// transfer gives an inventory's token to those of the entries that have one of the tokens it supersedes.
func (e *Executor) transfer(ctx context.Context, to artifact.Inventory, entries []artifact.Entry, before func(context.Context) error) error {
	ctx = cluster.Because(ctx, "it is taken over from an earlier create")
	return parallel.ForEach(ctx, entries, func(ctx context.Context, _ int, entry artifact.Entry) error {
		if len(to.Supersedes) == 0 || entry.WrittenByKRO() && !to.Moving {
			return nil
		}
		if !entry.IsSingleton() {
			return write.Transfer(entry, to, before).Send(ctx, e.client)
		}
		if err := before(ctx); err != nil {
			return err
		}
		return e.singletons.Transfer(ctx, entry, to.Owner, to.Token, to.Supersedes)
	})
}
