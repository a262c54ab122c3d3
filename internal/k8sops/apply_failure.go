package k8sops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/symptoms"
)

const (
	// maxExplained is how many failures of a run are reported one by one.
	maxExplained = 10
	// explainingTime is how long past its end a run may look for Pods and events.
	explainingTime = 3 * time.Second
)

// explain reports why a walk stopped. Of the nodes that were only waiting for
// others it says nothing, unless that is all there is to say.
func (r *run) explain(ctx context.Context, failures []failure) {
	if errors.Is(ctx.Err(), context.Canceled) {
		r.fail(ctx.Err())
	}
	causes := slices.DeleteFunc(flatten(failures), func(f failure) bool {
		return errors.Is(f.err, context.Canceled) || f.err == context.DeadlineExceeded //nolint:errorlint // a wrapped one says what it was waiting for
	})
	seen := map[string]bool{}
	causes = slices.DeleteFunc(causes, func(f failure) bool {
		repeated := seen[f.err.Error()]
		seen[f.err.Error()] = true
		return repeated
	})
	if len(causes) == 0 {
		r.fail(cmp.Or(ctx.Err(), failures[0].err))
	}
	ctx, cancel := afterwards(ctx, explainingTime)
	defer cancel()
	for _, f := range causes[:min(len(causes), maxExplained)] {
		if stalled, ok := errors.AsType[*stall](f.err); ok {
			r.add(r.describeStall(ctx, stalled))
		} else {
			r.add(describe(f.err, f.node.ID)...)
		}
	}
	if rest := len(causes) - maxExplained; rest > 0 {
		r.add(diag.Errorf(diag.ObjectFailed, "%d more objects failed or are not ready", rest))
	}
}

// flatten gives each of a node's joined errors a failure of its own.
func flatten(failures []failure) []failure {
	var flat []failure
	for _, f := range failures {
		joined, ok := f.err.(interface{ Unwrap() []error })
		if !ok {
			flat = append(flat, f)
			continue
		}
		for _, part := range joined.Unwrap() {
			flat = append(flat, flatten([]failure{{f.node, part}})...)
		}
	}
	return flat
}

func (r *run) describeStall(ctx context.Context, s *stall) diag.Diagnostic {
	code, message, remedy := diag.ObjectFailed, s.what, "What was done is kept. Remove the cause, and run it again."
	if s.cause != nil {
		code, message, remedy = diag.TimedOut, "the time ran out, and "+s.what, moreTime
	}
	if s.object != nil {
		message = strings.Join(append([]string{message}, symptoms.Of(ctx, r.client, s.object)...), "\n  ")
	}
	return diag.Errorf(cmp.Or(s.code, code), "%s", message).On(s.node, s.path).Fix("%s", cmp.Or(s.remedy, remedy))
}
