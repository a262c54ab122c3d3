package prune

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// kroFinalizer is what KRO puts on its instances.
const kroFinalizer = "kro.run/finalizer"

// What the Job controller puts on its Pods.
const (
	jobUIDLabel  = "batch.kubernetes.io/controller-uid"
	jobNameLabel = "batch.kubernetes.io/job-name"
)

// awaitChild waits for KRO to delete a child: with its instance or, if that is
// not among the entries, because the graph no longer has it.
func (s settler) awaitChild(ctx context.Context, t *task) error {
	instance := s.byKey[s.owner.Ref().Key()]
	if instance != nil && instance.kept != nil {
		t.kept = &retention{artifact.RetainedInUse, "its instance was kept"}
		return nil
	}
	if err := s.read(ctx, t); err != nil {
		return err
	}
	switch isChild := ownership.IsWithKRO(t.live, t.Entry, s.owner); {
	case !isChild && s.owns(t.live):
		t.Role = artifact.RoleApplication // the target was changing, and KRO does not have it
		return s.settle(ctx, t)
	case !isChild && t.live != nil:
		t.kept = &retention{artifact.RetainedNotOurs, "it is not a child of " + s.owner.String()}
		return nil
	case t.live != nil && instance != nil && !cluster.IsTerminating(t.live):
		return s.explainSurvivor(ctx, t)
	case t.live != nil:
		if err := AwaitGone(ctx, s.client, &t.live); err != nil {
			return err
		}
	}
	if t.GroupKind() == kinds.Job {
		if err := s.remover.removeOrphanedPods(ctx, t); err != nil {
			return err
		}
	}
	return s.remover.awaitRemoval(ctx, t)
}

// explainSurvivor deals with a child that is there although we saw its instance go.
func (s settler) explainSurvivor(ctx context.Context, t *task) error {
	successor, err := s.client.Get(ctx, s.owner.Ref())
	if err != nil {
		return err
	}
	if successor != nil {
		t.kept = &retention{artifact.RetainedInUse, "its instance has been recreated"}
		return nil
	}
	return diag.Errorf(diag.CleanupError, "%s is still there although its instance is gone, as happens when KRO's finalizer is removed by hand", t.Ref).
		Fix("Nothing will delete it now. Delete it with kubectl, then try again.")
}

// removeOrphanedPods deletes the Pods of a Job that KRO has deleted. KRO names no
// propagation policy, and a Job's default is to leave its Pods behind.
func (r *remover) removeOrphanedPods(ctx context.Context, t *task) error {
	// If the Job went before this run, its name is all that we have. That is
	// enough only for Pods that have finished, and that no Job owns.
	selector, traced := labels.Set{jobNameLabel: t.Name}, t.descendants != nil
	if traced {
		selector = labels.Set{jobUIDLabel: t.descendants.uids[0]}
	} else if t.Written.UID != "" {
		selector, traced = labels.Set{jobUIDLabel: t.Written.UID}, true
	}
	pods, err := r.client.List(ctx, cluster.Selection{APIVersion: "v1", Kind: kinds.Pod.Kind, Namespace: t.Namespace, Labels: selector.String()})
	if cluster.Is(err, cluster.Forbidden) && !traced {
		return nil
	} else if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod cluster.Object) bool {
		phase := cluster.Text(pod, "status", "phase")
		return len(cluster.Meta(pod).GetOwnerReferences()) > 0 || (!traced && phase != "Succeeded" && phase != "Failed")
	})
	for _, pod := range pods {
		if err := r.before(ctx); err != nil {
			return err
		}
		if _, err := r.client.Delete(ctx, artifact.RefOf(pod), cluster.Unchanged(pod)); err != nil {
			return err
		}
	}
	return awaitAll(ctx, r.client, pods)
}

// settleGeneratedCRD deletes the CRD that KRO made, if asked to. It has no
// token: KRO's label ties it to an RGD of ours, and that must be gone.
func (s settler) settleGeneratedCRD(ctx context.Context, t *task) error {
	if t.Lifecycle.Deletion != policy.DeleteWhenUnused {
		t.kept = &retention{artifact.RetainedGeneratedCRD, `KRO made it, and generated_crd is not "delete-when-unused"`}
		return nil
	}
	graph := s.byKey[artifact.Key{Group: kinds.RGD.Group, Kind: kinds.RGD.Kind, Name: cluster.Meta(t.live).GetLabels()[artifact.KROGraphLabel]}]
	switch {
	case graph == nil:
		t.kept = &retention{artifact.RetainedNotOurs, "KRO did not make it for a definition that is being deleted"}
		return nil
	case !graph.gone:
		t.kept = &retention{artifact.RetainedGeneratedCRD, "its definition was kept"}
		return nil
	}
	kept, err := reasonToKeepCRD(ctx, s.client, t)
	t.kept = kept
	if kept != nil || err != nil {
		return err
	}
	return s.remover.remove(ctx, t)
}
