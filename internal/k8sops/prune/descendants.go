package prune

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// workloadLineage gives, owners first, the kinds that descend from each workload.
var workloadLineage = map[schema.GroupKind][]schema.GroupKind{
	kinds.Deployment:                {kinds.ReplicaSet, kinds.Pod},
	kinds.CronJob:                   {kinds.Job, kinds.Pod},
	kinds.ReplicaSet:                {kinds.Pod},
	kinds.StatefulSet:               {kinds.Pod},
	kinds.DaemonSet:                 {kinds.Pod},
	kinds.Job:                       {kinds.Pod},
	{Kind: "ReplicationController"}: {kinds.Pod},
}

// customLineage is where we look for what an operator made of a custom resource.
var customLineage = []schema.GroupKind{kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet, kinds.CronJob, kinds.Job, kinds.ReplicaSet, kinds.Pod}

// descendants are those of an object that is being deleted.
type descendants struct {
	namespace string
	lineage   []schema.GroupKind
	workload  bool
	// uids holds the object's and every descendant's that was ever seen, since
	// the generation between may go before its own children do.
	uids    []string
	members []cluster.Object
	// hidden says that we may not list some of the kinds.
	hidden bool
}

func descendantsOf(object cluster.Object) *descendants {
	ref := artifact.RefOf(object)
	d := &descendants{namespace: ref.Namespace, uids: []string{cluster.UID(object)}}
	d.lineage, d.workload = workloadLineage[ref.GroupKind()]
	if kinds.Schema(ref.GroupVersionKind()) == nil && ref.Namespace != "" {
		d.lineage = customLineage
	}
	return d
}

// propagation chooses the foreground for a workload that may have Pods. The
// workload then stays until they are gone, so that a retry still waits for them.
// It costs the garbage collector several requests, and so is not the rule.
func (d *descendants) propagation() metav1.DeletionPropagation {
	hasPods := slices.ContainsFunc(d.members, func(member cluster.Object) bool { return artifact.RefOf(member).GroupKind() == kinds.Pod })
	if d.workload && (hasPods || d.hidden) {
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// refresh finds the descendants that exist now.
func (d *descendants) refresh(ctx context.Context, client *cluster.Client) error {
	var members []cluster.Object
	for _, kind := range d.lineage {
		selection := cluster.SelectKind(kind.WithVersion("v1"))
		selection.Namespace, selection.OwnedBy = d.namespace, d.uids
		owned, err := readSelection(ctx, client, selection)
		if cluster.Is(err, cluster.Forbidden) {
			d.hidden = true
			break
		} else if err != nil {
			return err
		}
		for _, object := range slices.DeleteFunc(owned, d.hasOtherOwner) {
			members = append(members, object)
			if uid := cluster.UID(object); !slices.Contains(d.uids, uid) {
				d.uids = append(d.uids, uid)
			}
		}
	}
	d.members = members
	return nil
}

// hasOtherOwner reports whether the garbage collector may leave the object alone.
func (d *descendants) hasOtherOwner(object cluster.Object) bool {
	return slices.ContainsFunc(cluster.Meta(object).GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return !slices.Contains(d.uids, string(owner.UID))
	})
}

// readSelection reads a selection from the watch that all tasks share.
func readSelection(ctx context.Context, client *cluster.Client, selection cluster.Selection) ([]cluster.Object, error) {
	var found []cluster.Object
	err := client.AwaitSelection(ctx, selection, func(objects []cluster.Object) (bool, error) {
		found = objects
		return true, nil
	})
	return found, err
}
