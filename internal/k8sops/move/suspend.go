package move

import (
	"context"
	"errors"
	"slices"

	"github.com/kubernetes-sigs/kro/api/v1alpha1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// How KRO is asked to leave an instance's children alone, and how it answers.
const (
	reconcileAnnotation = v1alpha1.InstanceReconcileAnnotation
	suspended           = v1alpha1.ReconcileSuspended
	suspendedReason     = "ReconciliationSuspended"
)

var reconcilePath = expr.Keys("metadata", "annotations", reconcileAnnotation)

// suspend stops KRO from writing the children, and gives the custom resource as it then is, or nil.
// KRO reconciles an instance one pass at a time, so once it reports the suspension no write of its own is in flight.
func (m *Move) suspend(ctx context.Context, journal Journal) (cluster.Object, error) {
	if m.Instance == nil {
		return nil, nil
	}
	// The report of an earlier suspension, which was lifted, must not pass for this one's.
	_, err := m.awaitInstance(ctx, func(instance cluster.Object) bool { return isAnnotated(instance) || !reportsSuspension(instance) })
	if err != nil {
		return nil, err
	}
	if err := m.setReconcile(cluster.Because(ctx, "KRO is to let go of its children"), journal, suspended); err != nil {
		return nil, err
	}
	m.Reporter.Emit(report.Event{Node: artifact.InstanceID, Ref: artifact.RefOf(m.Instance), Action: report.Waiting, Detail: "KRO has not suspended it yet"})
	return m.awaitInstance(ctx, func(instance cluster.Object) bool { return isAnnotated(instance) && reportsSuspension(instance) })
}

// setReconcile sets the annotation, or removes it for nil.
func (m *Move) setReconcile(ctx context.Context, journal Journal, value any) error {
	instance := artifact.Entry{Ref: artifact.RefOf(m.Instance), Node: artifact.InstanceID}
	return m.patchEach(ctx, journal, []artifact.Entry{instance}, func(_ artifact.Entry, live cluster.Object) (cluster.Object, error) {
		return reconcilePath.Set(live, value), nil
	})
}

// awaitInstance waits for the custom resource to pass a test, or to be deleted.
func (m *Move) awaitInstance(ctx context.Context, passes func(cluster.Object) bool) (last cluster.Object, err error) {
	ref := artifact.RefOf(m.Instance)
	err = m.Client.Await(ctx, ref, func(instance cluster.Object) (bool, error) {
		last = instance
		return instance == nil || cluster.IsTerminating(instance) || passes(instance), nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, diag.Errorf(diag.TimedOut, "KRO has not confirmed that it has suspended %s, so its children were not taken from it", ref).
			Fix("See that KRO is running and that the ResourceGraphDefinition is active, and apply again.")
	}
	return last, err
}

func isAnnotated(instance cluster.Object) bool {
	return v1alpha1.IsReconcileSuspended(cluster.Meta(instance).GetAnnotations()[reconcileAnnotation])
}

func reportsSuspension(instance cluster.Object) bool {
	reasons := expr.Keys("status", "conditions").Each().Key("reason").Find(instance)
	return slices.ContainsFunc(reasons, func(reason expr.Field) bool { return reason.Value == suspendedReason })
}
