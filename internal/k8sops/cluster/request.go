package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// request is one call to the server, which may take several attempts.
type request struct {
	method, path        string
	query               url.Values
	accept, contentType string
	body                []byte

	verb, resource, namespace, name string // for errors

	// changes is set for a write that is not a dry run.
	changes bool
	// maxBytes, if set, bounds the answer together with the earlier pages, which had received bytes.
	maxBytes, received int64
	// shared is set for a watch cache's list. Many wait for it, so it does not queue behind their writes.
	shared bool
	// mayBeAggregated is set for the discovery of an API that another server may provide.
	mayBeAggregated bool
	// explain404 is asked about a 404 that names no object. An error ends the
	// request; without one the 404 counts as transient.
	explain404 func(context.Context) error
}

// reply is a successful answer.
type reply struct {
	body     []byte
	warnings []string
}

// send makes attempts until one is answered clearly, or nextAttempt gives up.
func (c *Client) send(ctx context.Context, r *request) (*reply, error) {
	t, err := c.transport()
	if err != nil {
		return nil, err
	}
	var answer *reply
	var failure *Error
	past := history{started: time.Now(), backoff: c.Backoff()}
	interrupted, _ := retry(ctx, func() error {
		previous := failure
		answer, failure = c.attempt(ctx, t, r, &past)
		if failure == nil {
			return nil
		}
		past.mayHaveApplied = past.mayHaveApplied || failure.MayHaveApplied
		if failure.Reason == Interrupted {
			failure = r.interrupted(ctx, previous)
		}
		failure = r.explained(ctx, failure)
		return failure
	}, func(error) (time.Duration, bool) { return c.nextAttempt(ctx, r, failure, &past) })
	if failure == nil {
		return answer, nil
	}
	if interrupted {
		failure = r.interrupted(ctx, failure)
	}
	failure.MayHaveApplied = past.mayHaveApplied
	return nil, failure
}

// explained replaces a 404 that names no object with its cause, if explain404 finds one.
func (r *request) explained(ctx context.Context, failure *Error) *Error {
	if failure.Reason != Unavailable || failure.Code != http.StatusNotFound || r.explain404 == nil {
		return failure
	}
	cause, found := errors.AsType[*Error](r.explain404(ctx))
	if !found {
		return failure
	}
	failure = new(*cause) // other requests may share the cause
	failure.final = true
	return failure
}

func (c *Client) attempt(ctx context.Context, t *transport, r *request, past *history) (*reply, *Error) {
	leave, err := t.admit(ctx, r)
	if err != nil {
		return nil, r.interrupted(ctx, nil)
	}
	defer leave()
	timeout := cmp.Or(t.timeout, c.timing.RequestTimeout<<min(past.timeouts, maxTimeoutDoublings))
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var body []byte
	response, err := t.open(limited, r)
	if err == nil {
		body, err = io.ReadAll(r.limited(response.Body))
		_ = response.Body.Close()
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return nil, r.failed(Invalid, fmt.Sprintf("the answer has more than %d bytes", r.maxBytes))
	case err != nil && ctx.Err() != nil:
		failure := r.interrupted(ctx, nil)
		failure.MayHaveApplied = r.changes
		return nil, failure
	case err != nil && limited.Err() != nil:
		past.timeouts++
		return nil, t.unanswered(r, fmt.Errorf("the request timed out after %s", timeout))
	case err != nil:
		return nil, t.unanswered(r, err)
	}
	if !c.reached.Load() && isFromAPIServer(response, body) {
		c.reached.Store(true)
	}
	return r.interpret(response, body)
}

func (r *request) limited(body io.ReadCloser) io.Reader {
	if r.maxBytes == 0 {
		return body
	}
	return http.MaxBytesReader(nil, body, r.maxBytes-r.received)
}

// isFromAPIServer tells an API server's response, even a refusal, from that of whatever else is at the address.
func isFromAPIServer(response *http.Response, body []byte) bool {
	var typed metav1.TypeMeta
	return response.Header.Get("Audit-Id") != "" || (json.Unmarshal(body, &typed) == nil && typed.Kind != "")
}

func (r *request) interpret(response *http.Response, body []byte) (*reply, *Error) {
	code := response.StatusCode
	if code < http.StatusOK || code >= http.StatusMultipleChoices {
		failure := r.refused(code, body)
		failure.retryAfter = retryAfter(response.Header)
		failure.MayHaveApplied = r.changes && failure.Reason == Unavailable && code >= http.StatusInternalServerError
		return nil, failure
	}
	if !json.Valid(body) {
		failure := r.unexpectedResponse()
		failure.MayHaveApplied = r.changes
		return nil, failure
	}
	answer := &reply{body: body}
	headers, _ := utilnet.ParseWarningHeaders(response.Header.Values("Warning")) // malformed ones are left out
	for _, header := range headers {
		answer.warnings = append(answer.warnings, header.Text)
	}
	return answer, nil
}

func (r *request) unexpectedResponse() *Error {
	return r.failed(Unavailable, "the answer is cut short, or does not come from a Kubernetes API server")
}

// interrupted reports the end of the context, with the failure that was being retried.
func (r *request) interrupted(ctx context.Context, last *Error) *Error {
	failure := r.failed(Interrupted, ctx.Err().Error())
	if last != nil {
		failure.Message += ", after: " + last.Message
	}
	failure.cause = ctx.Err()
	return failure
}
