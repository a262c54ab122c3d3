package k8sops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Refresh reads an owner from its inventory alone, and writes nothing. If there
// are errors the State says nothing: in particular not that the owner is gone.
func (e *Executor) Refresh(ctx context.Context, owner artifact.Owner, caller Caller) (State, diag.List) {
	var report reporter
	state, err := e.refresh(ctx, owner, caller, &report)
	report.fail(err)
	return state, report.diagnostics()
}

// Import is Refresh for an owner that must be there. The next Apply with its
// token takes it over: from the standalone host or, if it is an RGD or an
// instance of one and the caller says Imported, from whatever installed it.
func (e *Executor) Import(ctx context.Context, owner artifact.Owner) (State, diag.List) {
	state, problems := e.Refresh(ctx, owner, Caller{Imported: true})
	if !state.Found && !problems.HasErrors() {
		problems.Add(diag.Errorf(diag.NothingToImport, "there is no inventory of %s, as %s does not exist, and KRO has nothing of that name", owner.ID(), owner.InventoryRef()).
			Fix("Check the id against the output of `typekro list`."))
	}
	return state, problems
}

// List gives the instances that have an inventory, in order of namespace and name.
func (e *Executor) List(ctx context.Context, filter Filter) ([]State, diag.List) {
	var report reporter
	stored, unreadable, err := e.ledger.List(ctx, filter.Namespace)
	report.add(unreadable...)
	var inventories []*artifact.Inventory
	for _, s := range stored {
		if filter.selects(s.Owner) {
			inventories = append(inventories, &s.Inventory)
		}
	}
	states := make([]State, len(inventories))
	if err == nil {
		err = forEach(ctx, inventories, func(ctx context.Context, i int, inventory *artifact.Inventory) (err error) {
			states[i] = stateOf(inventory)
			states[i].Status, err = e.hydrate(ctx, inventory, &report, e.reader(inventory, nil))
			return err
		})
	}
	if report.fail(err); err != nil {
		return nil, report.diagnostics()
	}
	slices.SortFunc(states, func(a, b State) int {
		return cmp.Or(cmp.Compare(a.Owner.Namespace, b.Owner.Namespace), cmp.Compare(a.Owner.Name, b.Owner.Name), cmp.Compare(a.Owner.ID(), b.Owner.ID()))
	})
	return states, report.diagnostics()
}

func (f Filter) selects(owner artifact.Owner) bool {
	return !owner.IsDefinition() && (f.Kind == "" || strings.EqualFold(f.Kind, owner.Kind)) &&
		(f.Namespace == "" || f.Namespace == owner.Namespace) && (f.Name == "" || f.Name == owner.Name)
}

func stateOf(inventory *artifact.Inventory) State {
	state := State{
		Found: true, Owner: inventory.Owner, Target: inventory.Target, Host: inventory.Host, Token: inventory.Token,
		Digests: inventory.Digests, Phase: inventory.Phase, Objects: make([]Object, len(inventory.Entries)),
	}
	for i, entry := range inventory.Entries {
		state.Objects[i] = Object{entry.Ref, entry.Node, entry.Role}
	}
	return state
}

func (e *Executor) refresh(ctx context.Context, owner artifact.Owner, caller Caller, report *reporter) (State, error) {
	stored, err := e.ledger.Read(ctx, owner)
	if err != nil {
		return State{}, err
	}
	if stored == nil {
		recovered, err := e.recover(ctx, owner, caller, report)
		if err == nil && len(recovered.Entries) == 0 && caller.Imported {
			recovered, err = e.findHandmade(ctx, owner, cmp.Or(caller.Token, newToken()))
		}
		if err != nil || len(recovered.Entries) == 0 {
			return State{}, err
		}
		return stateOf(&recovered), nil
	}
	state, written := stateOf(&stored.Inventory), slices.DeleteFunc(slices.Clone(stored.Entries), artifact.Entry.WrittenByKRO)
	written = slices.DeleteFunc(written, isSingleton)
	live, drifts := make([]cluster.Object, len(written)), make([]artifact.Drift, len(written))
	source := eachOnce(report.seeing(e.client.Get))
	err = forEach(ctx, written, func(ctx context.Context, i int, entry artifact.Entry) (err error) {
		if live[i], err = e.client.GetManaged(ctx, entry.Ref); err == nil {
			report.saw(live[i])
			drifts[i], err = driftOf(ctx, entry, live[i], stored.Owner, source)
		}
		return err
	})
	if err != nil {
		return State{}, err
	}
	inHand := make(map[artifact.Key]cluster.Object, len(written))
	for i, drift := range drifts {
		inHand[drift.Ref.Key()] = live[i]
		for j, field := range drift.Fields {
			drift.Fields[j].Live = report.value(field.Live)
		}
		if drift.Missing || len(drift.Fields) > 0 {
			state.Drift = append(state.Drift, drift)
		}
	}
	if err := e.refreshSingletons(ctx, &state, &stored.Inventory, report); err != nil {
		return State{}, err
	}
	if state.Status, err = e.hydrate(ctx, &stored.Inventory, report, e.reader(&stored.Inventory, inHand)); err != nil {
		return State{}, err
	}
	return state, nil
}

// reader reads an object in the cheapest way that is open to it.
func (e *Executor) reader(inventory *artifact.Inventory, inHand map[artifact.Key]cluster.Object) getter {
	listed := entriesOf(inventory.Entries)
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		if object, read := inHand[ref.Key()]; read {
			return object, nil
		}
		if entry, ok := listed[ref.Key()]; ok && !entry.WrittenByKRO() {
			return e.client.GetManaged(ctx, ref)
		}
		return e.client.Get(ctx, ref)
	}
}

func driftOf(ctx context.Context, entry artifact.Entry, live cluster.Object, owner artifact.Owner, get getter) (artifact.Drift, error) {
	drift := artifact.Drift{Node: entry.Node, Ref: entry.Ref}
	if drift.Missing = write.TokenOf(live, owner) == "" || cluster.Meta(live).GetDeletionTimestamp() != nil; drift.Missing {
		return drift, nil
	}
	if entry.Lifecycle.Management == policy.Cooperative || entry.Written.Strategy == policy.CreateOnly {
		return drift, nil
	}
	stale := false
	for _, source := range entry.Written.Secrets {
		secret, err := get(ctx, source.Ref)
		if err != nil {
			return drift, err
		}
		stale = stale || (secret != nil && cluster.Meta(secret).GetResourceVersion() != source.ResourceVersion)
	}
	outdated, err := outdatedFields(ctx, entry.Written.Readings, get)
	drift.Fields = append(fields.Drift(entry.Written, live, stale), outdated...)
	return drift, err
}
