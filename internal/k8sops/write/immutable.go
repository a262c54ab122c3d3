package write

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// refusedAsImmutable gives the fields for which the server refused an update, if it had no other reason.
func refusedAsImmutable(err error) []string {
	refusal, ok := errors.AsType[*cluster.Error](err)
	if !ok || refusal.Reason != cluster.Invalid {
		return nil
	}
	return kinds.ImmutableFields(metav1.Status{
		Reason: metav1.StatusReasonInvalid, Message: refusal.Message, Details: &metav1.StatusDetails{Causes: refusal.Causes},
	})
}

// touchesImmutable reports whether an immutable field is among the server's reasons for a refusal.
func touchesImmutable(err error) bool {
	refusal, ok := errors.AsType[*cluster.Error](err)
	return ok && slices.ContainsFunc(refusal.Causes, func(cause metav1.StatusCause) bool {
		alone := *refusal
		alone.Causes = []metav1.StatusCause{cause}
		return len(refusedAsImmutable(&alone)) > 0
	})
}

// immutableFields goes by the server's answer, and our own rules then only name the fields more
// closely. They decide where the server was not asked: in the mode ReadOnly, or of an object with a placeholder.
func immutableFields(live, wanted cluster.Object, answer error, mode Mode) []string {
	refused := refusedAsImmutable(answer)
	if len(refused) == 0 && mode != ReadOnly && expr.IsConcrete(wanted) {
		return nil
	}
	known, _ := withoutPlaceholders(wanted).(cluster.Object)
	if changed := kinds.ImmutableChanges(artifact.RefOf(live).GroupKind(), live, known); len(changed) > 0 {
		return texts(changed)
	}
	return refused
}

func errImmutable(names string, ref artifact.Ref) diag.Diagnostic {
	return diag.Errorf(diag.ImmutableField, "%s of %s cannot be changed in place", names, ref)
}

// CheckChild refuses a change to an immutable field of an object that a controller applies
// as manager. It asks the server with a dry run, and goes by our own rules where it cannot.
func CheckChild(ctx context.Context, client *cluster.Client, live, desired cluster.Object, manager string, mode Mode) error {
	var answer error
	if mode == DryRun && expr.IsConcrete(desired) {
		_, answer = client.Apply(ctx, desired, cluster.WriteOptions{FieldManager: manager, Force: true, DryRun: true})
	}
	if answer != nil && !cluster.Is(answer, cluster.Invalid) {
		mode = ReadOnly // the server has not judged the fields
	}
	immutable := immutableFields(live, desired, answer, mode)
	if len(immutable) == 0 {
		return nil
	}
	return errImmutable(strings.Join(immutable, ", "), artifact.RefOf(live)).
		Fix("KRO never recreates a child. Undo the change, or give the object a name that changes with its content.")
}

// withoutPlaceholders makes null what only the apply can tell, which the rules then pass over.
func withoutPlaceholders(tree any) any {
	if expr.IsPlaceholder(tree) {
		return nil
	}
	return expr.Path{}.Each().Replace(tree, func(field any) (any, bool) { return withoutPlaceholders(field), true })
}
