package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/teardown"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// prune deletes what has left the plan.
func (r *run) prune(ctx context.Context) bool {
	current, stale := r.book.partition()
	leaving := slices.DeleteFunc(r.withPresentContracts(stale), func(entry artifact.Entry) bool {
		// KRO prunes a child in its own time.
		return entry.Role == artifact.RoleGraphChild && !r.Wait || r.outlivesPrune(ctx, entry)
	})
	if len(leaving) == 0 {
		return true
	}
	if err := r.writeAhead(); err != nil {
		r.fail(err)
		return false
	}
	return r.remove(ctx, leaving, current, false).Status == artifact.DeletionComplete
}

// withPresentContracts has stale entries retained if the plan reads them, or
// asks that for their node in the same edit that switches it off or renames it.
func (r *run) withPresentContracts(stale []artifact.Entry) []artifact.Entry {
	read := r.readKeys()
	for i, entry := range stale {
		n := r.graph.byID[entry.Node]
		if read[entry.Key()] || (n != nil && n.writes() && n.Lifecycle.Deletion == policy.Retain) {
			stale[i].Lifecycle.Deletion = policy.Retain
		}
	}
	return stale
}

// readKeys holds the objects that the plan reads by name. One that it used to
// write is released, since deleting it would break the plan just applied.
func (r *run) readKeys() map[artifact.Key]bool {
	keys := map[artifact.Key]bool{}
	for _, n := range r.graph.order {
		if objects, _ := n.snapshot(); !n.isListed() && n.selection == nil {
			for _, object := range objects {
				keys[artifact.RefOf(object).Key()] = true
			}
		}
	}
	return keys
}

// remove tears entries down, and takes those that are done with out of the book.
func (r *run) remove(ctx context.Context, leaving, staying []artifact.Entry, everything bool) artifact.DeletionResult {
	result := r.tearDown(ctx, r.client, teardown.Request{
		Owner: r.plan.Owner, Target: r.plan.Compiler.Target, Token: r.token, Entries: leaving, Staying: staying, DeleteInventory: everything,
		Leave: r.leaving(r.plan.Owner, r.token, r.reporter),
	})
	unfinished := entriesOf(result.Unfinished(leaving))
	for _, entry := range leaving {
		if _, remains := unfinished[entry.Key()]; !remains {
			r.book.drop(entry.Ref)
		}
	}
	return result
}

// rollBack deletes what the run created. It reports whether the owner is gone with that.
func (r *run) rollBack(ctx context.Context) bool {
	var created, others []artifact.Entry
	instanceIsNew := r.book.created[r.plan.Owner.Ref().Key()]
	for _, entry := range r.book.inventory(false).Entries {
		if r.book.created[entry.Key()] || (instanceIsNew && entry.Role == artifact.RoleGraphChild) {
			created = append(created, entry)
		} else {
			others = append(others, entry)
		}
	}
	isPin := func(entry artifact.Entry) bool { return entry.Role == artifact.RolePinnedSecrets }
	isRetained := func(entry artifact.Entry) bool {
		return entry.Role == artifact.RoleApplication && entry.Lifecycle.Deletion != policy.Delete
	}
	if i := slices.IndexFunc(created, isPin); i >= 0 && (len(others) > 0 || slices.ContainsFunc(created, isRetained)) {
		// An object that stays may have been given its values.
		others = append(others, created[i])
		created = slices.Delete(created, i, i+1)
	}
	if len(created) == 0 {
		return false
	}
	ctx, cancel := afterwards(ctx, rollbackTime)
	defer cancel()
	everything := r.Token == "" && len(others) == 0
	result := r.remove(ctx, created, others, everything)
	if len(result.Deleted) > 0 {
		r.add(diag.Warningf(diag.RolledBack, "this run had created, and has now deleted: %s", artifact.Enumerate(result.Deleted)))
	}
	return everything && result.Status == artifact.DeletionComplete
}
