package k8sops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// stall is a wait that ended without its result.
type stall struct {
	node, path string
	// what is a sentence about what was missing.
	what string
	// object, if set, is asked for its Pods and events.
	object cluster.Object
	// cause is the context's error, or nil if the object has failed for good.
	cause error
	// code and remedy, if set, replace the usual ones.
	code   diag.Code
	remedy string
}

func (s *stall) Error() string { return s.what }
func (s *stall) Unwrap() error { return s.cause }

// judge says why an object is not there yet, or gives "" if it is.
type judge func(cluster.Object) (reason string, err error)

// watch waits until an object passes. If the one in hand does, no request is made.
func (r *run) watch(ctx context.Context, n *node, ref artifact.Ref, inHand cluster.Object, passes judge) (cluster.Object, error) {
	last, reason := inHand, ""
	check := func(object cluster.Object) (done bool, err error) {
		now := "it does not exist"
		if last = object; object != nil {
			now, err = passes(object)
		}
		if now != "" && now != reason && err == nil {
			r.emit(Event{Node: n.ID, Ref: ref, Action: Waiting, Detail: now})
		}
		reason = now
		return now == "", err
	}
	if inHand != nil {
		if done, err := check(inHand); done || err != nil {
			return last, err
		}
	}
	err := r.client.Await(ctx, ref, check)
	if !cluster.IsInterruption(err) {
		return last, err
	}
	reason = cmp.Or(reason, "it has not been seen")
	if fault, ok := errors.AsType[*cluster.Error](err); ok && fault.Reason != cluster.Interrupted {
		reason += ", when it was last seen; then: " + fault.Error()
	}
	return last, &stall{node: n.ID, what: fmt.Sprintf("%s is not ready: %s", ref, reason), object: last, cause: err}
}

// await waits until all objects of a published node have reached a level.
func (r *run) await(ctx context.Context, n *node, l level) error {
	objects, reached := n.snapshot()
	if reached >= l || (l == usable && len(n.Readiness.ReadyWhen) == 0) {
		return nil
	}
	watch := r.watch
	if n.Role == artifact.RoleGraph {
		watch = r.watchGraph
	}
	err := errors.Join(all(ctx, len(objects), func(ctx context.Context, i int) error {
		object, err := watch(ctx, n, artifact.RefOf(objects[i]), objects[i], func(object cluster.Object) (string, error) { return assess(n, object, l) })
		if object != nil && n.selection == nil {
			n.updateOne(i, object)
		}
		return err
	})...)
	if err == nil {
		n.reach(l)
	}
	return err
}

// assess judges an object of a node. Its terminal failure is an error at any level.
func assess(n *node, object cluster.Object, l level) (string, error) {
	verdict, err := builtInVerdict(n, object)
	if err != nil || (l == ready && verdict.State == readiness.Pending) {
		return verdict.Reason, err
	}
	view := expr.Variable{Data: artifact.WithoutMarks(object)}
	scope := expr.Scope{n.ID: view, expr.EachRoot: view}
	for _, condition := range n.Readiness.ReadyWhen {
		holds, err := expr.All([]*expr.Value{condition}, scope)
		if failure, ok := errors.AsType[*expr.Error](err); ok && failure.Pending {
			return "its ready_when lacks data: " + failure.Error(), nil
		} else if err != nil {
			return "", failure.Diagnostic(n.ID)
		}
		if holds != true {
			return "its ready_when " + expr.Abbreviate(condition.Interpolation()) + " is false", nil
		}
	}
	return "", nil
}

func builtInVerdict(n *node, object cluster.Object) (readiness.Result, error) {
	if n.Readiness.Strategy == (policy.Strategy{}) {
		return readiness.Result{State: readiness.Ready}, nil
	}
	verdict := readiness.Check(n.Readiness.Strategy, object)
	switch {
	case verdict.State == readiness.Failed:
		return verdict, &stall{node: n.ID, what: fmt.Sprintf("%s has failed: %s", artifact.RefOf(object), verdict.Reason), object: object}
	case verdict.State == readiness.Pending && verdict.Reason == "":
		verdict.Reason = "its controller has not reported on it"
	}
	return verdict, nil
}

