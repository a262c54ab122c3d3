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
	"strconv"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

// pace holds the client's limits.
type pace struct {
	attempts              int
	firstPause, lastPause time.Duration
	// firstTimeout bounds an attempt, and doubles after each that hangs.
	firstTimeout time.Duration
	pageSize     int
}

var defaultPace = pace{
	attempts: 7, firstPause: 100 * time.Millisecond, lastPause: 2 * time.Second,
	firstTimeout: 15 * time.Second, pageSize: 500,
}

const (
	maxHangs      = 3
	maxRetryAfter = 10 * time.Second
)

// pause is the time to wait after a number of failures in a row.
func (p pace) pause(failures int) time.Duration {
	return wait.Jitter(min(p.firstPause<<min(failures, 16), p.lastPause), 0.25)
}

// request is one call to the server, which may take several attempts.
type request struct {
	method, path        string
	query               url.Values
	accept, contentType string
	body                []byte

	verb, resource, namespace, name string // for errors

	// changes is set for a write that is not a dry run.
	changes bool
	// once is set for a write that must not be repeated if it may have gone through.
	once bool
	// shared is set for a feed's list. Many wait for it, so it does not queue behind their writes.
	shared bool
	// explain404 is asked about a 404 that names no object. An error ends the
	// request; without one the 404 counts as a passing fault.
	explain404 func(context.Context) error
}

// reply is a successful answer.
type reply struct {
	code     int
	body     []byte
	warnings []string
	// retried says that an earlier attempt may have gone through as well.
	retried bool
}

// tries is what the earlier attempts at a request met.
type tries struct {
	failures, hangs int
	reauthenticated bool
	inDoubt         bool
	retryAfter      time.Duration
}

// send makes attempts until one is answered clearly or the bounds are reached.
func (c *Client) send(ctx context.Context, r *request) (*reply, error) {
	t, err := c.transport()
	if err != nil {
		return nil, err
	}
	var past tries
	for {
		answer, failure := c.attempt(ctx, t, r, &past)
		if failure == nil {
			answer.retried = past.inDoubt
			return answer, nil
		}
		past.inDoubt = past.inDoubt || failure.MayHaveApplied
		if failure.Reason == Unavailable && failure.Code == http.StatusNotFound && r.explain404 != nil {
			if explained, ok := errors.AsType[*Error](r.explain404(ctx)); ok {
				failure = new(*explained)
				failure.MayHaveApplied = past.inDoubt
				return nil, failure
			}
		}
		pause, again := c.nextAttempt(r, failure, &past)
		if again && !sleep(ctx, pause) {
			failure, again = r.interrupted(ctx, failure), false
		}
		if !again {
			failure.MayHaveApplied = past.inDoubt
			return nil, failure
		}
	}
}

// nextAttempt decides whether to try again, and how soon.
func (c *Client) nextAttempt(r *request, failure *Error, past *tries) (time.Duration, bool) {
	if failure.Code == http.StatusUnauthorized && !past.reauthenticated {
		// The 401 made client-go run the exec plugin again.
		past.reauthenticated = true
		return 0, true
	}
	if (failure.Reason != Unreachable && failure.Reason != Unavailable) || (r.once && past.inDoubt) {
		return 0, false
	}
	pause := max(c.pace.pause(past.failures), past.retryAfter)
	past.failures++
	past.reauthenticated = false // the pause may outlast a short-lived token
	return pause, past.failures < c.pace.attempts && past.hangs < maxHangs
}

func (c *Client) attempt(ctx context.Context, t *transport, r *request, past *tries) (*reply, *Error) {
	past.retryAfter = 0
	leave, err := t.admit(ctx, r)
	if err != nil {
		return nil, r.interrupted(ctx, nil)
	}
	defer leave()
	timeout := cmp.Or(t.timeout, c.pace.firstTimeout<<past.hangs)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var body []byte
	response, err := t.open(limited, r)
	if err == nil {
		body, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	switch {
	case err != nil && ctx.Err() != nil:
		failure := r.interrupted(ctx, nil)
		failure.MayHaveApplied = r.changes
		return nil, failure
	case err != nil && limited.Err() != nil:
		past.hangs++
		return nil, t.unanswered(r, fmt.Errorf("the request timed out after %s", timeout))
	case err != nil:
		return nil, t.unanswered(r, err)
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		past.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	return r.interpret(response, body)
}

func (r *request) interpret(response *http.Response, body []byte) (*reply, *Error) {
	code := response.StatusCode
	if code < http.StatusOK || code >= http.StatusMultipleChoices {
		failure := r.refused(code, body)
		failure.MayHaveApplied = r.changes && failure.Reason == Unavailable && code >= http.StatusInternalServerError
		return nil, failure
	}
	if !json.Valid(body) {
		failure := r.foreignAnswer()
		failure.MayHaveApplied = r.changes
		return nil, failure
	}
	answer := &reply{code: code, body: body}
	headers, _ := utilnet.ParseWarningHeaders(response.Header.Values("Warning")) // malformed ones are left out
	for _, header := range headers {
		answer.warnings = append(answer.warnings, header.Text)
	}
	return answer, nil
}

func (r *request) foreignAnswer() *Error {
	return r.failed(Unavailable, "the answer is cut short, or does not come from a Kubernetes API server")
}

// interrupted reports the end of the context, with the fault that was being retried.
func (r *request) interrupted(ctx context.Context, last *Error) *Error {
	failure := r.failed(Interrupted, ctx.Err().Error())
	if last != nil {
		failure.Message += ", after: " + last.Message
	}
	failure.cause = ctx.Err()
	return failure
}

// sleep reports whether the whole time passed before the context ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
