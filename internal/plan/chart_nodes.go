package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// chartBuilder makes the nodes of one rendered chart.
type chartBuilder struct {
	expansion
	entry  Entry
	chart  *renderedChart
	charts *renderedCharts
	// scopes are those of the custom kinds that the chart, or the composition's crds, define.
	scopes map[schema.GroupKind]policy.Scope
	// last holds the ids that the next stage follows.
	last []string
}

// expandChart gives the chart's objects in Helm's order: CRDs, the hooks that come
// before, the objects kind by kind, and the record, whose write runs the hooks that come after.
// crds is the composition's argument, and earlier are the nodes of the entries before this one.
func expandChart(entry Entry, charts *renderedCharts, crds []*expr.Value, earlier []Node) (expansion, diag.List) {
	chart := charts.byID[charts.qualified(entry.ID)]
	if chart == nil {
		return expansion{}, nil
	}
	b := chartBuilder{entry: entry, chart: chart, charts: charts, scopes: definedScopes(slices.Concat(crds, chart.Objects, chart.CRDs))}
	objects, problems := b.objectNodes(earlier)
	// The chart's Secrets and hooks may be in a Namespace that it creates.
	isEarly := func(node Node) bool {
		return node.Chart.Is(policy.ChartCRD) || kinds.IsNamespace(typeOf(node.Desired).GroupKind())
	}
	if b.chart.Late != nil {
		b.nodes = append(b.nodes, b.secretsNode())
	}
	b.stage(slices.DeleteFunc(slices.Clone(objects), func(node Node) bool { return !isEarly(node) })...)
	objects = slices.DeleteFunc(objects, isEarly)
	if b.chart.Late != nil {
		b.last = append(b.last, b.entry.ID) // its write fails if the real secrets give other objects than the plan has
	}
	hooks := b.hookNodes()
	if len(hooks) > 0 {
		b.stagePreHooks(hooks)
	}
	for len(objects) > 0 {
		kind := typeOf(objects[0].Desired).Kind
		end := slices.IndexFunc(objects, func(node Node) bool { return typeOf(node.Desired).Kind != kind })
		if end < 0 {
			end = len(objects)
		}
		// The others of a kind follow its first object, so that two kinds are not joined by an edge for each pair.
		b.stage(objects[0])
		b.stage(objects[1:end]...)
		objects = objects[end:]
	}
	if len(hooks) > 0 {
		for _, hook := range hooks {
			b.last = append(b.last, hook.ID)
		}
		b.stage(b.recordNode())
	}
	b.followReads()
	return b.expansion, problems
}

// stage adds nodes that are written after those of the stage before.
func (b *chartBuilder) stage(nodes ...Node) {
	if len(nodes) == 0 {
		return
	}
	before := b.last
	b.last = nil
	for _, node := range nodes {
		for _, id := range before {
			b.edges = append(b.edges, policy.Edge{Kind: policy.ExistenceEdge, From: id, To: node.ID})
		}
		b.nodes, b.last = append(b.nodes, node), append(b.last, node.ID)
	}
}

// stagePreHooks adds the hooks, and the step that runs those that come before the objects.
func (b *chartBuilder) stagePreHooks(hooks []Node) {
	b.nodes = append(b.nodes, hooks...)
	for _, hook := range hooks {
		// The step also stores the delete hooks, so it follows all hooks but the later ones of a kind that may not be served yet.
		_, isBuiltIn := kinds.Scope(typeOf(hook.Desired).GroupKind())
		if isBuiltIn || slices.ContainsFunc(hook.Chart.Hook.Events, policy.HookEvent.PrecedesWrites) {
			b.last = append(b.last, hook.ID)
		}
	}
	step := hookNode(joinID(b.entry.ID, "preHooks"), &policy.Hook{Command: []string{}, SatisfiedExternally: true}, b.entry.Place)
	step.Chart = b.member(policy.ChartPreHooks)
	b.stage(step)
}

// followReads makes the whole chart follow the nodes that its arguments read, and be inactive with them.
func (b *chartBuilder) followReads() {
	for _, node := range b.nodes {
		for _, root := range b.chart.reads {
			b.chartReads = append(b.chartReads, policy.Edge{Kind: policy.OutputEdge, From: root, To: b.charts.qualified(node.ID), Output: "metadata.name"})
		}
	}
}

func (b *chartBuilder) member(part policy.ChartPart) *policy.ChartMember {
	return &policy.ChartMember{Release: b.chart.release, Part: part, Probe: b.chart.Probe}
}

func (b *chartBuilder) objectNodes(earlier []Node) ([]Node, diag.List) {
	objects, problems := asKubectlApplies(b.inNamespace(slices.Concat(b.chart.CRDs, b.chart.Objects)))
	var nodes []Node
	for i, id := range b.ids("", objects) {
		node := b.objectNode(id, objects[i], policy.ChartObject)
		keep, _ := objects[i].Get("metadata", "annotations", policy.HelmResourcePolicyAnnotation).Text()
		switch {
		case kinds.IsCRD(typeOf(objects[i]).GroupKind()):
			if hasChartCRD(earlier, objects[i]) {
				continue
			}
			node.Chart.Part = policy.ChartCRD
			node.Lifecycle = LifecycleOptions{Deletion: policy.Retain, SharedScope: policy.ChartCRDScope}.over(node.Lifecycle)
		case policy.IsKeptByHelm(keep):
			node.Lifecycle.Deletion = policy.Retain
		}
		nodes = append(nodes, node)
	}
	return nodes, problems
}

