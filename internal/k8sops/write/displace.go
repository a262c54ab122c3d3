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

// displace puts drift back that the server has refused, by removing what someone
// set in the place of a declared value. Dry runs find the fields that have to go,
// and no others go. If none helps, the refusal stands.
func (w *writer) displace(ctx context.Context, live, merged cluster.Object, refusal error) (cluster.Object, error) {
	managers, _ := fields.ManagedFields.Get(merged)
	without := func(paths []expr.Path) cluster.Object {
		return fields.ManagedFields.Set(w.stamp(w.Declared.Merge(fields.Without(live, paths), w.basis()), live), managers)
	}
	accepts := func(paths []expr.Path) (bool, error) { return w.accepts(ctx, live, without(paths)) }
	obstacles := w.obstacles(live)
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
		return w.patchThenApply(ctx, live, without(needed), needed)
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

// obstacles gives the sets of fields to try without, the smallest first.
func (w *writer) obstacles(live cluster.Object) [][]expr.Path {
	var sets [][]expr.Path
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

// fewest reduces an accepted set of paths, by leaving out ever smaller runs of them.
func fewest(paths []expr.Path, accepts func([]expr.Path) (bool, error)) ([]expr.Path, error) {
	for run := len(paths) / 2; run > 0; run /= 2 {
		for start := 0; start < len(paths) && run < len(paths); {
			fewer := slices.Concat(paths[:start], paths[min(start+run, len(paths)):])
			accepted, err := accepts(fewer)
			switch {
			case err != nil:
				return nil, err
			case accepted:
				paths = fewer
			default:
				start += run
			}
		}
	}
	return paths, nil
}

func (w *writer) patchThenApply(ctx context.Context, live, wanted cluster.Object, displaced []expr.Path) (cluster.Object, error) {
	patched, err := w.patch(ctx, live, wanted)
	if err != nil {
		return nil, err
	}
	if len(displaced) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.FieldDisplaced, "%s loses %s, as what another manager set there is not valid beside the declared fields",
			w.Entry.Ref, artifact.Enumerate(displaced)).Fix("To keep it, declare it in the composition."))
	}
	if w.Policy.Strategy != policy.ServerSideApply || w.Mode != Real {
		return patched, nil
	}
	return w.serverSideApply(ctx, patched, patched)
}
