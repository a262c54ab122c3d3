package write

import (
	"cmp"
	"context"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// update is one attempt to bring an existing object to its definition.
type update struct {
	writer
	held holding
	// basis gains the obstacles that the update has had to get around.
	basis fields.Basis
}

func (u *update) run(ctx context.Context, live cluster.Object) (err error) {
	merged := u.Declared.Merge(live, u.basis)
	changes := u.Declared.Nameable(fields.Changes(artifact.WithoutOurKeys(live), artifact.WithoutOurKeys(merged)), u.basis.Last, live, merged)
	u.held.annotations, err = u.annotationsFor(u.held.Verdict, changes)
	if err != nil {
		return err
	}
	ctx = cluster.Because(ctx, "it differs in "+cmp.Or(artifact.Enumerate(changes), "its ownership metadata"))
	if u.held.standing == ours && runsAgain(u.Entry.Written, u.Content, live, changes) {
		return u.recreate(ctx, live, u.held, cmp.Or(artifact.Enumerate(changes), "the content"))
	}
	if u.Policy.Strategy == policy.CreateOnly {
		return u.annotateOnly(ctx, live, changes)
	}
	if u.held.standing == takenOver && u.Mode != Real {
		u.out.Warnings.Add(u.adoptionNotice(changes, u.replaces()))
	}
	merged, err = u.inServedVersions(ctx, u.Declared.WithOwnership(live, u.held.stamp(u.withoutHelmClaim(merged)), u.basis))
	if err != nil {
		return err
	}
	last := u.Entry.Written
	movesOver := u.Policy.Strategy == policy.ServerSideApply && (last.Strategy != u.Policy.Strategy || last.Manager != u.Policy.FieldManager)
	if len(changes) == 0 && !movesOver && sameMetadata(live, merged) {
		u.out.Warnings.Add(mismatches(u.Declared.Check(live, live, u.basis)).keptForOthers(u.Entry.Ref)...)
		u.finish(report.Unchanged, live, u.basis)
		return nil
	}
	return u.change(ctx, live, merged)
}

// replaces reports whether the update removes what others have added.
func (u *update) replaces() bool {
	return u.basis.Exclusive || u.held.standing == takenOver && u.Policy.ExistingResource == policy.ExistingReplace
}

// change sends the update in the way of the strategy, and deals with a refusal.
func (u *update) change(ctx context.Context, live, merged cluster.Object) error {
	send := u.patch
	if u.replaces() {
		send = u.replaceMutable
	} else if u.Policy.Strategy == policy.ServerSideApply {
		send = u.serverSideApply
	}
	updated, err := send(ctx, live, merged)
	if immutable := immutableFields(live, merged, err, u.Mode); len(immutable) > 0 {
		return u.recreate(ctx, live, u.held, strings.Join(immutable, ", "))
	}
	if failsValidation(err) && !u.replaces() {
		updated, err = u.displace(ctx, live, err)
	}
	if err == nil {
		updated, err = u.verify(ctx, live, updated, u.sends(merged))
	}
	if err == nil {
		u.finish(u.held.effect(), updated, u.basis)
	}
	return err
}

func sameMetadata(a, b cluster.Object) bool {
	a, b = ownership.WithoutVersion(a), ownership.WithoutVersion(b)
	return len(fields.Changes(cluster.Object{"metadata": a["metadata"]}, cluster.Object{"metadata": b["metadata"]})) == 0
}

// annotateOnly is create-only's update. The record stays that of the create.
func (u *update) annotateOnly(ctx context.Context, live cluster.Object, changes []expr.Path) error {
	if len(changes) > 0 {
		u.out.Warnings.Add(diag.Warningf(diag.NotUpdated, `%s differs from its definition in %s, and the strategy "create-only" leaves it so`,
			u.Entry.Ref, artifact.Enumerate(changes)).Fix("Delete the object to have it recreated, or choose another strategy."))
	}
	effect := u.held.effect()
	annotated, err := u.inServedVersions(ctx, u.held.stamp(live))
	switch {
	case err != nil:
	case sameMetadata(live, annotated):
		effect = report.Unchanged
	default:
		live, err = u.patch(ctx, live, annotated)
	}
	if err != nil {
		return err
	}
	u.finish(effect, live, u.basis)
	u.out.Entry.Written.Fields = u.Entry.Written.Fields
	return nil
}

// successor readies a whole object to be written over live.
func (u *update) successor(object, live cluster.Object) cluster.Object {
	return resourceVersion.Set(u.held.stamp(object), cluster.ResourceVersion(live))
}