var errChanged = errors.New("an object has changed")

// awaitData waits for a change of any object that a pending expression reads.
func (r *run) awaitData(ctx context.Context, n *node, pending *expr.Error, scope expr.Scope, seen map[*node][]cluster.Object) error {
	var watches []func(context.Context) error
	for _, producer := range n.reads {
		if slices.Contains(pending.Value.Roots(), producer.ID) {
			watches = append(watches, r.changeWatches(producer, seen[producer])...)
		}
	}
	if len(watches) == 0 {
		return pending
	}
	if reference, impossible := impossibleReference(pending.Value, scope); impossible {
		return diag.Errorf(diag.UnknownField, "%s can never be resolved: the kind's schema has no such field", reference).
			On(n.ID, pending.Path.String()).At(pending.Value.Place)
	}
	what := "a reference has no data: " + pending.Error()
	r.emit(Event{Node: n.ID, Action: Waiting, Detail: what})
	errs := all(ctx, len(watches), func(ctx context.Context, i int) error { return watches[i](ctx) })
	switch err := errors.Join(errs...); {
	case errors.Is(err, errChanged):
		return nil
	case cluster.IsInterruption(err):
		return &stall{
			node: n.ID, path: pending.Path.String(), what: what, cause: ctx.Err(),
			remedy: "Check that something sets the field. If it may stay unset, guard the reference with has() or .?field.orValue(...).",
		}
	default:
		return err
	}
}

// changeWatches each end with errChanged, once they have updated the producer.
func (r *run) changeWatches(producer *node, seen []cluster.Object) []func(context.Context) error {
	same := func(a, b cluster.Object) bool {
		return cluster.Meta(a).GetResourceVersion() == cluster.Meta(b).GetResourceVersion()
	}
	if producer.Operation == artifact.Share {
		return []func(context.Context) error{r.singletonWatch(producer, seen[0])}
	}
	if producer.selection != nil {
		return []func(context.Context) error{func(ctx context.Context) error {
			return r.client.AwaitSelection(ctx, *producer.selection, func(objects []cluster.Object) (bool, error) {
				if slices.EqualFunc(objects, seen, same) {
					return false, nil
				}
				for _, object := range objects {
					r.sawSource(object)
				}
				producer.update(objects)
				return false, errChanged
			})
		}}
	}
	watches := make([]func(context.Context) error, len(seen))
	for i, was := range seen {
		watches[i] = func(ctx context.Context) error {
			return r.client.Await(ctx, artifact.RefOf(was), func(object cluster.Object) (bool, error) {
				if object == nil {
					return false, nil
				}
				if _, err := builtInVerdict(producer, object); err != nil || same(object, was) {
					return false, err
				}
				r.sawSource(object)
				producer.updateOne(i, object)
				return false, errChanged
			})
		}
	}
	return watches
}

// impossibleReference finds a field that an expression reads, and that the server would drop.
func impossibleReference(value *expr.Value, scope expr.Scope) (expr.Reference, bool) {
	for _, reference := range value.References() {
		if reference.Depth != expr.Presence && rulesOut(scope[reference.Root].Schema, reference.Path) {
			return reference, true
		}
	}
	return expr.Reference{}, false
}

func rulesOut(schema *spec.Schema, path expr.Path) bool {
	if schema == nil || len(path) == 0 {
		return false
	}
	if schema.Items != nil {
		return rulesOut(schema.Items.Schema, path[1:])
	}
	if property, declared := schema.Properties[path[0].Key]; declared {
		return rulesOut(&property, path[1:])
	}
	open, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	return path[0].Kind == expr.KeyStep && len(schema.Properties) > 0 && schema.AdditionalProperties == nil && !open
}
