// Package status computes an instance's status and health from its inventory and live objects. It needs no composition.
package status

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Reader computes statuses on one cluster.
type Reader struct {
	Client  *cluster.Client
	Store   inventory.Store
	Schemas walk.Schemas
}

func referencesOf(projections []artifact.Projection) []expr.Reference {
	var references []expr.Reference
	for _, projection := range projections {
		references = append(references, projection.Value.References()...)
	}
	return references
}

// Bindings keeps no more of a plan's spec than its status reads.
func Bindings(plan *artifact.Plan) artifact.Bindings {
	if len(plan.Status) == 0 || plan.Bindings.Instance == nil {
		return artifact.Bindings{}
	}
	bindings := plan.Bindings.Only(referencesOf(plan.Status))
	bindings.Secrets, bindings.SpecSchema = nil, &extv1.JSONSchemaProps{Type: "object", Properties: map[string]extv1.JSONSchemaProps{}}
	for _, key := range bindings.Instance.Get("spec").Keys() {
		if property, declared := plan.Bindings.SpecSchema.Properties[key]; declared {
			bindings.SpecSchema.Properties[key] = property
		}
	}
	return bindings
}

// Sources keeps those of the sources that a status reads.
func Sources(projections []artifact.Projection, sources map[string]artifact.Source) map[string]artifact.Source {
	read := map[string]bool{artifact.InstanceID: len(projections) > 0}
	for _, reference := range referencesOf(projections) {
		read[reference.Root] = true
	}
	sources = maps.Clone(sources)
	maps.DeleteFunc(sources, func(id string, _ artifact.Source) bool { return !read[id] })
	return sources
}

// InstanceMetadata gives what the variable schema has only once the instance
// exists: on kro from the custom resource, on direct from the inventory.
func InstanceMetadata(instance cluster.Object, uid string) map[string]any {
	if instance == nil && uid == "" {
		return nil
	} else if instance == nil {
		return map[string]any{"uid": uid}
	}
	metadata, _ := instance["metadata"].(map[string]any)
	metadata, stored := maps.Clone(metadata), expr.StoredMetadata()
	maps.DeleteFunc(metadata, func(key string, _ any) bool { return stored[key] == nil })
	return metadata
}

// Compute gives an instance's status. A field whose data is missing is nil.
func (r Reader) Compute(ctx context.Context, stored artifact.Inventory, get Getter, reporter *report.Reporter) (map[string]any, error) {
	status := map[string]any{}
	if len(stored.Status) == 0 {
		return status, nil
	}
	var instance cluster.Object
	if refs := stored.Sources[artifact.InstanceID].Refs; len(refs) == 1 {
		var err error
		instance, err = get(ctx, refs[0])
		if err != nil {
			return nil, err
		}
	}
	// The CRD that KRO infers prunes a free-form object, and a key such as
	// namespace, which CEL escapes. So an object of KRO's is computed here too.
	var computed []artifact.Projection
	for _, projection := range stored.Status {
		reported, _ := projection.Path.Get(instance["status"])
		status = projection.Path.Set(status, withoutSecretCopies(reported))
		if !projection.Persisted || holdsObject(reported) {
			computed = append(computed, projection)
		}
	}
	scope, err := stored.Bindings.Scope(InstanceMetadata(instance, stored.UID), nil)
	if err == nil {
		err = r.addSources(ctx, scope, Sources(computed, stored.Sources), get, reporter)
	}
	if err != nil {
		return nil, err
	}
	for _, projection := range computed {
		value, problems := evaluateField(projection, scope)
		// If KRO's value disagrees, KRO may have objects that the inventory does not know of yet.
		if reported, _ := projection.Path.Get(status); !projection.Persisted || IsPrunedFrom(reported, value) {
			status = projection.Path.Set(status, value)
		}
		if !projection.Persisted {
			reporter.Add(problems...)
		}
	}
	return status, nil
}

