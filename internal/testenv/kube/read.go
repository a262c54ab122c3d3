package kube

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Object is an object as it was read.
type Object struct {
	*unstructured.Unstructured

	t testing.TB
}

// Field returns what kubectl's JSONPath, such as ".spec.ports[0].port", prints. An absent or null field is empty.
func (o *Object) Field(path string) string {
	o.t.Helper()
	query := jsonpath.New(path).AllowMissingKeys(true)
	var text strings.Builder
	err := query.Parse("{" + path + "}")
	if err == nil {
		// JSONPath refuses to filter a null, such as a new CRD's conditions.
		err = query.Execute(&text, expr.WithoutNulls(o.Object))
	}
	if err != nil {
		o.t.Fatalf("read %s of %s %s: %v", path, o.GetKind(), o.GetName(), err)
	}
	return text.String()
}

// MustHave requires the field at path to read as want.
func (o *Object) MustHave(path, want string) *Object {
	o.t.Helper()
	if err := o.mismatch(path, want); err != nil {
		o.t.Fatal(err)
	}
	return o
}

func (o *Object) mismatch(path, want string) error {
	o.t.Helper()
	if got := o.Field(path); got != want {
		return fmt.Errorf("%s of %s %s is %q, want %q", path, o.GetKind(), o.GetName(), got, want)
	}
	return nil
}

// Find returns an object, or nil if there is none.
func (k *Client) Find(kind, name string) *Object {
	k.t.Helper()
	object, err := k.Resource(kind).Get(k.ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	k.check(err)
	return &Object{object, k.t}
}

// Get returns an object that must exist now.
func (k *Client) Get(kind, name string) *Object {
	k.t.Helper()
	object := k.Find(kind, name)
	if object == nil {
		k.t.Fatalf("want %s %s to exist", kind, name)
	}
	return object
}

// UID returns the UID of an object that must exist now.
func (k *Client) UID(kind, name string) string {
	k.t.Helper()
	return string(k.Get(kind, name).GetUID())
}

// List returns the objects of a kind that match all the label selectors, by name.
func (k *Client) List(kind string, selectors ...string) []*Object {
	k.t.Helper()
	list, err := k.Resource(kind).List(k.ctx, metav1.ListOptions{LabelSelector: strings.Join(selectors, ",")})
	k.check(err)
	objects := make([]*Object, len(list.Items))
	for i := range list.Items {
		objects[i] = &Object{&list.Items[i], k.t}
	}
	return objects
}

// MustBeGone requires that there is no such object now.
func (k *Client) MustBeGone(kind, name string) {
	k.t.Helper()
	k.check(k.presence(kind, name))
}

// AwaitGone waits until there is no such object.
func (k *Client) AwaitGone(kind, name string) {
	k.t.Helper()
	Eventually(k.t, func() error { return k.presence(kind, name) })
}

func (k *Client) presence(kind, name string) error {
	k.t.Helper()
	if object := k.Find(kind, name); object != nil {
		return fmt.Errorf("%s %s is still there (deletion time %v, finalizers %v)", kind, name, object.GetDeletionTimestamp(), object.GetFinalizers())
	}
	return nil
}

// Await waits until an object exists.
func (k *Client) Await(kind, name string) *Object {
	k.t.Helper()
	return k.AwaitField(kind, name, ".metadata.name", name)
}

// AwaitField waits until an object exists and its field at path reads as want.
func (k *Client) AwaitField(kind, name, path, want string) *Object {
	k.t.Helper()
	var object *Object
	Eventually(k.t, func() error {
		object = k.Find(kind, name)
		if object == nil {
			return fmt.Errorf("%s %s does not exist", kind, name)
		}
		return object.mismatch(path, want)
	})
	return object
}

// AwaitCondition waits until an object has that condition with the status True.
func (k *Client) AwaitCondition(kind, name, condition string) *Object {
	k.t.Helper()
	return k.AwaitField(kind, name, fmt.Sprintf(".status.conditions[?(@.type==%q)].status", condition), "True")
}
