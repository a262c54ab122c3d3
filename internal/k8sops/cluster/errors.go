package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reason is the class of a failed request.
type Reason string

// The reasons for which a request fails.
const (
	// NotFound: the server said that this object is not there.
	NotFound Reason = "not-found"
	// ReferenceMissing: a write was refused, as an object that it refers to is not there.
	ReferenceMissing Reason = "reference-missing"
	// NamespaceMissing: the object's namespace is not there.
	NamespaceMissing Reason = "namespace-missing"
	// NamespaceTerminating: the namespace is being deleted and takes no new objects.
	NamespaceTerminating Reason = "namespace-terminating"
	// KindNotServed: the server answered, and does not serve the kind in that version.
	KindNotServed Reason = "kind-not-served"
	// AlreadyExists: a create met an object of that name.
	AlreadyExists Reason = "already-exists"
	// Conflict: a UID or resourceVersion no longer matches.
	Conflict Reason = "conflict"
	// FieldConflict: server-side apply met fields of another manager; see Causes.
	FieldConflict Reason = "field-conflict"
	// Invalid: the request or the object is malformed; see Causes.
	Invalid Reason = "invalid"
	// Unsupported: the resource does not take this verb or this type of patch.
	Unsupported Reason = "unsupported"
	// Forbidden: the user lacks an RBAC permission.
	Forbidden Reason = "forbidden"
	// Unauthenticated: credentials were refused or could not be had.
	Unauthenticated Reason = "unauthenticated"
	// Untrusted: the server's certificate did not pass the check.
	Untrusted Reason = "untrusted"
	// AdmissionRefused: a webhook, policy or quota refused the write.
	AdmissionRefused Reason = "admission-refused"
	// WebhookNotReady: the server could not call a webhook. It is not retried
	// here, as the wait belongs in the caller's time limit.
	WebhookNotReady Reason = "webhook-not-ready"
	// Expired: the resourceVersion of a list or watch is too old.
	Expired Reason = "expired"
	// Unreachable: no answer came, in spite of retries.
	Unreachable Reason = "unreachable"
	// Unavailable: the server was overloaded, failing or not ready, or is no API server, in spite of retries.
	Unavailable Reason = "unavailable"
	// Interrupted: the context ended. errors.Is finds the context's error.
	Interrupted Reason = "interrupted"
)

// Error is a failed request. Message and Causes are the server's words, and may
// quote values from the object that was sent.
type Error struct {
	Reason Reason
	// Verb and Resource are as RBAC spells them, such as "deployments.apps". For
	// a request that is not about objects, Resource says what was asked for.
	Verb, Resource  string
	Namespace, Name string
	// Code is the HTTP status, or 0 if there was none.
	Code    int
	Message string
	Causes  []metav1.StatusCause
	// MayHaveApplied says that an attempt at this write got no clear answer, and
	// may have gone through. AlreadyExists, Conflict or NotFound can then be the
	// result of that attempt: read the object to find out.
	MayHaveApplied bool

	cause      error
	retryAfter time.Duration
	// final is set for the failure of a discovery request, which has had its own retries.
	final bool
}

func (e *Error) Error() string {
	subject := e.Resource
	if e.Name != "" {
		subject += fmt.Sprintf(" %q", e.Name)
	}
	if e.Namespace != "" {
		subject += fmt.Sprintf(" in namespace %q", e.Namespace)
	}
	return fmt.Sprintf("cannot %s %s: %s", e.Verb, subject, e.Message)
}

func (e *Error) Unwrap() error { return e.cause }

// Is lets [MayHaveApplied] find such a write among joined errors.
func (e *Error) Is(target error) bool { return target == errMayHaveApplied && e.MayHaveApplied }

// Remedy says what the user can do, or is empty if the message says it all.
func (e *Error) Remedy() string {
	switch e.Reason {
	case Forbidden:
		where := "at cluster scope"
		if e.Namespace != "" {
			where = fmt.Sprintf("in namespace %q", e.Namespace)
		}
		return fmt.Sprintf("Grant the RBAC permission to %s %s %s.", e.Verb, e.Resource, where)
	case Unauthenticated:
		return "Renew the credentials. If they expire during a run, use an exec plugin, which is run again when they do."
	case Untrusted:
		return "Check the cluster's CA certificate, and the server name that its certificate is for."
	case Unreachable:
		return "Check the server's address and the network, then try again."
	case Unavailable, WebhookNotReady:
		return "Try again once the service is healthy."
	case KindNotServed:
		return "Install the kind's CustomResourceDefinition, or use a version that the cluster serves."
	case ReferenceMissing:
		return "Create the object that it refers to first, or add that to the composition."
	case NamespaceMissing:
		return "Create the namespace, or add it to the composition."
	case NamespaceTerminating:
		return "Wait until the namespace is gone, then create it again."
	default:
		return ""
	}
}

// Is reports whether err is an Error with one of the reasons.
func Is(err error, reasons ...Reason) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(reasons, failure.Reason)
}

// IsTransient reports whether the same request may well succeed later.
func IsTransient(err error) bool {
	return Is(err, Unreachable, Unavailable, WebhookNotReady)
}

