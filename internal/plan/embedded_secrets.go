package plan

import (
	"regexp"
	"slices"

	"github.com/google/cel-go/common/operators"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// harmlessKey matches the keys that often stand beside a password, and hold no secret themselves.
var harmlessKey = regexp.MustCompile(`(?i)(^|[-_.])(name|project|user|username|host|hostname|port|db|dbname|database|type|provider|region|bucket|sslmode)$`)

// EmbeddedSecrets lists, as ID.KEY, the values of Secrets that anyone who reads the composition can see: those with
// literal text, an ordinary input or a default, and no secret from elsewhere. c is the capture of d.
// Both are searched, since aspects and nested specs can bring in such a value, and can also hide one.
func EmbeddedSecrets(d *Definition, c *Composition) []string {
	found := append(embeddedInDefinition(d), embeddedInGraph(&c.Graph, c.Inputs, defaultsOf(c.Schemas.Spec.OpenAPI))...)
	slices.Sort(found)
	return slices.Compact(found)
}

func embeddedInDefinition(d *Definition) []string {
	search := secretSearch{inputs: d.Inputs}
	if parsed, _ := specschema.Parse(d.Schema, d.Types); parsed != nil {
		search.written = defaultsOf(parsed.OpenAPI)
	}
	var found []string
	search.addObjects(d.Prerequisites)
	for _, entry := range d.Entries {
		search.addObjects(entry.Manifests)
		search.nodes = append(search.nodes,
			Node{ID: entry.ID, Intent: policy.Intent{Desired: entry.Template, Iteration: entry.ForEach}},
			Node{ID: entry.ID, Intent: policy.Intent{Desired: entry.ExternalRef}})
		if entry.Nested != nil {
			for _, inner := range embeddedInDefinition(entry.Nested.Definition) {
				found = append(found, joinID(entry.ID, inner))
			}
		}
	}
	return append(found, search.run()...)
}

func embeddedInGraph(g *Graph, inputs []Input, written []expr.Path) []string {
	found := secretSearch{nodes: g.Nodes, inputs: inputs, written: written}.run()
	for _, node := range g.Nodes {
		if node.Singleton == nil {
			continue
		}
		// A singleton's whole spec is written in the composition that uses it.
		for _, inner := range embeddedInGraph(&node.Singleton.Graph, nil, []expr.Path{expr.Keys("spec")}) {
			found = append(found, joinID(node.ID, inner))
		}
	}
	return found
}

// defaultsOf lists the paths of the spec fields that have a default with content.
func defaultsOf(spec *extv1.JSONSchemaProps) []expr.Path {
	var paths []expr.Path
	specschema.Walk(spec, func(path expr.Path, field *extv1.JSONSchemaProps) {
		if field.Default != nil && !slices.Contains([]string{`""`, "{}", "[]"}, string(field.Default.Raw)) {
			paths = append(paths, expr.Keys("spec").Join(path...))
		}
	})
	return paths
}

// secretSearch looks through the nodes of one composition.
type secretSearch struct {
	nodes  []Node
	inputs []Input
	// written holds the paths of the instance whose values are written in the composition.
	written []expr.Path
}

func (s *secretSearch) addObjects(objects []*expr.Value) {
	for i, id := range objectIDs(objects) {
		s.nodes = append(s.nodes, Node{ID: id, Intent: policy.Intent{Desired: objects[i]}})
	}
}

func (s secretSearch) run() []string {
	var found []string
	for _, node := range s.nodes {
		if !isSecret(node) {
			continue
		}
		for _, field := range kinds.SecretFields {
			for path, value := range node.Desired.Get(field).Leaves() {
				key := field // if one expression gives the whole map
				if len(path) > 0 {
					key = path[0].Key
				}
				if !harmlessKey.MatchString(key) && s.isEmbedded(withIteratedLists(value, node.Intent)) {
					found = append(found, node.ID+"."+key)
				}
			}
		}
	}
	return found
}

func isSecret(node Node) bool { return kinds.IsSecret(typeOf(node.Desired).GroupKind()) }

// isEmbedded is false for a value with a real secret in it. The text around that, such as the rest of a URL, is no secret.
func (s secretSearch) isEmbedded(sources *expr.Value) bool {
	references := sources.References()
	return !slices.ContainsFunc(references, s.readsSecret) && (sources.Contains(holdsText) || slices.ContainsFunc(references, s.readsWritten))
}

func (s secretSearch) readsSecret(reference expr.Reference) bool {
	if reference.Root == expr.InstanceRoot {
		return reference.Path.HasPrefix(instanceUID)
	}
	return s.readsInput(reference, SensitiveInput) || slices.ContainsFunc(kinds.SecretData, reference.Path.Overlaps) &&
		slices.ContainsFunc(s.nodes, func(node Node) bool { return node.ID == reference.Root && isSecret(node) })
}

func (s secretSearch) readsWritten(reference expr.Reference) bool {
	return s.readsInput(reference, OrdinaryInput) || reference.Root == expr.InstanceRoot && slices.ContainsFunc(s.written, reference.Path.Overlaps)
}

func (s secretSearch) readsInput(reference expr.Reference, kind InputKind) bool {
	return reference.Root == expr.InputsRoot && slices.ContainsFunc(s.inputs, func(input Input) bool {
		return input.Kind == kind && reference.Path.Overlaps(expr.Keys(input.Name))
	})
}

// holdsText reports whether a leaf is, or is computed from, a text that is not empty. An unknown one is judged later.
func holdsText(leaf *expr.Value) bool {
	term, known := leaf.Term()
	return known && hasTextConstant(term)
}

func hasTextConstant(term *expr.Term) bool {
	if term.IsCall(operators.Index) || term.IsCall(operators.OptIndex) {
		return hasTextConstant(term.Args[0]) // a key is no part of the value
	}
	switch constant := term.Const.(type) {
	case string:
		return constant != ""
	case []byte:
		return len(constant) > 0
	default:
		return slices.ContainsFunc(term.Args, hasTextConstant)
	}
}
