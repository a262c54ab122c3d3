package cluster

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Timing holds a client's timers. Tests shorten them with [Client.SetTiming].
type Timing struct {
	// FirstPause is the pause before the first retry. It doubles up to MaxPause.
	FirstPause, MaxPause time.Duration
	// RequestTimeout bounds one attempt, and doubles after each that times out.
	RequestTimeout time.Duration
	// MaxOutage, if set, bounds the retries of one request even if the context has time left.
	MaxOutage time.Duration
	// CacheSyncTimeout is how long the reader of one object waits for a watch cache's first list.
	CacheSyncTimeout time.Duration
	// CacheLagTimeout is how long a watch cache gets to catch up with our own write.
	CacheLagTimeout time.Duration
	// EventTimeout is CacheLagTimeout for a single read. A write's event arrives at about the time of its reply.
	EventTimeout time.Duration
}

// DefaultTiming returns the timers of a new client.
func DefaultTiming() Timing {
	return Timing{
		FirstPause: 100 * time.Millisecond, MaxPause: 2 * time.Second, RequestTimeout: 15 * time.Second,
		CacheSyncTimeout: 5 * time.Second, CacheLagTimeout: 500 * time.Millisecond, EventTimeout: 20 * time.Millisecond,
	}
}

// SetTiming replaces the client's timers. Call it before the first request.
func (c *Client) SetTiming(timing Timing) { c.timing = timing }

// Backoff returns a new sequence of pauses between attempts.
func (c *Client) Backoff() wait.DelayFunc { return c.timing.backoff(2) }

func (t Timing) backoff(factor float64) wait.DelayFunc {
	return wait.Backoff{Duration: t.FirstPause, Factor: factor, Jitter: 0.25, Cap: t.MaxPause, Steps: math.MaxInt}.DelayFunc()
}

const (
	// minAttempts is how often any retriable request is sent, unless maxTimeouts of them time out.
	minAttempts = 7
	maxTimeouts = 3
	// maxTimeoutDoublings keeps a late attempt from using up the run's time.
	maxTimeoutDoublings = 2
	// outageWithoutDeadline bounds the retries under a context that has no deadline.
	outageWithoutDeadline = 10 * time.Minute
	// internalErrorTimeout bounds the retries of a 500 with an unknown cause, as many of those are permanent.
	internalErrorTimeout = 30 * time.Second
	maxRetryAfter        = 2 * time.Minute
)

type failFastKey struct{}

// failFast returns a context whose requests stop after minAttempts, for a caller that can go on without the answer.
func failFast(ctx context.Context) context.Context {
	return context.WithValue(ctx, failFastKey{}, true)
}

// retry calls attempt until it succeeds or next declines, and logs each retry. It returns
// the last attempt's error, and whether the context ended during a pause.
func retry(ctx context.Context, attempt func() error, next func(error) (pause time.Duration, again bool)) (interrupted bool, last error) {
	var pause time.Duration
	attempts := 0
	err := wait.DelayFunc(func() time.Duration { return pause }).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		attempts++
		last = attempt()
		if last == nil {
			return true, nil
		}
		var again bool
		pause, again = next(last)
		if again {
			logr.FromContextOrDiscard(ctx).Info("retrying", "reason", last.Error(), "attempt", attempts, "pause", pause.String())
		}
		return !again, nil
	})
	return err != nil, last
}

// upTo is a rule for retry: it repeats at once, a number of times, after errors with the reason.
func upTo(retries int, reason Reason) func(error) (time.Duration, bool) {
	return func(err error) (time.Duration, bool) {
		retries--
		return time.Nanosecond, retries >= 0 && Is(err, reason)
	}
}

// history is what the earlier attempts at a request met.
type history struct {
	started            time.Time
	backoff            wait.DelayFunc
	failures, timeouts int
	reauthenticated    bool
	mayHaveApplied     bool
}

// nextAttempt decides whether to send a request again, and how soon.
func (c *Client) nextAttempt(ctx context.Context, r *request, failure *Error, past *history) (time.Duration, bool) {
	if failure.Code == http.StatusUnauthorized && !past.reauthenticated {
		// The 401 made client-go run the exec plugin again.
		past.reauthenticated = true
		return time.Nanosecond, true
	}
	if failure.final || !Is(failure, Unreachable, Unavailable) {
		return 0, false
	}
	past.failures++
	past.reauthenticated = false // the pause may outlast a short-lived token
	early := past.failures < minAttempts && past.timeouts < maxTimeouts
	// The API server answers so for an aggregated API without a backend, which can be down for good.
	noBackend := r.mayBeAggregated && failure.Code == http.StatusServiceUnavailable && failure.retryAfter == 0
	return max(past.backoff(), failure.retryAfter), early || !noBackend && time.Since(past.started) < c.retryLimit(ctx, failure)
}

// storageFailure matches the 500s with which the API server passes on etcd's trouble.
var storageFailure = regexp.MustCompile(`etcdserver: (leader changed|no leader|request timed out|too many requests)|rpc error: code = (Unavailable|DeadlineExceeded)`)

// retryLimit says for how long a failure is retried after the first attempts.
func (c *Client) retryLimit(ctx context.Context, failure *Error) time.Duration {
	// An address where no API server has ever answered is more likely wrong than down.
	if !c.reached.Load() || ctx.Value(failFastKey{}) != nil {
		return 0
	}
	outage := outageWithoutDeadline
	if _, limited := ctx.Deadline(); limited {
		outage = math.MaxInt64
	}
	outage = cmp.Or(c.timing.MaxOutage, outage)
	if failure.Reason == Unreachable || failure.retryAfter > 0 || storageFailure.MatchString(failure.Message) {
		return outage
	}
	switch failure.Code {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return outage
	case http.StatusForbidden, http.StatusConflict: // admission is not ready, or lost a race for a quota
		return outage
	case http.StatusInternalServerError:
		return min(outage, internalErrorTimeout)
	}
	return 0
}

// retryAfter reads the header of that name, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, min(time.Until(date), maxRetryAfter))
	}
	return 0
}
