package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// KindSchemas holds the schemas of custom kinds.
type KindSchemas map[schema.GroupVersionKind]*spec.Schema

// crdSet holds, for each kind that some CRDs serve, its schema as it is written. That may be nil.
type crdSet map[schema.GroupVersionKind]*expr.Value

// add takes the kinds of those objects that are CRDs, unless the set has them.
func (s crdSet) add(objects ...*expr.Value) {
	for _, object := range objects {
		defined, _, isCRD := DefinedKind(object)
		versions := object.Get("spec", "versions")
		if !isCRD || !versions.Is(expr.ListKind) {
			continue
		}
		for _, version := range versions.Items {
			name, _ := version.Get("name").Text()
			kind := defined.WithVersion(name)
			if _, taken := s[kind]; !taken && name != "" && !version.Get("served").Equal(expr.Bool(false)) {
				s[kind] = version.Get("schema", "openAPIV3Schema")
			}
		}
	}
}

// schemaOf decodes one schema. It gives nil for one that is absent or not all literal.
func (s crdSet) schemaOf(kind schema.GroupVersionKind) (*spec.Schema, error) {
	written := s[kind]
	if written.IsNull() || written.HasComputed() || written.HasUnknown() {
		return nil, nil
	}
	decoded := &spec.Schema{}
	text, err := json.Marshal(written.JSON())
	if err == nil {
		err = json.Unmarshal(text, decoded)
	}
	if err != nil {
		return nil, err
	}
	kinds.CompleteCustomSchema(decoded)
	return decoded, nil
}

// nearest returns the kind of the set that was probably meant by one that it lacks.
func (s crdSet) nearest(kind schema.GroupVersionKind) (schema.GroupVersionKind, bool) {
	byName := map[string]schema.GroupVersionKind{}
	for _, other := range slices.SortedFunc(maps.Keys(s), compareKinds) {
		if other.GroupKind() == kind.GroupKind() {
			return other, true
		}
		// Two short kinds of one group differ by few letters, and so do two groups with one kind.
		if other.Group == kind.Group {
			byName[other.Kind] = other
		} else if other.Kind == kind.Kind {
			byName[other.Group] = other
		}
	}
	for _, misspelt := range []string{kind.Kind, kind.Group} {
		if name, found := diag.Nearest(misspelt, slices.Sorted(maps.Keys(byName))); found {
			return byName[name], true
		}
	}
	return schema.GroupVersionKind{}, false
}

func compareKinds(a, b schema.GroupVersionKind) int { return cmp.Compare(a.String(), b.String()) }

// schemaOf returns the schema of a built-in kind or of one in crds, or nil.
func (c *capturing) schemaOf(kind schema.GroupVersionKind) *spec.Schema {
	if builtin := kinds.Schema(kind); builtin != nil {
		return builtin
	}
	if _, decoded := c.customSchemas[kind]; !decoded {
		var err error
		if c.customSchemas[kind], err = c.namedCRDs.schemaOf(kind); err != nil {
			c.report(diag.Errorf(diag.InvalidSchema, "the schema of %s in crds is not valid: %s", kind.Kind, err).At(c.namedCRDs[kind].Place))
		}
	}
	return c.customSchemas[kind]
}

// carriedCRDs returns the CRDs that the graph installs, or that its singletons do.
func (g *Graph) carriedCRDs() crdSet {
	carried := crdSet{}
	for _, requirement := range g.Requirements(policy.Direct, PrerequisiteRequirement) {
		carried.add(requirement.Get("object"))
	}
	for _, node := range g.Nodes {
		if node.Kind == ResourceNode {
			carried.add(node.Desired)
		} else if node.Singleton != nil {
			maps.Copy(carried, node.Singleton.carriedCRDs())
		}
	}
	return carried
}

// checkCarriedCRDs checks the composition against the CRDs that it installs itself.
func (c *capturing) checkCarriedCRDs() {
	carried := c.carriedCRDs()
	carried.add(c.prerequisites...) // They become requirements only once the capture is finished.
	defined := maps.Clone(carried)
	maps.Copy(defined, c.namedCRDs)
	schemas := KindSchemas{}
	for _, node := range c.Nodes {
		kind := node.Identity.GroupVersionKind()
		if node.Desired == nil || node.Kind == ChartNode || c.schemaOf(kind) != nil {
			continue
		}
		if _, isDefined := defined[kind]; !isDefined {
			c.suggestKind(node, defined)
		} else if schemas[kind] == nil {
			schemas[kind], _ = carried.schemaOf(kind) // The API server refuses a malformed CRD, in its own words.
		}
	}
	maps.DeleteFunc(schemas, func(_ schema.GroupVersionKind, s *spec.Schema) bool { return s == nil })
	c.report(c.warningsFrom(schemas, c.status, c.problems)...)
}

func (c *capturing) suggestKind(node Node, defined crdSet) {
	if near, found := defined.nearest(node.Identity.GroupVersionKind()); found {
		c.report(diag.Warningf(diag.UnknownKind, "the composition's CRDs define no %s in %s", node.Identity.Kind, node.Identity.APIVersion).
			On(node.ID, "kind").At(node.Desired.Get("kind").Place).Fix("Did you mean %s in %s?", near.Kind, near.GroupVersion()))
	}
}

// NodesOfOtherCRDs returns a node for each custom kind whose CRD the composition
// does not install. Where it can, it chooses one that has no include_when.
func (c *Composition) NodesOfOtherCRDs() []Node {
	installed, byKind := c.carriedCRDs(), map[schema.GroupVersionKind]Node{}
	for _, node := range c.Nodes {
		kind := node.Identity.GroupVersionKind()
		if _, isInstalled := installed[kind]; node.Desired == nil || node.Kind == ChartNode || isInstalled || kinds.Schema(kind) != nil {
			continue
		}
		if other, taken := byKind[kind]; !taken || len(other.Activation) > 0 {
			byKind[kind] = node
		}
	}
	return slices.SortedFunc(maps.Values(byKind), func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
}

// CheckAgainst checks the templates and expressions against more schemas, such
// as a cluster's. It gives only warnings. The schemas of crds win over these.
func (c *Composition) CheckAgainst(schemas KindSchemas) diag.List {
	return c.warningsFrom(schemas, expr.Object(c.Outputs), c.notes)
}

// warningsFrom checks the types again with schemas that the author has not named in crds,
// and returns what is new. Those schemas may neither refuse a composition nor change its digest.
func (c *Composition) warningsFrom(schemas KindSchemas, status *expr.Value, known diag.List) diag.List {
	if len(schemas) == 0 {
		return nil
	}
	again := newCapturing(&Definition{Status: status, Partial: true}, 0)
	again.Identity, again.Nodes, again.schema = c.Identity, c.Nodes, c.schema
	again.customSchemas = maps.Clone(schemas)
	for kind, named := range c.customSchemas {
		again.customSchemas[kind] = cmp.Or(named, schemas[kind])
	}
	for _, input := range c.Inputs {
		again.readable[input.Name] = input
	}
	again.checkTypes()

	seen := map[string]bool{}
	for _, problem := range placeless(known) {
		seen[problem.Error()] = true
	}
	warnings := slices.DeleteFunc(again.problems.Distinct(), func(d diag.Diagnostic) bool { return seen[d.At(diag.Place{}).Error()] })
	for i := range warnings {
		warnings[i].Severity = diag.SeverityWarning
	}
	return warnings
}
