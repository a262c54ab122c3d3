package preflight

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Change is an edit of an instance, which may come with one of its definition.
type Change struct {
	Definition
	// Instance is the custom resource as it is to be. It may hold unknown values.
	Instance cluster.Object
	// Children lists the objects that the instance is known to have.
	Children []artifact.Entry
}

// Transition refuses a change on which KRO would delete a child that is
// still wanted: one that the new spec only reads, or one that is lost on the way.
// The RGD is written first, so for a moment KRO runs the new graph with the old spec.
func (c *Checker) Transition(ctx context.Context, change Change) (diag.List, error) {
	digest := artifact.GraphDigestOf(change.RGD)
	rgd, err := c.client.GetManaged(ctx, artifact.RefOf(change.RGD))
	sameGraph := digest != "" && digest == artifact.GraphDigestOf(rgd)
	if rgd == nil || sameGraph && !change.readsKindOfChild() {
		return nil, err
	}
	live, err := c.client.Get(ctx, artifact.RefOf(change.Instance))
	if live == nil {
		return nil, err
	}
	// What keeps a graph from compiling is the definition's to report.
	graph, err := c.compileOnce(ctx, change.Definition, digest)
	if graph == nil {
		return nil, err
	}
	world := newObserver(c.client)
	after := world.pass(ctx, graph, edited(live, change.Instance))
	if world.err != nil {
		return nil, world.err
	}
	renamed := artifact.RenamedIn(change.RGD)
	for _, entry := range change.Children {
		// A child may well stay if its node cannot be decided yet.
		if id := renamed.InGraph(entry.Node); after.undecided[id] {
			after.children[entry.Key()] = child{Ref: entry.Ref, node: id}
		}
	}
	var problems diag.List
	for _, entry := range change.Children {
		_, written := after.children[entry.Key()]
		if _, read := after.read[entry.Key()]; read && !written && world.isChild(ctx, entry.Ref, live) {
			problems.Add(childPruned(entry.Node, []artifact.Ref{entry.Ref}))
		}
	}
	if sameGraph {
		return problems, world.err
	}
	if lost := lostOnTheWay(ctx, world, graph, live, after); len(lost) > 0 {
		problems.Add(diag.Errorf(diag.UnsafeTransition,
			"the definition and the spec of %s both change, and between the two KRO would delete %s, and then create it again", artifact.RefOf(live), artifact.Enumerate(lost)).
			Fix("Make the change in two applies: first the schema and the spec, then the resources that depend on them. " +
				"Or give the new field a default that keeps the object, and read it without has() or .?field."))
	}
	return problems, world.err
}

// readsKindOfChild reports whether an external reference might name one of the children.
func (c Change) readsKindOfChild() bool {
	return slices.ContainsFunc(keysOf(c.RGD, "externalRef"), func(read artifact.Key) bool {
		return slices.ContainsFunc(c.Children, func(child artifact.Entry) bool { return child.Key().Group == read.Group && child.Kind == read.Kind })
	})
}

func (c *Checker) compileOnce(ctx context.Context, d Definition, digest string) (*compiled, error) {
	compile := func() (*compiled, error) {
		graph, _, err := c.compile(ctx, d)
		return graph, err
	}
	if digest == "" {
		return compile()
	}
	stored, _ := c.graphs.LoadOrStore(digest, sync.OnceValues(compile))
	shared, _ := stored.(func() (*compiled, error))
	return shared()
}

// lostOnTheWay lists the children that the new spec has, or may have, and the old one is sure not to.
func lostOnTheWay(ctx context.Context, world *observer, graph *compiled, live cluster.Object, after outcome) []artifact.Ref {
	lost := map[artifact.Key]artifact.Ref{}
	// KRO serves the graph before it updates the CRD, so the old spec is read both without and with the new defaults.
	for _, old := range []cluster.Object{live, world.readUnder(graph, live)} {
		between := world.pass(ctx, graph, old)
		for key, wanted := range after.children {
			if _, kept := between.children[key]; !kept && !between.undecided[wanted.node] && world.isChild(ctx, wanted.Ref, live) {
				lost[key] = wanted.Ref
			}
		}
	}
	return sorted(slices.Collect(maps.Values(lost)))
}

// edited gives an instance after its update, without the values that are not known yet.
func edited(live, desired cluster.Object) cluster.Object {
	known := replaceUnknown(desired, nil)
	return cluster.Object{
		"apiVersion": live["apiVersion"], "kind": live["kind"],
		"metadata": overlay(object(live, "metadata"), object(known, "metadata")), "spec": overlay(nil, object(known, "spec")),
	}
}
