package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// ModifyPlan runs once for a plan, a second time with no prior state if that
// is a replacement, and once more just before the apply.
func (r *managed) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	private, problems := loadPrivate(ctx, req.Private)
	// Only the first pass of a replacement can have named a successor.
	secondPass := req.State.Raw.IsNull() && private.Successor != nil
	private.Successor = nil
	switch {
	case problems.HasErrors():
	case req.Plan.Raw.IsNull():
		problems = r.reviewDestroy(ctx, req)
	default:
		private.Successor, problems = r.plan(ctx, req, resp, secondPass)
	}
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); !problems.HasErrors() {
		resp.Diagnostics.Append(storePrivate(ctx, resp.Private, private)...)
	}
}

// plan fills in the planned state, and returns the identity that it is for.
func (r *managed) plan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, secondPass bool) (*lifecycle.Identity, diag.List) {
	s := r.provider.session.Load()
	config, before := tfvalue.AttributesOf(req.Config.Raw), tfvalue.AttributesOf(req.State.Raw)
	ctx, cancel := limit(ctx, config, "read")
	defer cancel()

	described, problems := r.describe(ctx, step{session: s, config: config, before: before})
	var prior *lifecycle.State
	if !req.State.Raw.IsNull() {
		var found diag.List
		prior, found = r.loadState(ctx, before, req.Private)
		problems.Add(found...)
	}
	if prior != nil && lostFiles(described.lastRead, problems) {
		resp.Plan.Raw = r.planWithoutFiles(config, before, tfvalue.AttributesOf(req.Plan.Raw)).As(req.Plan.Raw.Type())
		return nil, withMissingFilesAsWarnings(problems)
	}
	problems.Add(checkMovedRelease(prior, described.deployment)...)
	if problems.HasErrors() {
		return nil, problems
	}
	connection, found := s.compare(ctx, prior)
	if problems.Add(found...); problems.HasErrors() {
		return nil, problems
	}

	wanted := described.wanted()
	planned := tfvalue.AttributesOf(req.Plan.Raw).With(described.derived)
	pending := r.pendingAttributes(described, wanted)
	change, found := lifecycle.Plan(prior, wanted, edited(before, planned, pending), connection)
	problems.Add(s.warnOnce("", found)...)
	if wanted.Identity.ID != "" && wanted.Objects != nil && !wanted.NoCluster && !secondPass {
		problems.Add(s.checkUnique(wanted.Identity.ID)...)
	}
	problems.Add(checkProtected(described, prior, wanted)...)
	if prior != nil {
		s.refreshed.LoadOrStore(prior.ID, refreshed{prior, prior.Private.Digest})
	}
	if change.Action == lifecycle.Keep {
		resp.Plan.Raw = req.State.Raw
		return &wanted.Identity, problems
	}

	problems.Add(s.kinds.reserve(described.deployment)...)
	planned = planned.With(pending)
	if described.knowsStatus {
		var known preview.Before
		if change.Action == lifecycle.Update && change.KeepsRecord {
			known = statusBefore(ctx, req.Private, before, prior, wanted)
		}
		planned["status"] = tfvalue.FromJSON(described.deployment.Preview.KnownStatus(known))
	}
	if change.KeepsRecord {
		planned["record"] = before["record"]
	}
	resp.Plan.Raw = planned.As(req.Plan.Raw.Type())
	if change.Action == lifecycle.Replace {
		resp.RequiresReplace = path.Paths{causeOfReplacement(before, planned)}
	}
	if !problems.HasErrors() {
		problems.Add(s.checkChange(ctx, planning{described.deployment, prior, wanted, change.Action, connection, secondPass})...)
	}
	return &wanted.Identity, problems
}

// planning is one pass of a plan that is not empty.
type planning struct {
	deployment *engine.Deployment
	prior      *lifecycle.State
	wanted     lifecycle.Wanted
	action     lifecycle.Action
	connection lifecycle.Connection
	secondPass bool
}

// checkChange reports what a plan deletes, and what the cluster says to the objects that it writes.
func (s *session) checkChange(ctx context.Context, p planning) diag.List {
	var set changes.Set
	var problems diag.List
	if p.connection == lifecycle.Same || p.connection == lifecycle.Offline {
		set, problems = s.review(p)
	}
	if s.applying.Load() {
		return errorsOf(problems)
	}
	if p.secondPass || problems.HasErrors() {
		return problems
	}
	if p.connection != lifecycle.Same {
		p.prior = nil
	}
	former := s.recall(p.wanted.Identity.ID)
	replaces := p.action == lifecycle.Replace || former.isDeletedFor(p.wanted)
	found := withoutNamed(s.checkInCluster(ctx, p.deployment, p.prior, p.wanted, replaces), set)
	if former.hasFailed(p.wanted) {
		found = lifecycle.AfterFailedApply(found)
	}
	return append(problems, found...)
}

// edited reports whether any attribute but the pending ones is to change.
func edited(before, planned, pending tfvalue.Attributes) bool {
	for name, value := range planned {
		if _, isPending := pending[name]; !isPending && !value.Equal(before[name]) {
			return true
		}
	}
	return false
}

// pendingAttributes are those that an apply decides, as a plan that is not empty shows them.
func (r *managed) pendingAttributes(described description, wanted lifecycle.Wanted) tfvalue.Attributes {
	status := tfvalue.Unknown(tftypes.DynamicPseudoType)
	if described.deployment != nil {
		status = tfvalue.FromJSON(described.deployment.Preview.Status)
	}
	if len(described.undecided) > 0 {
		wanted.Details = preview.UnknownDetails()
	}
	return r.subject.live(status).With(described.incidental, tfvalue.Attributes{
		detailsAttribute:   detailsValue(wanted.Details),
		"id":               tfvalue.TextOrUnknown(wanted.Identity.ID),
		"objects":          objectsValue(wanted.Objects.WithUnknown(described.undecided)),
		r.phaseAttribute(): tfvalue.Unknown(tftypes.String),
		healthAttribute:    tfvalue.Unknown(tftypes.String),
		"record":           tfvalue.Unknown(recordValue(lifecycle.Record{}).Type()),
	})
}

// causeOfReplacement names an attribute that changes, as Terraform heeds no other.
func causeOfReplacement(before, planned tfvalue.Attributes) path.Path {
	if id := planned.Text("id"); id != "" && id != before.Text("id") {
		return path.Root("id")
	}
	return path.Root("record")
}

// checkInCluster asks the cluster about the objects that are to change. With dry_run
// off an update still reads them, so that the plan warns of each one that is recreated.
func (s *session) checkInCluster(ctx context.Context, deployment *engine.Deployment, prior *lifecycle.State, wanted lifecycle.Wanted, replaces bool) diag.List {
	var written preview.Stored
	moves := deployment != nil && (prior.Moves(wanted) || wanted.Identity.Target == policy.Direct && prior.HasGraph())
	if prior != nil && !moves {
		written = prior.Objects
	}
	changing := wanted.Objects.Changed(written)
	if len(changing) == 0 && !moves || s.cluster == nil || !s.dryRun && !prior.InCluster() {
		return nil
	}
	if reachable, warnings := s.reachable(ctx); !reachable {
		return warnings
	}
	who := caller(prior)
	who.Inherited = s.predecessor(wanted.Identity.ID)
	return s.cluster.DryRun(ctx, deployment, k8sops.DryRunOptions{Caller: who, Changing: changing, Moves: moves, ReadOnly: !s.dryRun, Replaces: replaces})
}
