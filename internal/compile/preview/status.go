package preview

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Before is what is known of an instance that is to be updated.
type Before struct {
	// Status is that of the last refresh.
	Status map[string]any
	// Origins are those of the preview that was last applied.
	Origins Origins
	// Existing marks the nodes that have objects, and Unchanged those whose preview stays as it is.
	Existing, Unchanged map[string]bool
	// Ready means that the last apply waited until every object was ready.
	Ready bool
}

// Origins has a digest for each status field that reads live data, by its path.
// It covers all but that data: the expression, the known values and the objects' identities.
type Origins map[string]string

// Origins returns those of the status fields.
func (p *Preview) Origins() Origins {
	origins, known := Origins{}, newKnownStatus(p, Before{})
	for _, projection := range p.plan.Status {
		if origin, ok := known.originOf(projection.Value); ok && !known.readsOnlyConfigured(projection.Value) {
			origins[projection.Path.String()] = origin
		}
	}
	return origins
}

// KnownStatus is Status, with the fields that read objects filled in where an
// apply is bound to give the same value: those that templates decide, and those
// whose live data stays as it is. For a create, before is the zero Before.
func (p *Preview) KnownStatus(before Before) map[string]any {
	status, known := p.Status, newKnownStatus(p, before)
	for _, projection := range p.plan.Status {
		if planned, _ := projection.Path.Get(status); expr.IsConcrete(planned) {
			continue
		}
		if value := known.valueOf(projection); value != nil {
			status = projection.Path.Set(status, value)
		}
	}
	return status
}

// knownStatus works out which status fields a plan can know.
type knownStatus struct {
	*Preview
	before    Before
	resources map[string]*artifact.Resource
	// settled remembers the answers of isSettled.
	settled map[string]bool
}

func newKnownStatus(p *Preview, before Before) knownStatus {
	resources := make(map[string]*artifact.Resource, len(p.plan.Resources))
	for i, resource := range p.plan.Resources {
		resources[resource.ID] = &p.plan.Resources[i]
	}
	return knownStatus{p, before, resources, map[string]bool{}}
}

// valueOf returns nil for a field that is not known.
func (k knownStatus) valueOf(projection artifact.Projection) any {
	if k.readsOnlyConfigured(projection.Value) {
		scope := k.scope.Only(projection.Value)
		for root := range scope {
			if k.values[root].Activity == evaluate.Inactive {
				delete(scope, root)
			}
		}
		value, err := projection.Value.Eval(scope)
		if err != nil || !expr.IsConcrete(value) {
			return nil
		}
		return value
	}
	origin, ok := k.originOf(projection.Value)
	if !ok || origin != k.before.Origins[projection.Path.String()] || !all(projection.Value.References(), k.isUnchanged) {
		return nil
	}
	value, _ := projection.Path.Get(k.before.Status)
	return value
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func (k knownStatus) readsOnlyConfigured(value *expr.Value) bool {
	return !value.HasUnknown() && all(value.References(), k.isConfigured)
}

// valuesAt returns the values that the preview has for a reference.
func (k knownStatus) valuesAt(reference expr.Reference) []any {
	var values []any
	for _, field := range reference.Path.Find(k.scope[reference.Root].Data) {
		values = append(values, field.Value)
	}
	return values
}

// isConfigured reports whether the configuration alone tells what a reference reads.
func (k knownStatus) isConfigured(reference expr.Reference) bool {
	resource, variable := k.resources[reference.Root], k.scope[reference.Root]
	switch activity := k.values[reference.Root].Activity; {
	case resource == nil:
		return variable.Has(reference)
	case activity == evaluate.Inactive:
		return true
	case activity != evaluate.Active || resource.Desired == nil || !variable.Has(reference):
		return false
	}
	path := reference.Path
	if resource.IsCollection() {
		if len(path) == 0 {
			return reference.Depth != expr.Whole
		}
		path = path[1:]
	}
	if reference.Depth == expr.Presence && len(path) == 0 || slices.Contains(identityFields, path.String()) {
		return true
	}
	return isWrittenAsItIs(resource, path) && all(k.valuesAt(reference), func(value any) bool { return isStoredAsItIs(value, reference.Depth) })
}

var identityFields = []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}

// isWrittenAsItIs reports whether every apply gives a field its template's value, in its template's form.
func isWrittenAsItIs(resource *artifact.Resource, path expr.Path) bool {
	apply := resource.Apply
	if resource.Lifecycle.Management != policy.Authoritative || resource.Lifecycle.Creation != policy.Create ||
		apply != nil && (apply.Strategy == policy.CreateOnly || apply.ExistingResource == policy.ExistingWarn) ||
		path.Overlaps(expr.Keys("status")) || slices.ContainsFunc(resource.IgnoreFields, path.Overlaps) {
		return false
	}
	return !kinds.IsQuantity(kinds.SchemaAt(kinds.Schema(resource.Identity.GroupVersionKind()), path))
}

