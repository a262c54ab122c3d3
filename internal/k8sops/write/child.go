package write

import (
	"context"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// CheckChild refuses a change to an immutable field of an object that a controller applies
// as manager. It asks the server with a dry run, and goes by our own rules where it cannot.
func CheckChild(ctx context.Context, client *cluster.Client, live, desired cluster.Object, manager string, mode Mode) error {
	ref := artifact.RefOf(live)
	var refused []string
	if mode == DryRun && expr.IsConcrete(desired) {
		_, err := client.Apply(ctx, desired, cluster.WriteOptions{FieldManager: manager, Force: true, DryRun: true})
		refused = refusedAsImmutable(err)
		if err == nil || len(refused) == 0 && cluster.Is(err, cluster.Invalid) {
			return nil
		}
	}
	known, _ := withoutPlaceholders(desired).(cluster.Object)
	names := strings.Join(refused, ", ")
	if paths := kinds.ImmutableChanges(ref.GroupKind(), live, known); len(paths) > 0 {
		names = artifact.Enumerate(paths)
	}
	if names == "" {
		return nil
	}
	return diag.Errorf(diag.ImmutableField, "%s of %s cannot be changed in place", names, ref).
		Fix("KRO never recreates a child. Undo the change, or give the object a name that changes with its content.")
}

// withoutPlaceholders makes null what only the apply can tell, which the rules then pass over.
func withoutPlaceholders(tree any) any {
	if expr.IsPlaceholder(tree) {
		return nil
	}
	return expr.Path{}.Each().Replace(tree, func(field any) (any, bool) { return withoutPlaceholders(field), true })
}
