package k8sops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func referencesOfStatus(status []artifact.Projection) []expr.Reference {
	var references []expr.Reference
	for _, projection := range status {
		references = append(references, projection.Value.References()...)
	}
	return references
}

// bindingsOfStatus keeps no more of the spec in the inventory than the status reads.
func bindingsOfStatus(plan *artifact.Plan) artifact.Bindings {
	if len(plan.Status) == 0 || plan.Bindings.Instance == nil {
		return artifact.Bindings{}
	}
	bindings := plan.Bindings.Only(referencesOfStatus(plan.Status))
	bindings.Secrets, bindings.SpecSchema = nil, &extv1.JSONSchemaProps{Type: "object", Properties: map[string]extv1.JSONSchemaProps{}}
	for _, key := range bindings.Instance.Get("spec").Keys() {
		if property, declared := plan.Bindings.SpecSchema.Properties[key]; declared {
			bindings.SpecSchema.Properties[key] = property
		}
	}
	return bindings
}

// sourcesOfStatus gives those of an inventory's sources that its status reads.
func sourcesOfStatus(inventory artifact.Inventory) map[string]artifact.Source {
	read := map[string]bool{artifact.InstanceID: inventory.Target == policy.KRO && len(inventory.Status) > 0}
	for _, reference := range referencesOfStatus(inventory.Status) {
		read[reference.Root] = true
	}
	sources := maps.Clone(inventory.Sources)
	maps.DeleteFunc(sources, func(id string, _ artifact.Source) bool { return !read[id] })
	return sources
}

type getter func(context.Context, artifact.Ref) (cluster.Object, error)

// hydrate computes the status from an inventory. A field whose data is missing is nil.
func (e *Executor) hydrate(ctx context.Context, inventory *artifact.Inventory, report *reporter, get getter) (map[string]any, error) {
	status := map[string]any{}
	if len(inventory.Status) == 0 {
		return status, nil
	}
	var instance cluster.Object
	if refs := inventory.Sources[artifact.InstanceID].Refs; len(refs) == 1 {
		var err error
		if instance, err = get(ctx, refs[0]); err != nil {
			return nil, err
		}
		report.saw(instance)
	}
	// The CRD that KRO infers prunes a free-form object, and a key such as
	// namespace, which CEL escapes. So an object of KRO's is computed here too.
	computed := *inventory
	computed.Status = nil
	for _, projection := range inventory.Status {
		stored, _ := projection.Path.Get(instance["status"])
		if status = projection.Path.Set(status, stored); !projection.Persisted || holdsObject(stored) {
			computed.Status = append(computed.Status, projection)
		}
	}
	computed.Sources = sourcesOfStatus(computed)
	scope, err := e.statusScope(ctx, &computed, instance, report, get)
	if err != nil {
		return nil, err
	}
	for _, projection := range computed.Status {
		if !projection.Persisted {
			status = projection.Path.Set(status, evaluateStatus(projection, scope, report))
			continue
		}
		// If the two disagree, KRO may have objects that the inventory does not know of yet.
		stored, _ := projection.Path.Get(status)
		if value := evaluateStatus(projection, scope, &reporter{}); isPrunedFrom(stored, value) {
			status = projection.Path.Set(status, value)
		}
	}
	return status, nil
}

func holdsObject(value any) bool {
	_, isObject := value.(map[string]any)
	items, _ := value.([]any)
	return isObject || slices.ContainsFunc(items, holdsObject)
}

// isPrunedFrom reports whether what KRO has stored is a value of ours, but for
// fields that it lacks. Our own values have neither null fields nor our marks.
func isPrunedFrom(stored, value any) bool {
	switch stored := stored.(type) {
	case map[string]any:
		object, isObject := value.(map[string]any)
		for key, field := range stored {
			if field != nil && !artifact.IsMark(key) && !isPrunedFrom(field, object[key]) {
				return false
			}
		}
		return isObject
	case []any:
		items, isList := value.([]any)
		return isList && slices.EqualFunc(stored, items, isPrunedFrom)
	}
	return stored == value
}

// evaluateStatus lets a field name a node that scope lacks, as KRO does: the data is missing only if it is read.
func evaluateStatus(projection artifact.Projection, scope expr.Scope, report *reporter) any {
	value, err := projection.Value.Eval(scope)
	if failure, ok := errors.AsType[*expr.Error](err); ok && !failure.Pending {
		report.add(diag.Warningf(diag.ExpressionFailed, "the field is null, as its expression failed: %s", failure).
			On("", expr.Keys("status").Join(projection.Path...).String()))
	}
	if !expr.IsConcrete(value) {
		return nil
	}
	return value
}

func (e *Executor) statusScope(ctx context.Context, inventory *artifact.Inventory, instance cluster.Object, report *reporter, get getter) (expr.Scope, error) {
	scope, err := inventory.Bindings.Scope(instanceMetadata(instance, inventory.UID), nil)
	if err != nil {
		return nil, err
	}
	for id, source := range inventory.Sources {
		if id == artifact.InstanceID {
			continue
		}
		objects, complete, err := e.readSource(ctx, source, get)
		for _, object := range objects {
			report.saw(object)
		}
		switch {
		case err != nil || !complete:
		case source.Singleton:
			scope[id] = variable(objects, false, nil)
		default:
			scope[id], err = e.liveVariable(ctx, objects, source.Collection)
		}
		if err != nil {
			return nil, err
		}
	}
	return scope, nil
}

func (e *Executor) readSource(ctx context.Context, source artifact.Source, get getter) (objects []cluster.Object, complete bool, err error) {
	if source.Selector != nil && len(source.Refs) == 1 {
		ref := source.Refs[0]
		objects, err = e.client.List(ctx, cluster.Selection{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Labels: *source.Selector})
		return objects, true, err
	}
	if source.Singleton {
		get = e.readSingleton
	}
	objects = make([]cluster.Object, len(source.Refs))
	err = forEach(ctx, source.Refs, func(ctx context.Context, i int, ref artifact.Ref) (err error) {
		objects[i], err = get(ctx, ref)
		return err
	})
	missing := slices.ContainsFunc(objects, func(object cluster.Object) bool { return object == nil })
	return objects, !missing && (source.Collection || len(objects) == 1), err
}

// statusPatience bounds the wait for KRO to report what we have seen ourselves.
const statusPatience = 15 * time.Second

// awaitStatus gives KRO the moment that it needs to put the children's readiness
// in the instance's status. It cannot fail: the status is then just a little old.
func (r *run) awaitStatus(ctx context.Context, instance *node) {
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	ours := r.book.header
	ours.Bindings, ours.Status = r.plan.Bindings, nil
	for _, projection := range r.plan.Status {
		if projection.Persisted {
			projection.Persisted = false
			ours.Status = append(ours.Status, projection)
		}
	}
	agrees := func(object cluster.Object, get getter) bool {
		status, err := r.hydrate(ctx, &ours, &reporter{}, get)
		return err != nil || !slices.ContainsFunc(ours.Status, func(projection artifact.Projection) bool {
			want, _ := projection.Path.Get(status)
			got, _ := projection.Path.Get(object["status"])
			return !isPrunedFrom(got, want)
		})
	}
	objects, _ := instance.snapshot()
	if agrees(objects[0], r.lastSeen()) {
		return
	}
	_ = r.client.Await(ctx, artifact.RefOf(objects[0]), func(object cluster.Object) (bool, error) {
		if object == nil {
			return true, nil
		}
		instance.updateOne(0, object)
		return agrees(object, r.client.Get), nil // the children may have moved on
	})
}
