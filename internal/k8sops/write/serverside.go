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

func (u *update) serverSideApply(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	if u.Mode == ReadOnly {
		return merged, nil
	}
	ready, err := u.readyToApply(ctx, u.withoutHelmClaim(live))
	switch {
	case err != nil:
		return nil, err
	case sameMetadata(live, ready):
	case u.Mode == DryRun:
		// A dry run cannot first change the managers, and a patch comes to the same.
		return u.patch(ctx, live, merged)
	default:
		live, err = u.patch(ctx, live, ready)
		if err != nil {
			return nil, err
		}
	}
	return u.applyOver(ctx, live)
}

// readyToApply returns live with the managedFields that an apply needs. In them
// the applier holds what we have patched in, which it could not remove otherwise.
func (u *update) readyToApply(ctx context.Context, live cluster.Object) (cluster.Object, error) {
	served, err := u.inServedVersions(ctx, live)
	if err != nil {
		return nil, err
	}
	managers := cluster.Meta(served).GetManagedFields()
	upgraded := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: slices.Clone(managers)}}
	err = csaupgrade.UpgradeManagedFields(upgraded, sets.New(u.formerManagers()...), u.Policy.FieldManager)
	if err != nil || len(managers) == 0 || reflect.DeepEqual(managers, upgraded.ManagedFields) {
		return served, err
	}
	ready := fields.ManagedFields.Set(served, nil) // a copy of the metadata, for the next line to change
	cluster.Meta(ready).SetManagedFields(upgraded.ManagedFields)
	return ready, nil
}

func (u *update) formerManagers() []string {
	return []string{u.Policy.FieldManager, u.basis.Last.Manager}
}

func (u *update) applyOver(ctx context.Context, live cluster.Object) (cluster.Object, error) {
	object := u.successor(u.Declared.Alone(live, u.basis), live)
	apply := func(force bool) (cluster.Object, error) {
		return u.send(ctx, object, func(options cluster.WriteOptions) (cluster.Result, error) {
			options.Force = force
			return u.client.Apply(ctx, object, options)
		})
	}
	applied, err := apply(u.Policy.FieldConflictPolicy == policy.ConflictForce)
	refusal, refused := errors.AsType[*cluster.Error](err)
	if !refused || refusal.Reason != cluster.FieldConflict {
		return applied, err
	}
	predecessors := u.predecessors(live)
	if slices.ContainsFunc(refusal.Causes, func(conflict metav1.StatusCause) bool { return isRival(conflict, predecessors) }) {
		return nil, diag.Errorf(diag.FieldConflict, "%s: %s", u.Entry.Ref, refusal.Message).
			Fix("Leave the field to its manager, by removing it or listing it in ignore_fields, or set %s.", diag.Setting("field_conflict_policy", "force-owned-fields"))
	}
	return apply(true)
}

// predecessors lists our earlier names, and the tools from which we took the object over.
func (u *update) predecessors(live cluster.Object) []string {
	managers := u.formerManagers()
	if u.held.Adopted {
		managers = append(managers, handOverManagers...)
	}
	if u.held.Adopted && u.Entry.OfChart {
		managers = append(managers, helmManagers(live)...)
	}
	return managers
}

// isRival tells a real conflict from one over our own annotations, or with a predecessor.
func isRival(conflict metav1.StatusCause, predecessors []string) bool {
	return !strings.HasPrefix(conflict.Field, ".metadata.annotations."+artifact.KeyPrefix) &&
		!slices.ContainsFunc(predecessors, func(name string) bool {
			return strings.HasPrefix(conflict.Message, fmt.Sprintf("conflict with %q", name))
		})
}
