package prune

import (
	"context"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// proveUnused gives neither a reason to keep nor an error only on positive evidence.
func proveUnused(ctx context.Context, client *cluster.Client, t *task, verdict ownership.Verdict) (*retention, error) {
	switch t.Lifecycle.UnusedEvidence {
	case policy.Consumers:
		if !verdict.Live.ListsHolders {
			return nil, unproven(t.Ref, "its list of holders, the annotation %s, is missing", ownership.HoldersAnnotation)
		}
		return nil, nil
	case policy.OwnerReferences:
		for _, reference := range cluster.Meta(t.live).GetOwnerReferences() {
			owner, err := findOwner(ctx, client, t.live, reference)
			switch {
			case cluster.IsInterruption(err):
				return nil, err
			case err != nil:
				return nil, unproven(t.Ref, "its owner %s %s cannot be read: %s", reference.Kind, reference.Name, err)
			case owner != nil:
				return &retention{artifact.RetainedInUse, fmt.Sprintf("its owner %s exists", artifact.RefOf(owner))}, nil
			}
		}
		return nil, nil
	}
	return nil, unproven(t.Ref, "its lifecycle names no source of evidence")
}

func unproven(ref artifact.Ref, format string, args ...any) error {
	return diag.Errorf(diag.OwnershipUnproven, "%s was not deleted, as nothing proves that it is unused: %s", ref, fmt.Sprintf(format, args...)).
		Fix(`If nothing needs it, delete it with kubectl. To keep it, apply with deletion = "retain". Then try again.`)
}
