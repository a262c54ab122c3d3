package write

import (
	"cmp"
	"context"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// standing is what a write makes of an existing object.
type standing int

const (
	ours standing = iota
	takenOver
	leftAlone
)

// Claim is the instance's interest in the request's object.
func (r Request) Claim() ownership.Claim {
	return ownership.Claim{Owner: r.Owner, Token: r.Token, Entry: r.Entry, Recorded: r.Listed, Manager: r.Policy.FieldManager}
}

// classify decides whether the request may write an existing object.
func (w *writer) classify(ctx context.Context, live cluster.Object) (standing, error) {
	var err error
	w.verdict, err = ownership.Classify(live, w.Claim())
	if err != nil {
		return 0, err
	}
	if w.Entry.Role == artifact.RoleHoistedNamespace && ownership.IsInApplySet(live) {
		return 0, artifact.HoistRefused(w.Entry.Ref)
	}
	result := ours
	if !w.verdict.Relation.IsWritable() {
		result, err = w.mayAdopt(ctx)
	}
	w.verdict.Adopted = w.verdict.Adopted || result == takenOver
	w.out.Entry.Adopted = w.verdict.Adopted
	w.out.Resumed = w.verdict.Relation == ownership.OtherToken || w.verdict.Relation == ownership.Released
	return result, err
}

func (w *writer) mayAdopt(ctx context.Context) (standing, error) {
	ref := w.Entry.Ref
	adopts := w.Entry.Lifecycle.Adopts(w.Policy)
	if !adopts && w.Policy.ExistingResource == policy.ExistingWarn {
		w.out.Warnings.Add(diag.Warningf(diag.ObjectExists, "%s exists and is not managed from here, so it is left as it is", ref))
		return leftAlone, nil
	}
	if w.verdict.Relation == ownership.Foreign {
		held, err := w.Inventories.Lists(ctx, w.verdict.Holder, ref)
		if err != nil {
			return 0, err
		} else if held {
			return 0, w.unlessEarlierStep(diag.Errorf(diag.ObjectExists, "%s belongs to %s", ref, w.verdict.Holder).
				Fix(`Give the object another name. To share it, give both the same shared_scope. To move it, remove it there with deletion = "retain", then adopt it here.`))
		}
	}
	if !adopts {
		return 0, diag.Errorf(diag.ObjectExists, "%s already exists, and is not managed from here", ref).
			Fix(`To take it over, set lifecycle = { creation = "adopt" } on its entry, or %s. It was not changed.`, policy.PatchExisting)
	}
	return takenOver, w.approve(changes.Adopt)
}

// unlessEarlierStep makes a dry run only warn of a refusal that another instance may lift earlier in the same apply.
func (w *writer) unlessEarlierStep(problem diag.Diagnostic) error {
	if w.Mode != Real {
		problem.Severity = diag.SeverityWarning
	}
	return problem
}

// spec is the digest of what we insist on in an object of a shared scope, and empty for any other.
func (w *writer) spec() string {
	lifecycle := w.Entry.Lifecycle
	insists := lifecycle.Management == policy.Authoritative && w.Policy.Strategy != policy.CreateOnly
	if !insists || w.Entry.Role != artifact.RoleApplication || lifecycle.Instancing.Kind != policy.PerScope {
		return ""
	}
	return w.Declared.Digest()
}

// agree refuses a change that the object's other holders have not made.
func (w *writer) agree(changed []expr.Path) error {
	holders, definesSingleton := w.verdict.Live.Holders, w.Entry.Lifecycle.DefinesSingleton()
	if !w.verdict.Relation.IsWritable() && !w.verdict.Live.ListsHolders {
		holders = ownership.Holders{}
	}
	spec, accepted := holders.Consider(ownership.Proposal{
		ID: w.Owner.ID(), Spec: w.spec(), LastSpec: w.Entry.Written.Definition, Changes: len(changed) > 0, CreatorOnly: definesSingleton,
	})
	w.agreed = spec
	switch {
	case accepted:
		return nil
	case definesSingleton:
		differences := make([]string, len(changed))
		for i, path := range changed {
			differences[i] = path.String()
		}
		return w.unlessEarlierStep(artifact.SingletonMismatch(w.Entry.String(), holders.Creator, differences))
	}
	return w.unlessEarlierStep(diag.Errorf(diag.SharedMismatch, "%s is shared with %s, and this definition would change %s", w.Entry.Ref, strings.Join(w.verdict.Others, ", "), artifact.Enumerate(changed)).
		Fix(`Give it the same definition in all instances that share it, or set management = "cooperative" to share it with different ones. It was not changed.`))
}

// stamp returns an object with our ownership annotations. Live is nil for a new object.
func (w *writer) stamp(object, live cluster.Object) cluster.Object {
	annotations, spec := w.Claim().ForCreate(), w.spec()
	if live != nil {
		annotations, spec = w.Claim().ForUpdate(w.verdict), w.agreed
		annotations.Fence = cmp.Or(w.Fence, annotations.Fence)
	}
	annotations.Holders.Spec = spec
	return annotations.Stamp(object)
}

// deleteForRecreate first gives the object our token, without which nothing is deleted.
func (w *writer) deleteForRecreate(ctx context.Context, live cluster.Object) error {
	if w.verdict.Relation != ownership.Owned {
		if _, err := w.patch(ctx, live, w.stamp(live, live)); err != nil {
			return err
		}
	}
	if err := w.Before(); err != nil {
		return err
	}
	w.out.MayHaveDeleted = true
	return w.Remove()
}

// Transfer gives an instance's object the token, if it has one of the former ones.
func Transfer(ctx context.Context, client *cluster.Client, entry artifact.Entry, owner artifact.Owner, token string, former []string) error {
	read := func() (cluster.Object, error) { return client.Get(ctx, entry.Ref) }
	live, err := read()
	if err != nil {
		return err
	}
	return retry.OnConflict(ctx, live, read, func(live cluster.Object) error {
		annotations, _ := ownership.Read(live) // its write or its deletion reports damage
		holders, transferred := annotations.Holders.Transferred(owner.ID(), token, former)
		if !transferred {
			return nil
		}
		annotations.Holders = holders
		_, err := client.PatchUnchanged(ctx, live, annotations.Patch(), cluster.WriteOptions{FieldManager: entry.Written.Manager})
		return err
	})
}
