package plan

import (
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

func (c *capturing) nestedNodes(entry Entry) []Node {
	if c.depth >= MaxNesting {
		c.report(diag.Errorf(diag.LimitExceeded, "compositions are nested more than %d deep", MaxNesting).At(entry.Place).Fix("Flatten some of them."))
		c.open = true
		return nil
	}
	inner := capture(entry.Nested.Definition, c.depth+1)
	composition, problems := inner.finish()
	// What the status of a nested composition is to KRO is decided again, outside.
	c.report(slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return d.Severity == diag.SeverityInfo || d.Severity == diag.SeverityWarning && composition != nil && entry.Nested.Singleton == ""
	})...)
	switch {
	case composition == nil:
		c.open = true
		return nil
	case entry.Nested.Singleton != "":
		return c.singletonNodes(entry, composition)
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
	translate := func(value *expr.Value) *expr.Value { return value.Substitute(substitution) }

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
	c.nestedStatus[entry.ID] = translate(expr.Object(inner.Outputs))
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
	inputs := slices.Clone(inner.Inputs)
	for i, input := range inputs {
		// An ordinary input is already inlined, and is listed only for the digests.
		if input.Kind == OrdinaryInput {
			inputs[i].Name = joinID(id, input.Name)
		}
	}
	c.declareInputs(inputs)
	c.addPrerequisites(inner.prerequisites)
	for _, manifest := range inner.Aspects {
		manifest.Order = len(c.Aspects)
		c.Aspects = append(c.Aspects, manifest)
	}
	for _, node := range inner.Nodes {
		c.inlineAllowed[joinID(id, node.ID)] = inner.definition.AllowInlineSecrets || inner.inlineAllowed[node.ID]
	}
}

// placeNestedReadiness moves each ready_when of a flattened entry, which reads
// its status, to the one node that the condition turns out to be about.
func (c *capturing) placeNestedReadiness(substitution expr.Substitution) {
	for _, entry := range c.definition.Entries {
		if c.nestedStatus[entry.ID] == nil {
			continue
		}
		for _, condition := range entry.ReadyWhen {
			condition = c.substitute(entry.ID, condition, substitution)
			if roots := condition.Roots(); len(roots) == 1 && slices.Contains(c.groups[entry.ID], roots[0]) {
				node, _ := c.Node(roots[0])
				node.Readiness.ReadyWhen = append(node.Readiness.ReadyWhen, condition)
			} else if !condition.HasUnknown() {
				c.report(diag.Errorf(diag.UnknownReference, "ready_when of a nested composition must come down to one of its objects, and this reads %s", diag.Quoted(roots)).
					On(entry.ID, "").At(condition.Place).Fix("Write one condition for each object, or set ready_when inside the nested composition."))
			}
		}
	}
}

// singletonNodes plans the one instance that the cluster shares.
func (c *capturing) singletonNodes(entry Entry, inner *Composition) []Node {
	key := entry.Nested.Singleton
	refuse := func(place diag.Place, message, remedy string) []Node {
		c.report(diag.Errorf(diag.InvalidArgument, "%s", message).On(entry.ID, "").At(place.Or(entry.Place)).Fix("%s", remedy))
		c.open = true
		return nil
	}
	spec := c.substitute(entry.ID, entry.Nested.Spec, c.inputSubstitution()).Fold(nil)
	if len(spec.References()) > 0 {
		return refuse(spec.Place, "the spec of a singleton reads "+diag.Quoted(spec.Roots())+", which differs from one instance to the next",
			"Use only constants and ordinary inputs.")
	}
	if slices.ContainsFunc(inner.Inputs, func(input Input) bool { return input.Kind != OrdinaryInput }) {
		return refuse(entry.Place, "a singleton cannot have sensitive or artifact inputs, as no one instance could bind them",
			"Read a Secret with external_ref, or deploy it as an instance of its own.")
	}
	instance := Instance{Name: expr.String(kebab(key)).At(entry.Place), Spec: spec.Map(func(leaf *expr.Value) *expr.Value {
		if leaf.HasUnknown() {
			return expr.UnknownValue()
		}
		return leaf
	})}
	if inner.Identity.Scope == policy.Namespaced {
		instance.Namespace = expr.String(policy.SingletonNamespace)
	}
	planned, problems := inner.Plan(instance)
	c.report(problems...)
	if planned == nil {
		c.open = true
		return nil
	}
	return []Node{{ID: entry.ID, Kind: SingletonNode, Singleton: planned, Place: entry.Place, Intent: policy.Intent{
		Identity:  policy.Identity{APIVersion: inner.Identity.APIVersion, Kind: inner.Identity.Kind, Name: instance.Name, Namespace: instance.Namespace, Scope: inner.Identity.Scope},
		Lifecycle: policy.Singleton(key),
	}}}
}
