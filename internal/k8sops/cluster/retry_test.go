package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// untiring makes a client that retries as a real one does, with hardly any pause.
func untiring(t *testing.T, config *rest.Config) *Client {
	client := newTestClient(t, config)
	client.timing.FirstPause, client.timing.MaxPause, client.timing.MaxOutage = time.Microsecond, time.Millisecond, 0
	return client
}

func TestAnOutageIsRetriedAndLoggedUntilItEnds(t *testing.T) {
	const failures = 3 * minAttempts
	for name, fault := range map[string]faultproxy.Fault{
		"429": faultproxy.TooManyRequests, "500": faultproxy.ServerError, "503": faultproxy.Unavailable, "cut": faultproxy.Cut,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var logged atomic.Int64
			ctx := logr.NewContext(t.Context(), funcr.New(func(_, line string) {
				if strings.Contains(line, `"retrying" "reason"="cannot create configmaps`) {
					logged.Add(1)
				}
			}, funcr.Options{}))
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Times: failures, Fault: fault})
			client := untiring(t, f.proxy.Config())
			must(client.ID(ctx))(t) // an address that has never answered is not retried for long
			must(client.Create(ctx, f.configMap("alpha", "a"), WriteOptions{}))(t)
			f.kube.Get("ConfigMap", "alpha").MustHave(".data.value", "a")
			if logged.Load() != failures {
				t.Errorf("logged %d retries of %d", logged.Load(), failures)
			}
		})
	}
}

func TestTheContextEndsAnOutageAndTheErrorNamesIt(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Times: 2 * minAttempts, Fault: faultproxy.TooManyRequests})
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Fault: faultproxy.Instead(cancel)})
	_, err := untiring(t, f.proxy.Config()).Create(ctx, f.configMap("alpha", "a"), WriteOptions{})
	if mustFail(t, err, Interrupted, "TooManyRequests"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %#v", err)
	}
}

func TestWhichResponsesAreRetriedBeyondTheFirstAttempts(t *testing.T) {
	t.Parallel()
	status := func(reason, message, kind string) string {
		return fmt.Sprintf(`{"kind": "Status", "reason": %q, "message": %q, "details": {"kind": %q}}`, reason, message, kind)
	}
	const untilItPasses = 2 * minAttempts
	for name, test := range map[string]struct {
		code     int
		body     string
		attempts int64
	}{
		"a lost race for a quota":  {409, status("Conflict", "Operation cannot be fulfilled", "resourcequotas"), untilItPasses},
		"an OpenShift quota":       {409, status("Conflict", "Operation cannot be fulfilled", "clusterresourcequotas"), untilItPasses},
		"a quota not yet counted":  {403, status("Forbidden", `pods "p" is forbidden: status unknown for quota: q`, "pods"), untilItPasses},
		"admission is starting":    {403, status("Forbidden", `pods "p" is forbidden: not yet ready to handle request`, "pods"), untilItPasses},
		"etcd has no leader":       {500, status("", "etcdserver: leader changed", ""), untilItPasses},
		"no API server ever spoke": {503, "no healthy upstream", minAttempts},
		"our own conflict":         {409, status("Conflict", "Operation cannot be fulfilled", "pods"), 1},
		"an exceeded quota":        {403, status("Forbidden", `pods "p" is forbidden: exceeded quota: q`, "pods"), 1},
		"too large for etcd":       {500, status("", "etcdserver: request is too large", ""), 1},
	} {
		t.Run(name, func(t *testing.T) {
			var attempts atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if attempts.Add(1) < untilItPasses {
					http.Error(w, test.body, test.code)
					return
				}
				fmt.Fprint(w, "{}")
			}))
			defer server.Close()
			_, err := untiring(t, &rest.Config{Host: server.URL}).send(t.Context(), &request{method: http.MethodPost, path: "/", resource: "pods"})
			if attempts.Load() != test.attempts || (err == nil) != (test.attempts == untilItPasses) {
				t.Errorf("made %d attempts, want %d, and got %v", attempts.Load(), test.attempts, err)
			}
		})
	}
}

func TestRetryAfterSetsThePause(t *testing.T) {
	t.Parallel()
	client := untiring(t, &rest.Config{})
	for value, want := range map[string]time.Duration{
		"3": 3 * time.Second, "86400": maxRetryAfter, "Fri, 31 Dec 9999 23:59:59 GMT": maxRetryAfter,
		"Thu, 01 Jan 1970 00:00:00 GMT": 0, "-1": 0, "soon": 0,
	} {
		_, failure := (&request{}).interpret(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {value}}}, nil)
		pause, again := client.nextAttempt(t.Context(), &request{}, failure, &history{backoff: func() time.Duration { return 0 }})
		if pause != want || !again {
			t.Errorf("Retry-After: %s gives %s, %t", value, pause, again)
		}
	}
}
