package cluster

import (
	"context"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Await calls check with the object, or nil while it or its kind is not there, at
// once and after each change, until check is done or fails. It may skip states and
// repeat one, but never shows one older than our own last write.
//
// Waiters share a watch by resource and namespace, and poll while it is broken or
// not allowed. Transient errors are retried. When the context ends, errors.Is
// finds its error in the one returned.
func (c *Client) Await(ctx context.Context, ref artifact.Ref, check func(Object) (done bool, err error)) error {
	return await(ctx, c, subject[Object]{
		apiVersion: ref.APIVersion, kind: ref.Kind,
		direct: func() (Object, error) { return c.Get(ctx, ref) },
		source: func(resource Resource) (source[Object], error) {
			p, err := resource.objectAt(ref)
			key := cacheKey{place: resource.at(ref.Namespace, "")}
			if watchedNarrowly(resource) {
				key.fields = fields.OneTermEqualSelector("metadata.name", ref.Name).String()
			}
			read := func(cache *watchCache) (Object, bool) { return cache.object(p, &c.observed) }
			return source[Object]{key: key, topic: itemKey(p.namespace, p.name), read: read}, err
		},
	}, check)
}

// AwaitSelection is like Await for the selected objects, in order of namespace and
// name. It needs the permission to list.
func (c *Client) AwaitSelection(ctx context.Context, s Selection, check func([]Object) (done bool, err error)) error {
	selector, err := labels.Parse(s.Labels)
	if err != nil {
		return &Error{Reason: Invalid, Verb: "select", Resource: "kind " + s.Kind, Namespace: s.Namespace, Message: err.Error()}
	}
	matches := func(i *item) bool { return i.ownedByAny(s.OwnedBy) && selector.Matches(i.Metadata.Labels) }
	return await(ctx, c, subject[[]Object]{
		apiVersion: s.APIVersion, kind: s.Kind,
		direct: func() ([]Object, error) { return c.List(ctx, s) },
		source: func(resource Resource) (source[[]Object], error) {
			key := cacheKey{place: resource.at(s.Namespace, ""), fields: s.Fields}
			if watchedNarrowly(resource) || (resource.Namespaced && s.Namespace == "") {
				key.labels = s.Labels
			}
			read := func(cache *watchCache) ([]Object, bool) { return cache.objects(key.place, matches, &c.observed) }
			return source[[]Object]{key: key, topic: anyItem, read: read}, nil
		},
	}, check)
}

// watchedNarrowly names the kinds of which we do not copy all to wait for one:
// other people's Secrets are not ours to read, and CRDs run to megabytes.
func watchedNarrowly(r Resource) bool {
	return r.holdsSecrets() || r.String() == "customresourcedefinitions.apiextensions.k8s.io"
}

// subject is what a waiter looks at: an object or a selection.
type subject[T any] struct {
	apiVersion, kind string
	direct           func() (T, error)
	source           func(Resource) (source[T], error)
}

// source says how to read a subject from a watch cache.
type source[T any] struct {
	key   cacheKey
	topic string
	read  func(*watchCache) (value T, current bool)
}

// observation is one look at a subject.
type observation[T any] struct {
	value T
	// watched says that the value came from a watch cache, which will tell of a change.
	watched bool
	changed <-chan struct{}
	release func()
}

func await[T any](ctx context.Context, c *Client, s subject[T], check func(T) (bool, error)) error {
	var failure error
	pollInterval := c.timing.backoff(math.Sqrt2)
	for {
		seen, err := s.look(ctx, c)
		done := false
		switch {
		case err == nil:
			failure = nil
			done, err = check(seen.value)
		case IsTransient(err):
			failure, err = err, nil
		case ctx.Err() != nil && failure != nil:
			err = nil // the failure says more than the interruption does
		}
		if done || err != nil {
			seen.release()
			return err
		}

		var poll <-chan time.Time
		if !seen.watched {
			poll = time.After(pollInterval())
		}
		select {
		case <-seen.changed:
		case <-poll:
		case <-ctx.Done():
		}
		seen.release()
		if ctx.Err() != nil {
			return waitEnded(ctx, failure)
		}
	}
}

func waitEnded(ctx context.Context, failure error) error {
	if failure != nil {
		return fmt.Errorf("%w, after: %w", ctx.Err(), failure)
	}
	return ctx.Err()
}

// look reads the subject from its watch cache if that is current, or else from the server.
func (s subject[T]) look(ctx context.Context, c *Client) (observation[T], error) {
	seen := observation[T]{release: func() {}}
	resource, err := c.ResolveAnyVersion(ctx, s.apiVersion, s.kind)
	if Is(err, KindNotServed) {
		return seen, nil
	} else if err != nil {
		return seen, err
	}
	from, err := s.source(resource)
	if err != nil {
		return seen, err
	}
	cache := c.caches.acquireWide(ctx, from.key, c.timing.CacheSyncTimeout)
	if cache == nil {
		cache = c.caches.acquire(from.key)
	}
	seen.release = func() { c.caches.release(cache) }

	// A selection waits for the watch cache's list. Its own would be no quicker, and every waiter would send one.
	var syncTimeout <-chan time.Time
	if from.topic != anyItem {
		syncTimeout = time.After(c.timing.CacheSyncTimeout)
	}
	if cache.started(ctx, syncTimeout) {
		cache.readCurrent(ctx, from.topic, c.timing.CacheLagTimeout, func() bool {
			seen.changed = cache.changed(from.topic)
			seen.value, seen.watched = from.read(cache)
			return seen.watched
		})
	}
	if seen.watched {
		return seen, nil
	}
	seen.changed = cache.changed(from.topic)
	seen.value, err = s.direct()
	return seen, err
}
