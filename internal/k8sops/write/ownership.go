package write

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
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

// holding is whose an existing object is, and what a write makes of that.
type holding struct {
	ownership.Verdict
	standing standing
	// annotations are those that the object is to have.
	annotations ownership.Annotations
}

func (h holding) stamp(object cluster.Object) cluster.Object { return h.annotations.Stamp(object) }

func (h holding) effect() report.Action {
	if h.standing == takenOver {
		return report.Adopted
	}
	return report.Updated
}

// classify decides whether the request may write an existing object.
func (r Request) classify(ctx context.Context, live cluster.Object) (holding, error) {
	verdict, err := ownership.Classify(live, r.Claim())
	switch {
	case err != nil:
		return holding{}, err
	case r.Entry.Role == artifact.RoleHoistedNamespace && ownership.IsInApplySet(live):
		return holding{}, artifact.HoistRefused(r.Entry.Ref)
	case verdict.Relation.IsWritable():
		return holding{Verdict: verdict, standing: ours}, nil
	case !r.Entry.Lifecycle.Adopts(r.Policy) && r.Policy.ExistingResource == policy.ExistingWarn:
		return holding{Verdict: verdict, standing: leftAlone}, nil
	}
	verdict.Adopted = true
	return holding{Verdict: verdict, standing: takenOver}, r.checkAdoption(ctx, verdict)
}

func (r Request) checkAdoption(ctx context.Context, verdict ownership.Verdict) error {
	ref := r.Entry.Ref
	held, err := r.Inventories.IsHeldByOther(ctx, verdict, ref)
	switch {
	case err != nil:
		return err
	case held:
		return r.unlessEarlierStep(diag.Errorf(diag.ObjectExists, "%s belongs to %s", ref, verdict.Holder).
			Fix(`Give the object another name. To share it, give both the same shared_scope. To move it, remove it there with deletion = "retain", then adopt it here.`))
	case !r.Entry.Lifecycle.Adopts(r.Policy):
		return diag.Errorf(diag.ObjectExists, "%s already exists, and is not managed from here", ref).
			Fix(`To take it over, set lifecycle = { creation = "adopt" } on its entry, or %s. It was not changed.`, policy.PatchExisting)
	}
	return r.approve(changes.Adopt)
}

func (r Request) adoptionNotice(changes []expr.Path, replaces bool) diag.Diagnostic {
	what := "None of its fields changes."
	if replaces {
		what = "Its content is replaced."
	} else if len(changes) > 0 {
		what = "These fields change: " + artifact.Enumerate(changes) + "."
	}
	fate := fmt.Sprintf(" with the deletion policy %q", r.Entry.Lifecycle.Deletion)
	if kinds.IsNamespace(r.Entry.GroupKind()) {
		fate = ", but never deleted"
	}
	return diag.Warningf(diag.ObjectAdopted, "%s exists, and will be taken over%s", r.Entry.Ref, fate).Fix("%s", what)
}

// unlessEarlierStep makes a dry run only warn of a refusal that another instance may lift earlier in the same apply.
func (r Request) unlessEarlierStep(problem diag.Diagnostic) error {
	if r.Mode != Real {
		problem.Severity = diag.SeverityWarning
	}
	return problem
}

// spec is the digest of what we insist on in an object of a shared scope, and empty for any other.
func (r Request) spec() string {
	lifecycle := r.Entry.Lifecycle
	insists := lifecycle.Management == policy.Authoritative && r.Policy.Strategy != policy.CreateOnly
	if !insists || r.Entry.Role != artifact.RoleApplication || lifecycle.Instancing.Kind != policy.PerScope {
		return ""
	}
	return r.Declared.Digest()
}

// newObject is the object to create, with our ownership annotations.
func (r Request) newObject() cluster.Object {
	annotations := r.Claim().ForCreate()
	annotations.Holders.Spec = r.spec()
	return annotations.Stamp(r.Declared.Object())
}

// annotationsFor gives the annotations of an updated object. It refuses a change that the object's other holders have not made.
func (r Request) annotationsFor(verdict ownership.Verdict, changed []expr.Path) (ownership.Annotations, error) {
	holders, definesSingleton := verdict.RemainingHolders(), r.Entry.Lifecycle.DefinesSingleton()
	spec, accepted := holders.Consider(ownership.Proposal{
		ID: r.Owner.ID(), Spec: r.spec(), LastSpec: r.Entry.Written.Definition, Changes: len(changed) > 0, CreatorOnly: definesSingleton,
	})
	annotations := r.Claim().ForUpdate(verdict)
	annotations.Holders.Spec, annotations.Fence = spec, cmp.Or(r.Fence, annotations.Fence)
	switch {
	case accepted:
		return annotations, nil
	case definesSingleton:
		return annotations, r.unlessEarlierStep(artifact.SingletonMismatch(r.Entry.String(), holders.Creator, texts(changed)))
	}
	return annotations, r.unlessEarlierStep(diag.Errorf(diag.SharedMismatch, "%s is shared with %s, and this definition would change %s", r.Entry.Ref, strings.Join(verdict.Others, ", "), artifact.Enumerate(changed)).
		Fix(`Give it the same definition in all instances that share it, or set management = "cooperative" to share it with different ones. It was not changed.`))
}

func texts(paths []expr.Path) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
	}
	return names
}
