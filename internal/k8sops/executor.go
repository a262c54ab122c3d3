package k8sops

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// parallelism bounds the objects that one operation reads or writes at a time.
const parallelism = 16

// Executor runs operations on one cluster. It is safe for concurrent use. A
// process has one, so that two of its resources cannot create the same owner.
type Executor struct {
	client    *cluster.Client
	ledger    ledger.Ledger
	preflight *preflight.Checker

	mu     sync.Mutex
	owners map[string]*turn
}

// New returns the executor of a cluster.
func New(client *cluster.Client) *Executor {
	return &Executor{client: client, ledger: ledger.New(client), preflight: preflight.New(client), owners: map[string]*turn{}}
}

// turn lets one operation at a time change an owner, as a host may delete an
// owner beside a create of the same identity.
type turn struct {
	taken chan struct{}
	// created is the token of this process's create, until it is deleted.
	created string
}

func (e *Executor) takeTurn(ctx context.Context, owner artifact.Owner) (*turn, error) {
	e.mu.Lock()
	t := e.owners[owner.ID()]
	if t == nil {
		t = &turn{taken: make(chan struct{}, 1)}
		e.owners[owner.ID()] = t
	}
	e.mu.Unlock()
	select {
	case t.taken <- struct{}{}:
		return t, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *turn) end() { <-t.taken }

// creates reports whether the caller means to make an owner that it has not made before.
func (c Caller) creates() bool { return c.Token == "" && c.Host == policy.Terraform }

// admit refuses a caller who has no say over an inventory. Terraform shows by
// the token that it has imported what the standalone host deployed.
func (c Caller) admit(inventory *artifact.Inventory) error {
	switch {
	case inventory.Host == c.Host, c.Override, c.Token == inventory.Token:
		return nil
	case inventory.Host == policy.Terraform:
		return diag.Errorf(diag.ManagedElsewhere, "%s is managed by Terraform or OpenTofu", inventory.Owner).
			Fix("Change it there, or use --force. The next apply there undoes a change made here.")
	}
	return diag.Errorf(diag.ManagedElsewhere, "%s was deployed with the typekro command", inventory.Owner).
		Fix("Import it, with the id %q.", inventory.Owner.ID())
}

// afterwards gives a context for work that must be done even if ctx has ended.
func afterwards(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), limit)
}

// outlasting gives a context that ends some time after ctx does.
func outlasting(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

// forEach runs a few tasks at a time, until one fails.
func forEach[T any](ctx context.Context, items []T, task func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, item := range items {
		group.Go(func() error { return task(ctx, i, item) })
	}
	return group.Wait()
}
