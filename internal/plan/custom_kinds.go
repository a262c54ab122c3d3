package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// KindSchemas holds the schemas of custom kinds.
type KindSchemas map[schema.GroupVersionKind]*spec.Schema

// schemaCatalog finds the schemas of the built-in kinds, and of those that a composition names in crds.
type schemaCatalog struct {
	named crdSet
	// decoded has a key for each custom kind that was asked for. The schema is nil if there is none.
	decoded KindSchemas
}

func newSchemaCatalog(crds []*expr.Value) schemaCatalog {
	catalog := schemaCatalog{crdSet{}, KindSchemas{}}
	catalog.named.add(crds...)
	return catalog
}

// inherit adds the crds of a flattened composition. The outer composition's own win.
func (c schemaCatalog) inherit(inner schemaCatalog) {
	for kind, written := range inner.named {
		c.named[kind] = cmp.Or(c.named[kind], written)
	}
}

// schemaOf gives nil for a kind that has no schema. It reports one that is not valid the first time only.
func (c schemaCatalog) schemaOf(kind schema.GroupVersionKind) (*spec.Schema, diag.List) {
	if builtin := kinds.Schema(kind); builtin != nil {
		return builtin, nil
	}
	if decoded, asked := c.decoded[kind]; asked {
		return decoded, nil
	}
	decoded, err := c.named.schemaOf(kind)
	c.decoded[kind] = decoded
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.InvalidSchema, "the schema of %s in crds is not valid%s", kind.Kind, failingKeyword(err)).
			At(c.named[kind].Place).Fix("Correct the CRD. kubectl apply --dry-run=server says what is wrong with it.")}
	}
	return decoded, nil
}

var jsonPointer = regexp.MustCompile(`within "(/[^"]*)"`)

// failingKeyword gives " at POINTER" if an error from decoding a schema has a place. The rest of its text is about Go types.
func failingKeyword(err error) string {
	if match := jsonPointer.FindStringSubmatch(err.Error()); match != nil {
		return " at " + match[1]
	}
	return ""
}

// withFallbacks returns a catalog that has the given schemas for the kinds in use that this one has none for.
func (c schemaCatalog) withFallbacks(schemas KindSchemas) schemaCatalog {
	decoded := maps.Clone(schemas)
	for kind, named := range c.decoded {
		decoded[kind] = cmp.Or(named, schemas[kind])
	}
	return schemaCatalog{decoded: decoded}
}

// installedCRDs returns the CRDs among a composition's nodes and prerequisites, and among those of its singletons.
func installedCRDs(nodes []Node, prerequisites []*expr.Value) crdSet {
	installed := crdSet{}
	for _, node := range nodes {
		if node.Kind == ResourceNode {
			installed.add(node.Desired)
		} else if node.Singleton != nil {
			maps.Copy(installed, installedCRDs(node.Singleton.Nodes, node.Singleton.prerequisites()))
		}
	}
	installed.add(prerequisites...)
	return installed
}

// checkInstalledCRDs checks a composition against the CRDs that it installs itself, and gives only
// warnings. Those CRDs are part of the configuration, so what the checker rewrites by their types is kept.
// The checker must have run before, and so have decoded the schemas that are in use.
func checkInstalledCRDs(checker typeChecker) diag.List {
	installed := installedCRDs(checker.nodes, checker.prerequisites)
	defined := maps.Clone(installed)
	maps.Copy(defined, checker.kinds.named)
	var warnings diag.List
	schemas := KindSchemas{}
	for _, node := range checker.nodes {
		kind := node.Identity.GroupVersionKind()
		if !node.isObject() || kinds.Schema(kind) != nil || checker.kinds.decoded[kind] != nil {
			continue
		}
		if _, isDefined := defined[kind]; !isDefined {
			warnings.Add(suggestKind(node, defined)...)
		} else if schemas[kind] == nil {
			schemas[kind], _ = installed.schemaOf(kind) // The API server refuses a malformed CRD, in its own words.
		}
	}
	maps.DeleteFunc(schemas, func(_ schema.GroupVersionKind, s *spec.Schema) bool { return s == nil })
	return append(warnings, checker.warningsWith(schemas, checker.problems)...)
}

func suggestKind(node Node, defined crdSet) diag.List {
	near, found := defined.nearest(node.Identity.GroupVersionKind())
	if !found {
		return nil
	}
	return diag.List{diag.Warningf(diag.UnknownKind, "the composition's CRDs define no %s in %s", node.Identity.Kind, node.Identity.APIVersion).
		On(node.ID, "kind").At(node.Desired.Get("kind").Where()).Fix("Did you mean %s in %s?", near.Kind, near.GroupVersion())}
}

// NodesOfOtherCRDs returns a node for each custom kind whose CRD the composition
// does not install. Where it can, it chooses one that has no include_when.
func (c *Composition) NodesOfOtherCRDs() []Node {
	installed, byKind := installedCRDs(c.Nodes, c.prerequisites()), map[schema.GroupVersionKind]Node{}
	for _, node := range c.Nodes {
		kind := node.Identity.GroupVersionKind()
		if _, isInstalled := installed[kind]; !node.isObject() || isInstalled || kinds.Schema(kind) != nil {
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
	// The checker rewrites nodes, and a cluster's answer must not change the composition.
	nodes := slices.Clone(c.Nodes)
	checker := typeChecker{
		declarations: declarations{schema: c.schema, scope: c.Identity.Scope, inputs: c.Inputs, nodes: nodes, kinds: schemaCatalog{decoded: c.customSchemas}},
		status:       expr.Object(c.Outputs),
	}
	return checker.warningsWith(schemas, c.notes)
}
