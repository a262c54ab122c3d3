package preflight

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// checkSingletonReads refuses a graph that would get only a part of a singleton's status field.
func checkSingletonReads(d Definition, graph *compiled, known *catalog) diag.List {
	singletons := map[string]*spec.Schema{}
	for _, rgd := range d.Singletons {
		for _, resource := range resourcesOf(d.RGD) {
			if kind := artifact.InstanceKind(rgd); artifact.RefOf(object(resource, "externalRef")).GroupVersionKind() == kind {
				singletons[cluster.Text(resource, "id")] = known.schemas[kind]
			}
		}
	}
	if len(singletons) == 0 {
		return nil
	}
	var problems diag.List
	sources := graph.expressions()
	for _, id := range slices.Sorted(maps.Keys(sources)) {
		for _, reference := range referencesOf(sources[id]) {
			if reference.Path.HasPrefix(expr.Keys("status")) && reference.Depth != expr.Presence && prunes(schemaAt(singletons[reference.Root], reference.Path)) {
				problems.Add(diag.Errorf(diag.StatusPruned, "%s holds an object of which the singleton's CRD drops fields, so KRO would not read it whole", reference).
					On(id, "").Fix("Give the singleton a status field for each value that is needed, or pass the object as text, with json.marshal(...) and json.unmarshal(...)."))
			}
		}
	}
	return problems.Distinct()
}

func referencesOf(sources []string) []expr.Reference {
	var references []expr.Reference
	for _, source := range sources {
		// KRO has compiled it.
		if parsed, err := expr.Parse(source); err == nil {
			references = append(references, parsed.References()...)
		}
	}
	return references
}

func schemaAt(s *spec.Schema, path expr.Path) *spec.Schema {
	if s == nil || len(path) == 0 {
		return s
	}
	if property, declared := s.Properties[path[0].Key]; declared {
		return schemaAt(&property, path[1:])
	}
	return schemaAt(elementsOf(s), path[1:])
}

// elementsOf gives the schema of a list's items or a map's values.
func elementsOf(s *spec.Schema) *spec.Schema {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

// prunes finds the two faults of a schema that KRO infers: a free-form object
// has no properties in it, and a key that CEL escapes has its escaped name.
func prunes(s *spec.Schema) bool {
	if s == nil {
		return false
	}
	for name, property := range s.Properties {
		if strings.Contains(name, "__") || prunes(&property) {
			return true
		}
	}
	return prunes(elementsOf(s)) || s.Type.Contains("object") && len(s.Properties) == 0 && elementsOf(s) == nil
}