// isStoredAsItIs is false for an empty value, which the server may drop or
// default, and for a list or a map, to which it may add.
func isStoredAsItIs(value any, depth expr.Depth) bool {
	switch value := value.(type) {
	case map[string]any:
		return depth == expr.Presence && len(value) > 0
	case []any:
		return depth == expr.Presence && len(value) > 0
	default:
		return value != nil && value != "" && value != false && value != int64(0)
	}
}

// fixedFields keep their value for an object's life. Those of the zero kind are every object's.
var fixedFields = map[schema.GroupKind][]string{
	{}:            {"metadata", "metadata.uid", "metadata.creationTimestamp"},
	kinds.Service: {"spec", "spec.clusterIP", "spec.clusterIPs[0]"},
	kinds.PVC:     {"spec", "spec.volumeName"},
}

// isFixed reports whether a reference reads one of the fixedFields.
func isFixed(resource *artifact.Resource, reference expr.Reference) bool {
	path := reference.Path
	if resource.IsCollection() && len(path) > 0 {
		path = path[1:]
	}
	// Of metadata and spec, only the presence is fixed.
	return (len(path) > 1 || reference.Depth == expr.Presence) &&
		slices.Contains(slices.Concat(fixedFields[schema.GroupKind{}], fixedFields[resource.Identity.GroupKind()]), path.String())
}

// isUnchanged reports whether the apply leaves alone what a reference reads.
func (k knownStatus) isUnchanged(reference expr.Reference) bool {
	resource := k.resources[reference.Root]
	switch {
	case k.isConfigured(reference):
		return true
	case resource == nil:
		return reference.String() == expr.InstanceRoot+".metadata.uid"
	case k.values[resource.ID].Activity != evaluate.Active || !k.before.Existing[resource.ID]:
		return false
	case k.isSettled(resource):
		// KRO may write a child again, with another artifact.PassAnnotation.
		isVersion := slices.Contains(reference.Path, expr.Step{Key: "resourceVersion"})
		return isFixed(resource, reference) || k.before.Ready && (resource.Role != artifact.RoleGraphChild || !isVersion)
	}
	mayBeRecreated := resource.Identity.GroupKind() == kinds.Job || resource.Apply != nil && resource.Apply.ImmutableFieldPolicy == policy.ImmutableRecreate
	objects := k.Objects[resource.ID].Objects
	return isFixed(resource, reference) && !mayBeRecreated && len(objects) > 0 && evaluate.AreNamed(objects...)
}

// isSettled reports whether a node neither changes nor reads something that
// does. One with a secret may change behind its mask.
func (k knownStatus) isSettled(resource *artifact.Resource) bool {
	settled, asked := k.settled[resource.ID]
	if !asked {
		settled = k.before.Unchanged[resource.ID] && len(resource.SensitivePaths) == 0 && all(resource.References(), func(reference expr.Reference) bool {
			// An origin does not cover the identities of the nodes that this one reads.
			producer := k.resources[reference.Root]
			return k.isUnchanged(reference) && (producer == nil || k.isConfigured(reference) || k.before.Unchanged[producer.ID])
		})
		k.settled[resource.ID] = settled
	}
	return settled
}

// originOf is false while something that the origin covers is unknown.
func (k knownStatus) originOf(value *expr.Value) (string, bool) {
	parts := []any{value}
	for _, reference := range value.References() {
		switch resource := k.resources[reference.Root]; {
		case k.values[reference.Root].Activity == evaluate.Inactive:
			parts = append(parts, "inactive")
		case resource == nil || k.isConfigured(reference) && reference.Depth == expr.Whole:
			parts = append(parts, k.valuesAt(reference))
		default:
			parts = append(parts, identitiesOf(k.scope[resource.ID].Data), resource.IgnoreFields, resource.Lifecycle, resource.Apply)
		}
	}
	digest, err := canon.Digest("status-origin", parts)
	if err != nil {
		return "", false
	}
	return digest[:16], true
}

// identitiesOf lists what tells a node's objects from others. A Service's address also goes with its type.
func identitiesOf(data any) []any {
	objects, isCollection := data.([]any)
	if !isCollection {
		objects = []any{data}
	}
	var identities []any
	for _, object := range objects {
		at := func(keys ...string) any {
			value, _ := expr.Keys(keys...).Get(object)
			return value
		}
		identities = append(identities, at("apiVersion"), at("kind"), at("metadata", "namespace"), at("metadata", "name"))
		if at("kind") == kinds.Service.Kind {
			serviceType := at("spec", "type")
			if slices.Contains([]any{"ClusterIP", "NodePort", "LoadBalancer"}, serviceType) {
				serviceType = nil
			}
			identities = append(identities, serviceType, at("spec", "clusterIP"))
		}
	}
	return identities
}
