package cluster

import (
	"context"
	"sync"
	"time"
)

const (
	// idleLife is how long a feed outlives its last user.
	idleLife = 30 * time.Second
	// readsBeforeSharing is the cost of a feed in requests: a list and a watch.
	readsBeforeSharing = 2
)

// feeds shares feeds between their users.
type feeds struct {
	run     func(context.Context, *feed)
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
	byKey  map[feedKey]*feed
	reads  map[feedKey]int
}

func newFeeds(run func(context.Context, *feed)) *feeds {
	return &feeds{run: run, byKey: map[feedKey]*feed{}, reads: map[feedKey]int{}}
}

// worthSharing counts a read, and reports whether there were enough for a feed to pay.
func (s *feeds) worthSharing(key feedKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads[key]++
	return s.reads[key] > readsBeforeSharing
}

// acquire gives the feed for a key, starting it if need be. Release it after use.
func (s *feeds) acquire(key feedKey) *feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.byKey[key]
	if f == nil {
		// A feed serves many operations, and so ends with none of them.
		ctx, stop := context.WithCancel(context.Background())
		f = &feed{key: key, stop: stop, listeners: map[string]chan struct{}{}}
		s.byKey[key] = f
		if s.closed {
			f.shutDown()
		} else {
			s.running.Go(func() { s.run(ctx, f) })
		}
	}
	f.users++
	if f.idle != nil {
		f.idle.Stop()
	}
	return f
}

func (s *feeds) release(f *feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.users--; f.users > 0 {
		return
	}
	f.idle = time.AfterFunc(idleLife, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if f.users == 0 && s.byKey[f.key] == f {
			s.remove(f)
		}
	})
}

// discard ends the feeds that could hold an object. After a write with no clear
// answer there is no resourceVersion to hold them to, so they must list again.
func (s *feeds) discard(p place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, f := range s.byKey {
		sameKind := key.resource.Group() == p.resource.Group() && key.resource.Kind == p.resource.Kind
		if sameKind && (key.namespace == "" || key.namespace == p.namespace) {
			s.remove(f)
		}
	}
}

func (s *feeds) remove(f *feed) {
	delete(s.byKey, f.key)
	f.shutDown()
}

func (s *feeds) close() {
	s.mu.Lock()
	s.closed = true
	for _, f := range s.byKey {
		s.remove(f)
	}
	s.mu.Unlock()
	s.running.Wait()
}
