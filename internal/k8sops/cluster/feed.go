package cluster

import (
	"context"
	"sync"
	"time"
)

// feedKey says which objects a feed holds.
type feedKey struct {
	place
	labels, fields string
}

type feedState int

const (
	// feedStarting: a list is under way, and worth a short wait.
	feedStarting feedState = iota
	// feedLive: the list is in and the watch is open.
	feedLive
	// feedDown: readers must ask the server.
	feedDown
)

// startPatience is how long the reader of one object waits for a feed's list.
const startPatience = 5 * time.Second

// anyItem is the topic of those who want to hear of every change.
const anyItem = ""

// feed is a copy of some objects, kept current by a watch.
type feed struct {
	key  feedKey
	stop context.CancelFunc

	// users and idle are guarded by the mutex of feeds.
	users int
	idle  *time.Timer

	mu      sync.Mutex
	state   feedState
	stopped bool
	items   map[string]*item
	version string
	// listeners holds, by item key or anyItem, a channel that the next change closes.
	listeners map[string]chan struct{}
}

// changed gives a channel that is closed when the topic, or the feed's state, changes.
func (f *feed) changed(topic string) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listeners[topic] == nil {
		f.listeners[topic] = make(chan struct{})
	}
	return f.listeners[topic]
}

func (f *feed) notify(topic string) {
	if listener := f.listeners[topic]; listener != nil {
		close(listener)
		delete(f.listeners, topic)
	}
}

// reset replaces the feed's state and content.
func (f *feed) reset(state feedState, items []*item, version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped || (state == f.state && state != feedLive) {
		return
	}
	f.state, f.version, f.items = state, version, make(map[string]*item, len(items))
	for _, i := range items {
		f.items[i.key()] = i
	}
	for topic := range f.listeners {
		f.notify(topic)
	}
}

// shutDown puts the feed down for good.
func (f *feed) shutDown() {
	f.stop()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.state, f.stopped, f.items = feedDown, true, nil
	for topic := range f.listeners {
		f.notify(topic)
	}
}

// record takes in one event of the watch.
func (f *feed) record(i *item, deleted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state != feedLive {
		return
	}
	if deleted {
		delete(f.items, i.key())
	} else {
		f.items[i.key()] = i
	}
	f.version = i.Metadata.ResourceVersion
	f.notify(i.key())
	f.notify(anyItem)
}

func (f *feed) currentState() feedState {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

// started waits for the feed to start, or for patience to end, and reports whether it is live.
func (f *feed) started(ctx context.Context, patience <-chan time.Time) bool {
	for {
		changed := f.changed(anyItem)
		if state := f.currentState(); state != feedStarting {
			return state == feedLive
		}
		select {
		case <-changed:
		case <-patience:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// object gives the feed's copy of an object, or nil, if that can be believed.
func (f *feed) object(p place, seen *highWater) (object Object, current bool) {
	f.mu.Lock()
	found := f.items[itemKey(p.namespace, p.name)]
	current = f.state == feedLive && seen.reachedBy(p, f.version)
	f.mu.Unlock()
	switch {
	case !current || found == nil:
		return nil, current
	case seen.buried(p.resource, found):
		return nil, false
	}
	return p.resource.decode(found.data), true
}

// objects gives the feed's copies that match, if they can be believed.
func (f *feed) objects(matches func(*item) bool, seen *highWater) (objects []Object, current bool) {
	var found []*item
	f.mu.Lock()
	current = f.state == feedLive && seen.reachedBy(f.key.place, f.version)
	for _, i := range f.items {
		if current && matches(i) {
			found = append(found, i)
			current = !seen.buried(f.key.resource, i)
		}
	}
	f.mu.Unlock()
	if !current {
		return nil, false
	}
	return f.key.resource.decodeAll(found), true
}
