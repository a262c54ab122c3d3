package plan

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// chartBuilder makes the nodes of one rendered chart.
type chartBuilder struct {
	*capturing
	entry Entry
	chart *renderedChart
	nodes []Node
	// last holds the ids that the next stage follows.
	last []string
}

// chartNodes gives the chart's objects in Helm's order: CRDs, the hooks that come
// before, the objects kind by kind, and the record, whose write runs the hooks that come after.
func (c *capturing) chartNodes(entry Entry) []Node {
	if c.charts == nil {
		return []Node{c.chartNode(entry)}
	}
	b := chartBuilder{capturing: c, entry: entry, chart: c.charts.byID[c.charts.qualified(entry.ID)]}
	if b.chart == nil {
		return nil
	}
	objects := b.objectNodes()
	// The chart's Secrets and hooks may be in a Namespace of its own making.
	isEarly := func(node Node) bool {
		return node.Chart.Is(policy.ChartCRD) || kinds.IsNamespace(typeOf(node.Desired).GroupKind())
	}
	if b.chart.Late != nil {
		b.nodes = append(b.nodes, b.secretsNode())
	}
	b.stage(slices.DeleteFunc(slices.Clone(objects), func(node Node) bool { return !isEarly(node) })...)
	objects = slices.DeleteFunc(objects, isEarly)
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
		// One object leads its kind, which keeps the number of edges linear.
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
	return b.nodes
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
			b.declaredEdges = append(b.declaredEdges, policy.Edge{Kind: policy.ExistenceEdge, From: id, To: node.ID})
		}
		b.nodes, b.last = append(b.nodes, node), append(b.last, node.ID)
	}
}

func (b *chartBuilder) stagePreHooks(hooks []Node) {
	b.nodes = append(b.nodes, hooks...)
	for _, hook := range hooks {
		// That step also stores the delete hooks. It cannot wait for one of a kind that may not be served yet.
		_, isBuiltIn := kinds.Scope(typeOf(hook.Desired).GroupKind())
		if isBuiltIn || slices.ContainsFunc(hook.Chart.Hook.Events, policy.HookEvent.PrecedesWrites) {
			b.last = append(b.last, hook.ID)
		}
	}
	if b.chart.Late != nil {
		b.last = append(b.last, b.entry.ID)
	}
	b.stage(Node{
		ID: joinID(b.entry.ID, "preHooks"), Kind: HookNode, Place: b.entry.Place, Hook: &policy.Hook{Command: []string{}, SatisfiedExternally: true},
		Intent: policy.Intent{Lifecycle: policy.Owned(), Chart: b.member(policy.ChartPreHooks)},
	})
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

func (b *chartBuilder) objectNodes() []Node {
	objects := slices.Concat(b.chart.CRDs, b.chart.Objects)
	objects = b.asKubectlApplies(b.inNamespace(objects))
	var nodes []Node
	for i, id := range b.ids("", objects) {
		node := b.objectNode(id, objects[i], policy.ChartObject)
		keep, _ := objects[i].Get("metadata", "annotations", policy.HelmResourcePolicyAnnotation).Text()
		switch {
		case kinds.IsCRD(typeOf(objects[i]).GroupKind()):
			if b.hasCRD(objects[i]) {
				continue
			}
			node.Chart.Part = policy.ChartCRD
			node.Lifecycle = b.lifecycle(node.Lifecycle, Entry{Lifecycle: LifecycleOptions{Deletion: policy.Retain, SharedScope: policy.ChartCRDScope}})
		case policy.IsKeptByHelm(keep):
			node.Lifecycle.Deletion = policy.Retain
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// hasCRD reports whether another chart of the composition has brought this very CRD, and always writes it.
func (b *chartBuilder) hasCRD(crd *expr.Value) bool {
	return slices.ContainsFunc(b.Nodes, func(node Node) bool {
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
	objects = withoutStrayNamespaces(b.inNamespace(objects))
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
	b.inlineAllowed[id] = kinds.IsSecret(typeOf(object).GroupKind()) && !b.chart.holdsGivenText(object)
	return node
}

// shortestSecret is the length below which a value is taken for a word that happens to be in a Secret.
const shortestSecret = 4

// holdsGivenText reports whether a Secret's data has a string of the values in it, or is part of a YAML text of those.
func (r *renderedChart) holdsGivenText(secret *expr.Value) bool {
	for path, leaf := range expr.Object(map[string]*expr.Value{"data": secret.Get("data"), "stringData": secret.Get("stringData")}).Leaves() {
		text, _ := leaf.Text()
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err == nil && path[0].Key == "data" {
			text = string(decoded)
		}
		if slices.ContainsFunc(r.given, func(given string) bool {
			return min(len(given), len(text)) >= shortestSecret && (strings.Contains(text, given) || strings.Contains(given, text))
		}) {
			return true
		}
	}
	return false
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
	clusterScoped := map[string]bool{}
	for _, object := range slices.Concat(b.chart.CRDs, b.chart.Objects, b.definition.CRDs) {
		if kind, scope, isCRD := DefinedKind(object); isCRD && scope == policy.Cluster {
			clusterScoped[kind.String()] = true
		}
	}
	placed := slices.Clone(objects)
	for i, object := range objects {
		own, _ := object.Get("metadata", "namespace").Text()
		switch {
		case !object.Get("metadata").Is(expr.ObjectKind):
		case clusterScoped[typeOf(object).GroupKind().String()], own == "" && namespace.Equal(b.charts.namespace):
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
	b.inlineAllowed[id] = true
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

// edgesOfChartReads gives those edges of followReads that start at a node. They are in the outermost composition's terms.
func (c *capturing) edgesOfChartReads(nodes map[string]*Node) []policy.Edge {
	if c.depth > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.chartReads), func(edge policy.Edge) bool { return nodes[edge.From] == nil || nodes[edge.To] == nil })
}
