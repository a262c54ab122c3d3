package prune

import (
	"context"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// maxComebacks is how often an object that has come back is deleted again.
const maxComebacks = 3

// verifyGone reads again what was deleted. A controller or a sync tool that was still
// running may have restored an object, ownership annotations and all.
func (d *deletion) verifyGone(ctx context.Context) {
	suspects := slices.DeleteFunc(slices.Clone(d.tasks), func(t *task) bool { return !d.byKey.mayComeBack(t) })
	for round := 0; len(suspects) > 0 && allSettled(d.tasks); round++ {
		back := d.instance.findComebacks(ctx, suspects)
		if len(back) == 0 {
			return
		}
		parallel.Each(back, func(t *task) {
			if round == maxComebacks {
				t.failure = diag.Errorf(diag.CleanupError, "%s was deleted %d times, and has come back each time", t.Ref, round+1).
					Fix("Stop whatever recreates it; its managedFields name the manager. Then try again.")
				return
			}
			t.failure = d.instance.untilCurrent(ctx, t, d.settler.settle)
		})
	}
}

// mayComeBack leaves out what has no place to come back to, as its Namespace is gone too.
func (x taskIndex) mayComeBack(t *task) bool {
	namespace := x[t.NamespaceKey()]
	return t.gone && t.Role != artifact.RoleSingletonOwner && t.Role != artifact.RoleGeneratedCRD && (namespace == nil || !namespace.gone)
}

// findComebacks reopens the tasks whose objects are there again, and are the instance's.
func (i instance) findComebacks(ctx context.Context, tasks []*task) []*task {
	groups := map[artifact.Ref][]*task{}
	for _, t := range tasks {
		collection := artifact.Ref{APIVersion: t.APIVersion, Kind: t.Kind, Namespace: t.Namespace}
		groups[collection] = append(groups[collection], t)
	}
	parallel.Each(slices.Collect(maps.Values(groups)), func(group []*task) {
		parallel.Each(i.narrow(ctx, group), func(t *task) { i.reopenIfBack(ctx, t) })
	})
	return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.gone || t.failure != nil })
}

// narrow takes tasks of one kind and namespace, and leaves out those that one list shows to be gone.
func (i instance) narrow(ctx context.Context, group []*task) []*task {
	first := group[0]
	if len(group) == 1 || slices.ContainsFunc(group, func(t *task) bool { return t.WrittenByKRO() }) {
		return group
	}
	listed, err := i.client.ListMetadata(ctx, cluster.Selection{APIVersion: first.APIVersion, Kind: first.Kind, Namespace: first.Namespace, Labels: ownership.ManagedSelector})
	if err != nil {
		return group // the user may be allowed to get, and not to list
	}
	names := make(map[string]bool, len(listed))
	for _, object := range listed {
		names[artifact.RefOf(object).Name] = true
	}
	return slices.DeleteFunc(group, func(t *task) bool { return !names[t.Name] })
}

func (i instance) reopenIfBack(ctx context.Context, t *task) {
	live, err := i.client.Get(ctx, t.Ref)
	switch {
	case cluster.Is(err, cluster.Forbidden):
		// The permission may have gone with one of the deleted objects.
	case err != nil:
		t.gone, t.failure = false, err
	case live != nil && (i.owns(live) || ownership.IsWithKRO(live, t.Entry, i.owner)):
		t.gone, t.live, t.descendants = false, live, nil
	}
}
