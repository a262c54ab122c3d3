package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// nestedComposition is the body of an entry, captured by itself.
type nestedComposition struct {
	composition *Composition
	// parts has what flattening needs, and a Composition does not keep.
	parts *draft
}

// flattenedEntry is what the outer composition can read of a flattened one.
type flattenedEntry struct {
	status      *expr.Value
	includeWhen []*expr.Value
}

// repeatedAfterFlattening are the warnings that the outer composition's passes give again.
var repeatedAfterFlattening = []diag.Code{diag.UnknownField, diag.UnknownKind, diag.Unsupported}

// captureNested captures the nested compositions, and returns those without errors by the id of their entry.
// It adds the inputs of those that will be flattened, so that any entry can read them.
func captureNested(f *findings, entries []Entry, env environment, inputs *inputSet) map[string]*nestedComposition {
	nested := map[string]*nestedComposition{}
	nodeCount := 0
	for _, entry := range entries {
		if entry.Nested == nil || nodeCount > MaxNodes || env.budget.IsSpent() {
			continue
		}
		if env.depth >= MaxNesting {
			f.report(diag.Errorf(diag.LimitExceeded, "compositions are nested more than %d deep", MaxNesting).At(entry.Place).Fix("Flatten some of them."))
			continue
		}
		parts := capture(entry.Nested.Definition, environment{env.depth + 1, env.budget, env.charts.within(entry)})
		if entry.isSingleton() {
			parts.report(checkInstalledCRDs(parts.typeChecker())...)
		}
		composition, problems := parts.finish()
		flattens := composition != nil && !entry.isSingleton()
		// The information is about its status, which is only stored as a part of the outer one.
		f.report(slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
			return d.Severity == diag.SeverityInfo || flattens && slices.Contains(repeatedAfterFlattening, d.Code)
		})...)
		if composition != nil {
			nested[entry.ID] = &nestedComposition{composition, parts}
		}
		if flattens {
			nodeCount += len(composition.Nodes)
			f.report(inputs.inherit(entry.ID, composition.Inputs)...)
		}
	}
	return nested
}

// nestedSpecOf returns the spec of an entry with a composition, with the ordinary inputs inlined.
func (d *draft) nestedSpecOf(entry Entry) *expr.Value {
	return d.substituter().substitute(entry.ID, entry.Nested.Spec, d.inputs.substitution())
}

// flatten merges a nested composition into the draft, and returns its nodes and edges.
func (d *draft) flatten(entry Entry, nested *nestedComposition) expansion {
	inner := nested.parts
	// Inputs are inlined first, so that an input that is an object gets its defaults like any literal.
	given := d.nestedSpecOf(entry)
	if entry.Nested.Spec.IsNull() {
		given = expr.Object(nil).At(entry.Place)
	}
	spec := inner.schema.Complete(given, d.schema)
	outward := newTranslation(entry.ID, nested.composition, spec, d.env.budget)

	expanded := expansion{chartReads: inner.chartReads}
	for _, node := range inner.nodes {
		node.allowsInlineSecrets = node.allowsInlineSecrets || inner.definition.AllowInlineSecrets
		expanded.nodes = append(expanded.nodes, outward.node(node))
	}
	for _, edge := range inner.declaredEdges {
		expanded.edges = append(expanded.edges, policy.Edge{Kind: edge.Kind, From: outward.id(edge.From), To: outward.id(edge.To)})
	}

	d.nestedSpecs = append(d.nestedSpecs, nestedSpec{entry.ID, spec, inner.schema, entry.IncludeWhen})
	for _, deeper := range inner.nestedSpecs {
		deeper = deeper.rewrite(outward.value)
		deeper.id, deeper.activation = outward.id(deeper.id), slices.Concat(entry.IncludeWhen, deeper.activation)
		d.nestedSpecs = append(d.nestedSpecs, deeper)
	}
	d.flattened[entry.ID] = flattenedEntry{outward.value(expr.Object(nested.composition.Outputs)), entry.IncludeWhen}
	d.addPrerequisites(inner.prerequisites.objects)
	d.kinds.inherit(inner.kinds)
	for _, manifest := range inner.aspects {
		manifest.Order = len(d.aspects)
		d.aspects = append(d.aspects, manifest)
	}
	return expanded
}

// translation rewrites the ids and expressions of a nested composition for the one around it.
type translation struct {
	entryID      string
	substitution expr.Substitution
	budget       *expr.Budget
}

func newTranslation(entryID string, inner *Composition, spec *expr.Value, budget *expr.Budget) translation {
	t := translation{entryID, expr.Substitution{expr.InstanceRoot: nestedInstance(entryID, inner.Identity, spec)}, budget}
	for _, node := range inner.Nodes {
		t.substitution[node.ID] = expr.Ident(t.id(node.ID)).Value()
		for _, iterator := range node.Iteration {
			t.substitution[iterator.Name] = expr.Ident(t.id(iterator.Name)).Value()
		}
	}
	return t
}

func (t translation) id(inner string) string { return joinID(t.entryID, inner) }

func (t translation) value(inner *expr.Value) *expr.Value {
	return t.budget.Substitute(inner, t.substitution)
}

func (t translation) node(node Node) Node {
	node.ID, node.Intent = t.id(node.ID), node.Rewrite(t.value)
	for i, iterator := range node.Iteration {
		node.Iteration[i].Name = t.id(iterator.Name)
	}
	return node
}

// inheritedMetadata are the fields of schema.metadata that mean the same inside a nested composition.
var inheritedMetadata = []string{"namespace", "uid", "labels", "annotations", "generation", "resourceVersion", "creationTimestamp"}

// nestedInstance returns what schema stands for inside a nested composition.
func nestedInstance(id string, identity CompositionIdentity, spec *expr.Value) *expr.Value {
	outer := expr.Ident(expr.InstanceRoot).Select("metadata")
	metadata := map[string]*expr.Value{"name": expr.Template(outer.Select("name").Value(), expr.String("-"+kebab(id)))}
	for _, field := range inheritedMetadata {
		metadata[field] = outer.Select(field).Value()
	}
	return expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(identity.APIVersion), "kind": expr.String(identity.Kind),
		"metadata": expr.Object(metadata), "spec": spec,
	})
}
