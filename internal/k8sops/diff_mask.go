package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// mask hides the secrets of one object in a diff.
type mask struct {
	declared fields.Declared
	last     artifact.Written
	// suspects holds the values that an earlier definition may have computed from a secret.
	suspects map[any]bool
	redactor *redact.Redactor
}

// maskFor gives the mask of a live object, which may be nil. Declared is zero if the object is pruned.
func (d *dryRun) maskFor(ctx context.Context, live cluster.Object, entry artifact.Entry, declared fields.Declared) mask {
	m := mask{declared: declared, last: entry.Written, suspects: map[any]bool{}, redactor: &d.reporter.Secrets}
	plain := append(declared.PlainValues(), entry.APIVersion, entry.Kind, entry.Namespace, entry.Name)
	if entry.Role == artifact.RoleGraphChild {
		// KRO's children have no record, so the graph that it has been running has to tell.
		running := d.kro.Running(ctx)
		if !running.MayHaveSecrets || running.IsPlanned && declared.Ref().Name != "" {
			return m
		}
		plain = slices.Concat(plain, running.PlainValues)
	}
	for _, value := range fields.Unrecorded(artifact.WithoutOurKeys(live), entry.Written, kro.FieldManager) {
		m.suspects[value] = true
	}
	for _, value := range plain {
		delete(m.suspects, value)
	}
	return m
}

// apply gives an object as a diff shows it.
func (m mask) apply(object cluster.Object) map[string]any {
	if object == nil {
		return nil
	}
	tree := fields.MaskValues(m.declared.Mask(object, m.last), m.suspects)
	if kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		tree = expr.ReplaceAll(tree, kinds.SecretData, func(any) any { return expr.Masked{} })
	}
	masked, _ := kinds.LastApplied.Remove(expr.Keys("status").Remove(tree)).(map[string]any)
	redacted, _ := m.redactor.Tree(artifact.WithoutOurKeys(fields.WithoutServerMetadata(masked))).(map[string]any)
	return redacted
}
