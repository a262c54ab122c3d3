package k8sops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/move"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// Admit gives the reasons for which Apply would refuse a plan at once: another
// host, an immutable spec field, or a move that would lose something. On kro it also looks at the
// way from the old spec to the new, and at the objects that KRO would take over as
// soon as it has the new RGD. It writes nothing.
func (e *Executor) Admit(ctx context.Context, plan *artifact.Plan, caller Caller) diag.List {
	ctx, reporter := report.New(ctx, nil)
	reporter.Fail(e.newOperation(plan, caller, nil, walk.DryRun, reporter).admit(ctx))
	return reporter.Diagnostics()
}

func (o *operation) admit(ctx context.Context) error {
	stored, err := o.executor.store.Read(ctx, o.plan.Owner)
	if stored == nil {
		return err
	}
	err = errors.Join(admitPlan(o.plan, o.caller, stored.Inventory), o.kro.CheckTransition(ctx, stored.Entries))
	if err != nil || !o.isOnKRO() && !move.IsDue(o.plan, stored.Inventory) {
		return err
	}
	if err := o.open(ctx, nil); err != nil {
		return err
	}
	predicted, err := o.predict(ctx)
	if err != nil {
		return err
	}
	return o.checkPrediction(ctx, predicted)
}

// admitPlan refuses a plan that may not follow the last one of its instance.
func admitPlan(plan *artifact.Plan, caller Caller, earlier artifact.Inventory) error {
	if err := caller.admitHost(earlier); err != nil {
		return err
	}
	var problems diag.List
	for _, path := range slices.Sorted(maps.Keys(earlier.ImmutableSpec)) {
		if now := plan.ImmutableSpec[path]; now != "" && now != earlier.ImmutableSpec[path] {
			problems.Add(diag.Errorf(diag.ImmutableField, "the schema marks the field immutable, and %s has another value for it", plan.Owner).
				On("", path).At(diag.Argument("spec")).Fix("Undo the change, or delete the instance first."))
		}
	}
	return problems.Err()
}

// hasSameContent reports whether a plan would leave an instance as it is.
func (e *Executor) hasSameContent(ctx context.Context, plan *artifact.Plan, earlier artifact.Inventory) bool {
	if !secrets.HasInline(plan) {
		return plan.CompiledArtifact == earlier.Digests.CompiledArtifact
	}
	// No digest of such a plan is stored.
	changes, problems := e.Diff(ctx, plan, DiffOptions{Caller: Caller{Host: earlier.Host, Token: earlier.Token}})
	return len(changes) == 0 && !problems.HasErrors()
}

// admitSecondState refuses to take a finished instance from another state, unless the content is the same.
func admitSecondState(ctx context.Context, plan *artifact.Plan, same bool) error {
	if same || !plan.Known() {
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), error(diag.Errorf(diag.ObjectExists, "the cluster already has %s, with other content, and this state did not create it", plan.Owner).
		Fix("If another configuration manages it, choose another name. Otherwise import it, with the id %q, or add a moved block if the resource was renamed. "+
			"To replace it under create_before_destroy, apply the change first. Nothing was changed.", plan.Owner.ID())))
}

// admitWithoutInventory keeps the standalone host from resuming objects that Terraform may manage.
func (e *Executor) admitWithoutInventory(ctx context.Context, owner artifact.Owner, intended []artifact.Entry) error {
	return parallel.ForEach(ctx, intended, func(ctx context.Context, _ int, entry artifact.Entry) error {
		// The inventory's Namespace is written ahead of it, so a killed run leaves it without one.
		if !entry.WrittenByUs() || entry.Key() == e.store.Ref(owner).NamespaceKey() {
			return nil
		}
		live, err := e.client.GetManaged(ctx, entry.Ref)
		verdict, _ := ownership.Classify(live, ownership.Claim{Owner: owner, Entry: entry})
		switch {
		case walk.IsPassing(err), cluster.Is(err, cluster.Forbidden):
			return nil // its write waits for that, or reports it
		case verdict.Relation.IsHeld() && !cluster.IsTerminating(live):
			return hostUnknown(owner)
		}
		return err
	})
}

func hostUnknown(owner artifact.Owner) error {
	return diag.Errorf(diag.ManagedElsewhere, "without its inventory, nothing shows that Terraform or OpenTofu does not manage %s", owner).
		Fix("If neither does, use --force.")
}
