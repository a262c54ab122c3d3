package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Composition shows what a composition takes, makes and gives.
func Composition(c *plan.Composition) []terminal.Line {
	lines := terminal.Table("", append(identity(c.Identity), property("Target", string(c.Target)), property("Digest", c.Digest)))
	lines = append(lines, section("Spec", specFields(c.Schemas.Spec.OpenAPI))...)
	return append(lines, graph(c.Graph, c.Inputs)...)
}

// Plan shows an instance's desired-state plan.
func Plan(p *plan.Plan) []terminal.Line {
	head := append(identity(p.Composition), property("Instance", instanceName(p.Instance)))
	lines := terminal.Table("", append(head, digests(artifact.Digests{SemanticContent: p.SemanticContent, PlanIdentity: p.PlanIdentity})...))
	spec, _ := p.Spec.JSON().(map[string]any)
	lines = append(lines, tree("Spec", spec)...)
	return append(lines, graph(p.Graph, p.Inputs)...)
}

// Artifacts shows what an executor does for an instance, in order.
func Artifacts(p *artifact.Plan) []terminal.Line {
	head := []terminal.Line{property("ID", p.Owner.ID()), property("Target", string(p.Compiler.Target))}
	return append(terminal.Table("", append(head, digests(p.Digests)...)), section("Steps", stepRows("", p))...)
}

// stepRows has a row for each step, and for those inside a singleton. Each id follows the prefix.
func stepRows(prefix string, p *artifact.Plan) []terminal.Line {
	var table []terminal.Line
	for _, r := range p.Resources {
		table = append(table, terminal.Row(terminal.Plain, prefix+r.ID, string(r.Operation), string(r.Role), kindOrCommand(r.Intent, r.Hook)))
		if r.Singleton != nil {
			table = append(table, stepRows(prefix+artifact.SingletonKey(r.ID, ""), r.Singleton)...)
		}
	}
	return table
}

func identity(id plan.CompositionIdentity) []terminal.Line {
	return []terminal.Line{
		property("Composition", id.Name),
		property("Kind", fmt.Sprintf("%s (%s, %s)", id.Kind, id.APIVersion, id.Scope)),
		property("Revision", cmp.Or(id.Revision.Value, "none, so it can only be previewed")),
	}
}

func instanceName(instance plan.InstanceIdentity) string {
	name, _ := instance.Name.Text()
	if namespace, ok := instance.Namespace.Text(); ok {
		return namespace + "/" + name
	}
	return name
}

func specFields(schema *extv1.JSONSchemaProps) []terminal.Line {
	var table []terminal.Line
	required := map[string]bool{}
	specschema.Walk(schema, func(path expr.Path, field *extv1.JSONSchemaProps) {
		for _, name := range field.Required {
			required[path.Key(name).String()] = true
		}
		note := ""
		switch {
		case len(path) == 0:
			return
		case field.Default != nil:
			note = "default " + string(field.Default.Raw)
		case required[path.String()]:
			note = "required"
		}
		table = append(table, append(terminal.Row(terminal.Plain, path.String(), cmp.Or(field.Type, "any"), note), terminal.Faint.Of(field.Description)))
	})
	return table
}

func graph(g plan.Graph, inputs []plan.Input) []terminal.Line {
	var inputRows []terminal.Line
	for _, input := range inputs {
		row := terminal.Row(terminal.Plain, input.Name, string(input.Kind))
		if input.Requirement != nil {
			row = append(row, terminal.Plain.Of("outputs: "+strings.Join(input.Requirement.Outputs, ", ")))
		}
		inputRows = append(inputRows, row)
	}
	status, _ := expr.Object(g.Outputs).JSON().(map[string]any)
	return slices.Concat(section("Inputs", inputRows), section("Nodes", nodeRows("", g)), tree("Status", status))
}

// nodeRows includes the nodes inside a singleton, so that no hook's command goes unseen.
func nodeRows(prefix string, g plan.Graph) []terminal.Line {
	var nodes []terminal.Line
	predecessors := map[string][]string{}
	for _, edge := range g.Edges {
		if edge.OrdersCreation() && !slices.Contains(predecessors[edge.To], edge.From) {
			predecessors[edge.To] = append(predecessors[edge.To], edge.From)
		}
	}
	for _, node := range g.Nodes {
		row := terminal.Row(terminal.Plain, prefix+node.ID, string(node.Kind), kindOrCommand(node.Intent, node.Hook))
		if before := predecessors[node.ID]; before != nil {
			row = append(row, terminal.Faint.Of("after "+strings.Join(before, ", ")))
		}
		nodes = append(nodes, row)
		if node.Singleton != nil {
			nodes = append(nodes, nodeRows(prefix+artifact.SingletonKey(node.ID, ""), node.Singleton.Graph)...)
		}
	}
	return nodes
}

// kindOrCommand names the kind of a node's objects, or the command of a hook.
func kindOrCommand(intent policy.Intent, hook *policy.Hook) string {
	if hook != nil {
		return inline(hook.Command)
	}
	return intent.Identity.Kind
}
