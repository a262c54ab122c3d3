package prune

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Order tells which entries of a request Run would delete ahead of which others.
type Order struct {
	stageOf map[artifact.Key]*stage
	// waiting holds, for each stage, those that are after it.
	waiting map[*stage][]*stage
}

// OrderOf reads the request's objects, as the order depends on them. One that cannot be read is ordered by its entry alone.
func OrderOf(ctx context.Context, client *cluster.Client, request Request) Order {
	tasks, _ := tasksOf(request.Entries)
	parallel.Each(tasks, func(t *task) { _ = instance{client: client}.read(ctx, t) })
	order := Order{map[artifact.Key]*stage{}, map[*stage][]*stage{}}
	for _, s := range stagesOf(tasks, request.inventoryNamespace()) {
		for _, t := range s.tasks {
			order.stageOf[t.Key()] = s
		}
		for _, earlier := range s.after {
			order.waiting[earlier] = append(order.waiting[earlier], s)
		}
	}
	return order
}

// Before gives the other entries that must be gone before some are deleted.
func (o Order) Before(keys map[artifact.Key]bool) map[artifact.Key]bool {
	return o.reachable(keys, func(s *stage) []*stage { return s.after })
}

// After gives the other entries that must stay until some are gone.
func (o Order) After(keys map[artifact.Key]bool) map[artifact.Key]bool {
	return o.reachable(keys, func(s *stage) []*stage { return o.waiting[s] })
}

// reachable stops at a Namespace, which goes after all that is in it.
func (o Order) reachable(from map[artifact.Key]bool, next func(*stage) []*stage) map[artifact.Key]bool {
	var pending []*stage
	for key := range from {
		if s := o.stageOf[key]; s != nil {
			pending = append(pending, next(s)...)
		}
	}
	found, seen := map[artifact.Key]bool{}, map[*stage]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		if seen[s] || kinds.IsNamespace(s.kind) {
			continue
		}
		seen[s], pending = true, append(pending, next(s)...)
		for _, t := range s.tasks {
			if !from[t.Key()] {
				found[t.Key()] = true
			}
		}
	}
	return found
}
