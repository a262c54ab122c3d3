package rgd

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// gates turns the existence and ready edges into a node into includeWhen conditions, as KRO
// has no edges but references. A false includeWhen would prune the node, so each gate is
// either true or reads a key that is missing, which KRO takes for "not yet".
func (w *writer) gates(node plan.Node) []*expr.Value {
	var gates []*expr.Value
	for _, edge := range w.gated[node.ID] {
		choice := expr.Call(operators.Conditional, w.passes(*w.byID[edge.From], edge.Kind), expr.Const("ok"), expr.Const("wait"))
		gates = append(gates, expr.Call(operators.Index, expr.MapOf(expr.Const("ok"), expr.Const(true)), choice).Value())
	}
	return gates
}

// passes returns the test that a prerequisite exists or is ready.
func (w *writer) passes(prerequisite plan.Node, edge policy.EdgeKind) *expr.Term {
	return forAll(prerequisite, func(subject *expr.Term) *expr.Term {
		test := exists(subject)
		if edge != policy.ReadyEdge {
			return test
		}
		if prerequisite.Kind == plan.ResourceNode {
			test = w.isCurrent(subject)
		}
		// childRefusals has reported a strategy that has no predicate.
		if ready, ok := predicate(prerequisite, subject.Name); ok {
			test = expr.Call(operators.LogicalAnd, test, ready)
		}
		return test
	})
}

// forAll applies a test to a node's object, or to each of its collection.
func forAll(node plan.Node, test func(subject *expr.Term) *expr.Term) *expr.Term {
	if !node.IsCollection() {
		return test(expr.Ident(node.ID))
	}
	member := expr.Ident("member_")
	return expr.Ident(node.ID).Method("all", member, test(member))
}

// isCurrent returns the test that KRO has written a child with the present value of pass.
func (w *writer) isCurrent(child *expr.Term) *expr.Term {
	annotations := child.Select("metadata").SelectOptional("annotations")
	current, _ := w.pass().Term()
	return expr.Call(operators.Equals, expr.Call(operators.OptIndex, annotations, expr.Const(artifact.PassAnnotation)).Method("orValue", expr.Const("")), current)
}

func predicate(node plan.Node, subject string) (*expr.Term, bool) {
	source, ok := readiness.Predicate(node.Readiness.Strategy, node.Identity.GroupKind(), subject)
	parsed, err := expr.Parse(source)
	if !ok || err != nil {
		return nil, false
	}
	return parsed.Term(), true
}

// pass is the value of artifact.PassAnnotation. It changes with the graph, the spec and the secrets.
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

// identityOutputs are the fields that no update changes.
var identityOutputs = []string{"metadata.name", "metadata.namespace", "metadata.uid"}

// stampedNodes has a key for each child that gets the pass annotation: those that another is after_ready,
// and those that these are computed from. The value lists the children that it reads itself.
func (s indexed) stampedNodes() map[string][]string {
	isChild := func(id string) bool {
		return s.byID[id].Kind == plan.ResourceNode && !s.Outside[id]
	}
	producers := map[string][]string{}
	var pending []string
	for _, edge := range s.Edges {
		switch {
		case !isChild(edge.From) || s.Outside[edge.To]:
		case edge.Kind == policy.ReadyEdge:
			pending = append(pending, edge.From)
		case edge.Kind == policy.OutputEdge && !slices.Contains(identityOutputs, edge.Output) && !slices.Contains(producers[edge.To], edge.From):
			producers[edge.To] = append(producers[edge.To], edge.From)
		}
	}
	stamps := map[string][]string{}
	for ; len(pending) > 0; pending = pending[1:] {
		if _, seen := stamps[pending[0]]; !seen {
			stamps[pending[0]] = producers[pending[0]]
			pending = append(pending, producers[pending[0]]...)
		}
	}
	return stamps
}

// stamped returns a node's template, with the pass annotation if a gate needs that.
// KRO renders each child against what it read before it wrote anything. So in an
// update the old state of a prerequisite would pass for ready, and so would one
// that was computed from the old state of another child.
func (w *writer) stamped(node plan.Node) *expr.Value {
	producers, needed := w.stamps[node.ID]
	if !needed {
		return node.Desired
	}
	stamp, _ := w.pass().Term()
	for _, id := range producers {
		stamp = expr.Call(operators.Conditional, forAll(*w.byID[id], w.isCurrent), stamp, expr.Const("pending"))
	}
	annotations := node.Desired.Get("metadata", "annotations")
	if annotations == nil || annotations.Is(expr.ObjectKind) {
		return node.Desired.WithPath(stamp.Value(), "metadata", "annotations", artifact.PassAnnotation)
	}
	own, _ := annotations.Term()
	merged := own.OrEmpty(expr.MapOf()).Method("merge", expr.MapOf(expr.Const(artifact.PassAnnotation), stamp))
	return node.Desired.WithPath(merged.Value(), "metadata", "annotations")
}
