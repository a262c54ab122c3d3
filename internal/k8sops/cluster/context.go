package cluster

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Afterwards gives a context for requests that must be made even if ctx has ended.
func Afterwards(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), limit)
}

// WithGrace gives a context that ends some time after ctx does.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

// Because returns a context whose writes are logged with a reason.
func Because(ctx context.Context, reason string) context.Context {
	return context.WithValue(ctx, reasonKey{}, reason)
}

type reasonKey struct{}

func logWrite(ctx context.Context, verb string, ref artifact.Ref, dryRun bool) {
	reason, _ := ctx.Value(reasonKey{}).(string)
	logr.FromContextOrDiscard(ctx).Info("writing", "verb", verb, "object", ref, "dry_run", dryRun, "reason", reason)
}
