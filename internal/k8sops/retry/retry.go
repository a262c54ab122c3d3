// Package retry has the executor's two ways of trying again. Each retry is logged with its reason.
package retry

import (
	"context"
	"math"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	clientretry "k8s.io/client-go/util/retry"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Forever is the limit of a retry that only its context ends.
const Forever time.Duration = math.MaxInt64

// While repeats an attempt, with backoff, for as long as its error is retriable,
// the limit has not passed and the context lasts. It returns the last error.
func While(ctx context.Context, limit time.Duration, retriable func(error) bool, attempt func() error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Cap: 2 * time.Second, Steps: math.MaxInt}
	_ = backoff.DelayFunc().Until(limited, true, true, func(context.Context) (bool, error) {
		last = attempt()
		return last == nil || !logged(ctx, retriable)(last), nil
	})
	return last
}

// OnConflict repeats a write that has a precondition, while others keep changing the
// object. The first attempt is given the object in hand, and each later one what reread gives.
func OnConflict[T any](ctx context.Context, inHand T, reread func() (T, error), write func(T) error) error {
	var last error
	backoff := wait.Backoff{Duration: time.Millisecond, Factor: 1.15, Jitter: 1, Steps: 30}
	// Its own result would hide an attempt that was interrupted.
	_ = clientretry.OnError(backoff, logged(ctx, IsConflict), func() error {
		if last != nil {
			inHand, last = reread()
		}
		if last == nil {
			last = write(inHand)
		}
		return last
	})
	return last
}

// IsConflict reports whether a write failed because the object was no longer as it had been read.
func IsConflict(err error) bool {
	return cluster.Is(err, cluster.Conflict, cluster.FieldConflict, cluster.AlreadyExists, cluster.NotFound)
}

func logged(ctx context.Context, retriable func(error) bool) func(error) bool {
	return func(err error) bool {
		again := retriable(err)
		if again {
			logr.FromContextOrDiscard(ctx).Info("retrying", "reason", err)
		}
		return again
	}
}
