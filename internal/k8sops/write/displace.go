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
		(refusal.Reason == cluster.AdmissionRefused && !cluster.ExceedsQuota(err)))
}

// displace finds a way around a refusal: it removes what someone set in the place
// of a declared value, and keeps what another's item cannot do without. Dry runs
// find the fewest such fields. If none helps, the refusal stands.
func (u *update) displace(ctx context.Context, live cluster.Object, refusal error) (cluster.Object, error) {
	served, err := u.inServedVersions(ctx, live)
	if err != nil {
		return nil, err
	}
	around := func(obstacles []fields.Obstacle) cluster.Object {
		basis := u.basis
		basis.Obstacles = slices.Concat(basis.Obstacles, obstacles)
		return u.Declared.WithOwnership(served, u.held.stamp(u.Declared.Merge(served, basis)), basis)
	}
	accepts := func(obstacles []fields.Obstacle) (bool, error) { return u.accepts(ctx, live, around(obstacles)) }
	obstacles := u.candidates(live)
	if len(obstacles) > 0 && cluster.Is(refusal, cluster.AdmissionRefused) {
		// A new policy may refuse another's field by itself. That is no conflict with ours.
		accepted, err := u.accepts(ctx, live, live)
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
		return u.patchThenApply(ctx, live, around(needed), needed)
	}
	return nil, refusal
}

// candidates gives the sets of obstacles to try, the smallest first.
func (u *update) candidates(live cluster.Object) [][]fields.Obstacle {
	var sets [][]fields.Obstacle
	if u.Policy.Strategy == policy.ServerSideApply {
		sets = append(sets, nil) // a patch also removes defaults that nobody holds, which an apply cannot
	}
	near, wide := u.Declared.Obstacles(live, u.basis)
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

func (u *update) patchThenApply(ctx context.Context, live, wanted cluster.Object, obstacles []fields.Obstacle) (cluster.Object, error) {
	patched, err := u.patch(ctx, live, wanted)
	if err != nil {
		return nil, err
	}
	u.basis.Obstacles = append(u.basis.Obstacles, obstacles...)
	u.out.Warnings.Add(obstacleWarnings(u.Entry.Ref, obstacles)...)
	if u.Policy.Strategy != policy.ServerSideApply || u.Mode != Real {
		return patched, nil
	}
	return u.serverSideApply(ctx, patched, patched)
}

func obstacleWarnings(ref artifact.Ref, obstacles []fields.Obstacle) diag.List {
	var warnings diag.List
	var kept, removed []expr.Path
	for _, obstacle := range obstacles {
		if obstacle.Stays {
			kept = append(kept, obstacle.Path)
		} else {
			removed = append(removed, obstacle.Path)
		}
	}
	if len(kept) > 0 {
		warnings.Add(diag.Warningf(diag.FieldKept, "%s keeps %s, which is no longer declared, as another manager's fields are not valid without it",
			ref, artifact.Enumerate(kept)).Fix("Change or remove it with kubectl, if you want it gone."))
	}
	if len(removed) > 0 {
		warnings.Add(diag.Warningf(diag.FieldDisplaced, "%s loses %s, as what another manager set there is not valid beside the declared fields",
			ref, artifact.Enumerate(removed)).Fix("To keep it, declare it in the composition."))
	}
	return warnings
}
