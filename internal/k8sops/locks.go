package k8sops

import (
	"context"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// locks lets one operation of this process at a time change an instance, as a
// host may delete it beside a create of the same identity.
type locks struct {
	mu   sync.Mutex
	byID map[string]*lock
}

type lock struct {
	held chan struct{}
	// created is the token of this process's create, until that is deleted.
	created string
}

func (l *locks) acquire(ctx context.Context, owner artifact.Owner) (*lock, error) {
	l.mu.Lock()
	if l.byID == nil {
		l.byID = map[string]*lock{}
	}
	if l.byID[owner.ID()] == nil {
		l.byID[owner.ID()] = &lock{held: make(chan struct{}, 1)}
	}
	wanted := l.byID[owner.ID()]
	l.mu.Unlock()
	select {
	case wanted.held <- struct{}{}:
		return wanted, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lock) release() { <-l.held }
