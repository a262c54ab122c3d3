package k8sops

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/approval"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/drift"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/move"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// operation is what an apply and a dry run share: a plan, and what the cluster has of its instance.
type operation struct {
	executor *Executor
	reporter *report.Reporter
	caller   Caller
	plan     *artifact.Plan
	walker   *walk.Walker
	kro      kro.Checker
	gate     approval.Gate

	// The rest is set by open.

	// stored is the inventory from before the run, or nil.
	stored *inventory.Stored
	// header is the run's inventory, without its entries and sources.
	header  artifact.Inventory
	tracker *inventory.Tracker
	pins    secrets.Pins
	charts  release.Charts
	names   evaluate.Names
	// takenOver lists the existing objects that KRO takes over in this run, or in an unfinished one before it. checkNewChildren sets it.
	takenOver []artifact.Ref
	// move is nil unless the instance changes its target.
	move *move.Move
}

func (e *Executor) newOperation(plan *artifact.Plan, caller Caller, approved *changes.Approval, mode walk.Mode, reporter *report.Reporter) *operation {
	graph := walk.NewGraph(plan)
	return &operation{
		executor: e, reporter: reporter, caller: caller, plan: plan, gate: e.gate(plan.Owner, approved),
		walker: &walk.Walker{Mode: mode, Graph: graph, Client: e.client, Schemas: e.schemas(), Reporter: reporter},
		kro:    kro.Checker{Graph: graph, Client: e.client, Preflight: e.preflight, Reporter: reporter},
	}
}

func (o *operation) isOnKRO() bool { return o.walker.Graph.Node(artifact.InstanceID) != nil }

// open reads what the cluster has of the instance, and refuses a plan that may not follow that. It writes nothing.
func (o *operation) open(ctx context.Context, givenSecrets map[string]string) error {
	earlier, err := o.readEarlier(ctx)
	if err != nil {
		return err
	}
	token := cmp.Or(o.caller.Token, earlier.Token)
	if token == "" || o.caller.creates() {
		token = cmp.Or(o.caller.Inherited, inventory.NewToken())
	}
	displaces := o.stored != nil && ownership.Displaces(earlier, token)
	// The content matters only where another state is concerned.
	sharesTokens := o.walker.Mode == walk.Live && len(earlier.SharedTokens) > 0
	sameContent := (displaces || sharesTokens) && o.executor.hasSameContent(ctx, o.plan, earlier)
	if displaces {
		if err := admitSecondState(ctx, o.plan, sameContent); err != nil {
			return err
		}
	}
	o.pins, err = secrets.Pin(ctx, o.executor.client, o.plan, givenSecrets, earlier, o.reporter)
	if err != nil {
		return err
	}
	o.tracker = inventory.NewTracker(earlier.Entries)
	o.charts = release.ChartsOf(release.Run{Walker: o.walker, Tracker: o.tracker, Stored: o.stored, MovedRelease: o.caller.HelmRelease})
	o.move, err = o.openMove(ctx, earlier, token)
	if err != nil {
		return err
	}
	o.header = o.newHeader(earlier, token)
	o.header.Supersedes, o.header.SharedTokens = ownership.Succeed(earlier, token, sameContent)
	o.walker.Recovery.Timeout, o.walker.Recovery.Existed = o.executor.Timeouts.Recovery, o.tracker.WasListed
	metadata := status.InstanceMetadata(nil, o.header.UID)
	if o.walker.Mode == walk.DryRun && (o.stored == nil || o.header.Target == policy.KRO) {
		metadata = expr.StoredMetadata()
	}
	o.walker.Base, err = o.plan.Bindings.Scope(metadata, o.plan.Bindings.WithUnread(o.pins.Values))
	return err
}

func (o *operation) readEarlier(ctx context.Context) (earlier artifact.Inventory, err error) {
	o.stored, err = o.executor.store.Read(ctx, o.plan.Owner)
	switch err := cmp.Or(err, o.caller.admitSingleton(o.stored)); {
	case err != nil || o.stored == nil && o.caller.Token == "":
		return earlier, err
	case o.stored == nil:
		return o.executor.recoverInventory(ctx, o.plan.Owner, o.caller, o.reporter)
	}
	if err := admitPlan(o.plan, o.caller, o.stored.Inventory); err != nil {
		return earlier, err
	}
	return o.executor.store.WithMissing(ctx, o.stored, o.caller.Known)
}

