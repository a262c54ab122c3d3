package plan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// pendingChart is what a ChartNode keeps of its entry, which flattening does not rewrite.
type pendingChart struct {
	*Chart
	entryID string
	// conversions names, by the key of an expression of the values, the conversion to its type if that is int or bool.
	conversions map[string]string
}

// withTypes notes the expressions of the values that give a number or a boolean, for which a plan renders stand-ins of that type.
func (p *pendingChart) withTypes(scope *typecheck.Scope, expressions *expr.Value) *pendingChart {
	conversions := maps.Clone(p.conversions)
	for _, key := range expressions.Keys() {
		expression := expressions.Get(key).Expression
		if expression == nil {
			continue
		}
		found, err := scope.Checker.TypeOf(expression, scope.Types)
		if err == nil && (found.Kind() == cel.IntKind || found.Kind() == cel.BoolKind) {
			conversions[key] = found.TypeName()
		}
	}
	return &pendingChart{p.Chart, p.entryID, conversions}
}

// pendingChartNodes gives the one node that stands for a chart until there is an instance.
func pendingChartNodes(entry Entry, compositionScope policy.Scope) ([]Node, diag.List) {
	var problems diag.List
	chart, metadata := entry.Chart, expr.Ident(expr.InstanceRoot).Select("metadata")
	namespace := cmp.Or(chart.Namespace, metadata.Select("namespace").Value())
	if chart.Namespace == nil && compositionScope == policy.Cluster {
		namespace = expr.UnknownValue()
		problems.Add(diag.Errorf(diag.InvalidArgument, "the composition is cluster-scoped, so the chart has no namespace to fall back on").
			On(entry.ID, "").At(entry.Place.Child("chart")).Fix("Set namespace in chart."))
	}
	// The expressions are numbered, so that each is found again after inlining has changed the shape of others.
	expressions := map[string]*expr.Value{}
	literals := chart.Values.Map(func(leaf *expr.Value) *expr.Value {
		if !leaf.IsComputed() {
			return leaf
		}
		key := strconv.Itoa(len(expressions))
		expressions[key] = leaf
		return expr.String("expression " + key)
	})
	desired := expr.Object(map[string]*expr.Value{
		"chart": expr.String(chart.Package.Name()), "digest": expr.String(chart.Package.Digest()),
		"release_name": cmp.Or(chart.ReleaseName, metadata.Select("name").Value()), "namespace": namespace,
		"kube_version": chart.KubeVersion, "api_versions": chart.APIVersions,
		"values": literals, "expressions": expr.Object(expressions),
	}).At(entry.Place)
	return []Node{{
		ID: entry.ID, Kind: ChartNode, Place: entry.Place, Intent: policy.Intent{Desired: desired, Lifecycle: policy.Owned()},
		pending: &pendingChart{chart, entry.ID, map[string]string{}},
	}}, problems
}

func isPendingChart(node Node) bool { return node.Kind == ChartNode }

// hasPendingCharts reports whether an instance has objects that the composition's nodes do not list.
func (g *Graph) hasPendingCharts() bool { return slices.ContainsFunc(g.Nodes, isPendingChart) }

func refuseChartsOnKRO(nodes []Node) diag.List {
	var problems diag.List
	for _, node := range nodes {
		if isPendingChart(node) || node.Singleton != nil && node.Singleton.hasChartObjects() {
			problems.Add(diag.Errorf(diag.Unsupported, "the kro target cannot render a chart, as one ResourceGraphDefinition serves all instances").
				On(node.ID, "").At(node.Place).Fix("Use %s, or write a template for a HelmRelease of Flux.", policy.Direct.Setting()))
		}
	}
	return problems
}

func (g *Graph) hasChartObjects() bool {
	return slices.ContainsFunc(g.Nodes, func(node Node) bool {
		return node.Chart != nil || node.Singleton != nil && node.Singleton.hasChartObjects()
	})
}
