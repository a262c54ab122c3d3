package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// Delete removes the objects that have the caller's token, as their deletion policies
// say, and then the inventory. There are errors unless the result is complete.
func (e *Executor) Delete(ctx context.Context, owner artifact.Owner, options DeleteOptions) (artifact.DeletionResult, diag.List) {
	ctx, reporter := report.New(ctx, options.Progress)
	result, err := e.delete(ctx, owner, options.Caller, options.Approval, reporter)
	if err != nil {
		reporter.Fail(err)
		result = artifact.DeletionResult{Version: artifact.DeletionVersion, Status: artifact.DeletionBlocked, Owner: owner}
	}
	return result, reporter.Diagnostics()
}

func (e *Executor) deleteSingleton(ctx context.Context, stored *inventory.Stored, progress func(report.Event)) diag.List {
	_, problems := e.Delete(ctx, stored.Owner, DeleteOptions{Caller: asHolder(stored.Host, stored.Token), Progress: progress})
	return problems
}

func (e *Executor) delete(ctx context.Context, owner artifact.Owner, caller Caller, approved *changes.Approval, reporter *report.Reporter) (artifact.DeletionResult, error) {
	lock, err := e.locks.acquire(ctx, owner)
	if err != nil {
		return artifact.DeletionResult{}, err
	}
	defer lock.release()
	stored, err := e.store.Read(ctx, owner)
	if err != nil {
		return artifact.DeletionResult{}, err
	}
	toDelete, err := e.inventoryToDelete(ctx, owner, stored, caller, reporter)
	if err != nil {
		return artifact.DeletionResult{}, err
	}
	if caller.Token != "" && caller.Token != toDelete.Token {
		// A newer create has all of it, also what it has not given its token yet.
		if stored != nil && !caller.holder && lock.created != toDelete.Token {
			reporter.Add(diag.Warningf(diag.Superseded, "nothing of %s was deleted, as another state has created it since", owner).Fix("To delete it, destroy it there."))
		}
		return e.prune(ctx, toDelete, prune.Request{}, reporter), nil
	}
	if err := e.gate(toDelete.Owner, approved).Require(ctx, toDelete.Entries); err != nil {
		return artifact.DeletionResult{}, err
	}
	guard := e.store.Guard(owner, stored)
	if err := guard.BeginDeletion(ctx); err != nil {
		return artifact.DeletionResult{}, err
	}
	if err := e.transfer(ctx, toDelete, toDelete.Entries, guard.Check); err != nil {
		return artifact.DeletionResult{}, err
	}
	request := prune.Request{Entries: toDelete.Entries, Inventory: guard, Before: guard.Check, Reason: owner.String() + " is being deleted"}
	runner := e.hookRunner(toDelete.Owner, guard.Check, reporter)
	result, err := runner.Uninstall(ctx, request, func(part prune.Request) artifact.DeletionResult { return e.prune(ctx, toDelete, part, reporter) })
	if err != nil {
		return result, err
	}
	if lock.created == toDelete.Token && result.Status == artifact.DeletionComplete {
		lock.created = ""
	}
	return result, nil
}

func (e *Executor) inventoryToDelete(ctx context.Context, owner artifact.Owner, stored *inventory.Stored, caller Caller, reporter *report.Reporter) (artifact.Inventory, error) {
	if err := caller.admitSingleton(stored); err != nil && !caller.Override {
		return artifact.Inventory{}, err
	}
	switch {
	case caller.creates():
		return artifact.Inventory{}, diag.Errorf(diag.OwnershipUnproven, "%s was not deleted, as the state has no ownership token for it", owner).
			Fix("Import it again, with the id %q.", owner.ID())
	case stored != nil && caller.Token == "":
		return stored.Inventory, caller.admitHost(stored.Inventory)
	case stored != nil:
		return e.store.WithMissing(ctx, stored, caller.Known)
	case caller.holder:
		return artifact.Inventory{Owner: owner}, nil // another holder has finished the deletion
	}
	recovered, err := e.recoverInventory(ctx, owner, caller, reporter)
	switch {
	case err != nil:
	case len(recovered.Entries) > 0 && caller.Token == "" && !caller.Override:
		err = hostUnknown(owner)
	case len(recovered.Entries) == 0 && caller.Imported:
		imported, err := kro.FindUnmanaged(ctx, e.client, owner, caller.Token)
		if len(imported.Entries) == 0 {
			return recovered, err
		}
		return imported, kro.AdoptForDeletion(ctx, e.client, imported)
	}
	return recovered, err
}

// prune runs a deletion in the name of an inventory, and reports each of its steps.
func (e *Executor) prune(ctx context.Context, of artifact.Inventory, request prune.Request, reporter *report.Reporter) artifact.DeletionResult {
	request.Owner, request.Target, request.Token = of.Owner, of.Target, of.Token
	request.NamespaceDefaults = e.settings.NamespaceDefaults
	request.Leave = func(ctx context.Context, entry artifact.Entry) (string, error) {
		return e.singletons.Leave(ctx, entry, of.Owner, of.Token, reporter)
	}
	request.OnGone = func(entry artifact.Entry) {
		reporter.Emit(report.Event{Node: entry.Node, Ref: entry.Ref, Action: report.Deleted})
	}
	result := prune.Run(ctx, e.client, request)
	for _, kept := range result.Retained {
		reporter.Emit(report.Event{Node: kept.Node, Ref: kept.Resource, Action: report.Released, Detail: kept.Reason})
	}
	for i, blocker := range result.Blockers {
		result.Blockers[i].Message = reporter.Secrets.Text(blocker.Message)
	}
	reporter.Add(result.Diagnostics()...)
	return result
}
