package write

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// kroPartOfLabel is on each object that KRO may prune.
const kroPartOfLabel = "applyset.kubernetes.io/part-of"

// standing is what an existing object is to us.
type standing int

const (
	ours standing = iota
	takenOver
	leftAlone
)

// TokenOf gives the token with which an owner has marked an object, as its
// maker or as one of its consumers. It is empty if the owner has not.
func TokenOf(object cluster.Object, owner artifact.Owner) string {
	marks := cluster.Meta(object).GetAnnotations()
	if marks[artifact.OwnerAnnotation] == owner.ID() {
		return marks[artifact.TokenAnnotation]
	}
	return consumersOf(object)[owner.ID()]
}

// Bears reports whether an object has this owner's token.
func Bears(object cluster.Object, owner artifact.Owner, token string) bool {
	return token != "" && TokenOf(object, owner) == token
}

func consumersOf(object cluster.Object) artifact.Consumers {
	// A damaged record is refused by claim before anything is written.
	consumers, _ := artifact.ParseConsumers(cluster.Meta(object).GetAnnotations()[artifact.ConsumersAnnotation])
	return consumers
}

// otherConsumers lists who else uses an object.
func (w *writer) otherConsumers(object cluster.Object) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(consumersOf(object))), func(id string) bool { return id == w.Owner.ID() })
}

func (w *writer) claim(ctx context.Context, live cluster.Object) (standing, error) {
	marks := cluster.Meta(live).GetAnnotations()
	if err := checkMarks(w.Entry.Ref, marks); err != nil {
		return 0, err
	}
	if w.Entry.Role == artifact.RoleHoistedNamespace && cluster.Meta(live).GetLabels()[artifact.KROPartOfLabel] != "" && cluster.Meta(live).GetLabels()[artifact.KRONodeLabel] != "" {
		return 0, artifact.HoistRefused(w.Entry.Ref)
	}
	w.out.Entry.Adopted = w.Entry.Adopted || marks[artifact.AdoptedAnnotation] == "true"
	owner, lifecycle := marks[artifact.OwnerAnnotation], w.Entry.Lifecycle
	scope, shared := marks[artifact.ScopeAnnotation]
	switch token := TokenOf(live, w.Owner); {
	case token != "":
		w.out.Resumed = token != w.Token
		return ours, nil
	case shared && lifecycle.Sharing == policy.Shareable && scope == lifecycle.Instancing.Key, w.meetsOwnDefinition(marks):
		return ours, nil
	case owner == "" && cluster.UID(live) == w.Entry.Written.UID:
		return ours, nil // someone wiped the marks
	case owner == "" && marks[artifact.RetainedAnnotation] == w.Owner.ID():
		w.out.Resumed, w.out.Entry.Adopted = true, true
		return ours, nil
	}
	if _, inGraph := cluster.Meta(live).GetLabels()[kroPartOfLabel]; inGraph && w.Entry.Role == artifact.RoleHoistedNamespace {
		return 0, diag.Errorf(diag.ObjectExists, "%s is a child of KRO's, which would delete it if it were hoisted out of the graph", w.Entry.Ref).
			Fix("Set hoist_namespaces = false.")
	}
	return w.claimForeign(ctx, owner)
}

func checkMarks(ref artifact.Ref, marks map[string]string) error {
	if version, marked := marks[artifact.VersionAnnotation]; marked && version != artifact.MarksVersion {
		return diag.Errorf(diag.UnsupportedVersion, "%s has marks of version %q, and this release reads version %s", ref, version, artifact.MarksVersion).
			Fix("Upgrade typekro. The object was not changed.")
	}
	if record, recorded := marks[artifact.ConsumersAnnotation]; recorded {
		if _, err := artifact.ParseConsumers(record); err != nil {
			return diag.Errorf(diag.InvalidDocument, "%s: %s", ref, err).Fix("Restore the annotation. The object was not changed.")
		}
	}
	return nil
}

func (w *writer) claimForeign(ctx context.Context, owner string) (standing, error) {
	ref, existing := w.Entry.Ref, w.Policy.ExistingResource
	adopts := w.Entry.Lifecycle.Creation != policy.Create || existing == policy.ExistingPatch || existing == policy.ExistingReplace
	if !adopts && existing == policy.ExistingWarn {
		w.out.Warnings.Add(diag.Warningf(diag.ObjectExists, "%s exists and is not ours, so it is used as it is", ref))
		return leftAlone, nil
	}
	held, err := w.stillHeldBy(ctx, owner)
	switch {
	case err != nil:
		return 0, err
	case held:
		problem := diag.Errorf(diag.ObjectExists, "%s belongs to %s", ref, owner).
			Fix(`Give the object another name. To share it, give both the same shared_scope. To move it, remove it there with deletion = "retain", then adopt it here.`)
		if w.Mode != Real {
			problem.Severity = diag.SeverityWarning // its owner may let go of it earlier in the same apply
		}
		return 0, problem
	case !adopts:
		return 0, diag.Errorf(diag.ObjectExists, "%s exists and is not ours", ref).
			Fix(`To take it over, set lifecycle = { creation = "adopt" } on the resource, or apply = { existing_resource = "patch" }. It was not changed.`)
	}
	w.out.Entry.Adopted = true
	return takenOver, nil
}

