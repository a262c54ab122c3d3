// Package cluster is the client of one Kubernetes cluster: discovery, reads,
// writes and waits, with retries and typed errors.
//
// An object is its group, kind, namespace and name. Reads and deletes use another
// served version if the one asked for is gone; other writes never do. A read
// gives nil only when the server said that the object or its kind is not there.
package cluster

import (
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// client-go logs to standard error, which belongs to the host.
func init() { klog.SetLogger(logr.Discard()) }

// Object is a Kubernetes object as JSON, with whole numbers as int64. Every
// object that a Client returns is the caller's own copy.
type Object = map[string]any

// Client talks to one cluster. It is safe for concurrent use, and meant to be
// shared, so that discovery and watches are.
type Client struct {
	connection       func() (*connection.Connection, error)
	transport        func() (*transport, error)
	timing           Timing
	pageSize         int
	maxOptionalBytes int64
	// reached is set once an API server has answered.
	reached atomic.Bool

	discovery discovery
	identity  memo[Identity]
	schemas   memos[*schemaDocument]
	observed  observedVersions
	caches    *watchCaches
}

// New makes a client that calls resolve once, when it is first needed.
func New(resolve func() (*connection.Connection, error)) *Client {
	c := &Client{connection: sync.OnceValues(resolve), timing: DefaultTiming(), pageSize: defaultPageSize, maxOptionalBytes: defaultMaxOptionalBytes}
	c.transport = sync.OnceValues(func() (*transport, error) {
		resolved, err := c.connection()
		if err != nil {
			return nil, diag.Errorf(diag.ConnectionFailed, "%s", err)
		}
		return newTransport(resolved.Config)
	})
	c.caches = newWatchCaches(c.runWatchCache)
	return c
}

// ForConfig makes a client for a connection that is already worked out.
func ForConfig(config *rest.Config) *Client {
	return New(func() (*connection.Connection, error) {
		return &connection.Connection{Config: config, Namespace: "default"}, nil
	})
}

// Connection tells how the client reaches its cluster. It dials nothing.
func (c *Client) Connection() (*connection.Connection, error) {
	return c.connection()
}

// Close ends the watches and waits for them. Later waits poll.
func (c *Client) Close() {
	c.caches.close()
}
