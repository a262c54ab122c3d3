package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var arrows = map[policy.EdgeKind]string{
	policy.OutputEdge:      "-->",
	policy.ExistenceEdge:   "-.->",
	policy.ReadyEdge:       "==>",
	policy.OwnershipEdge:   "--o",
	policy.DeleteAfterEdge: "--x",
}

var shapes = map[plan.NodeKind]string{
	plan.ResourceNode:  `["%s"]`,
	plan.ExternalNode:  `(["%s"])`,
	plan.SingletonNode: `[["%s"]]`,
	plan.HookNode:      `{{"%s"}}`,
	plan.ChartNode:     `[/"%s"/]`,
}

// Mermaid draws a composition's nodes and typed edges. An arrow points from
// what is made first, and deleted last.
func Mermaid(c *plan.Composition) string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	// An id such as "end" would be a keyword to Mermaid.
	vertices := map[string]string{}
	for i, node := range c.Nodes {
		vertices[node.ID] = fmt.Sprintf("n%d", i)
		fmt.Fprintf(&out, "  %s"+shapes[node.Kind]+"\n", vertices[node.ID], asLabel(node.ID)+"<br>"+asLabel(caption(node)))
	}
	for _, edge := range c.Edges {
		label := strings.TrimSuffix(string(edge.Kind)+": "+edge.Output, ": ")
		fmt.Fprintf(&out, "  %s %s|\"%s\"| %s\n", vertices[edge.From], arrows[edge.Kind], asLabel(label), vertices[edge.To])
	}
	return out.String()
}

func caption(node plan.Node) string {
	words := []string{node.Identity.Kind}
	if node.Kind != plan.ResourceNode {
		words = append(words, string(node.Kind))
	}
	if node.IsCollection() {
		words = append(words, "collection")
	}
	if len(node.Activation) > 0 {
		words = append(words, "conditional")
	}
	return strings.TrimPrefix(strings.Join(words, ", "), ", ")
}

var markup = regexp.MustCompile(`[^A-Za-z0-9 .,:/-]`)

// asLabel writes whatever Mermaid or HTML could take for markup as an entity.
func asLabel(text string) string {
	return markup.ReplaceAllStringFunc(text, func(character string) string { return fmt.Sprintf("#%d;", []rune(character)[0]) })
}
