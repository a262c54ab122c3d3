// Package kube has terse helpers with which a test reads and changes a cluster
// directly. Each fails the test when it cannot do what it says.
//
// A kind is written "Deployment", or "Kind.group" where several groups have it.
package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// Client acts as the administrator, in one namespace.
type Client struct {
	// Namespace is where namespaced objects are looked for and made.
	Namespace string

	t         testing.TB
	ctx       context.Context
	dynamic   dynamic.Interface
	discovery discovery.DiscoveryInterface
	// kinds caches discovery, from a kind as it was written to its metav1.APIResource.
	kinds *sync.Map
}

// New returns a client for a new namespace.
func New(t testing.TB, c *cluster.Cluster) *Client {
	t.Helper()
	return &Client{
		Namespace: c.Namespace(t),
		t:         t,
		// The test's context ends before its cleanups, which use the client too.
		ctx:       context.WithoutCancel(t.Context()),
		dynamic:   dynamic.NewForConfigOrDie(c.Config()),
		discovery: discovery.NewDiscoveryClientForConfigOrDie(c.Config()),
		kinds:     &sync.Map{},
	}
}

// In returns a client for another namespace.
func (k *Client) In(namespace string) *Client {
	other := *k
	other.Namespace = namespace
	return &other
}

// For returns a client for the same namespace that fails a subtest, t.
func (k *Client) For(t testing.TB) *Client {
	other := *k
	other.t = t
	return &other
}

// Resource returns the dynamic client for a kind, which must be served or soon be.
func (k *Client) Resource(kind string) dynamic.ResourceInterface {
	k.t.Helper()
	cached, _ := k.kinds.Load(kind)
	resource, known := cached.(metav1.APIResource)
	if !known {
		Eventually(k.t, func() (err error) {
			resource, err = k.discover(schema.ParseGroupKind(kind))
			return err
		})
		k.kinds.Store(kind, resource)
	}
	client := k.dynamic.Resource(schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Name})
	if resource.Namespaced {
		return client.Namespace(k.Namespace)
	}
	return client
}

// discover finds a kind at its preferred version, in the first group that has it: built-in groups come first.
func (k *Client) discover(kind schema.GroupKind) (metav1.APIResource, error) {
	// Another test's broken group fails discovery in part, and does not matter here.
	lists, err := k.discovery.ServerPreferredResources()
	for _, list := range lists {
		version := schema.FromAPIVersionAndKind(list.GroupVersion, "")
		i := slices.IndexFunc(list.APIResources, func(r metav1.APIResource) bool {
			return r.Kind == kind.Kind && !strings.Contains(r.Name, "/")
		})
		if i >= 0 && (kind.Group == "" || kind.Group == version.Group) {
			resource := list.APIResources[i]
			resource.Group, resource.Version = version.Group, version.Version
			return resource, nil
		}
	}
	return metav1.APIResource{}, errors.Join(fmt.Errorf("the kind %s is not served", kind), err)
}

func (k *Client) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}
