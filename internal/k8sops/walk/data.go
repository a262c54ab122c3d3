package walk

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

var errChanged = errors.New("an object has changed")

// changeWatch ends with errChanged, once it has updated its node.
type changeWatch func(context.Context) error

// awaitData waits for a change of any object that a pending expression reads.
func (w *Walker) awaitData(ctx context.Context, n *Node, pending *expr.Error, scope expr.Scope, seen map[*Node][]cluster.Object) error {
	var watches []changeWatch
	for _, producer := range n.Reads {
		switch {
		case !slices.Contains(pending.Value.Roots(), producer.ID):
		case producer.selection != nil:
			watches = append(watches, w.watchSelection(producer, seen[producer]))
		default:
			for i, object := range seen[producer] {
				watches = append(watches, w.watchObject(producer, i, object))
			}
		}
	}
	if len(watches) == 0 {
		return pending
	}
	for _, reference := range pending.Value.References() {
		if reference.Depth != expr.Presence && rulesOut(scope[reference.Root].Schema, reference.Path) {
			return diag.Errorf(diag.UnknownField, "%s can never be resolved: the kind's schema has no such field", reference).
				On(n.ID, pending.Path.String()).At(pending.Value.Place)
		}
	}
	message := "a reference has no data: " + pending.Error()
	w.Reporter.Emit(report.Event{Node: n.ID, Action: report.Waiting, Detail: message})
	err := errors.Join(parallel.All(ctx, watches, func(ctx context.Context, _ int, watch changeWatch) error { return watch(ctx) })...)
	switch {
	case errors.Is(err, errChanged):
		return nil
	case cluster.IsInterruption(err):
		return &WaitError{
			Node: n.ID, Path: pending.Path.String(), Message: message, Cause: ctx.Err(),
			Remedy: "Check that something sets the field. If it may stay unset, guard the reference with has() or .?field.orValue(...).",
		}
	}
	return err
}

func (w *Walker) watchSelection(producer *Node, seen []cluster.Object) changeWatch {
	return func(ctx context.Context) error {
		return w.Client.AwaitSelection(ctx, *producer.selection, func(objects []cluster.Object) (bool, error) {
			if slices.EqualFunc(objects, seen, isSameVersion) {
				return false, nil
			}
			w.Reporter.LearnSource(objects...)
			producer.setObjects(objects)
			return false, errChanged
		})
	}
}

func (w *Walker) watchObject(producer *Node, i int, seen cluster.Object) changeWatch {
	return func(ctx context.Context) error {
		w.Recovery.see(seen)
		return w.follow(ctx, producer, artifact.RefOf(seen), func(object cluster.Object) (bool, error) {
			if object == nil {
				return false, nil
			}
			err := producer.checkFailure(object)
			if _, isOld := w.Recovery.deadline(producer, object); isOld {
				err = nil
			}
			if err != nil || isSameVersion(object, seen) {
				return false, err
			}
			w.Reporter.LearnSource(object)
			producer.Update(i, object)
			return false, errChanged
		})
	}
}

func isSameVersion(a, b cluster.Object) bool {
	if cluster.ResourceVersion(a) == "" { // a singleton's status has none
		return reflect.DeepEqual(a, b)
	}
	return cluster.ResourceVersion(a) == cluster.ResourceVersion(b)
}

// rulesOut reports whether the server would drop the field at a path.
func rulesOut(schema *spec.Schema, path expr.Path) bool {
	for _, step := range path {
		if kinds.Lacks(schema, step) {
			return len(schema.Properties) > 0 // the server publishes a built-in kind's raw JSON as an object without fields
		}
		schema = kinds.Below(schema, step)
	}
	return false
}
