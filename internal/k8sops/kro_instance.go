package k8sops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// kroManager is the field manager with which KRO applies the children.
const kroManager = "kro.run/applyset"

// refusalPatience is how long the server must find a child invalid before that ends
// the wait. For a pass or two, KRO computes a child from the old state of the others.
const refusalPatience = 8 * time.Second

// checkAdmitted names the fields of an instance's spec that the server did not store.
func checkAdmitted(request write.Request, admitted cluster.Object) error {
	dropped := fields.Dropped(request.Declared.Object()["spec"], admitted["spec"], expr.Keys("spec"))
	if len(dropped) == 0 {
		return nil
	}
	return diag.Errorf(diag.SpecPruned, "%s was stored without %s", request.Entry.Ref, artifact.Enumerate(dropped)).
		Fix("The generated CRD probably still has an older schema. Look at the conditions of the ResourceGraphDefinition, then apply again.")
}

// followInstance waits until KRO has run the instance as it now is, and then
// for the readiness of the children, of which KRO knows only ready_when.
func (r *run) followInstance(ctx context.Context, instance *node, outer, inner []*node) []failure {
	if err := r.bindInstance(instance); err != nil {
		return []failure{{instance, err}}
	}
	var early []failure
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	errs := all(watching, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			defer stopWatching()
			return r.awaitInstance(ctx, instance)
		}
		_, children := newGraph(r.plan, outer...).split()
		early = walk(ctx, children, r.lookAhead)
		for _, f := range early {
			if !cluster.IsInterruption(f.err) {
				return f.err
			}
		}
		return nil
	})
	switch {
	case errs[1] != nil:
		return early
	case errs[0] != nil:
		return append([]failure{{instance, errs[0]}}, early...)
	}
	if err := cmp.Or(r.bindInstance(instance), r.awaitFollowers(ctx, instance, outer)); err != nil {
		return []failure{{instance, err}}
	}
	if failures := walk(ctx, inner, r.visit); len(failures) > 0 {
		return failures
	}
	if failures := r.dropWithdrawnKeys(ctx, inner); len(failures) > 0 {
		return failures
	}
	r.awaitStatus(ctx, instance)
	return nil
}

// bindInstance gives expressions the metadata of the stored instance.
func (r *run) bindInstance(instance *node) (err error) {
	objects, _ := instance.snapshot()
	r.base, err = r.plan.Bindings.Scope(instanceMetadata(objects[0], ""), r.pinned)
	return err
}

// awaitInstance needs more than Ready: neither a new graph nor a rotation
// changes an instance's generation.
func (r *run) awaitInstance(ctx context.Context, instance *node) error {
	objects, _ := instance.snapshot()
	ref := artifact.RefOf(objects[0])
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var refused *time.Timer
	object, err := r.watch(waiting, instance, ref, objects[0], func(object cluster.Object) (string, error) {
		lag, verdict := r.lagOf(object), readiness.Check(readiness.KROInstance, object)
		switch invalid := lag == "" && verdict.State != readiness.Ready && strings.Contains(verdict.Reason, " is invalid: "); {
		case invalid && refused == nil:
			failed := &stall{node: instance.ID, what: fmt.Sprintf("KRO cannot apply a child of %s: %s", ref, verdict.Reason)}
			refused = time.AfterFunc(refusalPatience, func() { giveUp(failed) })
		case !invalid && refused != nil:
			refused.Stop()
			refused = nil
		}
		if verdict.State != readiness.Ready {
			return cmp.Or(verdict.Reason, "KRO has not reported on it"), nil
		}
		return lag, nil
	})
	if failed, ok := errors.AsType[*stall](context.Cause(waiting)); ok && err != nil {
		err = failed
	}
	if object != nil {
		instance.updateOne(0, object)
	}
	if err == nil {
		r.emit(Event{Node: instance.ID, Ref: ref, Action: Ready})
	}
	return err
}

// lagOf says what an instance's status does not reflect yet, its generation apart.
func (r *run) lagOf(instance cluster.Object) string {
	if graph, _ := artifact.GraphStatusPath.Get(instance); graph != r.plan.GraphDigest {
		return "KRO has not yet run the current definition for it"
	}
	if !r.hasReadSecrets(instance) {
		return "KRO has not yet read its current secrets"
	}
	return ""
}

func (r *run) hasReadSecrets(instance cluster.Object) bool {
	pin := r.graph.byID[artifact.SecretsID]
	if pin == nil {
		return true
	}
	pinned, _ := pin.snapshot()
	read, _ := artifact.SecretsStatusPath.Get(instance)
	order, err := resourceversion.CompareResourceVersion(fmt.Sprint(read), cluster.Meta(pinned[0]).GetResourceVersion())
	return err == nil && order >= 0
}

// lookAhead follows a node while KRO is still at work, only to end the wait if a
// child fails for good. A child counts once it is what the plan says: until then
// it may be the failed one that this very apply repairs.
func (r *run) lookAhead(ctx context.Context, n *node) error {
	err := r.shadow(ctx, n, r.awaitUpdated)
	if err == nil {
		err = r.await(ctx, n, ready)
	}
	if _, ok := errors.AsType[*stall](err); ok {
		return err
	}
	if _, failed := errors.AsType[*expr.Error](err); failed && len(n.reads) == 0 && len(n.SensitivePaths) > 0 {
		return err // it fails on a secret, as no plan could foresee and no wait will mend
	}
	// Any other error is KRO's to report, or comes again when KRO is done.
	return nil
}

// shadow publishes the objects of a node that we do not write. child gives each that KRO writes.
func (r *run) shadow(ctx context.Context, n *node, child func(context.Context, *node, cluster.Object) (cluster.Object, error)) error {
	desired, err := r.resolve(ctx, n)
	var objects []cluster.Object
	switch {
	case err != nil || n.inactive:
	case n.Selector() != nil:
		objects, err = r.readSelection(ctx, n, desired[0])
	case n.Operation == artifact.Observe:
		objects, err = mapObjects(ctx, n, desired, child)
	default:
		objects, err = mapObjects(ctx, n, desired, r.readObject)
	}
	if err == nil {
		n.publish(objects)
	}
	return err
}

func (r *run) awaitUpdated(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	declared := declare(n.Resource, desired)
	r.book.settle(r.entryOf(n, declared.Ref()), false)
	return r.awaitChild(ctx, n, declared, func(child cluster.Object) bool { return declared.AppliedBy(kroManager, child) })
}

func (r *run) awaitChild(ctx context.Context, n *node, declared fields.Declared, updated func(cluster.Object) bool) (cluster.Object, error) {
	r.secrets.Derived(declared.Secrets())
	return r.watch(ctx, n, declared.Ref(), nil, func(child cluster.Object) (string, error) {
		if r.saw(child); !updated(child) {
			return "KRO has not yet updated it", nil
		}
		return "", nil
	})
}
