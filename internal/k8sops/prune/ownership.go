package prune

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func (d *deletion) claimOn(t *task) ownership.Claim {
	return ownership.Claim{Owner: d.Owner, Token: d.Token, Entry: t.Entry, Recorded: true}
}

// classify applies the ownership rule to a task's object.
func (d *deletion) classify(t *task) (ownership.Verdict, error) {
	verdict, err := ownership.Classify(t.live, d.claimOn(t))
	if problem, ok := errors.AsType[diag.Diagnostic](err); ok {
		problem.Code = diag.OwnershipUnproven
		return verdict, problem
	}
	return verdict, err
}

// owns applies the ownership rule to an object that is not one of the entries.
func (d *deletion) owns(object cluster.Object) bool {
	verdict, _ := ownership.Classify(object, ownership.Claim{Owner: d.Owner, Token: d.Token, Recorded: true})
	return verdict.Relation == ownership.Owned
}

func unproven(ref artifact.Ref, format string, args ...any) error {
	return diag.Errorf(diag.OwnershipUnproven, "%s was not deleted, as nothing proves that it is unused: %s", ref, fmt.Sprintf(format, args...)).
		Fix(`If nothing needs it, delete it with kubectl. To keep it, apply with deletion = "retain". Then try again.`)
}

func (d *deletion) whyNotOurs(verdict ownership.Verdict) *retention {
	switch {
	case verdict.Relation == ownership.OtherToken:
		return &retention{artifact.RetainedSuperseded, "a newer create of " + d.Owner.String() + " has taken it over"}
	case verdict.Relation == ownership.Released:
		return &retention{artifact.RetainedByPolicy, "an earlier run released it"}
	case verdict.Live.ListsHolders:
		return &retention{artifact.RetainedInUse, "others use it"}
	case verdict.Relation == ownership.Foreign:
		return &retention{artifact.RetainedNotOurs, "it now belongs to " + verdict.Holder}
	}
	return &retention{artifact.RetainedNotOurs, "it does not have the ownership annotations of " + d.Owner.String()}
}

// keep patches an object that stays, and records why it does.
func (d *deletion) keep(ctx context.Context, t *task, patch map[string]any, kept *retention) error {
	if err := d.patch(cluster.Because(ctx, "it is kept: "+kept.reason), t, patch); err != nil {
		return err
	}
	t.kept = kept
	return nil
}

// patch changes the object only if it is as it was last seen.
func (d *deletion) patch(ctx context.Context, t *task, patch map[string]any) error {
	if err := d.Before(ctx); err != nil {
		return err
	}
	patched, err := d.client.PatchUnchanged(ctx, t.live, patch, cluster.WriteOptions{})
	if err == nil {
		t.live = patched
	}
	return err
}

func ownerRef(object cluster.Object, reference metav1.OwnerReference) artifact.Ref {
	return artifact.Ref{APIVersion: reference.APIVersion, Kind: reference.Kind, Namespace: cluster.Meta(object).GetNamespace(), Name: reference.Name}
}

// findOwner gives the owner that a reference names, or nil if it is proven gone.
func findOwner(ctx context.Context, client *cluster.Client, object cluster.Object, reference metav1.OwnerReference) (cluster.Object, error) {
	// An owner whose kind is not served may come back with it.
	if _, err := client.ResolveAnyVersion(ctx, reference.APIVersion, reference.Kind); err != nil {
		return nil, err
	}
	owner, err := client.Get(ctx, ownerRef(object, reference))
	if cluster.UID(owner) != string(reference.UID) {
		return nil, err
	}
	return owner, nil
}

// proveUnused gives neither a reason to keep nor an error only on positive evidence.
func (d *deletion) proveUnused(ctx context.Context, t *task, verdict ownership.Verdict) (*retention, error) {
	switch t.Lifecycle.UnusedEvidence {
	case policy.Consumers:
		if !verdict.Live.ListsHolders {
			return nil, unproven(t.Ref, "its list of holders, the annotation %s, is missing", ownership.HoldersAnnotation)
		}
		return nil, nil
	case policy.OwnerReferences:
		for _, reference := range cluster.Meta(t.live).GetOwnerReferences() {
			owner, err := findOwner(ctx, d.client, t.live, reference)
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