func (o *operation) newHeader(earlier artifact.Inventory, token string) artifact.Inventory {
	header := artifact.Inventory{
		Owner: o.plan.Owner, Target: o.plan.Compiler.Target, Host: o.caller.Host, Token: token, Phase: artifact.PhaseIncomplete,
		Status: o.plan.Status, Bindings: status.Bindings(o.plan), Secrets: o.pins.Versions,
	}
	status.RecordReadiness(&header, o.plan)
	header.Digests, header.ImmutableSpec = secrets.StorableDigests(o.plan, o.reporter)
	if earlier.Host == policy.Terraform {
		header.Host = earlier.Host // an override is for one run
	}
	if !header.Owner.IsDefinition() {
		header.Graph, header.Arguments = o.plan.GraphDigest, secrets.StorableArguments(o.plan)
	}
	if o.move != nil {
		header.Moving, header.UID = true, cmp.Or(earlier.UID, cluster.UID(o.move.Instance))
	}
	if header.Target == policy.Direct && !header.Owner.IsDefinition() {
		header.UID = cmp.Or(header.UID, earlier.UID, string(uuid.NewUUID()))
	}
	return header
}

// intend notes the objects that a node is to have. If that is certain, no other node may have them.
func (o *operation) intend(n *walk.Node, objects []cluster.Object, certain bool) error {
	if !n.IsInventoried() {
		return nil
	}
	if certain {
		if err := o.names.Add(n.Resource, objects).Err(); err != nil {
			return err
		}
	}
	for _, object := range objects {
		ref := artifact.RefOf(object)
		if certain && ref.Key() == o.executor.store.Ref(o.plan.Owner).Key() {
			return diag.Errorf(diag.DuplicateObject, "%s holds the inventory", ref).On(n.ID, "").Fix("Give the object another name.")
		}
		o.tracker.Intend(n.Entry(ref), certain)
	}
	return nil
}

// declare describes one of a node's objects for writing or comparing.
func (o *operation) declare(n *walk.Node, object cluster.Object) fields.Declared {
	if n.Role == artifact.RoleGraphChild {
		return kro.DeclareChild(n, object, o.reporter)
	}
	if n.Operation == artifact.Pin {
		object = o.pins.Fill(object)
	}
	declared := secrets.Declare(n.Resource, object, o.reporter)
	if n.Role == artifact.RoleInstance && secrets.HasInline(o.plan) { // its spec may carry a Secret's data to KRO
		return fields.Declare(object, append([]expr.Path{expr.Keys("spec")}, n.SensitivePaths...), n.IgnoreFields)
	}
	return declared
}

// writeRequest describes the write of one of a node's objects.
func (o *operation) writeRequest(ctx context.Context, n *walk.Node, desired cluster.Object) (write.Request, error) {
	entry := o.tracker.WithLastWrite(n.Entry(artifact.RefOf(desired)))
	request := write.Request{
		Owner: o.plan.Owner, Token: o.header.Token, Entry: entry, Listed: o.tracker.WasListed(entry.Ref), Declared: o.declare(n, desired), Policy: n.Apply.Effective(),
		Inventories: o.executor.store, SecretsChanged: o.pins.Versions.IsRotating() || drift.ReadsChangedSecret(n, entry.Written),
	}
	content, err := contentToRun(o.walker.Graph, n, desired)
	if err != nil {
		return request, err
	}
	request.Content = content
	if n.Operation == artifact.Pin && entry.Written.UID != "" {
		request.Policy.ExistingResource = policy.ExistingPatch // a lost one may have been restored by hand
	}
	if o.isMovedFromHelm(n) && !request.Policy.Adopts() {
		request.Policy.ExistingResource = policy.ExistingPatch
	}
	if o.caller.Imported {
		return kro.AdoptImported(ctx, o.executor.client, request)
	}
	return request, nil
}

// isMovedFromHelm reports whether a node's object belongs to the helm_release that was moved to the instance.
func (o *operation) isMovedFromHelm(n *walk.Node) bool {
	return n.Chart.Is(policy.ChartObject, policy.ChartCRD) && n.Chart.Release.ID() == o.caller.HelmRelease
}

// partition gives the entries that the plan declares, and those that have left it. One of
// the latter is retained if the plan now reads it, or asks for that in the same
// edit that switches its node off or renames it.
func (o *operation) partition() (declared, stale []artifact.Entry) {
	read := map[artifact.Key]bool{}
	// The sources also have the objects of the nodes that were only predicted.
	for id, source := range o.walker.Graph.Sources() {
		n := o.walker.Graph.Node(id)
		isReplacedByHook := n.Operation == artifact.Prepare && kinds.IsDisposableHook(n.Identity.GroupKind())
		for _, ref := range source.Refs {
			read[ref.Key()] = read[ref.Key()] || !n.IsInventoried() && !isReplacedByHook
		}
	}
	declared, stale = o.tracker.Partition()
	for i, entry := range stale {
		if n := o.walker.Graph.Node(entry.Node); read[entry.Key()] {
			stale[i].Lifecycle.Deletion = policy.Retain
		} else if n != nil && n.Writes() {
			stale[i].Lifecycle.Deletion = entry.Lifecycle.Deletion.OrRetain(n.Lifecycle.Deletion)
		}
	}
	return declared, stale
}
