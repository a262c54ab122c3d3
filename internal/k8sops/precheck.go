package k8sops

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Admit gives the reasons for which Apply would refuse a plan at once: another
// host, another target, or an immutable spec field. On kro it also looks at the
// way from the old spec to the new. It writes nothing.
func (e *Executor) Admit(ctx context.Context, plan *artifact.Plan, caller Caller) diag.List {
	r := e.newRun(ctx, plan, ApplyOptions{Caller: caller})
	stored, err := e.ledger.Read(ctx, plan.Owner)
	if stored != nil {
		err = errors.Join(r.checkEarlier(&stored.Inventory), r.vetTransition(ctx, stored.Entries))
	}
	r.fail(err)
	return r.diagnostics()
}

// Recorded gives what an owner's inventory says, without status or drift.
func (e *Executor) Recorded(ctx context.Context, owner artifact.Owner) (State, diag.List) {
	var report reporter
	stored, err := e.ledger.Read(ctx, owner)
	if report.fail(err); stored == nil {
		return State{}, report.diagnostics()
	}
	return stateOf(&stored.Inventory), nil
}

// Survey is Recorded for each instance and definition side whose home is the namespace.
func (e *Executor) Survey(ctx context.Context, namespace string) ([]State, diag.List) {
	var report reporter
	stored, unreadable, err := e.ledger.List(ctx, namespace)
	report.add(unreadable...)
	report.fail(err)
	states := make([]State, len(stored))
	for i, s := range stored {
		states[i] = stateOf(&s.Inventory)
	}
	return states, report.diagnostics()
}
