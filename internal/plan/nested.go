package plan

import (
	"cmp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// nestedSpec is the spec of a flattened composition, in the outer one's terms.
type nestedSpec struct {
	id     string
	spec   *expr.Value
	schema *specschema.Schema
	// activation holds the conditions under which the spec matters.
	activation []*expr.Value
}

func (n nestedSpec) rewrite(change func(*expr.Value) *expr.Value) nestedSpec {
	n.spec, n.activation = change(n.spec), change(expr.List(n.activation...)).Items
	return n
}

// inheritedMetadata are the fields of schema.metadata that mean the same inside a nested composition.
var inheritedMetadata = []string{"namespace", "uid", "labels", "annotations", "generation", "resourceVersion", "creationTimestamp"}

// captureNested captures each nested composition by itself, and declares the
// inputs that come along, before any entry can read them.
func (c *capturing) captureNested(entries []Entry) {
	nodes := 0
	for _, entry := range entries {
		if entry.Nested == nil || nodes > MaxNodes || c.budget.IsSpent() {
			continue
		}
		if c.depth >= MaxNesting {
			c.report(diag.Errorf(diag.LimitExceeded, "compositions are nested more than %d deep", MaxNesting).At(entry.Place).Fix("Flatten some of them."))
			continue
		}
		inner := capture(entry.Nested.Definition, c.depth+1, c.budget, c.charts.within(entry))
		if entry.Nested.Singleton != "" {
			inner.checkCarriedCRDs()
		}
		composition, problems := inner.finish()
		flattens := composition != nil && entry.Nested.Singleton == ""
		// Once it is flattened, its warnings are found again, and its status is judged as part of ours.
		c.report(slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
			return d.Severity == diag.SeverityInfo || flattens && slices.Contains(foundAgain, d.Code)
		})...)
		if composition != nil {
			c.nested[entry.ID] = inner
		}
		if flattens {
			nodes += len(inner.Nodes)
			c.inheritInputs(entry.ID, inner.Inputs)
		}
	}
}

// foundAgain are the warnings that the passes repeat for flattened nodes.
var foundAgain = []diag.Code{diag.UnknownField, diag.UnknownKind, diag.Unsupported}

func (c *capturing) nestedNodes(entry Entry) []Node {
	switch inner := c.nested[entry.ID]; {
	case inner == nil:
		c.open = true
		return nil
	case entry.Nested.Singleton != "":
		return c.singletonNodes(entry, inner.Composition)
	default:
		return c.flatten(entry, inner)
	}
}

// flatten rewrites a nested composition in the terms of the one around it.
func (c *capturing) flatten(entry Entry, inner *capturing) []Node {
	rename := func(id string) string { return joinID(entry.ID, id) }
	given := entry.Nested.Spec
	if given.IsNull() {
		given = expr.Object(nil).At(entry.Place)
	}
	// Inputs go in first, so that an input that is an object gets its defaults like any literal.
	spec := inner.schema.Complete(c.substitute(entry.ID, given, c.inputSubstitution()), c.schema)
	substitution := expr.Substitution{expr.InstanceRoot: nestedInstance(entry.ID, inner.Identity, spec)}
	for _, node := range inner.Nodes {
		substitution[node.ID] = expr.Ident(rename(node.ID)).Value()
		for _, iterator := range node.Iteration {
			substitution[iterator.Name] = expr.Ident(rename(iterator.Name)).Value()
		}
	}
	translate := func(value *expr.Value) *expr.Value { return c.budget.Substitute(value, substitution) }

	nodes := slices.Clone(inner.Nodes)
	for i := range nodes {
		node := &nodes[i]
		node.ID, node.Intent = rename(node.ID), node.Rewrite(translate)
		for j, iterator := range node.Iteration {
			node.Iteration[j].Name = rename(iterator.Name)
		}
		c.flattened[node.ID] = true
	}
	for _, edge := range inner.declaredEdges {
		c.declaredEdges = append(c.declaredEdges, policy.Edge{Kind: edge.Kind, From: rename(edge.From), To: rename(edge.To)})
	}
	c.nestedSpecs = append(c.nestedSpecs, nestedSpec{entry.ID, spec, inner.schema, entry.IncludeWhen})
	for _, nested := range inner.nestedSpecs {
		nested = nested.rewrite(translate)
		nested.id, nested.activation = rename(nested.id), slices.Concat(entry.IncludeWhen, nested.activation)
		c.nestedSpecs = append(c.nestedSpecs, nested)
	}
	c.nestedStatus[entry.ID], c.nestedActivation[entry.ID] = translate(expr.Object(inner.Outputs)), entry.IncludeWhen
	c.inherit(entry.ID, inner)
	return nodes
}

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

