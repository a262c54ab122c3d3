package k8sops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/drift"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// Refresh reads an instance from its inventory alone, and writes nothing. If there
// are errors the State says nothing: in particular not that the instance is gone.
func (e *Executor) Refresh(ctx context.Context, owner artifact.Owner, caller Caller) (State, diag.List) {
	ctx, reporter := report.New(ctx, nil)
	state, err := refresh{e, reporter}.run(ctx, owner, caller)
	if err != nil {
		reporter.Fail(err)
		state = State{}
	}
	return state, reporter.Diagnostics()
}

// Import is Refresh for an instance that must be there. The next Apply with its
// token takes it over: from the standalone host or, if it is an RGD or an
// instance of one and the caller says Imported, from whatever installed it.
func (e *Executor) Import(ctx context.Context, owner artifact.Owner) (State, diag.List) {
	state, problems := e.Refresh(ctx, owner, Caller{Imported: true})
	if !state.Found && !problems.HasErrors() {
		problems.Add(diag.Errorf(diag.NothingToImport, "%s was not found: its inventory, %s, does not exist, and KRO has nothing of that name", owner.ID(), e.store.Ref(owner)).
			Fix("Check the id against the output of `typekro list -A`, or of `typekro list --compositions`."))
	}
	return state, problems
}

// refresh is one call of Refresh.
type refresh struct {
	executor *Executor
	reporter *report.Reporter
}

func (r refresh) run(ctx context.Context, owner artifact.Owner, caller Caller) (State, error) {
	stored, err := r.executor.store.Read(ctx, owner)
	if err != nil {
		return State{}, err
	} else if stored == nil {
		return r.withoutInventory(ctx, owner, caller)
	}
	state := stateOf(stored.Inventory)
	if r.executor.store.IsMisplaced(stored) {
		state.Phase = artifact.PhaseIncomplete
		r.reporter.Add(diag.Warningf(diag.InventoryMisplaced, "the inventory of %s is in the namespace %q, and the next apply moves it to %q", owner, stored.Ref().Namespace, r.executor.settings.InventoryNamespace).
			Fix("Give every configuration that has this composition the same inventory namespace."))
	}
	if ownership.Accepts(stored.Inventory, caller.Token) {
		state.Token = caller.Token
	}
	inHand, err := r.readDrift(ctx, &state, stored.Entries)
	if err != nil {
		return state, err
	}
	state.Listed, err = r.listed(ctx, state, stored.Entries, caller.Known)
	if err != nil {
		return state, err
	}
	state.Drift = withoutLeftovers(state.Drift, stored.Entries)
	for _, entry := range stored.Entries {
		if entry.IsSingleton() {
			if err := r.readSingleton(ctx, &state, entry, caller.Known); err != nil {
				return state, err
			}
		}
	}
	err = state.addStatus(ctx, r.executor.statuses(), stored.Inventory, inHand, r.reporter)
	return state, err
}

func (r refresh) withoutInventory(ctx context.Context, owner artifact.Owner, caller Caller) (State, error) {
	found, err := r.executor.recoverInventory(ctx, owner, caller, r.reporter)
	if err == nil && len(found.Entries) == 0 && caller.Imported {
		found, err = kro.FindUnmanaged(ctx, r.executor.client, owner, cmp.Or(caller.Token, inventory.NewToken()))
	}
	if len(found.Entries) == 0 {
		return State{}, err
	}
	state := stateOf(found)
	state.Listed = listedOf(found.Entries)
	return state, err
}

// readDrift adds the drift of the objects that we write to a state, and gives those objects.
func (r refresh) readDrift(ctx context.Context, state *State, entries []artifact.Entry) (map[artifact.Key]cluster.Object, error) {
	written := slices.DeleteFunc(slices.Clone(entries), func(entry artifact.Entry) bool { return !entry.WrittenByUs() })
	live, drifts := make([]cluster.Object, len(written)), make([]artifact.Drift, len(written))
	getSource := status.EachOnce(func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		object, err := r.executor.client.Get(ctx, ref)
		r.reporter.Learn(object)
		return object, err
	})
	err := parallel.ForEach(ctx, written, func(ctx context.Context, i int, entry artifact.Entry) (err error) {
		live[i], err = r.executor.client.GetManaged(ctx, entry.Ref)
		if err == nil {
			r.reporter.Learn(live[i])
			drifts[i], err = drift.Of(ctx, state.Owner, entry, live[i], getSource)
		}
		return err
	})
	inHand := make(map[artifact.Key]cluster.Object, len(written))
	for i, found := range drifts {
		inHand[found.Ref.Key()] = live[i]
		r.reporter.Add(release.CheckExpiry(live[i], time.Now())...)
		for j, field := range found.Fields {
			found.Fields[j].Live = r.reporter.Secrets.Tree(field.Live)
		}
		if found.Missing || len(found.Fields) > 0 {
			state.Drift = append(state.Drift, found)
		}
	}
	return inHand, err
}

// readSingleton adds the drift of a singleton to its holder's state. The holder is
// incomplete unless the singleton is there, finished, and as the holder asked for.
func (r refresh) readSingleton(ctx context.Context, state *State, entry artifact.Entry, known []artifact.Ref) error {
	stored, record, err := r.executor.singletons.Read(ctx, entry.AsOwner())
	if record == nil || err != nil {
		state.Phase = artifact.PhaseIncomplete
		return err
	}
	agreed := record.Holders.ByID[state.Owner.ID()].Spec
	if agreed != "" && agreed != record.Spec.Digest {
		r.reporter.Add(diag.Warningf(diag.SingletonMismatch, "the composition %q has changed the singleton %s since %s was applied", record.Holders.Creator, stored.Owner, state.Owner).
			On(entry.Node, "").Fix("Make the same change here, and apply."))
	}
	agrees := agreed != "" && agreed == record.Spec.Digest
	if !agrees {
		state.Phase = artifact.PhaseIncomplete
	}
	// The last holder deletes all of the singleton's objects. If none agrees, no preview names them all, so each lists them.
	if !agrees && record.HasHolderThatAgrees() {
		return nil
	}
	holder := asHolder(stored.Host, stored.Token)
	holder.Known = known
	shared, problems := r.executor.Refresh(ctx, stored.Owner, holder)
	for _, object := range shared.Listed {
		object.Node, object.Leftover = artifact.SingletonKey(entry.Node, object.Node), object.Leftover || entry.Leftover
		state.Listed = append(state.Listed, object)
	}
	if shared.Phase == artifact.PhaseIncomplete {
		state.Phase = artifact.PhaseIncomplete
	}
	for _, found := range shared.Drift {
		found.Node = artifact.SingletonKey(entry.Node, found.Node)
		state.Drift = append(state.Drift, found)
	}
	return r.reporter.AddFrom(entry.Node, problems)
}
