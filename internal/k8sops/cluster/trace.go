package cluster

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Trace is like Await, but shows every state after the given one, up to that in
// which the object was deleted. It is for an object that may be deleted as soon
// as it is done. It takes a watch of its own, and falls back to Await without one.
func (c *Client) Trace(ctx context.Context, from Object, check func(Object) (done bool, err error)) error {
	ref := artifact.RefOf(from)
	resource, err := c.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return err
	}
	t := tracer{client: c, resource: resource, ref: ref, version: ResourceVersion(from), check: check}
	// A version that the server has forgotten fails once. An empty one starts from the present state.
	for failures := 0; failures < 2 && !t.deleted && ctx.Err() == nil; {
		opened := time.Now()
		done, err := t.watch(ctx)
		if done || err != nil {
			return err
		}
		if time.Since(opened) < steadyWatch {
			failures++
			t.version = ""
		}
	}
	return c.Await(ctx, ref, check)
}

// tracer follows one object through its versions.
type tracer struct {
	client   *Client
	resource Resource
	ref      artifact.Ref
	check    func(Object) (bool, error)

	version string
	deleted bool
}

// watch runs one watch, and returns what check does. A watch that fails or ends gives neither.
func (t *tracer) watch(ctx context.Context) (done bool, err error) {
	ctx, cancel := context.WithTimeout(failFast(ctx), watchTimeout+watchGrace)
	defer cancel()
	key := cacheKey{place: t.resource.at(t.ref.Namespace, ""), fields: fields.OneTermEqualSelector("metadata.name", t.ref.Name).String()}
	stream, refusal := t.client.openWatch(ctx, key, t.version)
	if refusal == nil {
		defer func() { _ = stream.Close() }()
		done, err = t.checkEvents(stream)
	}
	return done, err
}

func (t *tracer) checkEvents(stream io.Reader) (done bool, err error) {
	for events := json.NewDecoder(stream); !done && err == nil && !t.deleted; {
		var event watchEvent
		if events.Decode(&event) != nil || event.Type == watch.Error {
			break
		}
		object := t.resource.decode(event.Object)
		t.version, t.deleted = ResourceVersion(object), event.Type == watch.Deleted
		done, err = t.check(object)
	}
	return done, err
}
