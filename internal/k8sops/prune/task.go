package prune

import (
	"cmp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// task is the work on one entry. Only its own goroutine changes it.
type task struct {
	artifact.Entry
	// live is the object as last seen, or nil.
	live        cluster.Object
	descendants *descendants
	// staying is set for an entry that is not to be deleted.
	staying bool

	// When the task is over, at most one of these is set; none if it never began.
	gone    bool
	kept    *retention
	failure error
}

// retention is the decision to keep an object.
type retention struct {
	policy artifact.RetentionPolicy
	reason string
}

func (t *task) settled() bool { return t.gone || t.kept != nil }

func allSettled(tasks []*task) bool {
	return !slices.ContainsFunc(tasks, func(t *task) bool { return !t.settled() })
}

// taskIndex holds the tasks of the entries that are to go.
type taskIndex map[artifact.Key]*task

// tasksOf gives one task for each object, but for those that the instance only reads.
func tasksOf(entries []artifact.Entry) ([]*task, taskIndex) {
	var tasks []*task
	index := taskIndex{}
	for _, entry := range entries {
		if twin := index[entry.Key()]; twin != nil {
			twin.merge(entry)
		} else if entry.WrittenByKRO() || entry.Lifecycle.Management != policy.ReferenceOnly {
			index[entry.Key()] = &task{Entry: entry}
			tasks = append(tasks, index[entry.Key()])
		}
	}
	return tasks, index
}

// merge takes in a second entry for the same object. The more careful deletion policy wins.
func (t *task) merge(entry artifact.Entry) {
	t.Adopted = t.Adopted || entry.Adopted
	if t.Lifecycle.Deletion == policy.Delete {
		t.Lifecycle = entry.Lifecycle
	}
	t.Lifecycle.Deletion = t.Lifecycle.Deletion.OrRetain(entry.Lifecycle.Deletion)
}

// ofOwner finds the task of an object's owner, which may be cluster-scoped.
func (x taskIndex) ofOwner(owner artifact.Ref) *task {
	clusterScoped := owner
	clusterScoped.Namespace = ""
	return cmp.Or(x[owner.Key()], x[clusterScoped.Key()])
}
