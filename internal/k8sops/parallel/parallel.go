// Package parallel runs the executor's tasks side by side.
package parallel

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Limit bounds the objects that one operation reads or writes at a time. Each mostly waits for a round trip.
const Limit = 64

// Each runs a task for all items at once. The client bounds the requests in flight.
func Each[T any](items []T, task func(T)) {
	var running sync.WaitGroup
	for _, item := range items {
		running.Go(func() { task(item) })
	}
	running.Wait()
}

// ForEach runs a few tasks at a time, until one fails.
func ForEach[T any](ctx context.Context, items []T, task func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Limit)
	for i, item := range items {
		group.Go(func() error { return task(ctx, i, item) })
	}
	return group.Wait()
}

// Try runs every task, a few at a time, and gives their errors by position.
func Try[T any](items []T, task func(i int, item T) error) []error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(Limit)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = task(i, item)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// Map is Try for tasks with results. It gives those by position, and all of the errors.
func Map[T, R any](items []T, task func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	errs := Try(items, func(i int, item T) (err error) {
		results[i], err = task(item)
		return err
	})
	return results, errors.Join(errs...)
}

// All runs tasks that may wait for each other, all at once, and gives their errors by
// position. The first failure ends the others, whose interruptions are then left out.
func All[T any](ctx context.Context, items []T, task func(ctx context.Context, i int, item T) error) []error {
	if len(items) == 1 {
		return []error{task(ctx, 0, items[0])}
	}
	shared, stop := context.WithCancel(ctx)
	defer stop()
	failed := func(err error) bool { return err != nil && !cluster.IsInterruption(err) }
	errs := make([]error, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() {
			errs[i] = task(shared, i, item)
			if failed(errs[i]) {
				stop()
			}
		})
	}
	running.Wait()
	if slices.ContainsFunc(errs, failed) {
		for i, err := range errs {
			if !failed(err) {
				errs[i] = nil
			}
		}
	}
	return errs
}
