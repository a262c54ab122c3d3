package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// handOverManagers are those from which objects are commonly adopted: kubectl's
// client-side apply, and the resource kubernetes_manifest.
var handOverManagers = []string{"kubectl-client-side-apply", "Terraform"}

func (w *writer) serverSideApply(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	upgrade, err := csaupgrade.UpgradeManagedFieldsPatch(cluster.Meta(live), sets.New(w.formerManagers()...), w.Policy.FieldManager)
	switch {
	case err != nil:
		return nil, err
	case w.Mode == ReadOnly:
		return merged, nil
	case upgrade != nil && w.Mode == DryRun:
		// A dry run cannot first hand our fields over, and a patch comes to the same.
		return w.patch(ctx, live, merged)
	case upgrade != nil:
		// Fields that we patched in stay until the applier has them too.
		live, err = w.send(live, func(options cluster.WriteOptions) (cluster.Result, error) {
			return w.client.Patch(ctx, w.Entry.Ref, types.JSONPatchType, upgrade, options)
		})
		if err != nil {
			return nil, err
		}
	}
	applied, err := w.applyOver(ctx, live)
	if err != nil || w.Mode != Real || (!w.out.Entry.Adopted && w.basis().Last.Manager == w.Policy.FieldManager) {
		return applied, err
	}
	return w.withdrawLeftovers(ctx, applied)
}

func (w *writer) formerManagers() []string {
	return []string{w.Policy.FieldManager, w.basis().Last.Manager}
}

func (w *writer) applyOver(ctx context.Context, live cluster.Object) (cluster.Object, error) {
	object := w.whole(live)
	apply := func(force bool) (cluster.Object, error) {
		return w.send(object, func(options cluster.WriteOptions) (cluster.Result, error) {
			options.Force = force
			return w.client.Apply(ctx, object, options)
		})
	}
	applied, err := apply(w.Policy.FieldConflictPolicy == policy.ConflictForce)
	refusal, refused := errors.AsType[*cluster.Error](err)
	if !refused || refusal.Reason != cluster.FieldConflict {
		return applied, err
	}
	if slices.ContainsFunc(refusal.Causes, w.isRival) {
		return nil, diag.Errorf(diag.FieldConflict, "%s: %s", w.Entry.Ref, refusal.Message).
			Fix(`Leave the field to its manager, by removing it or listing it in ignore_fields, or set field_conflict_policy = "force-owned-fields".`)
	}
	return apply(true)
}

// isRival tells a real conflict from one over our marks, with an earlier name of
// ours, or with the tool from which we took the object over.
func (w *writer) isRival(conflict metav1.StatusCause) bool {
	predecessors := w.formerManagers()
	if w.out.Entry.Adopted {
		predecessors = append(predecessors, handOverManagers...)
	}
	return !strings.HasPrefix(conflict.Field, ".metadata.annotations."+artifact.MarkPrefix) &&
		!slices.ContainsFunc(predecessors, func(name string) bool {
			return strings.HasPrefix(conflict.Message, fmt.Sprintf("conflict with %q", name))
		})
}

// withdrawLeftovers removes the fields that left the definition, and that a
// manager from before our time keeps alive.
func (w *writer) withdrawLeftovers(ctx context.Context, applied cluster.Object) (cluster.Object, error) {
	wanted := w.stamp(w.Declared.Merge(applied, w.basis()), applied)
	if len(fields.Changes(applied, wanted)) == 0 {
		return applied, nil
	}
	return w.patch(ctx, applied, wanted)
}
