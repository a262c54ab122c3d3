package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// maxInFlight bounds the requests that await an answer, watch caches apart, so that
// a wide graph does not overflow the server's queues.
const maxInFlight = 64

// transport makes single attempts. It stands on client-go's authenticated HTTP
// client and not on its REST client, which repeats writes without saying so and
// reads any 404 as "not found".
type transport struct {
	http     *http.Client
	base     string
	timeout  time.Duration
	limiter  flowcontrol.RateLimiter
	inFlight chan struct{}
}

func newTransport(config *rest.Config) (*transport, error) {
	timeout := config.Timeout
	config = rest.CopyConfig(config)
	config.Timeout = 0 // it would end watches too
	config.UserAgent = cmp.Or(config.UserAgent, "typekro")
	roundTripper, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("the connection to %s cannot be set up: %w", config.Host, err)
	}
	limiter := flowcontrol.NewFakeAlwaysRateLimiter()
	if config.QPS > 0 {
		limiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, max(config.Burst, 1))
	}
	return &transport{
		http: &http.Client{
			Transport: roundTripper,
			// The credentials would follow a redirect to any host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		base:     strings.TrimSuffix(config.Host, "/"),
		timeout:  timeout,
		limiter:  limiter,
		inFlight: make(chan struct{}, maxInFlight),
	}, nil
}

// admit waits for our turn, and returns the function that ends it.
func (t *transport) admit(ctx context.Context, r *request) (func(), error) {
	if t.limiter.Wait(ctx) != nil {
		// The limiter gives up early if the turn would come after the deadline.
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if r.shared {
		return func() {}, nil
	}
	select {
	case t.inFlight <- struct{}{}:
		return func() { <-t.inFlight }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// open sends the request and returns once the headers of the answer are in.
func (t *transport) open(ctx context.Context, r *request) (*http.Response, error) {
	address := t.base + r.path
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	if r.body != nil {
		outgoing.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	}

	// An exec plugin takes no context, so a stuck one has to be left behind.
	type outcome struct {
		response *http.Response
		err      error
	}
	done := make(chan outcome)
	go func() {
		response, err := t.http.Do(outgoing)
		select {
		case done <- outcome{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case result := <-done:
		return result.response, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// unanswered turns a failure to get an answer into an Error.
func (t *transport) unanswered(r *request, err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	text := err.Error()
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return r.failed(Untrusted, fmt.Sprintf("%s is not trusted: %s", t.base, text))
	}
	switch {
	case strings.Contains(text, "getting credentials: decoding stdout"):
		// The decoder's message can quote the token.
		return r.failed(Unauthenticated, "authentication failed: the exec plugin did not print a valid ExecCredential")
	case strings.Contains(text, "getting credentials: "), strings.Contains(text, "remote error: tls: ") && strings.Contains(text, "certificate"):
		return r.failed(Unauthenticated, "authentication failed: "+text)
	}
	failure := r.failed(Unreachable, fmt.Sprintf("no answer from %s: %s", t.base, text))
	operation, ok := errors.AsType[*net.OpError](err)
	neverSent := ok && operation.Op == "dial"
	failure.MayHaveApplied = r.changes && !neverSent
	return failure
}
