package cluster

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// idleTimeout is how long a watch cache outlives its last user.
	idleTimeout = 30 * time.Second
	// readsBeforeSharing is the cost of a watch cache in requests: a list and a watch.
	readsBeforeSharing = 2
	// namespacesBeforeWidening is in how many namespaces a kind is read before one watch cache serves them all.
	namespacesBeforeWidening = 4
	// defaultMaxOptionalBytes bounds what a watch cache may download and hold in order to save requests. Much of it may be other people's.
	defaultMaxOptionalBytes = 8 << 20
)

// watchCaches shares watch caches between their users.
type watchCaches struct {
	run     func(context.Context, *watchCache)
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
	byKey  map[cacheKey]*watchCache
	reads  map[cacheKey]int
	// namespaces holds, by the key for all namespaces, the first few in which it was asked for.
	namespaces map[cacheKey][]string
}

func newWatchCaches(run func(context.Context, *watchCache)) *watchCaches {
	return &watchCaches{run: run, byKey: map[cacheKey]*watchCache{}, reads: map[cacheKey]int{}, namespaces: map[cacheKey][]string{}}
}

// worthSharing counts a read, and reports whether there were enough for a watch cache to pay.
func (s *watchCaches) worthSharing(key cacheKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads[key]++
	return s.reads[key] > readsBeforeSharing
}

// worthWidening notes a key's namespace, and gives the key for all namespaces once there were enough.
func (s *watchCaches) worthWidening(key cacheKey) (cacheKey, bool) {
	if key.namespace == "" || key.fields != "" || key.resource.holdsSecrets() {
		return key, false
	}
	wide := cacheKey{place: key.resource.at("", ""), labels: key.labels, optional: true}
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen := s.namespaces[wide]; len(seen) <= namespacesBeforeWidening && !slices.Contains(seen, key.namespace) {
		s.namespaces[wide] = append(seen, key.namespace)
	}
	return wide, len(s.namespaces[wide]) > namespacesBeforeWidening
}

// acquireStarted is acquire for a watch cache that can be done without. It gives nil unless that starts in time.
func (s *watchCaches) acquireStarted(ctx context.Context, key cacheKey, timeout time.Duration) *watchCache {
	cache := s.acquire(key)
	if cache.started(ctx, time.After(timeout)) {
		return cache
	}
	s.release(cache)
	return nil
}

// acquireWide gives a started watch cache that has a key's objects among those of all namespaces, or nil.
func (s *watchCaches) acquireWide(ctx context.Context, key cacheKey, timeout time.Duration) *watchCache {
	wide, worthIt := s.worthWidening(key)
	if !worthIt {
		return nil
	}
	return s.acquireStarted(ctx, wide, timeout)
}

// acquire gives the watch cache for a key, starting it if need be. Release it after use.
func (s *watchCaches) acquire(key cacheKey) *watchCache {
	s.mu.Lock()
	defer s.mu.Unlock()
	cache := s.byKey[key]
	if cache == nil {
		// A watch cache serves many operations, and so ends with none of them.
		ctx, stop := context.WithCancel(context.Background())
		cache = &watchCache{key: key, stop: stop, listeners: map[string]chan struct{}{}}
		s.byKey[key] = cache
		if s.closed {
			cache.shutDown()
		} else {
			s.running.Go(func() { s.run(ctx, cache) })
		}
	}
	cache.users++
	if cache.idle != nil {
		cache.idle.Stop()
	}
	return cache
}

func (s *watchCaches) release(cache *watchCache) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cache.users--; cache.users > 0 {
		return
	}
	cache.idle = time.AfterFunc(idleTimeout, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if cache.users == 0 && s.byKey[cache.key] == cache {
			s.remove(cache)
		}
	})
}

// discard ends the watch caches that could hold an object. After a write with no clear
// answer there is no resourceVersion to hold them to, so they must list again.
func (s *watchCaches) discard(p place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, cache := range s.byKey {
		sameKind := key.resource.Group() == p.resource.Group() && key.resource.Kind == p.resource.Kind
		if sameKind && (key.namespace == "" || key.namespace == p.namespace) {
			s.remove(cache)
		}
	}
}

func (s *watchCaches) remove(cache *watchCache) {
	delete(s.byKey, cache.key)
	cache.shutDown()
}

func (s *watchCaches) close() {
	s.mu.Lock()
	s.closed = true
	for _, cache := range s.byKey {
		s.remove(cache)
	}
	s.mu.Unlock()
	s.running.Wait()
}
