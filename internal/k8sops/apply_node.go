package k8sops

import (
	"context"
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// visit takes one node from waiting for its needs to being ready.
func (r *run) visit(ctx context.Context, n *node) error {
	desired, err := r.resolve(ctx, n)
	if err != nil {
		return err
	}
	if n.inactive {
		r.book.setSource(n.ID, nil)
		r.emit(Event{Node: n.ID, Action: Skipped})
		n.publish(nil)
		return nil
	}
	objects, err := r.operate(ctx, n, desired)
	if err != nil {
		return err
	}
	n.publish(objects)
	if n.Role == artifact.RoleInstance || (!r.Wait && n.Operation != artifact.Require) {
		return nil
	}
	if err := r.await(ctx, n, ready); err != nil {
		return err
	}
	for _, object := range objects {
		r.emit(Event{Node: n.ID, Ref: artifact.RefOf(object), Action: Ready})
	}
	return nil
}

func (r *run) operate(ctx context.Context, n *node, desired []cluster.Object) ([]cluster.Object, error) {
	switch {
	case n.Operation == artifact.Run:
		return nil, r.runHook(ctx, n)
	case n.Operation == artifact.Share:
		return r.share(ctx, n)
	case n.Selector() != nil:
		return r.readSelection(ctx, n, desired[0])
	}
	if err := r.expect(n, desired, true); err != nil {
		return nil, err
	}
	if n.writes() && !n.announced {
		r.announce(n, desired, desired)
	}
	one := r.readObject
	switch {
	case n.writes() && n.Role == artifact.RoleGraph:
		one = r.writeGraph
	case n.writes():
		one = r.writeObject
	case n.Operation == artifact.Require:
		one = r.requireObject
	case n.Operation == artifact.Observe:
		one = r.observeObject
	}
	return mapObjects(ctx, n, desired, one)
}

// mapObjects does one thing to all objects of a node at once.
func mapObjects(ctx context.Context, n *node, desired []cluster.Object, one func(context.Context, *node, cluster.Object) (cluster.Object, error)) ([]cluster.Object, error) {
	objects := make([]cluster.Object, len(desired))
	err := errors.Join(all(ctx, len(desired), func(ctx context.Context, i int) (err error) {
		objects[i], err = one(ctx, n, desired[i])
		return err
	})...)
	return slices.DeleteFunc(objects, func(object cluster.Object) bool { return object == nil }), err
}

// resolve waits for a node's needs and for the data that it reads, and gives its
// objects as they are to be. It sets inactive if the node is.
func (r *run) resolve(ctx context.Context, n *node) ([]cluster.Object, error) {
	if err := r.awaitNeeds(ctx, n); err != nil || n.inactive {
		return nil, err
	}
	for {
		scope, seen, err := r.scopeOf(ctx, n)
		if err != nil {
			return nil, err
		}
		out, err := render(n.Resource, templateOf(n.Resource), scope, r.plan.Compiler.Target)
		if failure, ok := errors.AsType[*expr.Error](err); ok && failure.Pending {
			if err := r.awaitData(ctx, n, failure, scope, seen); err != nil {
				return nil, err
			}
			continue
		}
		if n.inactive = out.inactive; err != nil {
			return nil, err
		}
		return out.objects, r.patiently(ctx, n, artifact.Ref{}, func() error { return r.locate(ctx, n.Resource, r.plan.Owner, out.objects) })
	}
}

func (r *run) awaitNeeds(ctx context.Context, n *node) error {
	if !slices.ContainsFunc(expr.List(n.Activation...).Roots(), func(root string) bool { return r.graph.byID[root] != nil }) {
		// What is switched off by its own condition waits for nothing.
		if active, err := expr.All(n.Activation, r.base); err == nil && active == false {
			n.inactive = true
			return nil
		}
	}
	for _, producer := range n.reads {
		if err := producer.awaitPublished(ctx); err != nil {
			return err
		}
		if n.inactive = producer.inactive; n.inactive {
			return nil
		}
	}
	var producers []*node
	for producer := range n.needs {
		producers = append(producers, producer)
	}
	return errors.Join(all(ctx, len(producers), func(ctx context.Context, i int) error {
		if err := producers[i].awaitPublished(ctx); err != nil {
			return err
		}
		return r.await(ctx, producers[i], n.needs[producers[i]])
	})...)
}

func (n *node) awaitPublished(ctx context.Context) error {
	select {
	case <-n.published:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// scopeOf gives the variables of a node's expressions, and the objects behind them.
func (r *run) scopeOf(ctx context.Context, n *node) (expr.Scope, map[*node][]cluster.Object, error) {
	scope, seen := r.base.Only(n.Inputs()...), map[*node][]cluster.Object{}
	for _, producer := range n.reads {
		seen[producer], _ = producer.snapshot()
		if producer.Operation == artifact.Share {
			scope[producer.ID] = variable(seen[producer], false, nil)
			continue
		}
		view, err := r.liveVariable(ctx, seen[producer], producer.IsCollection())
		if err != nil {
			return nil, nil, err
		}
		scope[producer.ID] = view
	}
	return scope, seen, nil
}

func (r *run) readSelection(ctx context.Context, n *node, desired cluster.Object) ([]cluster.Object, error) {
	selection, err := selectionOf(desired)
	if err != nil {
		return nil, err
	}
	n.selection = selection
	ref := artifact.Ref{APIVersion: selection.APIVersion, Kind: selection.Kind, Namespace: selection.Namespace}
	r.book.setSource(n.ID, &artifact.Source{Collection: true, Refs: []artifact.Ref{ref}, Selector: &selection.Labels})
	objects, err := r.client.List(ctx, *selection)
	for _, object := range objects {
		r.sawSource(object)
	}
	return objects, err
}

// readObject waits for an object that someone else keeps.
func (r *run) readObject(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	ref := artifact.RefOf(desired)
	object, err := r.client.Get(ctx, ref)
	if err == nil && object == nil {
		object, err = r.watch(ctx, n, ref, nil, func(cluster.Object) (string, error) { return "", nil })
	}
	if n.Operation == artifact.Observe {
		r.saw(object)
	} else {
		r.sawSource(object)
	}
	return object, err
}

// observeObject records an object that KRO writes, and reads it afresh: a copy
// from before KRO reported must not be judged.
func (r *run) observeObject(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	r.book.settle(r.entryOf(n, artifact.RefOf(desired)), false)
	if !r.Wait {
		return nil, nil
	}
	return r.readObject(ctx, n, desired)
}

func (r *run) runHook(ctx context.Context, n *node) error {
	if r.RunHook == nil {
		r.emit(Event{Node: n.ID, Action: Skipped})
		return nil
	}
	r.emit(Event{Node: n.ID, Action: Running})
	if err := r.RunHook(ctx, n.ID, *n.Hook); ctx.Err() != nil {
		return &stall{node: n.ID, what: "the hook has not finished", cause: ctx.Err()}
	} else if err != nil {
		return diag.From(err, diag.HookFailed).Err()
	}
	r.emit(Event{Node: n.ID, Action: Ran})
	return nil
}
