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

// requireKRO tells a cluster without KRO from a kind that is about to be served.
func (r *run) requireKRO(ctx context.Context, n *node) error {
	if n.Role != artifact.RoleGraph {
		return nil
	}
	_, err := r.client.Resolve(ctx, n.Identity.APIVersion, n.Identity.Kind)
	if cluster.Is(err, cluster.KindNotServed) {
		return diag.Errorf(diag.KROMissing, "the cluster does not serve %s in %s", n.Identity.Kind, n.Identity.APIVersion).
			Fix(`Install KRO, for which there is typekro_runtime_bootstrap, or use target = "direct".`)
	}
	return err
}

// requireObject reads an object of the definition side, which an instance never writes.
func (r *run) requireObject(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	if err := r.requireKRO(ctx, n); err != nil {
		return nil, err
	}
	ref := artifact.RefOf(desired)
	problem := func(live cluster.Object) error {
		switch {
		case live == nil || cluster.Meta(live).GetDeletionTimestamp() != nil:
			return diag.Errorf(diag.ObjectMissing, "%s, of composition %s, is not in the cluster", ref, r.plan.Owner.Composition).
				Fix("Apply the composition first. With Terraform or OpenTofu, pass the typekro_composition resource, not a plain value.")
		case n.ID == artifact.GraphID && cluster.Meta(live).GetAnnotations()[artifact.GraphAnnotation] != r.plan.GraphDigest:
			return diag.Errorf(diag.GraphMismatch, "%s is not the definition that %s was planned with", ref, r.plan.Owner).
				Fix("Apply the composition first, or plan the instance with the composition that is in the cluster.")
		}
		return nil
	}
	// Many instances share one look at their definition, but only the server's word fails one.
	live, err := r.client.GetManaged(ctx, ref)
	if err == nil && problem(live) != nil {
		live, err = r.client.Get(ctx, ref)
	}
	return live, cmp.Or(err, problem(live))
}

// kindPatience is how long KRO gets to find a kind. It tries again by itself,
// and sees a new kind only a moment after that is served.
const kindPatience = 10 * time.Second

// watchGraph is watch for an RGD. The failures that have a remedy get their own message.
func (r *run) watchGraph(ctx context.Context, n *node, ref artifact.Ref, inHand cluster.Object, passes judge) (cluster.Object, error) {
	rgd, err := r.watch(ctx, n, ref, inHand, passes)
	if lacksKind(err) {
		patient, cancel := context.WithTimeout(ctx, kindPatience)
		defer cancel()
		healed, again := r.watch(patient, n, ref, rgd, func(rgd cluster.Object) (string, error) {
			reason, err := passes(rgd)
			if lacksKind(err) {
				return "KRO has not found all of its kinds", nil
			}
			return reason, err
		})
		if !interrupted(again) {
			rgd, err = healed, again
		}
	}
	switch {
	case lacksKind(err):
		err = diag.Errorf(diag.KindMissing, "%s", err).On(n.ID, "").
			Fix("KRO needs every kind of a graph to be installed, even one that is switched off. Install its CustomResourceDefinition, or put that in prerequisites.")
	case err != nil && strings.Contains(err.Error(), "CELOmitFunction"):
		err = diag.Errorf(diag.OmitDisabled, "%s", err).On(n.ID, "").
			Fix("Run KRO with --feature-gates CELOmitFunction=true (in its chart, config.featureGates.CELOmitFunction), or do without omit().")
	}
	return rgd, err
}

func lacksKind(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "failed to get schema for resource") || strings.Contains(err.Error(), "failed to get REST mapping"))
}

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
			if !interrupted(f.err) {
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
	if err := r.bindInstance(instance); err != nil {
		return []failure{{instance, err}}
	}
	if failures := walk(ctx, inner, r.visit); len(failures) > 0 {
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
	desired, err := r.resolve(ctx, n)
	var objects []cluster.Object
	switch {
	case err != nil || n.inactive:
	case n.Selector() != nil:
		objects, err = r.readSelection(ctx, n, desired[0])
	case n.Operation == artifact.Observe:
		objects, err = mapObjects(ctx, n, desired, r.awaitUpdated)
	default:
		objects, err = mapObjects(ctx, n, desired, r.readObject)
	}
	if err == nil {
		n.publish(objects)
		err = r.await(ctx, n, ready)
	}
	if _, ok := errors.AsType[*stall](err); ok {
		return err
	}
	// Any other error is KRO's to report, or comes again when KRO is done.
	return nil
}

func (r *run) awaitUpdated(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	declared := declare(n.Resource, desired)
	r.secrets.Derived(declared.Secrets())
	r.book.settle(r.entryOf(n, declared.Ref()), false)
	return r.watch(ctx, n, declared.Ref(), nil, func(child cluster.Object) (string, error) {
		if r.saw(child); !declared.AppliedBy(kroManager, child) {
			return "KRO has not yet updated it", nil
		}
		return "", nil
	})
}
