// Package faultproxy stands between the product and an API server, on loopback.
// It records each request, and makes chosen ones go wrong.
package faultproxy

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy is a running proxy. It speaks HTTP/1.1, so that cutting one request spares the others.
type Proxy struct {
	config   *rest.Config
	upstream http.Handler

	mu       sync.Mutex
	requests []Request
	rules    []*Injection
	// watches holds a way to cut each watch that is open.
	watches map[*http.Request]context.CancelFunc
}

// New starts a proxy to the server of a connection by token, until the test ends.
func New(t testing.TB, target *rest.Config) *Proxy {
	t.Helper()
	address, err := url.Parse(target.Host)
	if err != nil {
		t.Fatal(err)
	}
	// The proxy has no credential of its own: it passes on the caller's.
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(target))
	if err != nil {
		t.Fatal(err)
	}
	return start(t, target.BearerToken, &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(address) },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { hangUp() },
	})
}

// Unreachable starts a proxy with no server behind it, which hangs up on every
// request. If it has recorded none, the product did not call.
func Unreachable(t testing.TB) *Proxy {
	t.Helper()
	return start(t, "unused", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hangUp() }))
}

// quiet drops the complaints about connections that were cut on purpose.
var quiet = log.New(io.Discard, "", 0)

func start(t testing.TB, token string, upstream http.Handler) *Proxy {
	t.Helper()
	p := &Proxy{upstream: upstream, watches: map[*http.Request]context.CancelFunc{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	server.Config.ErrorLog = quiet
	// Watches and hung requests end with the test, or closing would wait for them.
	ctx, cancel := context.WithCancel(context.Background())
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.StartTLS()
	t.Cleanup(func() {
		cancel()
		server.Close()
	})
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.config = &rest.Config{Host: server.URL, BearerToken: token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	return p
}

// Config returns the connection through the proxy, as the target's user.
func (p *Proxy) Config() *rest.Config { return rest.CopyConfig(p.config) }

// Requests returns the requests since the last [Proxy.Reset] that match all the filters, in order of arrival.
func (p *Proxy) Requests(filters ...Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !All(filters...)(r) })
}

// Reset forgets all requests and rules.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests, p.rules = nil, nil
}

// CutWatches drops the connection of every open watch, and returns how many there were.
func (p *Proxy) CutWatches() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := len(p.watches)
	for _, cut := range p.watches {
		cut()
	}
	clear(p.watches)
	return open
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	request, err := describe(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if request.Verb == "watch" {
		defer p.track(r, cancel)()
	}
	p.record(request)(&exchange{w: w, r: r.WithContext(ctx), request: request, upstream: p.upstream})
}

// track makes a watch known to CutWatches until the function returned is called.
func (p *Proxy) track(watch *http.Request, cut context.CancelFunc) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches[watch] = cut
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, watch)
	}
}

// record notes a request, and returns the fault of the first rule that takes it.
func (p *Proxy) record(request Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	fault := Fault((*exchange).forward)
	for _, rule := range p.rules {
		if rule.takes(request) {
			fault, request.Faulted = rule.rule.Fault, true
			break
		}
	}
	p.requests = append(p.requests, request)
	return fault
}
