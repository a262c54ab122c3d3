package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchTimeout bounds how long a watch that fell silent can go unnoticed.
	watchTimeout = time.Minute
	// watchGrace is the time that the server gets to end the watch itself.
	watchGrace = 10 * time.Second
	// steadyWatch is the age from which the end of a watch is no sign of trouble.
	steadyWatch = 5 * time.Second
)

// runWatchCache keeps a watch cache current until the context ends. Each watch starts from a
// list of its own: a resumed one would seem current while it still replays what
// it missed.
func (c *Client) runWatchCache(ctx context.Context, cache *watchCache) {
	ctx = failFast(ctx) // readers ask the server while the cache is down
	backoff := c.Backoff()
	var pause time.Duration
	// It ends with the context, which is no failure.
	_ = wait.DelayFunc(func() time.Duration { return pause }).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		began := time.Now()
		err := c.listAndWatch(ctx, cache)
		if err == nil && time.Since(began) > steadyWatch {
			backoff, pause = c.Backoff(), time.Nanosecond
			cache.reset(cacheStarting, nil, "")
			return false, nil
		}
		pause = backoff()
		cache.reset(cacheDown, nil, "")
		return Is(err, Forbidden, Unsupported, Invalid), nil
	})
}

// listAndWatch returns nil when a watch that was open ends, for whatever reason.
func (c *Client) listAndWatch(ctx context.Context, cache *watchCache) error {
	items, version, err := c.listItems(ctx, cache.key, func(r *request) { r.shared = true })
	if err != nil {
		return err
	}
	cache.reset(cacheListed, items, version)
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+watchGrace)
	defer cancel()
	hung := time.AfterFunc(c.timing.RequestTimeout, cancel)
	stream, err := c.openWatch(ctx, cache.key, version)
	hung.Stop()
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()

	cache.goLive()
	events := json.NewDecoder(stream)
	for {
		if !recordNext(events, cache) {
			return nil
		}
	}
}

type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// recordNext passes one event to the watch cache, and reports whether the watch goes on.
func recordNext(events *json.Decoder, cache *watchCache) bool {
	var event watchEvent
	if events.Decode(&event) != nil || event.Type == watch.Error {
		return false
	}
	changed, err := newItem(event.Object)
	if err != nil || changed.Metadata.Name == "" {
		return false
	}
	cache.record(changed, event.Type == watch.Deleted)
	return true
}

func (c *Client) openWatch(ctx context.Context, key cacheKey, version string) (io.ReadCloser, error) {
	t, err := c.transport()
	if err != nil {
		return nil, err
	}
	r := c.newSelectingRequest(key, "watch")
	r.query.Set("watch", "true")
	r.query.Set("resourceVersion", version)
	r.query.Set("timeoutSeconds", fmt.Sprint(watchTimeout.Seconds()))
	response, err := t.open(ctx, r)
	if err != nil {
		return nil, t.unanswered(r, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body) // the code alone says enough
	return nil, r.refused(response.StatusCode, body)
}
