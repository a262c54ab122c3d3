package move

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Check refuses a move that the new target could not make without loss. It only reads.
func (m *Move) Check(ctx context.Context, singletons singleton.Registry) error {
	entries, existing := m.movable(), map[string]bool{}
	for _, entry := range entries {
		planned, _ := m.Tracker.Declared(entry.Ref)
		existing[entry.Node], existing[planned.Node] = true, true
	}
	_, err := parallel.Map(entries, func(entry artifact.Entry) (struct{}, error) { return struct{}{}, m.checkChild(ctx, entry) })
	errs := []error{err, m.checkInstance()}
	for _, n := range m.Graph.Nodes {
		// After an unfinished move, the inventory also lists the entries that came with it.
		if existing[n.ID] && isMovable(n.Role) && !m.Resumes {
			errs = append(errs, m.checkUID(n), m.checkPods(n))
		}
		errs = append(errs, m.checkSingleton(ctx, n, singletons))
	}
	return errors.Join(errs...)
}

func (m *Move) refusal(node, format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.MoveRefused, "%s cannot move to the target %q: "+format, append([]any{m.owner(), m.Graph.Plan.Compiler.Target}, args...)...).On(node, "")
}

// checkChild refuses to give KRO one of the instance's objects, if KRO would not treat it as we have to, or it is ours no longer.
// An object that is new to the instance is left to preflight.JudgeTakeover.
func (m *Move) checkChild(ctx context.Context, entry artifact.Entry) error {
	if !m.ToKRO() || !m.mayBecomeChild(entry) {
		return nil
	}
	live, err := m.Client.Get(ctx, entry.Ref)
	if err != nil || ownership.IsKROChild(live, m.owner()) {
		return err
	}
	const keepOut = "To keep it out of KRO's hands, read it with external_ref."
	verdict, err := ownership.Classify(live, m.claim(entry))
	switch {
	case err != nil:
		return err
	case live == nil && entry.Written.Run.Succeeded():
		return m.refusal(entry.Node, "%s has run and is gone, and KRO would run it again", entry.Ref).Fix("Remove the entry, or switch it off with include_when.")
	case live == nil:
		return nil
	case verdict.Relation == ownership.Foreign:
		return m.refusal(entry.Node, "%s now belongs to %s, and KRO would take it over", entry.Ref, verdict.Holder).Fix(keepOut)
	case len(verdict.Others) > 0:
		return m.refusal(entry.Node, "%s is shared with %s, and KRO gives an object to one instance", entry.Ref, strings.Join(verdict.Others, ", ")).Fix(keepOut)
	case verdict.Deletion != policy.Delete:
		return m.refusal(entry.Node, "%s has the deletion policy %q, and KRO deletes every child with its instance", entry.Ref, verdict.Deletion).
			Fix("%s To let KRO have it, first apply without its lifecycle, on the target direct.", keepOut)
	case verdict.Adopted && kinds.IsNamespace(entry.GroupKind()):
		return m.refusal(entry.Node, "%s was adopted, and KRO would delete it with the instance", entry.Ref).Fix("Set hoist_namespaces = true. %s", keepOut)
	}
	return nil
}

// checkInstance refuses to take the children of a custom resource that could not be deleted afterwards.
func (m *Move) checkInstance() error {
	if m.ToKRO() || m.Instance == nil {
		return nil
	}
	ref := artifact.RefOf(m.Instance)
	verdict, err := ownership.Classify(m.Instance, m.claim(artifact.Entry{Ref: ref}))
	if err != nil || verdict.Relation.IsHeld() {
		return err
	}
	return m.refusal(artifact.InstanceID, "%s does not have the instance's ownership annotations", ref).Fix("Apply on the target kro first, which puts them back.")
}

