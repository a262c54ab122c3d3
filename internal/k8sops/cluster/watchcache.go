package cluster

import (
	"context"
	"sync"
	"time"
)

// cacheKey says which objects a watch cache holds.
type cacheKey struct {
	place
	labels, fields string
	// optional is set for a watch cache that only saves requests. It is given up if its list is large.
	optional bool
}

type cacheState int

const (
	// cacheStarting: a list is under way, and worth a short wait.
	cacheStarting cacheState = iota
	// cacheListed: the list is in. Until the watch is open, it serves only those who waited for it.
	cacheListed
	// cacheLive: the list is in and the watch is open.
	cacheLive
	// cacheDown: readers must ask the server.
	cacheDown
)

func (s cacheState) hasItems() bool { return s == cacheListed || s == cacheLive }

// anyItem is the topic of those who want to hear of every change.
const anyItem = ""

// watchCache is a copy of some objects, kept current by a watch.
type watchCache struct {
	key  cacheKey
	stop context.CancelFunc

	// users and idle are guarded by the mutex of watch caches.
	users int
	idle  *time.Timer

	mu      sync.Mutex
	state   cacheState
	stopped bool
	items   map[string]*item
	version string
	// listeners holds, by item key or anyItem, a channel that the next change closes.
	listeners map[string]chan struct{}
}

// changed gives a channel that is closed when the topic, or the watch cache's state, changes.
func (cache *watchCache) changed(topic string) <-chan struct{} {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.listeners[topic] == nil {
		cache.listeners[topic] = make(chan struct{})
	}
	return cache.listeners[topic]
}

func (cache *watchCache) notify(topic string) {
	if listener := cache.listeners[topic]; listener != nil {
		close(listener)
		delete(cache.listeners, topic)
	}
}

// reset replaces the watch cache's state and content.
func (cache *watchCache) reset(state cacheState, items []*item, version string) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.stopped || state == cache.state {
		return
	}
	cache.state, cache.version, cache.items = state, version, make(map[string]*item, len(items))
	for _, i := range items {
		cache.items[i.key()] = i
	}
	cache.notifyAll()
}

// goLive notes that the watch is open.
func (cache *watchCache) goLive() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.state == cacheListed {
		cache.state = cacheLive
		cache.notify(anyItem)
	}
}

func (cache *watchCache) notifyAll() {
	for topic := range cache.listeners {
		cache.notify(topic)
	}
}

// shutDown puts the watch cache down for good.
func (cache *watchCache) shutDown() {
	cache.stop()
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.state, cache.stopped, cache.items = cacheDown, true, nil
	cache.notifyAll()
}

// record takes in one event of the watch.
func (cache *watchCache) record(i *item, deleted bool) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.state != cacheLive {
		return
	}
	if deleted {
		delete(cache.items, i.key())
	} else {
		cache.items[i.key()] = i
	}
	cache.version = i.Metadata.ResourceVersion
	cache.notify(i.key())
	cache.notify(anyItem)
}

func (cache *watchCache) currentState() cacheState {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	return cache.state
}

// started waits for the watch cache to start, or for timeout to end, and reports whether it can be read.
func (cache *watchCache) started(ctx context.Context, timeout <-chan time.Time) bool {
	for awaitsList := false; ; {
		changed := cache.changed(anyItem)
		switch state := cache.currentState(); {
		case state == cacheStarting:
			awaitsList = true
		case state != cacheListed || awaitsList:
			return state.hasItems()
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// readCurrent calls read until that finds the watch cache current, for as long as it has items and the timeout lasts.
func (cache *watchCache) readCurrent(ctx context.Context, topic string, timeout time.Duration, read func() (current bool)) {
	deadline := time.After(timeout)
	for {
		changed := cache.changed(topic)
		if read() || !cache.currentState().hasItems() {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			return
		case <-ctx.Done():
			return
		}
	}
}

// object gives the watch cache's copy of an object, or nil, if that can be believed.
func (cache *watchCache) object(p place, observed *observedVersions) (object Object, current bool) {
	cache.mu.Lock()
	found := cache.items[itemKey(p.namespace, p.name)]
	current = cache.state.hasItems() && observed.reachedBy(p, cache.version)
	cache.mu.Unlock()
	switch {
	case !current || found == nil:
		return nil, current
	case observed.wasDeleted(p.resource, found):
		return nil, false
	}
	return p.resource.decode(found.data), true
}

// objects gives the watch cache's copies in a collection that match, if they can be believed.
func (cache *watchCache) objects(in place, matches func(*item) bool, observed *observedVersions) (objects []Object, current bool) {
	var found []*item
	cache.mu.Lock()
	current = cache.state.hasItems() && observed.reachedBy(in, cache.version)
	for _, i := range cache.items {
		if current && (in.namespace == "" || in.namespace == i.Metadata.Namespace) && matches(i) {
			found = append(found, i)
			current = !observed.wasDeleted(cache.key.resource, i)
		}
	}
	cache.mu.Unlock()
	if !current {
		return nil, false
	}
	return cache.key.resource.decodeAll(found), true
}
