package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// Get asks the server for an object. It gives nil, and no error, if the object
// or its kind is not there.
func (c *Client) Get(ctx context.Context, ref artifact.Ref) (Object, error) {
	object, err := inServedVersion(ctx, c, ref.APIVersion, ref.Kind, func(resource Resource) (Object, error) {
		p, err := resource.objectAt(ref)
		if err != nil {
			return nil, err
		}
		r := c.newRequest(p, http.MethodGet, "get")
		answer, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		}
		object := resource.decode(answer.body)
		if object == nil {
			return nil, r.unexpectedResponse()
		}
		c.observed.record(p, Meta(object).GetResourceVersion())
		return object, nil
	})
	if Is(err, NotFound, NamespaceMissing, KindNotServed) {
		return nil, nil
	}
	return object, err
}

// GetManaged is GetLabelled for objects that we wrote.
func (c *Client) GetManaged(ctx context.Context, ref artifact.Ref) (Object, error) {
	return c.GetLabelled(ctx, ref, ownership.ManagedSelector)
}

// GetLabelled is Get for an object that probably matches a label selector, and is
// cheap for many of them: reads of one kind share a list and a watch, of one namespace or of all.
// Whatever that cannot answer for certain goes to the server: a miss, a broken watch, a copy
// older than our own write, a user who may not list. So does each Secret, as a list would
// bring those of other instances. Another writer's change shows as soon as the watch
// delivers it, so after a Conflict use Get.
func (c *Client) GetLabelled(ctx context.Context, ref artifact.Ref, selector string) (Object, error) {
	resource, err := c.ResolveAnyVersion(ctx, ref.APIVersion, ref.Kind)
	if Is(err, KindNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p, err := resource.objectAt(ref)
	if err != nil {
		return nil, err
	}
	if object := c.readShared(ctx, p, selector); object != nil {
		return object, nil
	}
	return c.Get(ctx, ref)
}

// readShared gives an object from a watch cache, or nil.
func (c *Client) readShared(ctx context.Context, p place, selector string) (object Object) {
	key := cacheKey{place: p.resource.at(p.namespace, ""), labels: selector, optional: true}
	cache := c.caches.acquireWide(ctx, key, c.timing.CacheSyncTimeout)
	if cache == nil && !p.resource.holdsSecrets() && c.caches.worthSharing(key) {
		cache = c.caches.acquireStarted(ctx, key, c.timing.CacheSyncTimeout)
	}
	if cache == nil {
		return nil
	}
	defer c.caches.release(cache)
	cache.readCurrent(ctx, itemKey(p.namespace, p.name), c.timing.EventTimeout, func() (current bool) {
		object, current = cache.object(p, &c.observed)
		return current
	})
	return object
}

// Selection names some objects of one kind.
type Selection struct {
	APIVersion, Kind string
	// Namespace is empty for all namespaces.
	Namespace string
	// Labels and Fields are selectors, as kubectl takes them.
	Labels, Fields string
	// OwnedBy, unless empty, keeps only objects that have an owner with one of these UIDs.
	OwnedBy []string
}

// SelectKind selects all objects of a kind.
func SelectKind(kind schema.GroupVersionKind) Selection {
	return Selection{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}
}

// List asks the server for the selected objects, page by page. They come in order
// of namespace and name. A kind that is not served has none.
func (c *Client) List(ctx context.Context, selection Selection) ([]Object, error) {
	return c.list(ctx, selection, "")
}

// ListMetadata is like List, but the objects may hold only their apiVersion,
// kind and metadata.
func (c *Client) ListMetadata(ctx context.Context, selection Selection) ([]Object, error) {
	return c.list(ctx, selection, "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
}

func (c *Client) list(ctx context.Context, s Selection, accept string) ([]Object, error) {
	objects, err := inServedVersion(ctx, c, s.APIVersion, s.Kind, func(resource Resource) ([]Object, error) {
		key := cacheKey{place: resource.at(s.Namespace, ""), labels: s.Labels, fields: s.Fields}
		items, _, err := c.listItems(ctx, key, func(r *request) { r.accept = accept })
		items = slices.DeleteFunc(items, func(i *item) bool { return !i.ownedByAny(s.OwnedBy) })
		return resource.decodeAll(items), err
	})
	if Is(err, KindNotServed) {
		return nil, nil
	}
	return objects, err
}

const (
	defaultPageSize = 500
	maxListRestarts = 3
)

// listItems gives a consistent list, and its resourceVersion.
func (c *Client) listItems(ctx context.Context, key cacheKey, adjust func(*request)) ([]*item, string, error) {
	if err := key.check(); err != nil {
		return nil, "", err
	}
	r := c.newSelectingRequest(key, "list")
	adjust(r)
	if key.optional {
		r.maxBytes = c.maxOptionalBytes
	}
	r.query.Set("limit", fmt.Sprint(c.pageSize))
	var items []*item
	var version string
	_, err := retry(ctx, func() (err error) {
		items, version, err = c.listPages(ctx, *r)
		return err
	}, upTo(maxListRestarts, Expired))
	return items, version, err
}

// listPages reads a list from its first page to its last.
func (c *Client) listPages(ctx context.Context, r request) ([]*item, string, error) {
	r.query.Del("continue")
	var items []*item
	for {
		var page struct {
			Kind     string            `json:"kind"`
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		err := c.fetch(ctx, &r, &page)
		switch {
		case err != nil:
			return nil, "", err
		case page.Kind == "" || page.Kind == "Status":
			return nil, "", r.unexpectedResponse()
		}
		for _, data := range page.Items {
			next, err := newItem(data)
			if err != nil {
				return nil, "", r.unexpectedResponse()
			}
			items = append(items, next)
			r.received += int64(len(data))
		}
		if page.Metadata.Continue == "" {
			return items, page.Metadata.ResourceVersion, nil
		}
		r.query.Set("continue", page.Metadata.Continue)
	}
}

func (c *Client) newSelectingRequest(key cacheKey, verb string) *request {
	r := c.newRequest(key.place, http.MethodGet, verb)
	if key.labels != "" {
		r.query.Set("labelSelector", key.labels)
	}
	if key.fields != "" {
		r.query.Set("fieldSelector", key.fields)
	}
	return r
}

// item is a listed object. It stays JSON, a fraction of the size of its maps,
// until someone asks for it.
type item struct {
	Metadata struct {
		Namespace       string     `json:"namespace"`
		Name            string     `json:"name"`
		UID             string     `json:"uid"`
		ResourceVersion string     `json:"resourceVersion"`
		Labels          labels.Set `json:"labels"`
		Owners          []struct {
			UID string `json:"uid"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	data []byte
}

func newItem(data []byte) (*item, error) {
	i := &item{data: data}
	return i, json.Unmarshal(data, i)
}

func (i *item) key() string { return itemKey(i.Metadata.Namespace, i.Metadata.Name) }

// itemKey sorts by namespace, then name.
func itemKey(namespace, name string) string { return namespace + " " + name }

func (i *item) ownedByAny(uids []string) bool {
	for _, owner := range i.Metadata.Owners {
		if slices.Contains(uids, owner.UID) {
			return true
		}
	}
	return len(uids) == 0
}

func (r Resource) decodeAll(items []*item) []Object {
	slices.SortFunc(items, func(a, b *item) int { return strings.Compare(a.key(), b.key()) })
	var objects []Object
	for _, i := range items {
		if object := r.decode(i.data); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}
