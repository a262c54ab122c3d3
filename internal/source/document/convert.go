package document

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// MaxAliasExpansion is the most bytes that the aliases of one text may stand
// for. Each value counts as expr.ValueWeight bytes, plus those of its text.
const MaxAliasExpansion = 16 << 20

// converter turns parsed YAML into values.
type converter struct {
	origin   diag.Place
	problems diag.List
	// aliases is the number of aliases that lead to the current node. expanded is
	// the total size of the values that were reached through aliases.
	aliases, expanded int
	// stopped means that a limit was passed, and nothing more is converted.
	stopped bool
	// inManifest is set within a Kubernetes object, where kubectl's rule for repeated keys holds.
	inManifest bool
}

func convert(nodes []*yaml.Node, origin diag.Place) ([]*expr.Value, diag.List) {
	c := converter{origin: origin}
	var documents []*expr.Value
	for _, node := range nodes {
		c.inManifest = holdsManifests(node)
		document := c.value(node, 0)
		if !document.IsNull() {
			documents = append(documents, document)
		}
	}
	return documents, c.problems
}

func (c *converter) place(node *yaml.Node) diag.Place {
	return position(c.origin, node.Line, node.Column)
}

// report leaves out what is found below an alias: it was reported at the anchor.
func (c *converter) report(problem diag.Diagnostic, node *yaml.Node) {
	if c.aliases == 0 && !c.stopped {
		c.problems.Add(problem.At(c.place(node)))
	}
}

func (c *converter) stop(problem diag.Diagnostic) {
	c.problems.Add(problem)
	c.stopped = true
}

// withinLimits checks the limits before a node is converted.
func (c *converter) withinLimits(node *yaml.Node, depth int) bool {
	if c.aliases > 0 {
		c.expanded += expr.ValueWeight + len(node.Value)
	}
	switch {
	case c.stopped:
	case depth >= expr.MaxDepth && (node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode):
		// This also stops an anchor that holds an alias of itself.
		c.stop(TooDeep(c.place(node)))
	case c.expanded > MaxAliasExpansion:
		c.stop(diag.Errorf(diag.LimitExceeded, "the aliases expand to more than the limit of %d MiB", MaxAliasExpansion>>20).
			At(c.place(node)).Fix("Use fewer aliases, or for_each."))
	}
	return !c.stopped
}

func (c *converter) value(node *yaml.Node, depth int) *expr.Value {
	if !c.withinLimits(node, depth) {
		return expr.Null()
	}
	var value *expr.Value
	switch node.Kind {
	case yaml.AliasNode:
		c.aliases++
		defer func() { c.aliases-- }()
		return c.value(node.Alias, depth)
	case yaml.MappingNode:
		value = c.object(node, depth+1)
	case yaml.SequenceNode:
		value = expr.List()
		for _, item := range node.Content {
			value.Items = append(value.Items, c.value(item, depth+1))
		}
	default:
		var err error
		value, err = scalar(node)
		if err != nil {
			c.report(diag.Errorf(diag.InvalidText, "%s", err).Fix("Put it in quotes, to keep it as a string."), node)
			value = expr.String(node.Value)
		}
	}
	value.Place = c.place(node)
	return value
}

func (c *converter) object(node *yaml.Node, depth int) *expr.Value {
	object := expr.Object(nil)
	var merged []*expr.Value
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode, field := node.Content[i], c.value(node.Content[i+1], depth)
		if keyNode.ShortTag() == mergeTag {
			merged = append(merged, c.mergedObjects(field, keyNode)...)
			continue
		}
		key, ok := c.key(keyNode, depth)
		if !ok {
			continue
		}
		if first := object.Fields[key]; first != nil {
			c.reportRepeated(key, first, field, keyNode)
		}
		if field.Kind != expr.LiteralKind {
			// A block starts on the line after its key, and people look for the key.
			field.Place = c.place(keyNode)
		}
		object.Fields[key] = field
	}
	for _, other := range merged {
		for key, field := range other.Fields {
			if object.Fields[key] == nil {
				object.Fields[key] = field
			}
		}
	}
	return object
}

// reportRepeated reports a key that a map has twice. In a manifest the last value wins, as it does for kubectl.
func (c *converter) reportRepeated(key string, first, last *expr.Value, keyNode *yaml.Node) {
	switch {
	case !c.inManifest:
		c.report(diag.Errorf(diag.InvalidText, "the key %q is already set, at line %d", key, first.Place.Line).
			Fix(`Remove one of the two. If they belong to different objects, put a line "---" between those.`), keyNode)
	case !first.Equal(last):
		c.report(diag.Warningf(diag.DuplicateKey, "the key %q is already set, at line %d, and the last value is used, as kubectl does", key, first.Place.Line).
			Fix("Remove one of the two."), keyNode)
	}
}

// holdsManifests reports whether a document is a Kubernetes object, or a list of them.
// Two objects with no "---" between them are not: kubectl would silently drop the first.
func holdsManifests(node *yaml.Node) bool {
	if node.Kind == yaml.SequenceNode {
		return !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return !holdsManifests(item) })
	}
	counts := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		counts[node.Content[i].Value]++
	}
	return counts["apiVersion"] > 0 && counts["kind"] > 0 && (counts["kind"] == 1 || counts["metadata"] <= 1)
}

// mergedObjects returns the objects that a merge key names, in order of precedence.
func (c *converter) mergedObjects(field *expr.Value, keyNode *yaml.Node) []*expr.Value {
	objects := []*expr.Value{field}
	if field.Is(expr.ListKind) {
		objects = field.Items
	}
	for _, object := range objects {
		if !object.Is(expr.ObjectKind) {
			c.report(diag.Errorf(diag.InvalidText, "the merge key << takes an object or a list of objects, not %s", object.TypeName()).
				Fix(`Write "<<" in quotes for a key of that name.`), keyNode)
		}
	}
	return objects
}

func (c *converter) key(node *yaml.Node, depth int) (string, bool) {
	value := c.value(node, depth)
	key, ok := keyText(value)
	if !ok {
		c.report(diag.Errorf(diag.InvalidText, "a key cannot be %s", value.TypeName()).
			Fix("Put it in quotes. If it is a {{ placeholder }}, render the file first."), node)
	}
	if _, isBool := value.Literal.(bool); isBool && key != node.Value {
		c.report(diag.Warningf(diag.AmbiguousKey, "the key %s is read as %q, as kubectl reads it", node.Value, key).
			Fix("Write %q in quotes to keep it.", node.Value), node)
	}
	return key, ok
}
