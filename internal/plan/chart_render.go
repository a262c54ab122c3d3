package plan

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// renderedCharts holds the charts of one instance.
type renderedCharts struct {
	// byID is by the id of the ChartNode. An inactive chart is nil.
	byID map[string]*renderedChart
	// prefix is what flattening puts before the ids of the composition that is being captured.
	prefix         string
	namespace      *expr.Value
	secretsVersion string
}

type renderedChart struct {
	*RenderedChart
	release policy.Release
	// reads lists the nodes that the chart's arguments refer to.
	reads []string
	// given holds the strings of the values, which are in the configuration.
	given []string
}

// qualified gives the id that a node of the composition being captured has in the outermost one.
func (r *renderedCharts) qualified(id string) string {
	if r.prefix == "" {
		return id
	}
	return joinID(r.prefix, id)
}

// within gives the charts as a nested composition sees them. A singleton renders its own.
func (r *renderedCharts) within(entry Entry) *renderedCharts {
	if r == nil || entry.isSingleton() {
		return nil
	}
	inner := *r
	inner.prefix = r.qualified(entry.ID)
	return &inner
}

func (r *renderedCharts) anyInactive() bool {
	return r != nil && slices.Contains(slices.Collect(maps.Values(r.byID)), nil)
}

// planWithCharts renders the charts for the instance of p, and plans the instance again with
// their objects. While an argument of a chart is unknown there is no plan, and no error.
func (c *Composition) planWithCharts(p *Plan, in Instance) (*Plan, diag.List) {
	scope, err := c.chartScope(p, in)
	if err != nil {
		return nil, diag.From(err, diag.InvalidSchema)
	}
	charts := &renderedCharts{byID: map[string]*renderedChart{}, namespace: p.Instance.Namespace}
	charts.secretsVersion, _ = in.ChartSecretsVersion.Text()
	var problems diag.List
	complete := !in.ChartSecretsVersion.IsUnknown()
	for _, node := range c.Nodes {
		if !isPendingChart(node) {
			continue
		}
		if anyIsFalse(node.Activation, scope) {
			charts.byID[node.ID] = nil
			continue
		}
		rendered, found := c.renderChart(node, scope)
		problems.Add(found...)
		charts.byID[node.ID], complete = rendered, complete && rendered != nil
	}
	if !complete {
		return nil, problems
	}
	expanded, found := captureOutermost(c.definition, charts)
	// The composition has given its own warnings already.
	problems.Add(slices.DeleteFunc(found, func(d diag.Diagnostic) bool {
		return slices.ContainsFunc(c.notes, func(note diag.Diagnostic) bool { return note.Code == d.Code && note.Message == d.Message })
	})...)
	if expanded == nil {
		return nil, problems
	}
	planned, found := expanded.Plan(in)
	if planned != nil {
		planned.Entries = expanded.Entries
	}
	return planned, append(problems, found...)
}

// chartScope holds what is known at plan time of all that a chart's arguments may read.
func (c *Composition) chartScope(p *Plan, in Instance) (expr.Scope, error) {
	scope, err := p.scope()
	if err != nil {
		return nil, err
	}
	inputs := map[string]any{}
	for _, input := range c.Inputs {
		switch input.Kind {
		case SensitiveInput:
			inputs[input.Name] = expr.Masked{}
		case ArtifactInput:
			inputs[input.Name] = in.Artifacts.Get(input.Name).JSON()
			if in.Artifacts.IsUnknown() {
				inputs[input.Name] = expr.Unknown{}
			}
		case OrdinaryInput:
		}
	}
	if len(inputs) > 0 {
		scope[expr.InputsRoot] = expr.Variable{Data: inputs}
	}
	for _, node := range c.Nodes {
		scope[node.ID] = node.asWritten(scope, p.Instance.Namespace)
	}
	return scope, nil
}

// asWritten gives what a node's template sets as the known part of its object.
func (n *Node) asWritten(scope expr.Scope, instanceNamespace *expr.Value) expr.Variable {
	live := expr.Variable{Data: expr.Symbolic{}}
	if n.Kind != ResourceNode && n.Kind != ExternalNode || n.IsCollection() {
		return live
	}
	desired := n.Desired
	if n.Lifecycle.Management == policy.ReferenceOnly {
		desired = n.Identity.Outline()
	}
	if n.Identity.Scope == policy.Namespaced && n.Identity.Namespace == nil {
		desired = desired.WithPath(instanceNamespace, "metadata", "namespace")
	}
	object, err := desired.Eval(scope)
	if err != nil {
		return live // The preview reports it.
	}
	for _, path := range n.SensitivePaths {
		object = path.Replace(object, func(any) (any, bool) { return expr.Masked{}, true })
	}
	return expr.Variable{Data: object, Schema: kinds.Schema(n.Identity.GroupVersionKind()), Partial: true}
}

// renderChart gives nil after an error, and while an argument is unknown.
func (c *Composition) renderChart(node Node, scope expr.Scope) (*renderedChart, diag.List) {
	arguments := chartArguments{node: node, scope: scope}
	request := ChartRequest{
		Release: policy.Release{Chart: node.pending.Package.Name(), Name: arguments.text("release_name"), Namespace: arguments.text("namespace")},
		Values:  arguments.values(), KubeVersion: arguments.text("kube_version"),
		APIVersions: slices.Concat(arguments.texts("api_versions"), APIVersionsOf(slices.Concat(c.definition.CRDs, c.definition.Prerequisites, objectsOf(c.Nodes)))),
		SecretsID:   node.pending.entryID, Place: node.Place.Child("chart"),
	}
	if arguments.problems.HasErrors() || arguments.unknown || request.Values.HasUnknown() {
		return nil, arguments.problems
	}
	objects, problems := node.pending.Package.Render(request)
	for i := range problems {
		problems[i].Node = node.ID
	}
	if objects == nil {
		return nil, problems
	}
	rendered := &renderedChart{RenderedChart: objects, release: request.Release, reads: node.Desired.Roots()}
	for _, leaf := range request.Values.Leaves() {
		if text, isText := leaf.Text(); isText {
			rendered.given = append(rendered.given, text)
		}
	}
	return rendered, problems
}
