package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Meta gives typed access to an object's metadata. It shares the object.
func Meta(object Object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object}
}

// UID gives an object's UID, or "" for nil.
func UID(object Object) string {
	return string(Meta(object).GetUID())
}

// place is an object, or with no name a collection, of a served resource.
type place struct {
	resource        Resource
	namespace, name string
}

// at drops the namespace of a cluster-scoped resource, as the server does.
func (r Resource) at(namespace, name string) place {
	if !r.Namespaced {
		namespace = ""
	}
	return place{resource: r, namespace: namespace, name: name}
}

// objectAt is like at, but refuses a reference that would address anything but
// one object: with no name, a delete would take the whole collection.
func (r Resource) objectAt(ref artifact.Ref) (place, error) {
	p := r.at(ref.Namespace, ref.Name)
	switch {
	case p.name == "":
		return p, p.invalid("the object has no name")
	case r.Namespaced && p.namespace == "":
		return p, p.invalid("the kind is namespaced, and the object has no namespace")
	}
	return p, p.check()
}

func (p place) check() error {
	for _, segment := range []string{p.namespace, p.name} {
		if problems := rest.IsValidPathSegmentName(segment); len(problems) > 0 {
			return p.invalid(fmt.Sprintf("the name %q %s", segment, strings.Join(problems, " and ")))
		}
	}
	return nil
}

func (p place) invalid(message string) error {
	return &Error{Reason: Invalid, Verb: "address", Resource: p.resource.String(), Namespace: p.namespace, Name: p.name, Message: message}
}

func (p place) collectionPath() string {
	path := apiPath(p.resource.APIVersion)
	if p.namespace != "" {
		path += "/namespaces/" + url.PathEscape(p.namespace)
	}
	return path + "/" + p.resource.Plural
}

// newRequest starts a request to a place.
func (c *Client) newRequest(p place, method, verb string) *request {
	path := p.collectionPath()
	if p.name != "" && verb != "create" {
		path += "/" + url.PathEscape(p.name)
	}
	return &request{
		method: method, path: path, query: url.Values{},
		verb: verb, resource: p.resource.String(), namespace: p.namespace, name: p.name,
		explain404: func(ctx context.Context) error {
			current, err := c.resolve(ctx, p.resource.APIVersion, p.resource.Kind, now())
			if err == nil && (current.Plural != p.resource.Plural || current.Namespaced != p.resource.Namespaced) {
				return &Error{Reason: KindNotServed, Verb: verb, Resource: p.resource.String(), Message: "the kind was redefined"}
			}
			return err
		},
	}
}

// inServedVersion calls do with the resource that serves a kind, and once more if
// that version turns out to have gone since it was discovered.
func inServedVersion[T any](ctx context.Context, c *Client, apiVersion, kind string, do func(Resource) (T, error)) (T, error) {
	var result T
	var unresolved error
	interrupted, err := retry(ctx, func() (err error) {
		var resource Resource
		resource, unresolved = c.ResolveAnyVersion(ctx, apiVersion, kind)
		if unresolved == nil {
			result, err = do(resource)
		}
		return err
	}, upTo(1, KindNotServed))
	if interrupted {
		// KindNotServed would be read as the object's absence.
		return result, (&request{verb: "use", resource: "kind " + kind}).interrupted(ctx, nil)
	}
	return result, cmp.Or(unresolved, err)
}

// decode reads one object of the resource, or gives nil if data is none.
func (r Resource) decode(data []byte) Object {
	var object Object
	if kjson.Unmarshal(data, &object) != nil || Meta(object).GetName() == "" {
		return nil
	}
	// The items of a built-in list, and bare metadata, do not say what they are.
	object["apiVersion"], object["kind"] = r.APIVersion, r.Kind
	return object
}