// IsInterruption reports whether err, of a request or not, comes from a context that ended.
func IsInterruption(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// MayHaveApplied reports whether a write that failed, anywhere in err, may still have gone through.
func MayHaveApplied(err error) bool { return errors.Is(err, errMayHaveApplied) }

var errMayHaveApplied = errors.New("the write may have gone through")

var (
	deniedVerb  = regexp.MustCompile(`cannot (\w+) resource "`)
	refusal     = regexp.MustCompile(`admission webhook "[^"]*" denied the request|AdmissionPolicy '[^']*'.* denied request`)
	webhookDown = regexp.MustCompile(`failed calling webhook|conversion webhook for .* failed`)
	// The server reports an applied object that does not fit its schema as a 500.
	schemaMismatch = regexp.MustCompile(`failed to create typed (patch|live) object`)
	// It reports an object that is too large for etcd as a 500, too.
	tooLarge = regexp.MustCompile(`etcdserver: request is too large|trying to send message larger than max`)
	// Admission answers 403 while its caches fill, and until a new quota's usage is counted.
	admissionNotReady = regexp.MustCompile(`is forbidden: (not yet ready to handle request|status unknown for quota)`)
)

// refused turns an answer that is not a success into an Error.
func (r *request) refused(code int, body []byte) *Error {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		// A body that is not a Status is not quoted: it may echo our headers.
		status = metav1.Status{}
	}
	if status.Details == nil {
		status.Details = &metav1.StatusDetails{}
	}
	failure := r.failed(r.classify(code, &status),
		cmp.Or(status.Message, fmt.Sprintf("the answer was %d %s", code, http.StatusText(code))))
	failure.Code, failure.Causes = code, status.Details.Causes

	switch failure.Reason {
	case Unauthenticated:
		failure.Message = "authentication failed: the server did not accept the credentials, which may have expired"
	case Forbidden:
		// An apply that creates needs another verb than the request's.
		if match := deniedVerb.FindStringSubmatch(status.Message); match != nil {
			failure.Verb = match[1]
		}
	default:
	}
	return failure
}

func (r *request) classify(code int, status *metav1.Status) Reason {
	switch {
	case refusal.MatchString(status.Message):
		return AdmissionRefused
	case code >= http.StatusInternalServerError && webhookDown.MatchString(status.Message):
		return WebhookNotReady
	case schemaMismatch.MatchString(status.Message), tooLarge.MatchString(status.Message):
		return Invalid
	}
	switch code {
	case http.StatusUnauthorized:
		return Unauthenticated
	case http.StatusForbidden:
		return r.classifyForbidden(status)
	case http.StatusNotFound:
		return r.classifyMissing(status.Details)
	case http.StatusConflict:
		return r.classifyConflict(status)
	case http.StatusGone:
		return Expired
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return Invalid
	case http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusUnsupportedMediaType:
		return Unsupported
	}
	return Unavailable
}

func (r *request) classifyForbidden(status *metav1.Status) Reason {
	switch {
	case hasCause(status, "NamespaceTerminating"):
		return NamespaceTerminating
	case admissionNotReady.MatchString(status.Message):
		return Unavailable
	case r.method == http.MethodGet, !strings.Contains(status.Message, " is forbidden: "),
		deniedVerb.MatchString(status.Message), strings.Contains(status.Message, "attempting to grant RBAC permissions"):
		return Forbidden
	}
	return AdmissionRefused
}

// classifyMissing believes a 404 only if it names what is missing.
func (r *request) classifyMissing(details *metav1.StatusDetails) Reason {
	switch {
	case r.namespace != "" && details.Kind == "namespaces" && details.Name == r.namespace:
		return NamespaceMissing
	case r.isWrite() && details.Name != "" && (r.method == http.MethodPost || details.Name != r.name || !strings.HasPrefix(r.resource, details.Kind)):
		return ReferenceMissing
	case r.name != "" && details.Name == r.name:
		return NotFound
	}
	return Unavailable
}

func (r *request) isWrite() bool { return r.method != http.MethodGet && r.method != http.MethodDelete }

func (r *request) classifyConflict(status *metav1.Status) Reason {
	switch {
	case status.Reason == metav1.StatusReasonAlreadyExists:
		return AlreadyExists
	case hasCause(status, metav1.CauseTypeFieldManagerConflict):
		return FieldConflict
	case strings.HasSuffix(status.Details.Kind, "resourcequotas") && !strings.HasPrefix(r.resource, status.Details.Kind):
		// Admission lost a race to update a quota's usage. Our object is not in conflict.
		return Unavailable
	}
	return Conflict
}

func hasCause(status *metav1.Status, kind metav1.CauseType) bool {
	return slices.ContainsFunc(status.Details.Causes, func(cause metav1.StatusCause) bool { return cause.Type == kind })
}

func (r *request) failed(reason Reason, message string) *Error {
	return &Error{Reason: reason, Verb: r.verb, Resource: r.resource, Namespace: r.namespace, Name: r.name, Message: message}
}