// stillHeldBy reports whether the owner that an object's marks name has it in its inventory.
func (w *writer) stillHeldBy(ctx context.Context, id string) (bool, error) {
	if id == "" {
		return false, nil
	}
	owner, err := artifact.ParseOwner(id)
	if err != nil {
		return true, nil //nolint:nilerr // an owner that cannot be asked keeps its object
	}
	stored, err := ledger.New(w.client).Reread(ctx, owner)
	if cluster.Is(err, cluster.Forbidden) {
		return true, nil
	}
	return stored != nil && slices.ContainsFunc(stored.Entries, func(e artifact.Entry) bool { return e.Key() == w.Entry.Key() }), err
}

// stamp returns an object with our marks. Those of live say who else shares it.
func (w *writer) stamp(object, live cluster.Object) cluster.Object {
	lifecycle := w.Entry.Lifecycle
	marks := map[string]string{
		artifact.VersionAnnotation:    artifact.MarksVersion,
		artifact.OwnerAnnotation:      w.Owner.ID(),
		artifact.TokenAnnotation:      w.Token,
		artifact.NodeAnnotation:       w.Entry.Node,
		artifact.DeletionAnnotation:   string(lifecycle.Deletion),
		artifact.DefinitionAnnotation: w.agreed,
		artifact.AdoptedAnnotation:    "",
		artifact.ScopeAnnotation:      "",
		artifact.ConsumersAnnotation:  "",
		artifact.RetainedAnnotation:   "",
	}
	if w.out.Entry.Adopted {
		marks[artifact.AdoptedAnnotation] = "true"
	}
	if lifecycle.Sharing == policy.Shareable {
		marks[artifact.ScopeAnnotation] = lifecycle.Instancing.Key
	}
	if others := w.otherConsumers(live); len(others) > 0 || lifecycle.Sharing == policy.Shareable || lifecycle.UnusedEvidence == policy.Consumers {
		w.share(marks, live, others)
	}
	for key, value := range marks {
		if path := expr.Keys("metadata", "annotations", key); value != "" {
			object = path.Set(object, value)
		} else {
			object, _ = path.Remove(object).(cluster.Object)
		}
	}
	return expr.Keys("metadata", "labels", artifact.ManagedLabel).Set(object, "true")
}

// share adds us to the consumers. The marks of another of them stay.
func (w *writer) share(marks map[string]string, live cluster.Object, others []string) {
	consumers := artifact.Consumers{}
	maps.Copy(consumers, consumersOf(live))
	current := cluster.Meta(live).GetAnnotations()
	if len(others) > 0 {
		marks[artifact.ScopeAnnotation] = cmp.Or(current[artifact.ScopeAnnotation], marks[artifact.ScopeAnnotation])
	}
	if owner := current[artifact.OwnerAnnotation]; w.meetsOwnDefinition(current) && owner != w.Owner.ID() {
		consumers[owner], others = current[artifact.TokenAnnotation], append(others, owner)
	}
	consumers[w.Owner.ID()] = w.Token
	marks[artifact.ConsumersAnnotation] = consumers.String()
	if slices.Contains(others, current[artifact.OwnerAnnotation]) && !w.hasTheSay(current) {
		for _, key := range []string{artifact.OwnerAnnotation, artifact.TokenAnnotation, artifact.NodeAnnotation, artifact.DeletionAnnotation} {
			marks[key] = current[key]
		}
	}
}

// Restamp gives an object of the owner's the token, if it bears one of the former ones.
func Restamp(ctx context.Context, client *cluster.Client, entry artifact.Entry, owner artifact.Owner, token string, former []string) error {
	for conflicts := 0; ; conflicts++ {
		live, err := client.Get(ctx, entry.Ref)
		if err != nil || !slices.Contains(former, TokenOf(live, owner)) {
			return err
		}
		meta, marks := cluster.Meta(live), map[string]string{}
		if meta.GetAnnotations()[artifact.OwnerAnnotation] == owner.ID() {
			marks[artifact.TokenAnnotation] = token
		}
		if consumers := consumersOf(live); consumers[owner.ID()] != "" {
			consumers[owner.ID()] = token
			marks[artifact.ConsumersAnnotation] = consumers.String()
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": meta.GetResourceVersion(), "annotations": marks}})
		if err != nil {
			return err
		}
		_, err = client.Patch(ctx, artifact.RefOf(live), types.MergePatchType, patch, cluster.WriteOptions{FieldManager: entry.Written.Manager})
		if !cluster.Is(err, cluster.Conflict, cluster.NotFound) || conflicts == maxConflicts {
			return err
		}
	}
}
