package cluster

import (
	"context"
	"sync"
	"sync/atomic"
)

// moment orders events in this process. A clock can give two the same time.
type moment uint64

// anyTime accepts an answer of any age.
const anyTime moment = 0

var moments atomic.Uint64

func now() moment { return moment(moments.Add(1)) }

// memo keeps one answer of the server. Callers who arrive during a fetch share
// its outcome; a failure is not kept for those who come later.
type memo[T any] struct {
	once sync.Once
	turn chan struct{}

	value   T
	askedAt moment

	err      error
	failedAt moment
}

// get gives an answer that was asked for after since, fetching one if need be.
func (m *memo[T]) get(ctx context.Context, since moment, fetch func() (T, error)) (T, error) {
	var none T
	arrived := now()
	m.once.Do(func() { m.turn = make(chan struct{}, 1) })
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return none, (&request{verb: "ask", resource: "the cluster"}).interrupted(ctx, nil)
	}
	if m.askedAt > since {
		return m.value, nil
	}
	if m.failedAt > arrived {
		return none, m.err
	}
	asked := now()
	value, err := fetch()
	switch {
	case err == nil:
		m.value, m.askedAt = value, asked
	case ctx.Err() == nil: // one caller's cancellation is not the others' failure
		m.err, m.failedAt = err, now()
	}
	return value, err
}

// memos is a memo for each key.
type memos[T any] struct {
	mu    sync.Mutex
	byKey map[string]*memo[T]
}

func (m *memos[T]) of(key string) *memo[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey == nil {
		m.byKey = map[string]*memo[T]{}
	}
	if m.byKey[key] == nil {
		m.byKey[key] = &memo[T]{}
	}
	return m.byKey[key]
}

func (m *memos[T]) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.byKey = nil
}
