package k8sops

import (
	"cmp"
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/teardown"
)

// Delete removes the objects that bear the caller's token, as their contracts
// say, and then the inventory. There are errors unless the result is complete.
func (e *Executor) Delete(ctx context.Context, owner artifact.Owner, options DeleteOptions) (artifact.DeletionResult, diag.List) {
	report := reporter{progress: options.Progress}
	result, err := e.delete(ctx, owner, options.Caller, &report)
	if err != nil {
		report.fail(err)
		result = artifact.DeletionResult{Version: artifact.DeletionVersion, Status: artifact.DeletionBlocked, Owner: owner}
	}
	return result, report.diagnostics()
}

func (e *Executor) delete(ctx context.Context, owner artifact.Owner, caller Caller, report *reporter) (artifact.DeletionResult, error) {
	turn, err := e.takeTurn(ctx, owner)
	if err != nil {
		return artifact.DeletionResult{}, err
	}
	defer turn.end()
	inventory, err := e.inventoryToDelete(ctx, owner, caller, report)
	if err != nil {
		return artifact.DeletionResult{}, err
	}
	token := cmp.Or(caller.Token, inventory.Token)
	request := teardown.Request{Owner: inventory.Owner, Target: inventory.Target, Token: token, Leave: e.leaving(owner, token, report)}
	// With another token, a newer create has all of it, also what it has not restamped yet.
	if request.DeleteInventory = token == inventory.Token; request.DeleteInventory {
		request.Entries = inventory.Entries
	}
	if request.DeleteInventory && len(inventory.Supersedes) > 0 {
		if err := restamp(ctx, e.client, owner, inventory.Entries, token, inventory.Supersedes); err != nil {
			return artifact.DeletionResult{}, err
		}
	}
	e.learnPinned(ctx, request.Entries, report)
	result := report.tearDown(ctx, e.client, request)
	if turn.created == token && result.Status == artifact.DeletionComplete {
		turn.created = ""
	}
	return result, nil
}

func (e *Executor) inventoryToDelete(ctx context.Context, owner artifact.Owner, caller Caller, report *reporter) (artifact.Inventory, error) {
	stored, err := e.ledger.Read(ctx, owner)
	if err == nil && !caller.Override {
		err = caller.admitSingleton(stored)
	}
	switch {
	case err != nil:
		return artifact.Inventory{}, err
	case caller.creates():
		return artifact.Inventory{}, diag.Errorf(diag.OwnershipUnproven, "there is no token with which to delete %s", owner).
			Fix("Import it again, with the id %q.", owner.ID())
	case stored != nil && caller.Token == "":
		return stored.Inventory, caller.admit(&stored.Inventory)
	case stored != nil:
		return stored.Inventory, nil
	case caller.consumer:
		return artifact.Inventory{Owner: owner}, nil // another consumer has finished the deletion
	}
	recovered, err := e.recover(ctx, owner, caller, report)
	if err == nil && len(recovered.Entries) == 0 && caller.Imported {
		if handmade, err := e.findHandmade(ctx, owner, caller.Token); err != nil || len(handmade.Entries) > 0 {
			return handmade, cmp.Or(err, e.markHandmade(ctx, handmade))
		}
	}
	if len(recovered.Entries) > 0 && caller.Token == "" && !caller.Override {
		err = hostUnknown(owner)
	}
	return recovered, err
}

// learnPinned reads the secrets that a refusal to delete could quote. Who may
// not read them may still delete.
func (e *Executor) learnPinned(ctx context.Context, listed []artifact.Entry, report *reporter) {
	if i := slices.IndexFunc(listed, func(entry artifact.Entry) bool { return entry.Role == artifact.RolePinnedSecrets }); i >= 0 {
		pinned, _ := e.client.GetManaged(ctx, listed[i].Ref)
		report.sawSource(pinned)
	}
}

// tearDown runs a deletion, and reports each of its steps.
func (r *reporter) tearDown(ctx context.Context, client *cluster.Client, request teardown.Request) artifact.DeletionResult {
	request.OnGone = func(entry artifact.Entry) { r.emit(Event{Node: entry.Node, Ref: entry.Ref, Action: Deleted}) }
	result := teardown.Run(ctx, client, request)
	for _, kept := range result.Retained {
		r.emit(Event{Node: kept.Node, Ref: kept.Resource, Action: Released, Detail: kept.Reason})
	}
	return r.deletion(result)
}
