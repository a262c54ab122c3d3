package k8sops

import (
	"context"
	"errors"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// reporter is the one way out of this package for text that others wrote: the
// diagnostics, events and live values of an operation are redacted here.
type reporter struct {
	secrets  redact.Redactor
	progress func(Event)

	mu       sync.Mutex
	problems diag.List
}

func (r *reporter) add(problems ...diag.Diagnostic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems.Add(problems...)
}

func (r *reporter) fail(err error) { r.add(describe(err, "")...) }

// diagnostics redacts last, when all secrets of the operation are known.
func (r *reporter) diagnostics() diag.List {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := r.problems.Distinct()
	for i, d := range list {
		list[i].Message, list[i].Remedy = r.secrets.Text(d.Message), r.secrets.Text(d.Remedy)
	}
	return list
}

func (r *reporter) emit(event Event) {
	if r.progress == nil {
		return
	}
	event.Detail = r.secrets.Text(event.Detail)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress(event)
}

// value redacts live data that is to be shown.
func (r *reporter) value(tree any) any { return r.secrets.Tree(tree) }

// deletion reports a teardown, and returns its result fit to be shown.
func (r *reporter) deletion(result artifact.DeletionResult) artifact.DeletionResult {
	for i, blocker := range result.Blockers {
		result.Blockers[i].Message = r.secrets.Text(blocker.Message)
	}
	r.add(result.Diagnostics()...)
	return result
}

// saw learns the data of an object, if it is a Secret.
func (r *reporter) saw(object cluster.Object) {
	if kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		r.secrets.Derived(object["data"])
	}
}

// seeing returns a getter that learns of each Secret that get gives.
func (r *reporter) seeing(get getter) getter {
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		object, err := get(ctx, ref)
		r.saw(object)
		return object, err
	}
}

// sawSource is saw for a Secret from which expressions derive others.
func (r *reporter) sawSource(object cluster.Object) {
	if kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		for _, value := range secretData(object) {
			r.secrets.Source(value)
		}
	}
}

var requestCodes = map[cluster.Reason]diag.Code{
	cluster.Forbidden:            diag.Forbidden,
	cluster.Invalid:              diag.WriteRefused,
	cluster.AdmissionRefused:     diag.WriteRefused,
	cluster.Unsupported:          diag.WriteRefused,
	cluster.NamespaceMissing:     diag.NamespaceMissing,
	cluster.NamespaceTerminating: diag.NamespaceMissing,
	cluster.KindNotServed:        diag.KindMissing,
}

// describe turns an error into diagnostics, those of a node unless it is empty.
func describe(err error, node string) diag.List {
	var list diag.List
	failure, isExpression := errors.AsType[*expr.Error](err)
	refusal, isRequest := errors.AsType[*cluster.Error](err)
	switch {
	case isExpression:
		list.Add(failure.Diagnostic(node))
	case errors.Is(err, context.Canceled):
		return diag.List{diag.Errorf(diag.Interrupted, "the run was cancelled").Fix("What was done is kept. Run it again to go on.")}
	case errors.Is(err, context.DeadlineExceeded):
		list.Add(diag.Errorf(diag.TimedOut, "the time ran out: %s", err).Fix(moreTime))
	case isRequest && requestCodes[refusal.Reason] != "":
		list.Add(diag.Errorf(requestCodes[refusal.Reason], "%s", err).Fix("%s", refusal.Remedy()))
	case isRequest:
		list.Add(diag.Errorf(diag.RequestFailed, "%s", err).Fix("%s", refusal.Remedy()))
	default:
		list = diag.From(err, diag.RequestFailed)
	}
	for i := range list {
		if list[i].Node == "" {
			list[i].Node = node
		}
	}
	return list
}

const moreTime = "What was done is kept. Remove the cause or allow more time, and run it again."
