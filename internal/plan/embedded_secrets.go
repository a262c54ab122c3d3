package plan

import (
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// EmbeddedSecrets lists the ids of the Secrets that have a value which can be read off the
// composition itself: a literal, or the default of a spec field. Prerequisites and singletons count too.
func (g *Graph) EmbeddedSecrets() []string {
	var ids []string
	for _, inputs := range g.Requirements(policy.Direct, PrerequisiteRequirement) {
		if id, _ := inputs.Get("id").Text(); embedsSecret(policy.Intent{Desired: inputs.Get("object")}, nil) {
			ids = append(ids, id)
		}
	}
	defaults := g.specDefaults()
	for _, node := range g.Nodes {
		if embedsSecret(node.Intent, defaults) || node.Singleton != nil && node.Singleton.embedsSecrets() {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// embedsSecrets also counts the spec, which for a singleton stands in the composition that uses it.
func (p *Plan) embedsSecrets() bool {
	wholeSpec := []expr.Path{expr.Keys("spec")}
	return len(p.EmbeddedSecrets()) > 0 || slices.ContainsFunc(p.Nodes, func(node Node) bool { return embedsSecret(node.Intent, wholeSpec) })
}

// embedsSecret takes the paths of the instance whose values stand in the composition.
func embedsSecret(intent policy.Intent, embedded []expr.Path) bool {
	if !kinds.IsSecret(typeOf(intent.Desired).GroupKind()) {
		return false
	}
	readsEmbedded := func(reference expr.Reference) bool {
		return reference.Root == expr.InstanceRoot && slices.ContainsFunc(embedded, reference.Path.Overlaps)
	}
	for _, value := range expr.List(intent.Desired.Get("data"), intent.Desired.Get("stringData")).Leaves() {
		sources := withIteratedLists(value, intent)
		if !comesFromElsewhere(value, intent) && (sources.Contains(holdsText) || slices.ContainsFunc(sources.References(), readsEmbedded)) {
			return true
		}
	}
	return false
}

// specDefaults lists the paths of the spec fields that have a default with content.
func (g *Graph) specDefaults() []expr.Path {
	var paths []expr.Path
	specschema.Walk(g.Schemas.Spec.OpenAPI, func(path expr.Path, field *extv1.JSONSchemaProps) {
		if field.Default != nil && !slices.Contains([]string{`""`, "{}", "[]"}, string(field.Default.Raw)) {
			paths = append(paths, expr.Keys("spec").Join(path...))
		}
	})
	return paths
}

// holdsText reports whether a leaf is, or is computed from, a text that is not empty. An unknown one is judged later.
func holdsText(leaf *expr.Value) bool {
	term, known := leaf.Term()
	return known && hasTextConstant(term)
}

func hasTextConstant(term *expr.Term) bool {
	switch constant := term.Const.(type) {
	case string:
		return constant != ""
	case []byte:
		return len(constant) > 0
	default:
		return slices.ContainsFunc(term.Args, hasTextConstant)
	}
}

// comesFromElsewhere reports whether a Secret's data reads more than the configuration:
// a sensitive input, another object, or the instance's UID.
func comesFromElsewhere(data *expr.Value, intent policy.Intent) bool {
	return slices.ContainsFunc(withIteratedLists(data, intent).References(), func(reference expr.Reference) bool {
		if reference.Root == expr.InstanceRoot {
			return reference.Path.HasPrefix(expr.Keys("metadata", "uid"))
		}
		return !intent.IsIterator(reference.Root)
	})
}

// withIteratedLists returns a list of the value, and the lists whose items it reads.
func withIteratedLists(value *expr.Value, intent policy.Intent) *expr.Value {
	sources := expr.List(value)
	for _, iterator := range intent.Iteration {
		if slices.Contains(value.Roots(), iterator.Name) {
			sources.Items = append(sources.Items, iterator.List)
		}
	}
	return sources
}

// AllowsInlineSecrets reports whether the definition, or one that is nested in it, sets allow_inline_secrets.
func (d *Definition) AllowsInlineSecrets() bool {
	return d.AllowInlineSecrets || slices.ContainsFunc(d.Entries, func(entry Entry) bool {
		return entry.Nested != nil && entry.Nested.Definition.AllowsInlineSecrets()
	})
}
