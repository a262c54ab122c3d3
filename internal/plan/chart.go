package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// A chart is captured twice. For the composition it is one ChartNode, whose
// expressions are checked, inlined and flattened like any others. For an instance
// those are evaluated, the chart is rendered, and the whole definition is captured
// again with the rendered objects in the node's place.

// DefaultKubeVersion is the version of Kubernetes that charts are told of by default.
const DefaultKubeVersion = "v1.36.0"

// Chart is the body of an entry that renders a Helm chart.
type Chart struct {
	Package ChartPackage
	// Values is a list of objects and YAML texts, or of expressions that give those.
	Values *expr.Value
	// ReleaseName and Namespace are nil for the instance's.
	ReleaseName, Namespace *expr.Value
	KubeVersion            *expr.Value
	APIVersions            *expr.Value
}

// ChartPackage is a chart that has been read. The engine provides it.
type ChartPackage interface {
	Name() string
	Digest() string
	// Render is a pure function. It gives nil after an error.
	Render(ChartRequest) (*RenderedChart, diag.List)
}

// ChartRequest is what a chart is rendered with.
type ChartRequest struct {
	Release policy.Release
	// Values is a list of objects and YAML texts. An expression in an object is one that only the apply can compute.
	// It gives a string, unless it is a call of int() or bool().
	Values      *expr.Value
	KubeVersion string
	// APIVersions are served besides the built-in ones.
	APIVersions []string
	// SecretsID is the id of the node from whose data the fields are read that only the apply can render.
	SecretsID string
	Place     diag.Place
}

// RenderedChart is a chart's objects, in Helm's order.
type RenderedChart struct {
	// CRDs are those of the crds folders.
	CRDs, Objects []*expr.Value
	Hooks         []RenderedHook
	// Late is nil if the plan knows every field.
	Late  *LateFields
	Probe policy.CapabilityProbe
}

// RenderedHook is an install, upgrade or delete hook.
type RenderedHook struct {
	Object *expr.Value
	policy.HelmHook
}

// LateFields describes the fields that only the apply can render.
type LateFields struct {
	// Inputs holds the expressions of the request's values, by a key of the Secret.
	Inputs *expr.Value
	// Digest changes with what the fields are made of, other than secrets.
	Digest   string
	Renderer policy.LateRenderer
}

// pendingChart is what a ChartNode keeps of its entry, which flattening does not rewrite.
type pendingChart struct {
	*Chart
	entryID string
	// conversions names, by the key of an expression of the values, the conversion to its type if that is int or bool.
	conversions map[string]string
}

// noteTypes finds the expressions of the values that give a number or a boolean, for which a plan renders stand-ins of that type.
func (p *pendingChart) noteTypes(scope *typecheck.Scope, expressions *expr.Value) {
	for _, key := range expressions.Keys() {
		expression := expressions.Get(key).Expression
		if expression == nil {
			continue
		}
		found, err := scope.Checker.TypeOf(expression, scope.Types)
		if err == nil && (found.Kind() == cel.IntKind || found.Kind() == cel.BoolKind) {
			p.conversions[key] = found.TypeName()
		}
	}
}

// chartNode gives the node that stands for a chart until there is an instance.
func (c *capturing) chartNode(entry Entry) Node {
	chart, metadata := entry.Chart, expr.Ident(expr.InstanceRoot).Select("metadata")
	namespace := cmp.Or(chart.Namespace, metadata.Select("namespace").Value())
	if chart.Namespace == nil && c.Identity.Scope == policy.Cluster {
		namespace = expr.UnknownValue()
		c.report(diag.Errorf(diag.InvalidArgument, "the composition is cluster-scoped, so the chart has no namespace to fall back on").
			On(entry.ID, "").At(entry.Place.Child("chart")).Fix("Set namespace in chart."))
	}
	// Each expression has a key of its own, so that its result is found again whatever became of the others.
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
	return Node{
		ID: entry.ID, Kind: ChartNode, Place: entry.Place, Intent: policy.Intent{Desired: desired, Lifecycle: policy.Owned()},
		pending: &pendingChart{chart, entry.ID, map[string]string{}},
	}
}

func isPendingChart(node Node) bool { return node.Kind == ChartNode }

// HasCharts reports whether an instance has objects that the composition's nodes do not list.
func (g *Graph) HasCharts() bool { return slices.ContainsFunc(g.Nodes, isPendingChart) }

// lacksChartObjects reports whether an aspect or an option may be meant for an object that is not there.
func (c *capturing) lacksChartObjects() bool { return c.HasCharts() || c.charts.anyInactive() }

func (c *capturing) refuseChartsOnKRO() {
	if c.Target != policy.KRO {
		return
	}
	for _, node := range c.Nodes {
		if isPendingChart(node) || node.Singleton != nil && node.Singleton.hasChartObjects() {
			c.report(diag.Errorf(diag.Unsupported, "the kro target cannot render a chart, as one ResourceGraphDefinition serves all instances").
				On(node.ID, "").At(node.Place).Fix("Use %s, or write a template for a HelmRelease of Flux.", policy.Direct.Setting()))
		}
	}
}

func (g *Graph) hasChartObjects() bool {
	return slices.ContainsFunc(g.Nodes, func(node Node) bool {
		return node.Chart != nil || node.Singleton != nil && node.Singleton.hasChartObjects()
	})
}

// warnOfHelmHooks is for literal manifests, in which a hook is an object like any other.
func (c *capturing) warnOfHelmHooks(entry Entry) {
	for _, object := range entry.Manifests {
		events, isHook := object.Get("metadata", "annotations", policy.HelmHookAnnotation).Text()
		if !isHook {
			continue
		}
		name, _ := object.Get("metadata", "name").Text()
		c.report(diag.Warningf(diag.ChartHook, "the %s %q is a Helm hook for %s, and here it is applied at once like any other object", typeOf(object).Kind, name, events).
			On(entry.ID, "").At(object.Place.Or(entry.Place)).Fix("Use an entry with chart, which runs hooks as Helm does, or render with helm template --no-hooks."))
	}
}