// hasChartCRD reports whether another chart has brought this very CRD, and no live data can switch that one off.
func hasChartCRD(nodes []Node, crd *expr.Value) bool {
	return slices.ContainsFunc(nodes, func(node Node) bool {
		return node.Chart.Is(policy.ChartCRD) && node.Desired.Equal(crd) && !slices.ContainsFunc(node.Activation, func(condition *expr.Value) bool {
			return slices.ContainsFunc(condition.Roots(), func(root string) bool { return root != expr.InstanceRoot && root != expr.InputsRoot })
		})
	})
}

func (b *chartBuilder) hookNodes() []Node {
	objects := make([]*expr.Value, len(b.chart.Hooks))
	for i, hook := range b.chart.Hooks {
		objects[i] = hook.Object
	}
	objects = withoutUnusedNamespaces(b.inNamespace(objects))
	nodes, uses := make([]Node, len(objects)), map[string]int{}
	for i, id := range b.ids("hook", objects) {
		// Hooks for different events may have one name.
		uses[id]++
		if uses[id] > 1 {
			id += "Again" + strconv.Itoa(uses[id]-1)
		}
		nodes[i] = b.objectNode(id, objects[i], policy.ChartHookObject)
		nodes[i].Chart.Hook = &b.chart.Hooks[i].HelmHook
	}
	return nodes
}

func (b *chartBuilder) objectNode(id string, object *expr.Value, part policy.ChartPart) Node {
	node := objectNode(id, object, object.Place.Or(b.entry.Place))
	node.Chart = b.member(part)
	// What a chart itself puts in a Secret is no secret of the user's.
	node.allowsInlineSecrets = kinds.IsSecret(typeOf(object).GroupKind()) && !b.chart.holdsGivenText(object)
	return node
}

// ids leaves the release's namespace out, so that instances agree on more of their ids.
func (b *chartBuilder) ids(prefix string, objects []*expr.Value) []string {
	named := make([]*expr.Value, len(objects))
	for i, object := range objects {
		named[i] = object
		if object.Get("metadata", "namespace").Equal(expr.String(b.chart.release.Namespace)) {
			named[i] = object.WithPath(nil, "metadata", "namespace")
		}
	}
	ids := objectIDs(named)
	for i, id := range ids {
		ids[i] = joinID(joinID(b.entry.ID, prefix), id)
	}
	return ids
}

// inNamespace puts the objects that name no namespace in the release's.
func (b *chartBuilder) inNamespace(objects []*expr.Value) []*expr.Value {
	namespace := expr.String(b.chart.release.Namespace)
	placed := slices.Clone(objects)
	for i, object := range objects {
		own, _ := object.Get("metadata", "namespace").Text()
		switch {
		case !object.Get("metadata").Is(expr.ObjectKind):
		case b.scopes[typeOf(object).GroupKind()] == policy.Cluster, own == "" && namespace.Equal(b.charts.namespace):
			placed[i] = object.WithPath(nil, "metadata", "namespace")
		case own == "":
			placed[i] = object.WithPath(namespace, "metadata", "namespace")
		}
	}
	return placed
}

func (b *chartBuilder) secret(id string, part policy.ChartPart, suffix string) Node {
	release := b.chart.release
	identity := policy.Identity{
		APIVersion: "v1", Kind: "Secret", Name: expr.String(release.Name + "." + kebab(release.Chart) + suffix), Namespace: expr.String(release.Namespace),
	}
	node := objectNode(id, identity.Outline().With("type", expr.String("Opaque")), b.entry.Place)
	node.Chart, node.Readiness.Strategy = b.member(part), readiness.Exists
	node.allowsInlineSecrets = true
	return node
}

// secretsNode has the entry's own id, under which the rendered fields read it.
func (b *chartBuilder) secretsNode() Node {
	node := b.secret(b.entry.ID, policy.ChartSecrets, policy.ChartSecretsSuffix)
	node.Desired = node.Desired.With("stringData", b.chart.Late.Inputs).WithPath(expr.Object(map[string]*expr.Value{
		policy.ChartSecretsVersionAnnotation: expr.String(b.charts.secretsVersion),
		policy.ChartFieldsAnnotation:         expr.String(b.chart.Late.Digest),
	}), "metadata", "annotations")
	node.Chart.Renderer = b.chart.Late.Renderer
	return node
}

// recordNode comes last, and so can describe all other nodes.
func (b *chartBuilder) recordNode() Node {
	var ids []string
	for _, node := range b.nodes {
		ids = append(ids, strings.TrimPrefix(node.ID, b.entry.ID))
	}
	digest := sha256.Sum256([]byte(strings.Join(ids, " ")))
	node := b.secret(joinID(b.entry.ID, "hookRecord"), policy.ChartRecord, policy.ChartRecordSuffix)
	node.Desired = node.Desired.WithPath(expr.String(hex.EncodeToString(digest[:8])), "metadata", "annotations", policy.ChartObjectsAnnotation)
	return node
}

// isChartState reports whether a node is one of the Secrets that we keep for a chart, which aspects and most options leave alone.
func (n *Node) isChartState() bool { return n.Chart.Is(policy.ChartSecrets, policy.ChartRecord) }
