package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchLife bounds how long a watch that fell silent can go unnoticed.
	watchLife = time.Minute
	// watchGrace is the time that the server gets to end the watch itself.
	watchGrace = 10 * time.Second
	// steadyWatch is the age from which the end of a watch is no sign of trouble.
	steadyWatch = 5 * time.Second
)

// runFeed keeps a feed current until the context ends. Each watch starts from a
// list of its own: a resumed one would seem current while it still replays what
// it missed.
func (c *Client) runFeed(ctx context.Context, f *feed) {
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		err := c.listAndWatch(ctx, f)
		if err == nil && time.Since(began) > steadyWatch {
			failures = 0
			f.reset(feedStarting, nil, "")
			continue
		}
		f.reset(feedDown, nil, "")
		if Is(err, Forbidden, Unsupported, Invalid) {
			return
		}
		sleep(ctx, c.pace.pause(failures))
		failures++
	}
}

// listAndWatch returns nil when a watch that was open ends, for whatever reason.
func (c *Client) listAndWatch(ctx context.Context, f *feed) error {
	items, version, err := c.listItems(ctx, f.key, func(r *request) { r.shared = true })
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, watchLife+watchGrace)
	defer cancel()
	hung := time.AfterFunc(c.pace.firstTimeout, cancel)
	stream, err := c.openWatch(ctx, f.key, version)
	hung.Stop()
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()

	f.reset(feedLive, items, version)
	events := json.NewDecoder(stream)
	for {
		if !recordNext(events, f) {
			return nil
		}
	}
}

// recordNext passes one event to the feed, and reports whether the watch goes on.
func recordNext(events *json.Decoder, f *feed) bool {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if events.Decode(&event) != nil || event.Type == watch.Error {
		return false
	}
	changed, err := newItem(event.Object)
	if err != nil || changed.Metadata.Name == "" {
		return false
	}
	f.record(changed, event.Type == watch.Deleted)
	return true
}

func (c *Client) openWatch(ctx context.Context, key feedKey, version string) (io.ReadCloser, error) {
	t, err := c.transport()
	if err != nil {
		return nil, err
	}
	r := c.newSelectingRequest(key, "watch")
	r.query.Set("watch", "true")
	r.query.Set("resourceVersion", version)
	r.query.Set("timeoutSeconds", fmt.Sprint(watchLife.Seconds()))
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
