package kro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// Instance follows KRO while it runs the custom resource that an apply has written.
type Instance struct {
	Walker   *walk.Walker
	Journal  *inventory.Journal
	Status   status.Reader
	Pins     secrets.Pins
	Timeouts Timeouts
	// WasReady says that the last apply followed KRO to the end.
	WasReady bool
}

func (k Instance) node() *walk.Node { return k.Walker.Graph.Node(artifact.InstanceID) }

// object is the custom resource as it was last seen.
func (k Instance) object() cluster.Object { return k.node().Objects()[0] }

// Follow waits until KRO has run the instance as it now is. It then walks the
// children with pass, as KRO knows no more of their readiness than ready_when.
func (k Instance) Follow(ctx context.Context, pass walk.Pass) []walk.Failure {
	if err := k.bindMetadata(); err != nil {
		return k.failed(err)
	}
	if failures := k.awaitUnlessChildFails(ctx); len(failures) > 0 {
		return failures
	}
	if err := k.bindMetadata(); err != nil {
		return k.failed(err)
	}
	if failures := k.awaitStatusSources(ctx); len(failures) > 0 {
		return failures
	}
	if err := k.awaitDependents(ctx); err != nil {
		return k.failed(err)
	}
	_, inner := k.Walker.Graph.Split()
	if failures := k.Walker.Walk(ctx, inner, pass); len(failures) > 0 {
		return failures
	}
	if failures := k.removeSecretKeys(ctx, inner); len(failures) > 0 {
		return failures
	}
	k.awaitStatus(ctx)
	return nil
}

func (k Instance) failed(err error) []walk.Failure { return []walk.Failure{{Node: k.node(), Err: err}} }

// bindMetadata gives expressions the metadata of the stored instance.
func (k Instance) bindMetadata() (err error) {
	bindings := k.Walker.Graph.Plan.Bindings
	k.Walker.Base, err = bindings.Scope(status.InstanceMetadata(k.object(), ""), bindings.WithUnread(k.Pins.Values))
	return err
}

func (k Instance) awaitUnlessChildFails(ctx context.Context) []walk.Failure {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var children []walk.Failure
	var watching sync.WaitGroup
	hasFailed := func(f walk.Failure) bool { return !cluster.IsInterruption(f.Err) }
	watching.Go(func() {
		children = k.watchChildren(ctx)
		if slices.ContainsFunc(children, hasFailed) {
			stop()
		}
	})
	err := k.await(ctx)
	if err == nil || !errors.Is(err, context.DeadlineExceeded) {
		stop()
	}
	watching.Wait()
	switch {
	case slices.ContainsFunc(children, hasFailed):
		return children
	case err != nil:
		return append(k.failed(err), children...)
	}
	return nil
}

// await needs more than Ready: neither a new graph nor a rotation changes an instance's generation.
func (k Instance) await(ctx context.Context) error {
	n, ref := k.node(), artifact.RefOf(k.object())
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var refused *time.Timer
	object, err := k.Walker.Watch(waiting, n, ref, k.object(), func(object cluster.Object) (string, error) {
		lag, verdict := k.lagOf(object), readiness.Check(readiness.KROInstance, object)
		switch invalid := lag == "" && verdict.State != readiness.Ready && invalidChild.pattern.MatchString(verdict.Reason); {
		case invalid && refused == nil:
			failure := &walk.WaitError{Node: n.ID, Message: fmt.Sprintf("KRO cannot apply a child of %s: %s", ref, verdict.Reason)}
			refused = time.AfterFunc(k.Timeouts.Refusal, func() { giveUp(failure) })
		case !invalid && refused != nil:
			refused.Stop()
			refused = nil
		}
		if verdict.State != readiness.Ready {
			return cmp.Or(verdict.Reason, "KRO has not reported on it"), nil
		}
		return lag, nil
	})
	if failure, ok := errors.AsType[*walk.WaitError](context.Cause(waiting)); ok && err != nil {
		err = failure
	}
	if object != nil {
		n.Update(0, object)
	}
	if err == nil {
		k.Walker.Reporter.Emit(report.Event{Node: n.ID, Ref: ref, Action: report.Ready})
	}
	return err
}

// lagOf says what an instance's status does not reflect yet, its generation apart.
func (k Instance) lagOf(instance cluster.Object) string {
	var pin cluster.Object
	if n := k.Walker.Graph.Node(artifact.SecretsID); n != nil {
		pin = n.Objects()[0]
	}
	return lagOf(instance, k.Walker.Graph.Plan, pin)
}

// HasCaughtUp reports whether KRO is seen to have run an instance with its present spec, graph and secrets.
func HasCaughtUp(ctx context.Context, client *cluster.Client, plan *artifact.Plan) bool {
	instance, err := client.Get(ctx, plan.Owner.Ref())
	var pin cluster.Object
	if _, hasSecrets := plan.Resource(artifact.SecretsID); hasSecrets && err == nil {
		pin, err = client.Get(ctx, plan.Owner.SecretsRef())
	}
	return err == nil && lagOf(instance, plan, pin) == "" && readiness.Check(readiness.KROInstance, instance).State == readiness.Ready
}

func lagOf(instance cluster.Object, plan *artifact.Plan, pin cluster.Object) string {
	if graph, _ := artifact.GraphStatusPath.Get(instance); graph != plan.GraphDigest && !plan.ExternalGraph {
		return "KRO has not yet run the current definition for it"
	}
	if pin == nil {
		return ""
	}
	read, _ := artifact.SecretsStatusPath.Get(instance)
	if order, err := resourceversion.CompareResourceVersion(fmt.Sprint(read), cluster.ResourceVersion(pin)); err != nil || order < 0 {
		return "KRO has not yet read its current secrets"
	}
	return ""
}

// awaitStatus gives KRO the moment that it needs to put the children's readiness
// in the instance's status. It cannot fail: the status is then just a little old.
func (k Instance) awaitStatus(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, k.Timeouts.Status)
	defer cancel()
	graph := k.Walker.Graph
	ours := artifact.Inventory{Bindings: graph.Plan.Bindings, Sources: graph.Sources()}
	for _, projection := range graph.Plan.Status {
		if projection.Persisted {
			projection.Persisted = false
			ours.Status = append(ours.Status, projection)
		}
	}
	agrees := func(object cluster.Object, get status.Getter) bool {
		computed, err := k.Status.Compute(ctx, ours, get, &report.Reporter{})
		return err != nil || !slices.ContainsFunc(ours.Status, func(projection artifact.Projection) bool {
			want, _ := projection.Path.Get(computed)
			got, _ := projection.Path.Get(object["status"])
			return !status.IsPrunedFrom(got, want)
		})
	}
	if agrees(k.object(), k.Status.Getter(nil, graph.Seen())) {
		return
	}
	_ = k.Walker.Client.Await(ctx, artifact.RefOf(k.object()), func(object cluster.Object) (bool, error) {
		if object == nil {
			return true, nil
		}
		k.node().Update(0, object)
		return agrees(object, k.Walker.Client.Get), nil // the children may have moved on
	})
}
