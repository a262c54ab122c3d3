package kro

import (
	"context"
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// DeclareChild describes what KRO applies for a child. It overrides one of the template's labels.
func DeclareChild(n *walk.Node, desired cluster.Object, reporter *report.Reporter) fields.Declared {
	desired, _ = artifact.LabelsPath.Key(artifact.KROManagedByLabel).Remove(desired).(cluster.Object)
	return secrets.Declare(n.Resource, desired, reporter)
}

// watchChildren follows the children while KRO is still at work, only to end the
// wait if one fails for good. A child counts once it is what the plan says: until
// then it may be the failed one that this very apply repairs.
func (k Instance) watchChildren(ctx context.Context) []walk.Failure {
	awaitApplied := func(ctx context.Context, n *walk.Node, desired cluster.Object) (cluster.Object, error) {
		k.Journal.Tracker.Record(n.Entry(artifact.RefOf(desired)), false)
		declared := DeclareChild(n, desired, k.Walker.Reporter)
		return k.awaitChild(ctx, n, declared.Ref(), func(child cluster.Object) bool { return declared.AppliedBy(FieldManager, child) })
	}
	return k.Walker.Walk(ctx, k.Walker.Graph.FreshInner(), walk.Pass{
		Handle: k.readOrAwait(childrenOf(k.Walker.Graph), awaitApplied),
		After:  func(ctx context.Context, n *walk.Node) error { return k.Walker.Await(ctx, n, walk.Ready) },
		// Any other error is KRO's to report, or comes again when KRO is done.
		Tolerate: func(n *walk.Node, err error) bool {
			_, waited := errors.AsType[*walk.WaitError](err)
			_, isExpression := errors.AsType[*expr.Error](err)
			failsOnSecret := isExpression && len(n.Reads) == 0 && len(n.SensitivePaths) > 0 // no plan could tell, and no wait will mend it
			return !waited && !failsOnSecret
		},
	})
}

// readOrAwait is the handler that awaits the objects of some children, and reads all others.
func (k Instance) readOrAwait(children map[string]bool, await func(context.Context, *walk.Node, cluster.Object) (cluster.Object, error)) walk.Handler {
	return func(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
		if n.Operation == artifact.Observe && children[n.ID] {
			return walk.ForEachObject(await)(ctx, n, desired)
		}
		return k.Walker.Read(ctx, n, desired)
	}
}

func (k Instance) awaitChild(ctx context.Context, n *walk.Node, ref artifact.Ref, isUpdated func(cluster.Object) bool) (cluster.Object, error) {
	return k.Walker.Watch(ctx, n, ref, nil, func(child cluster.Object) (string, error) {
		k.Walker.Reporter.Learn(child)
		if !isUpdated(child) {
			return "KRO has not yet updated it", nil
		}
		return "", nil
	})
}

// awaitStatusSources waits for the custom resources whose status a child reads. KRO does not:
// it writes the child with the old status, and reports the instance ready.
func (k Instance) awaitStatusSources(ctx context.Context) []walk.Failure {
	sources := map[string]bool{}
	_, inner := k.Walker.Graph.Split()
	for _, n := range inner {
		for _, producer := range n.Reads {
			if readsCustomStatus(n, producer) {
				sources[producer.ID] = true
			}
		}
	}
	if len(sources) == 0 {
		return nil
	}
	return k.Walker.Walk(ctx, k.Walker.Graph.FreshInner(), walk.Pass{Handle: k.Walker.Read, After: func(ctx context.Context, n *walk.Node) error {
		if !sources[n.ID] {
			return nil
		}
		return k.Walker.Await(ctx, n, walk.Ready)
	}})
}

func readsCustomStatus(n, producer *walk.Node) bool {
	return n.ReadsStatusOf(producer) && producer.Desired != nil && kinds.Schema(producer.Identity.GroupVersionKind()) == nil
}

// awaitDependents waits for the children that are computed from a singleton, a hoisted
// Namespace or a custom resource's status. A change of those shows in no generation and no digest, so
// the instance may still be Ready from before. Where Ready may be older than the status, that goes for every child.
func (k Instance) awaitDependents(ctx context.Context) error {
	dependents := dependentsOf(k.Walker.Graph)
	if writesConditionsApart(k.object()) {
		dependents = childrenOf(k.Walker.Graph)
	}
	if len(dependents) == 0 {
		return nil
	}
	awaitUpdated := func(ctx context.Context, n *walk.Node, desired cluster.Object) (cluster.Object, error) {
		declared := DeclareChild(n, desired, k.Walker.Reporter)
		return k.awaitChild(ctx, n, declared.Ref(), func(child cluster.Object) bool {
			return len(fields.Changes(child, declared.Applied(FieldManager, child))) == 0
		})
	}
	limited, cancel := context.WithTimeout(ctx, k.Timeouts.ChildUpdate)
	defer cancel()
	behind := k.Walker.Walk(limited, k.Walker.Graph.FreshInner(), walk.Pass{Handle: k.readOrAwait(dependents, awaitUpdated)})
	// If KRO has been refused, or has more to do, it says so by now.
	now, err := k.Walker.Client.Get(ctx, artifact.RefOf(k.object()))
	if now == nil {
		return err
	}
	k.node().Update(0, now)
	if err := k.await(ctx); err != nil {
		return err
	}
	for _, f := range behind {
		if waited, ok := errors.AsType[*walk.WaitError](f.Err); ok && dependents[f.Node.ID] && limited.Err() != nil {
			k.Walker.Reporter.Add(diag.Warningf(diag.UpdateUnconfirmed, "KRO reports the instance ready, but %s", waited.Message).On(f.Node.ID, "").
				Fix("That is expected if admission changes the object. Otherwise, see that KRO is running."))
		}
	}
	return nil
}

func childrenOf(graph *walk.Graph) map[string]bool {
	children := map[string]bool{}
	for _, n := range graph.Nodes {
		if n.Role == artifact.RoleGraphChild {
			children[n.ID] = true
		}
	}
	return children
}

// dependentsOf holds the ids of the children that read more than the name of an outer node,
// or the status of a custom resource, directly or not.
func dependentsOf(graph *walk.Graph) map[string]bool {
	outer, inner := graph.Split()
	dependents := map[string]bool{}
	for _, n := range inner {
		for _, reference := range expr.List(n.Inputs()...).References() {
			readsOuter := slices.Contains(outer, graph.Node(reference.Root)) && !slices.Equal(reference.Path, evaluate.NamePath)
			if dependents[reference.Root] || readsOuter || slices.ContainsFunc(n.Reads, func(producer *walk.Node) bool { return readsCustomStatus(n, producer) }) {
				dependents[n.ID] = true
			}
		}
	}
	return dependents
}