// checkUID refuses a node whose objects would change with schema.metadata.uid. On
// direct we choose that, and keep KRO's. On kro the API server does.
func (m *Move) checkUID(n *walk.Node) error {
	if !m.ToKRO() || m.UID == "" || m.UID == cluster.UID(m.Instance) {
		return nil
	}
	content := n.Intent
	content.Desired = n.Desired.WithPath(nil, "metadata", "ownerReferences")
	if !slices.ContainsFunc(content.References(), readsUID) {
		return nil
	}
	return m.refusal(n.ID, "the entry reads schema.metadata.uid, which is new on kro, so a name or a password that is made of it would change").
		Fix("Give the present value in spec or in a sensitive input, and read that. The uid is %s.", m.UID)
}

func readsUID(reference expr.Reference) bool {
	return reference.Root == expr.InstanceRoot && reference.Path.Overlaps(expr.Keys("metadata", "uid"))
}

// movedMetadata are the fields that differ once an object has been handed over. Each map of keys has one for all that come and go.
var movedMetadata = []expr.Path{
	expr.Keys("metadata", "resourceVersion"), expr.Keys("metadata", "generation"),
	artifact.LabelsPath.Key(artifact.KROManagedByLabel), artifact.AnnotationsPath.Key(ownership.TokenAnnotation),
}

// checkPods refuses a node whose Pods would restart because the move changes another object's metadata.
func (m *Move) checkPods(n *walk.Node) error {
	spec, metadata, hasPods := kinds.PodTemplatePaths(n.Identity.GroupKind())
	if !hasPods {
		return nil
	}
	for path, leaf := range n.Desired.Leaves() {
		if !path.Overlaps(metadata) && !path.Overlaps(spec) {
			continue
		}
		if i := slices.IndexFunc(leaf.References(), m.readsMovedMetadata); i >= 0 {
			return m.refusal(n.ID, "%s reads %s, which the move changes, so the Pods would restart", path, leaf.References()[i]).
				Fix("First apply a version that does not read it, on the present target. To restart Pods on a rotation, read a spec field that you change with the secret's version.")
		}
	}
	return nil
}

// readsMovedMetadata also follows a reference through the field of another template that it reads.
func (m *Move) readsMovedMetadata(reference expr.Reference) bool {
	producer := m.Graph.Node(reference.Root)
	if producer == nil || !isMovable(producer.Role) {
		return false
	}
	read := walk.FieldOf(reference)
	if len(read) == 0 {
		return false // such as the size of a collection
	}
	if slices.ContainsFunc(movedMetadata, read.Overlaps) || len(read) == 3 && read[0].Key == "metadata" && artifact.IsKROKey(read[2].Key) {
		return true
	}
	return slices.ContainsFunc(producer.TemplateAt(reference), func(leaf *expr.Value) bool {
		return slices.ContainsFunc(leaf.References(), m.readsMovedMetadata)
	})
}

// warnOfStalledConsumers names the instances whose graph reads the custom resource that a singleton is about to lose.
func (m *Move) warnOfStalledConsumers(n *walk.Node, others []string) {
	if !m.ToKRO() && len(others) > 0 {
		m.Reporter.Add(diag.Warningf(diag.TargetMove, "the singleton %s moves with its first consumer, and KRO cannot reconcile the others until they have moved too", n.Singleton.Owner).
			On(n.ID, "").Fix("Their objects stay as they are. Besides %s, these use it: %s.", m.owner(), strings.Join(others, ", ")))
	}
}

// checkSingleton refuses to move a singleton away from the target on which another composition needs it.
func (m *Move) checkSingleton(ctx context.Context, n *walk.Node, singletons singleton.Registry) error {
	if n.Singleton == nil {
		return nil
	}
	_, record, err := singletons.Read(ctx, n.Singleton.Owner)
	if record == nil || record.Spec.Target == n.Singleton.Compiler.Target {
		return err
	}
	others := slices.DeleteFunc(record.Holders.IDs(), func(id string) bool { return record.Holders.ByID[id].Composition == m.owner().Composition })
	if len(others) == 0 {
		m.warnOfStalledConsumers(n, record.Holders.Others(m.owner().ID()))
		return nil
	}
	return m.refusal(n.ID, "the singleton %s has one target, and is also used by %s", n.Singleton.Owner, strings.Join(others, ", ")).
		Fix("Take it out of the other compositions until all have moved, or give it another key here, which makes a second one.")
}
