package write

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// failsValidation reports whether the server, or a webhook or policy, found an object invalid.
func failsValidation(err error) bool {
	refusal, ok := errors.AsType[*cluster.Error](err)
	return ok && ((refusal.Reason == cluster.Invalid && refusal.Code == http.StatusUnprocessableEntity) ||
		(refusal.Reason == cluster.AdmissionRefused && !exceedsQuota(err)))
}

// displace finds a way around a refusal: it removes what someone set in the place
// of a declared value, and keeps what another's item cannot do without. Dry runs
// find the fewest such fields. If none helps, the refusal stands.
func (w *writer) displace(ctx context.Context, live cluster.Object, refusal error) (cluster.Object, error) {
	served, err := w.inServedVersions(ctx, live)
	if err != nil {
		return nil, err
	}
	around := func(obstacles []fields.Obstacle) cluster.Object {
		basis := w.basis()
		basis.Obstacles = slices.Concat(basis.Obstacles, obstacles)
		return w.Declared.WithOwnership(served, w.stamp(w.Declared.Merge(served, basis), live), basis)
	}
	accepts := func(obstacles []fields.Obstacle) (bool, error) { return w.accepts(ctx, live, around(obstacles)) }
	obstacles := w.candidates(live)
	if len(obstacles) > 0 && cluster.Is(refusal, cluster.AdmissionRefused) {
		// A new policy may refuse another's field by itself. That is no conflict with ours.
		accepted, err := w.accepts(ctx, live, live)
		if !accepted {
			return nil, cmp.Or(err, refusal)
		}
	}
	for _, candidates := range obstacles {
		accepted, err := accepts(candidates)
		if err != nil {
			return nil, err
		} else if !accepted {
			continue
		}
		needed, err := fewest(candidates, accepts)
		if err != nil {
			return nil, err
		}
		return w.patchThenApply(ctx, live, around(needed), needed)
	}
	return nil, refusal
}

// accepts asks the server, by a dry run, whether live may become wanted.
func (w *writer) accepts(ctx context.Context, live, wanted cluster.Object) (bool, error) {
	_, err := w.sendPatch(ctx, live, wanted, cluster.WriteOptions{FieldManager: w.Policy.FieldManager, DryRun: true, Strict: true})
	if cluster.Is(err, cluster.Invalid, cluster.AdmissionRefused) {
		return false, nil
	}
	return err == nil, err
}

// candidates gives the sets of obstacles to try, the smallest first.
func (w *writer) candidates(live cluster.Object) [][]fields.Obstacle {
	var sets [][]fields.Obstacle
	if w.Policy.Strategy == policy.ServerSideApply {
		sets = append(sets, nil) // a patch also removes defaults that nobody holds, which an apply cannot
	}
	near, wide := w.Declared.Obstacles(live, w.basis())
	if len(near) > 0 {
		sets = append(sets, near)
	}
	if len(wide) > len(near) {
		sets = append(sets, wide)
	}
	return sets
}

// fewest reduces an accepted set, by leaving out ever smaller runs of it.
func fewest[T any](set []T, accepts func([]T) (bool, error)) ([]T, error) {
	for run := len(set) / 2; run > 0; run /= 2 {
		for start := 0; start < len(set) && run < len(set); {
			fewer := slices.Concat(set[:start], set[min(start+run, len(set)):])
			accepted, err := accepts(fewer)
			switch {
			case err != nil:
				return nil, err
			case accepted:
				set = fewer
			default:
				start += run
			}
		}
	}
	return set, nil
}

func (w *writer) patchThenApply(ctx context.Context, live, wanted cluster.Object, obstacles []fields.Obstacle) (cluster.Object, error) {
	patched, err := w.patch(ctx, live, wanted)
	if err != nil {
		return nil, err
	}
	w.obstacles = append(w.obstacles, obstacles...)
	w.warnOfObstacles(obstacles)
	if w.Policy.Strategy != policy.ServerSideApply || w.Mode != Real {
		return patched, nil
	}
	return w.serverSideApply(ctx, patched, patched)
}

func (w *writer) warnOfObstacles(obstacles []fields.Obstacle) {
	var kept, removed []expr.Path
	for _, obstacle := range obstacles {
		if obstacle.Stays {
			kept = append(kept, obstacle.Path)
		} else {
			removed = append(removed, obstacle.Path)
		}
	}
	if len(kept) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.FieldKept, "%s keeps %s, which is no longer declared, as another manager's fields are not valid without it",
			w.Entry.Ref, artifact.Enumerate(kept)).Fix("Change or remove it with kubectl, if you want it gone."))
	}
	if len(removed) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.FieldDisplaced, "%s loses %s, as what another manager set there is not valid beside the declared fields",
			w.Entry.Ref, artifact.Enumerate(removed)).Fix("To keep it, declare it in the composition."))
	}
}
