package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
)

// settlingLimit bounds the wait for the cluster's controllers.
const settlingLimit = 2 * time.Minute

// expect checks that the cluster has the objects of exactly so many apps. It waits
// for the ReplicaSets too, so that no step pays for the controllers' work on another.
func (t *trial) expect(apps int) action {
	return func(ctx context.Context) error {
		return settle(ctx, func(ctx context.Context) error { return t.compare(ctx, apps) })
	}
}

// settle waits until a check passes.
func settle(ctx context.Context, check func(context.Context) error) error {
	var mismatch error
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, settlingLimit, true, func(ctx context.Context) (bool, error) {
		mismatch = check(ctx)
		return mismatch == nil, nil
	})
	return errors.Join(err, mismatch)
}

func (t *trial) compare(ctx context.Context, apps int) error {
	count := func(list runtime.Object, err error) error {
		if err == nil && meta.LenList(list) != apps {
			return fmt.Errorf("the %T has %d items, and should have %d", list, meta.LenList(list), apps)
		}
		return err
	}
	core, workloads, selection := t.client.CoreV1(), t.client.AppsV1(), metav1.ListOptions{LabelSelector: appLabel}
	if err := count(workloads.ReplicaSets(metav1.NamespaceAll).List(ctx, selection)); err != nil {
		return err
	}
	deployments, err := workloads.Deployments(metav1.NamespaceAll).List(ctx, selection)
	if err := count(deployments, err); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		pod := deployment.Spec.Template.Spec
		if deployment.Status.ObservedGeneration == 0 || pod.ServiceAccountName != deployment.Name || pod.Containers[0].Image != image {
			return fmt.Errorf("the Deployment %s is not as the workload has it, or its controller has not seen it", deployment.Name)
		}
	}
	return errors.Join(
		count(core.ServiceAccounts(metav1.NamespaceAll).List(ctx, selection)),
		count(core.ConfigMaps(metav1.NamespaceAll).List(ctx, selection)),
		count(core.Services(metav1.NamespaceAll).List(ctx, selection)),
	)
}