// OfSingleton gives a singleton as expressions see it, or nil if it is not there.
func (r Reader) OfSingleton(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
	stored, err := r.Store.Read(ctx, ref.AsOwner())
	if stored == nil {
		return nil, err
	}
	status, err := r.Compute(ctx, stored.Inventory, r.Getter(stored.Entries, nil), &report.Reporter{})
	return AsObject(status), err
}

// AsObject wraps a singleton's status for expressions. A field without data is absent, as KRO stores it.
func AsObject(status map[string]any) cluster.Object {
	return cluster.Object{"status": expr.WithoutNulls(status)}
}

// withoutSecretCopies takes kubectl's copy of a Secret out of the annotations that KRO has put in a status.
func withoutSecretCopies(value any) any {
	if object, isObject := value.(map[string]any); isObject {
		object = maps.Clone(object)
		maps.DeleteFunc(object, isSecretCopy)
		value = object
	}
	return expr.Path{}.Each().Replace(value, func(child any) (any, bool) { return withoutSecretCopies(child), true })
}

func isSecretCopy(key string, value any) bool {
	text, _ := value.(string)
	return key == corev1.LastAppliedConfigAnnotation && strings.Contains(text, `"kind":"Secret"`)
}

func holdsObject(value any) bool {
	_, isObject := value.(map[string]any)
	items, _ := value.([]any)
	return isObject || slices.ContainsFunc(items, holdsObject)
}

// IsPrunedFrom reports whether what KRO has stored is a value of ours, but for
// fields that it lacks. Our own values have no null fields, ownership annotations or copies of Secrets.
func IsPrunedFrom(stored, value any) bool {
	switch stored := stored.(type) {
	case map[string]any:
		object, isObject := value.(map[string]any)
		for key, field := range stored {
			if field != nil && !artifact.IsOurKey(key) && !isSecretCopy(key, field) && !IsPrunedFrom(field, object[key]) {
				return false
			}
		}
		return isObject
	case []any:
		items, isList := value.([]any)
		return isList && slices.EqualFunc(stored, items, IsPrunedFrom)
	}
	return stored == value
}

// evaluateField lets a field name a node that scope lacks, as KRO does: the data is missing only if it is read.
func evaluateField(projection artifact.Projection, scope expr.Scope) (any, diag.List) {
	value, err := projection.Value.Eval(scope)
	if failure, ok := errors.AsType[*expr.Error](err); ok && !failure.Pending {
		return nil, diag.List{diag.Warningf(diag.ExpressionFailed, "the field is null, as its expression failed: %s", failure).
			On("", expr.Keys("status").Join(projection.Path...).String())}
	}
	if !expr.IsConcrete(value) {
		return nil, nil
	}
	return value, nil
}

// addSources puts in scope each source whose objects all exist.
func (r Reader) addSources(ctx context.Context, scope expr.Scope, sources map[string]artifact.Source, get Getter, reporter *report.Reporter) error {
	delete(sources, artifact.InstanceID)
	for id, source := range sources {
		objects, err := r.readSource(ctx, source, get)
		for _, object := range objects {
			reporter.Learn(object)
		}
		missing := slices.ContainsFunc(objects, func(object cluster.Object) bool { return object == nil })
		if err == nil && !missing && (source.Collection || len(objects) == 1) {
			scope[id], err = r.Schemas.Variable(ctx, kinds.WithoutSecretCopies(objects), source.Collection)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) readSource(ctx context.Context, source artifact.Source, get Getter) ([]cluster.Object, error) {
	if source.Selector != nil && len(source.Refs) == 1 {
		ref := source.Refs[0]
		return r.Client.List(ctx, cluster.Selection{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Labels: *source.Selector})
	}
	if source.Singleton {
		get = r.OfSingleton
	}
	objects := make([]cluster.Object, len(source.Refs))
	return objects, parallel.ForEach(ctx, source.Refs, func(ctx context.Context, i int, ref artifact.Ref) (err error) {
		objects[i], err = get(ctx, ref)
		return err
	})
}
