package teardown

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// claim is what an object's marks say about us.
type claim struct {
	// ours says that it bears our token, as its owner's or as a consumer's.
	ours bool
	// recorded says that it has a record of consumers, and others is that less us.
	recorded bool
	others   artifact.Consumers
}

func (r *run) claimOn(object cluster.Object) (claim, error) {
	ref, marks := artifact.RefOf(object), cluster.Meta(object).GetAnnotations()
	if version, marked := marks[artifact.VersionAnnotation]; marked && version != artifact.MarksVersion {
		return claim{}, diag.Errorf(diag.OwnershipUnproven, "%s has marks of version %q, and this release reads version %s", ref, version, artifact.MarksVersion).
			Fix("Upgrade the provider.")
	}
	c := claim{ours: r.Token != "" && marks[artifact.TokenAnnotation] == r.Token}
	record, recorded := marks[artifact.ConsumersAnnotation]
	if !recorded {
		return c, nil
	}
	consumers, err := artifact.ParseConsumers(record)
	if err != nil {
		return claim{}, unproven(ref, "%s", err)
	}
	if r.Token != "" && consumers[r.Owner.ID()] == r.Token {
		c.ours = true
		delete(consumers, r.Owner.ID())
	}
	c.recorded, c.others = true, consumers
	return c, nil
}

func unproven(ref artifact.Ref, format string, args ...any) error {
	return diag.Errorf(diag.OwnershipUnproven, "%s was not deleted, as nothing proves that it is unused: %s", ref, fmt.Sprintf(format, args...)).
		Fix(`If nothing needs it, delete it with kubectl. To keep it, apply with deletion = "retain". Then try again.`)
}

func (r *run) whyNotOurs(object cluster.Object) *retention {
	marks := cluster.Meta(object).GetAnnotations()
	owner := marks[artifact.OwnerAnnotation]
	_, shared := marks[artifact.ConsumersAnnotation]
	switch {
	case owner == r.Owner.ID():
		return &retention{artifact.RetainedSuperseded, "a newer create of " + r.Owner.String() + " has taken it over"}
	case shared:
		return &retention{artifact.RetainedInUse, "others use it"}
	case owner != "":
		return &retention{artifact.RetainedNotOurs, "it now belongs to " + owner}
	case marks[artifact.RetainedAnnotation] == r.Owner.ID():
		return &retention{artifact.RetainedByContract, "an earlier run released it"}
	}
	return &retention{artifact.RetainedNotOurs, "it does not bear the marks of " + r.Owner.String()}
}

// leaveToOthers takes us off the record of consumers. If we made the object, one
// of those who remain becomes its owner.
func (r *run) leaveToOthers(ctx context.Context, t *task, claim claim) error {
	others := slices.Sorted(maps.Keys(claim.others))
	marks := map[string]any{artifact.ConsumersAnnotation: claim.others.String()}
	// Those who remain must not be held to a definition that was only ours.
	marks[artifact.DefinitionAnnotation] = nil
	if cluster.Meta(t.live).GetAnnotations()[artifact.TokenAnnotation] == r.Token {
		marks[artifact.OwnerAnnotation], marks[artifact.TokenAnnotation] = others[0], claim.others[others[0]]
	}
	if err := r.patchMetadata(ctx, t, map[string]any{"annotations": marks}); err != nil {
		return err
	}
	t.kept = &retention{artifact.RetainedInUse, "it is still used by " + strings.Join(others, ", ")}
	return nil
}

// release takes our marks off an object, so that anyone may adopt it.
func (r *run) release(ctx context.Context, t *task, kept *retention) error {
	meta := cluster.Meta(t.live)
	annotations := unmarkingPatch(meta.GetAnnotations())
	annotations[artifact.RetainedAnnotation] = r.Owner.ID()
	if err := r.patchMetadata(ctx, t, map[string]any{"labels": unmarkingPatch(meta.GetLabels()), "annotations": annotations}); err != nil {
		return err
	}
	t.kept = kept
	return nil
}

// unmarkingPatch gives the merge patch that removes our marks.
func unmarkingPatch(entries map[string]string) map[string]any {
	patch := map[string]any{}
	for key := range entries {
		if artifact.IsMark(key) {
			patch[key] = nil
		}
	}
	return patch
}

// patchMetadata changes the object only if it is as it was last seen.
func (r *run) patchMetadata(ctx context.Context, t *task, metadata map[string]any) error {
	metadata["resourceVersion"] = cluster.Meta(t.live).GetResourceVersion()
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return err
	}
	result, err := r.client.Patch(ctx, artifact.RefOf(t.live), types.MergePatchType, patch, cluster.WriteOptions{})
	if err == nil {
		t.live = result.Object
	}
	return err
}

func ownerRef(object cluster.Object, reference metav1.OwnerReference) artifact.Ref {
	return artifact.Ref{APIVersion: reference.APIVersion, Kind: reference.Kind, Namespace: cluster.Meta(object).GetNamespace(), Name: reference.Name}
}

// findOwner gives the owner that a reference names, or nil if it is proven gone.
func (r *run) findOwner(ctx context.Context, object cluster.Object, reference metav1.OwnerReference) (cluster.Object, error) {
	// An owner whose kind is not served may come back with it.
	if _, err := r.client.ResolveAnyVersion(ctx, reference.APIVersion, reference.Kind); err != nil {
		return nil, err
	}
	owner, err := r.client.Get(ctx, ownerRef(object, reference))
	if cluster.UID(owner) != string(reference.UID) {
		return nil, err
	}
	return owner, nil
}

// proveUnused gives neither a reason to keep nor an error only on positive evidence.
func (r *run) proveUnused(ctx context.Context, t *task, claim claim) (*retention, error) {
	switch t.Lifecycle.UnusedEvidence {
	case policy.Consumers:
		if !claim.recorded {
			return nil, unproven(t.Ref, "its record of consumers, the annotation %s, is missing", artifact.ConsumersAnnotation)
		}
		return nil, nil
	case policy.OwnerReferences:
		for _, reference := range cluster.Meta(t.live).GetOwnerReferences() {
			owner, err := r.findOwner(ctx, t.live, reference)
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
	return nil, unproven(t.Ref, "its contract names no source of evidence")
}
