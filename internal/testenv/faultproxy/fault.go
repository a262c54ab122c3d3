package faultproxy

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fault is a way for a request to go wrong.
type Fault func(*exchange)

// Faults that answer in the server's place. The request does not reach it.
var (
	Unauthorized    = Status(http.StatusUnauthorized, metav1.StatusReasonUnauthorized)
	Forbidden       = Status(http.StatusForbidden, metav1.StatusReasonForbidden)
	Conflict        = Status(http.StatusConflict, metav1.StatusReasonConflict)
	TooManyRequests = Status(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
	ServerError     = Status(http.StatusInternalServerError, metav1.StatusReasonInternalError)
	Unavailable     = Status(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
	Timeout         = Status(http.StatusGatewayTimeout, metav1.StatusReasonTimeout)
)

// Status answers with a failure in Kubernetes' form. It sets no Retry-After, so
// client-go does not retry by itself, and the failure reaches the product.
func Status(code int, reason metav1.StatusReason) Fault {
	return func(e *exchange) { e.reply(code, failure(code, reason)) }
}

// Expired says that the resource version is too old: to a watch, as its one event.
func Expired(e *exchange) {
	status := failure(http.StatusGone, metav1.StatusReasonExpired)
	if e.request.Verb == "watch" {
		e.reply(http.StatusOK, map[string]any{"type": "ERROR", "object": status})
		return
	}
	e.reply(http.StatusGone, status)
}

// Cut drops the connection before the request reaches the server. Go's HTTP
// client repeats by itself a read that meets this on a connection it had used before.
func Cut(*exchange) { hangUp() }

// Hang never answers.
func Hang(e *exchange) {
	<-e.r.Context().Done()
	hangUp()
}

// LostReply lets the server carry out the request, and drops the connection in place of the reply.
func LostReply(e *exchange) {
	e.hold()
	hangUp()
}

// CutAfter passes the request on, and drops the connection if it is still open after that long, as a watch's is.
func CutAfter(d time.Duration) Fault {
	return func(e *exchange) {
		ctx, cancel := context.WithTimeout(e.r.Context(), d)
		defer cancel()
		e.r = e.r.WithContext(ctx)
		e.forward()
	}
}

// Before calls do, which may block, change the cluster or kill the run, and then passes the request on.
// To kill a run whose request must not arrive, use [Instead].
func Before(do func()) Fault {
	return func(e *exchange) {
		do()
		e.forward()
	}
}

// Instead calls do, and drops the connection before the request reaches the server.
func Instead(do func()) Fault {
	return func(*exchange) {
		do()
		hangUp()
	}
}

// After lets the server carry out the request, and calls do before the reply
// is passed on. A watch, whose reply has no end, is treated as by [Before].
func After(do func()) Fault {
	return func(e *exchange) {
		reply := e.hold()
		do()
		if reply == nil {
			e.forward()
			return
		}
		maps.Copy(e.w.Header(), reply.Header())
		e.w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(e.w) // The caller may be gone, on purpose.
	}
}

// Around calls do with a function that passes the request on, and returns once its reply has ended.
func Around(do func(forward func())) Fault {
	return func(e *exchange) { do(e.forward) }
}

// exchange is a request that awaits its reply.
type exchange struct {
	w        http.ResponseWriter
	r        *http.Request
	request  Request
	upstream http.Handler
}

func (e *exchange) forward() { e.upstream.ServeHTTP(e.w, e.r) }

// hold returns the server's whole reply without passing it on, or nil for a watch.
func (e *exchange) hold() *httptest.ResponseRecorder {
	if e.request.Verb == "watch" {
		return nil
	}
	reply := httptest.NewRecorder()
	e.upstream.ServeHTTP(reply, e.r)
	return reply
}

func (e *exchange) reply(code int, body any) {
	e.w.Header().Set("Content-Type", "application/json")
	e.w.WriteHeader(code)
	_ = json.NewEncoder(e.w).Encode(body) // The caller may be gone, on purpose.
}

func failure(code int, reason metav1.StatusReason) metav1.Status {
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: "injected fault: " + string(reason),
	}
}

// hangUp is net/http's way to drop a connection with no reply.
func hangUp() { panic(http.ErrAbortHandler) }
