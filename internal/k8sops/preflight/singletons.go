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
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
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
			if reference.Path.HasPrefix(expr.Keys("status")) && reference.Depth != expr.Presence && prunes(kinds.SchemaAt(singletons[reference.Root], reference.Path)) {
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
	elements := kinds.Below(s, expr.Step{Kind: expr.EachStep})
	return prunes(elements) || s.Type.Contains("object") && len(s.Properties) == 0 && elements == nil
}
