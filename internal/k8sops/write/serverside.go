package write

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	if w.Mode == ReadOnly {
		return merged, nil
	}
	ready, err := w.readyToApply(ctx, w.withoutHelmClaim(live))
	switch {
	case err != nil:
		return nil, err
	case sameMetadata(live, ready):
	case w.Mode == DryRun:
		// A dry run cannot first change the managers, and a patch comes to the same.
		return w.patch(ctx, live, merged)
	default:
		if live, err = w.patch(ctx, live, ready); err != nil {
			return nil, err
		}
	}
	return w.applyOver(ctx, live)
}

// readyToApply returns live with the managedFields that an apply needs. In them
// the applier holds what we have patched in, which it could not remove otherwise.
func (w *writer) readyToApply(ctx context.Context, live cluster.Object) (cluster.Object, error) {
	served, err := w.inServedVersions(ctx, live)
	if err != nil {
		return nil, err
	}
	managers := cluster.Meta(served).GetManagedFields()
	upgraded := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: slices.Clone(managers)}}
	err = csaupgrade.UpgradeManagedFields(upgraded, sets.New(w.formerManagers()...), w.Policy.FieldManager)
	if err != nil || len(managers) == 0 || reflect.DeepEqual(managers, upgraded.ManagedFields) {
		return served, err
	}
	ready := fields.ManagedFields.Set(served, nil) // a copy of the metadata, for the next line to change
	cluster.Meta(ready).SetManagedFields(upgraded.ManagedFields)
	return ready, nil
}

func (w *writer) formerManagers() []string {
	return []string{w.Policy.FieldManager, w.basis().Last.Manager}
}

func (w *writer) applyOver(ctx context.Context, live cluster.Object) (cluster.Object, error) {
	object := w.successor(w.Declared.Alone(live, w.basis()), live)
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
	if slices.ContainsFunc(refusal.Causes, func(conflict metav1.StatusCause) bool { return w.isRival(conflict, live) }) {
		return nil, diag.Errorf(diag.FieldConflict, "%s: %s", w.Entry.Ref, refusal.Message).
			Fix("Leave the field to its manager, by removing it or listing it in ignore_fields, or set %s.", diag.Setting("field_conflict_policy", "force-owned-fields"))
	}
	return apply(true)
}

// isRival tells a real conflict from one over our own annotations, with an earlier name of
// ours, or with the tool from which we took the object over.
func (w *writer) isRival(conflict metav1.StatusCause, live cluster.Object) bool {
	predecessors := w.formerManagers()
	if w.out.Entry.Adopted {
		predecessors = append(predecessors, handOverManagers...)
	}
	if w.out.Entry.Adopted && w.Entry.OfChart {
		predecessors = append(predecessors, helmManagers(live)...)
	}
	return !strings.HasPrefix(conflict.Field, ".metadata.annotations."+artifact.KeyPrefix) &&
		!slices.ContainsFunc(predecessors, func(name string) bool {
			return strings.HasPrefix(conflict.Message, fmt.Sprintf("conflict with %q", name))
		})
}
