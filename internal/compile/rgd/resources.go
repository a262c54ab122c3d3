package rgd

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func (w *writer) resources() []*expr.Value {
	var resources []*expr.Value
	if w.hasSecrets {
		resources = append(resources, w.pinnedSecret())
	}
	read := w.readNodes()
	for _, node := range w.Nodes {
		if w.Outside[node.ID] && !read[node.ID] {
			continue
		}
		resource := w.resource(node)
		if kinds.IsSecret(node.Identity.GroupKind()) && node.Kind == plan.ResourceNode {
			w.markInlineSecrets(node, expr.Keys("spec", "resources").Index(len(resources)).Key("template"))
		}
		resources = append(resources, resource)
	}
	return resources
}

// readNodes marks the nodes that the graph or its status reads, directly or not.
func (s Source) readNodes() map[string]bool {
	read := map[string]bool{}
	mark := func(values ...*expr.Value) {
		for _, root := range expr.List(values...).Roots() {
			read[root] = true
		}
	}
	for _, projection := range s.Status.Projections {
		if projection.PersistedPath != nil {
			mark(projection.Value)
		}
	}
	for _, node := range slices.Backward(s.Nodes) {
		if !s.Outside[node.ID] || read[node.ID] {
			mark(node.Inputs()...)
		}
	}
	return read
}

func (w *writer) pinnedSecret() *expr.Value {
	name := expr.Template(
		expr.String(artifact.NamePrefix(w.Identity.Kind)),
		expr.Ident(expr.InstanceRoot).Select("metadata", "name").Value(),
		expr.String(artifact.SecretsSuffix))
	identity := policy.Identity{APIVersion: "v1", Kind: kinds.Secret.Kind, Name: name}
	if w.Identity.Scope == policy.Cluster {
		identity.Namespace = expr.String(artifact.SystemNamespace)
	}
	return expr.Object(map[string]*expr.Value{"id": expr.String(secretsID), "externalRef": w.text(identity.Outline())})
}

func (w *writer) resource(node plan.Node) *expr.Value {
	fields := map[string]*expr.Value{"id": expr.String(node.ID), "includeWhen": w.expressions(slices.Concat(node.Activation, w.gates(node)))}
	switch {
	case w.Outside[node.ID]:
		// We have written it, and waited for it, before KRO sees the instance.
		fields["externalRef"] = w.text(node.Identity.Outline())
		return expr.Object(fields)
	case node.Kind == plan.ExternalNode:
		fields["externalRef"] = w.text(node.Desired)
	default:
		fields["template"] = w.text(w.stamped(node))
	}
	fields["readyWhen"] = w.expressions(node.Readiness.ReadyWhen)
	var dimensions []*expr.Value
	for _, iterator := range node.Iteration {
		dimensions = append(dimensions, expr.Object(map[string]*expr.Value{iterator.Name: w.expression(iterator.List)}))
	}
	if len(dimensions) > 0 {
		fields["forEach"] = expr.List(dimensions...)
	}
	return expr.Object(fields)
}

func (w *writer) expressions(values []*expr.Value) *expr.Value {
	if len(values) == 0 {
		return nil
	}
	texts := make([]*expr.Value, len(values))
	for i, value := range values {
		texts[i] = w.expression(value)
	}
	return expr.List(texts...)
}

func (w *writer) markInlineSecrets(node plan.Node, template expr.Path) {
	for path, leaf := range node.Desired.Leaves() {
		isData := slices.ContainsFunc(plan.SecretData, path.Overlaps)
		if isData && len(leaf.Roots()) == 0 {
			w.sensitive = append(w.sensitive, template.Join(path...))
		}
	}
}

// gates lowers the edges into a node. KRO has no edges but references, and a
// false includeWhen would prune the node, so each gate is true or else reads a
// key that is missing, which KRO takes for "not yet".
func (w *writer) gates(node plan.Node) []*expr.Value {
	var gates []*expr.Value
	for _, edge := range w.Edges {
		if edge.To != node.ID || w.Outside[edge.From] || edge.Kind != policy.ExistenceEdge && edge.Kind != policy.ReadyEdge {
			continue
		}
		prerequisite, _ := w.Node(edge.From)
		choice := expr.Call(operators.Conditional, w.passes(*prerequisite, edge.Kind), expr.Const("ok"), expr.Const("wait"))
		gates = append(gates, expr.Call(operators.Index, expr.MapOf(expr.Const("ok"), expr.Const(true)), choice).Value())
	}
	return gates
}

// passes returns the test that a prerequisite exists or is ready.
func (w *writer) passes(prerequisite plan.Node, edge policy.EdgeKind) *expr.Term {
	subject := expr.Ident(prerequisite.ID)
	if prerequisite.IsCollection() {
		subject = expr.Ident("member_")
	}
	test := expr.Call(operators.NotEquals, subject.Select("metadata", "name"), expr.Const(""))
	if edge == policy.ReadyEdge {
		if prerequisite.Kind == plan.ResourceNode {
			stamp := subject.Select("metadata").SelectOptional("annotations")
			current, _ := w.pass().Term()
			test = expr.Call(operators.Equals, expr.Call(operators.OptIndex, stamp, expr.Const(artifact.PassAnnotation)).Method("orValue", expr.Const("")), current)
		}
		// refusals has reported a strategy that has no predicate.
		if ready, ok := predicate(prerequisite, subject.Name); ok {
			test = expr.Call(operators.LogicalAnd, test, ready)
		}
	}
	if prerequisite.IsCollection() {
		return expr.Ident(prerequisite.ID).Method("all", subject, test)
	}
	return test
}

func predicate(node plan.Node, subject string) (*expr.Term, bool) {
	source, ok := readiness.Predicate(node.Readiness.Strategy, subject)
	parsed, err := expr.Parse(source)
	if !ok || err != nil {
		return nil, false
	}
	return parsed.Term(), true
}

// pass is a text that changes with the graph, the spec and the secrets.
func (w *writer) pass() *expr.Value {
	digest := w.digest
	if text, ok := digest.Text(); ok {
		digest = expr.String(text[:min(len(text), 12)])
	}
	generation := expr.Call("string", expr.Ident(expr.InstanceRoot).Select("metadata", "generation")).Value()
	if w.hasSecrets {
		return expr.Template(digest, expr.String("/"), generation, expr.String("/"), secretsVersion())
	}
	return expr.Template(digest, expr.String("/"), generation)
}

// stamped returns a node's template, with the pass on it if another node is
// after_ready it. KRO renders a dependent against what it read before it wrote
// anything, so in an update the old state of the prerequisite would pass for ready.
func (w *writer) stamped(node plan.Node) *expr.Value {
	if !slices.ContainsFunc(w.Edges, func(edge policy.Edge) bool {
		return edge.From == node.ID && edge.Kind == policy.ReadyEdge && !w.Outside[edge.To]
	}) {
		return node.Desired
	}
	annotations := node.Desired.Get("metadata", "annotations")
	if annotations == nil || annotations.Is(expr.ObjectKind) {
		return node.Desired.WithPath(w.pass(), "metadata", "annotations", artifact.PassAnnotation)
	}
	own, _ := annotations.Term()
	pass, _ := w.pass().Term()
	merged := expr.Call("dyn", own).Method("merge", expr.MapOf(expr.Const(artifact.PassAnnotation), pass))
	return node.Desired.WithPath(merged.Value(), "metadata", "annotations")
}
