package k8sops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
)

// List gives the instances that have an inventory, in order of namespace and name.
func (e *Executor) List(ctx context.Context, filter Filter) ([]State, diag.List) {
	ctx, reporter := report.New(ctx, nil)
	stored, unreadable, err := e.store.List(ctx, filter.Namespace)
	reporter.Add(unreadable...)
	stored = slices.DeleteFunc(stored, func(s *inventory.Stored) bool { return !filter.selects(s.Owner) })
	states, statuses := make([]State, len(stored)), e.statuses()
	err = cmp.Or(err, parallel.ForEach(ctx, stored, func(ctx context.Context, i int, s *inventory.Stored) error {
		states[i] = stateOf(s.Inventory)
		states[i].IsSingleton = singleton.Admit(s) != nil
		return states[i].addStatus(ctx, statuses, s.Inventory, nil, reporter)
	}))
	if err != nil {
		reporter.Fail(err)
		return nil, reporter.Diagnostics()
	}
	slices.SortFunc(states, func(a, b State) int {
		return cmp.Or(cmp.Compare(a.Owner.Namespace, b.Owner.Namespace), cmp.Compare(a.Owner.Name, b.Owner.Name), cmp.Compare(a.Owner.ID(), b.Owner.ID()))
	})
	return states, reporter.Diagnostics()
}

func (f Filter) selects(owner artifact.Owner) bool {
	return !owner.IsDefinition() && (f.Kind == "" || strings.EqualFold(f.Kind, owner.Kind)) &&
		(f.Namespace == "" || f.Namespace == owner.Namespace) && (f.Name == "" || f.Name == owner.Name)
}

// Recorded gives what an instance's inventory says, without status or drift.
func (e *Executor) Recorded(ctx context.Context, owner artifact.Owner) (State, diag.List) {
	stored, err := e.store.Read(ctx, owner)
	if stored == nil {
		return State{}, report.Describe(err, "")
	}
	return stateOf(stored.Inventory), nil
}

// Survey is Recorded for each inventory in a namespace.
func (e *Executor) Survey(ctx context.Context, namespace string) ([]State, diag.List) {
	stored, unreadable, err := e.store.List(ctx, namespace)
	states := make([]State, len(stored))
	for i, s := range stored {
		states[i] = stateOf(s.Inventory)
	}
	return states, append(unreadable, report.Describe(err, "")...)
}
