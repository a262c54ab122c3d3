package walk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/symptoms"
)

// maxExplained is how many failures of a walk are reported one by one.
const maxExplained = 10

// WaitError is a wait that ended without its result.
type WaitError struct {
	Node, Path string
	// Message says what was missing.
	Message string
	// Object, if set, is asked for its Pods and events.
	Object cluster.Object
	// Cause is the context's error, or nil if the object has failed for good.
	Cause error
	// Code and Remedy, if set, replace the usual ones.
	Code   diag.Code
	Remedy string
}

func (e *WaitError) Error() string { return e.Message }
func (e *WaitError) Unwrap() error { return e.Cause }

// Explain reports why a walk stopped; ended is the error of its context. Of the nodes
// that were only waiting for others it says nothing, unless that is all there is to say.
func (w *Walker) Explain(ctx context.Context, failures []Failure, ended error) {
	if errors.Is(ended, context.Canceled) {
		w.Reporter.Fail(ended)
	}
	seen := map[string]bool{}
	causes := slices.DeleteFunc(flatten(failures), func(f Failure) bool {
		repeated := seen[f.Err.Error()]
		seen[f.Err.Error()] = true
		return repeated || errors.Is(f.Err, context.Canceled) || f.Err == context.DeadlineExceeded //nolint:errorlint // a wrapped one says what it was waiting for
	})
	if len(causes) == 0 {
		w.Reporter.Fail(cmp.Or(ended, failures[0].Err))
	}
	for _, f := range causes[:min(len(causes), maxExplained)] {
		w.Report(ctx, f)
	}
	if rest := len(causes) - maxExplained; rest > 0 {
		w.Reporter.Add(diag.Errorf(diag.ObjectFailed, "%d more objects failed or are not ready", rest))
	}
}

// Report adds the diagnostics of a failure, with the Pods and events of an object that is not ready.
func (w *Walker) Report(ctx context.Context, failure Failure) {
	for _, f := range flatten([]Failure{failure}) {
		waited, isWait := errors.AsType[*WaitError](f.Err)
		if !isWait {
			w.Reporter.Add(report.Describe(f.Err, f.Node.ID)...)
			continue
		}
		code, message, remedy := diag.ObjectFailed, waited.Message, diag.Textf("Remove the cause, and run it again.")
		if waited.Cause != nil {
			code, message, remedy = diag.TimedOut, "the time ran out, and "+message, report.MoreTime
		}
		if waited.Remedy != "" {
			remedy = diag.Textf("%s", waited.Remedy)
		}
		if waited.Object != nil {
			message = strings.Join(append([]string{message}, symptoms.Of(ctx, w.Client, waited.Object)...), "\n  ")
		}
		w.Reporter.Add(diag.Errorf(cmp.Or(waited.Code, code), "%s", message).On(waited.Node, waited.Path).Fix("%s", remedy))
	}
}

// flatten gives each of a node's joined errors a failure of its own.
func flatten(failures []Failure) []Failure {
	var flat []Failure
	for _, f := range failures {
		joined, ok := f.Err.(interface{ Unwrap() []error })
		if !ok {
			flat = append(flat, f)
			continue
		}
		for _, part := range joined.Unwrap() {
			flat = append(flat, flatten([]Failure{{f.Node, part}})...)
		}
	}
	return flat
}