// inherit takes over what comes along with a flattened composition.
func (c *capturing) inherit(id string, inner *capturing) {
	c.addPrerequisites(inner.prerequisites)
	c.chartReads = append(c.chartReads, inner.chartReads...)
	for kind, written := range inner.namedCRDs {
		c.namedCRDs[kind] = cmp.Or(c.namedCRDs[kind], written)
	}
	for _, manifest := range inner.Aspects {
		manifest.Order = len(c.Aspects)
		c.Aspects = append(c.Aspects, manifest)
	}
	for _, node := range inner.Nodes {
		c.inlineAllowed[joinID(id, node.ID)] = inner.definition.AllowInlineSecrets || inner.inlineAllowed[node.ID]
	}
}

// placeNestedReadiness moves each ready_when and failed_when of a flattened entry,
// which reads its status, to the one node that the condition turns out to be about.
func (c *capturing) placeNestedReadiness(substitution expr.Substitution) {
	nodes := ByID(c.Nodes)
	for _, entry := range c.definition.Entries {
		if c.nestedStatus[entry.ID] == nil {
			continue
		}
		place := func(option string, conditions []*expr.Value, listOf func(*policy.Readiness) *[]*expr.Value) {
			for _, condition := range conditions {
				condition = c.substitute(entry.ID, condition, substitution)
				if roots := condition.Roots(); len(roots) == 1 && slices.Contains(c.groups[entry.ID], roots[0]) {
					list := listOf(&nodes[roots[0]].Readiness)
					*list = append(*list, condition)
				} else if !condition.HasUnknown() {
					c.report(diag.Errorf(diag.UnknownReference, "%s of a nested composition must come down to one of its objects, and this reads %s", option, diag.Quoted(roots)).
						On(entry.ID, "").At(condition.Place).Fix("Write one condition for each object, or set %s inside the nested composition.", option))
				}
			}
		}
		place("ready_when", entry.ReadyWhen, func(r *policy.Readiness) *[]*expr.Value { return &r.ReadyWhen })
		place("failed_when", entry.FailedWhen, func(r *policy.Readiness) *[]*expr.Value { return &r.FailedWhen })
	}
}

// checkTransitionRules warns of each rule of a nested schema that compares a
// field with its earlier value, unless the outer schema keeps the same rule.
// No nested spec is stored, so there is no earlier value.
func (c *capturing) checkTransitionRules(nested nestedSpec) {
	outer := map[transitionRule]bool{}
	for _, rule := range transitionRules(c.schema.OpenAPI) {
		outer[rule] = true
	}
	for _, rule := range transitionRules(nested.schema.OpenAPI) {
		path, _ := expr.ParsePath(rule.field)
		given := nested.spec
		for len(path) > 0 && given.Is(expr.ObjectKind) && path[0].Kind == expr.KeyStep {
			given, path = given.Get(path[0].Key), path[1:]
		}
		references := given.References()
		if len(references) == 0 || len(references) == 1 && references[0].Root == expr.InstanceRoot && len(references[0].Path) > 0 &&
			outer[transitionRule{references[0].Path[1:].Join(path...).String(), rule.source}] {
			continue
		}
		c.report(diag.Warningf(diag.Unsupported, "the rule %q is not kept, as a nested spec is never stored", rule.source).On(nested.id, "spec."+rule.field).
			At(given.Place).Fix("Put the same marker, such as immutable=true, on the outer field that is passed in."))
	}
}
