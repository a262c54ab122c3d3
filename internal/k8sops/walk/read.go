package walk

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Read is the Handler for objects that someone else keeps. It waits for one that is named.
func (w *Walker) Read(ctx context.Context, n *Node, desired []cluster.Object) ([]cluster.Object, error) {
	if n.Selector() != nil {
		return w.readSelection(ctx, n, desired[0])
	}
	return ForEachObject(w.readObject)(ctx, n, desired)
}

func (w *Walker) readObject(ctx context.Context, n *Node, desired cluster.Object) (cluster.Object, error) {
	ref := artifact.RefOf(desired)
	object, err := w.Client.Get(ctx, ref)
	if err == nil && object == nil {
		object, err = w.Watch(ctx, n, ref, nil, func(cluster.Object) (string, error) { return "", nil })
	}
	if n.Operation == artifact.Observe {
		w.Reporter.Learn(object)
	} else {
		w.Reporter.LearnSource(object)
	}
	return object, err
}

func (w *Walker) readSelection(ctx context.Context, n *Node, desired cluster.Object) ([]cluster.Object, error) {
	if !expr.IsConcrete(desired) {
		return nil, ErrUndecided
	}
	declared, _ := expr.Keys("metadata", "selector").Get(desired)
	selector, err := kinds.Selector(declared)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidTemplate, "the selector is malformed: %s", err)
	}
	ref := artifact.RefOf(desired)
	n.selection = &cluster.Selection{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Labels: selector.String()}
	n.setSource(&artifact.Source{Collection: true, Refs: []artifact.Ref{ref}, Selector: &n.selection.Labels})
	objects, err := w.Client.List(ctx, *n.selection)
	w.Reporter.LearnSource(objects...)
	return objects, err
}
