package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// guardInliner replaces guarded references by what the other node's template
// sets. That is for an RGD, which serves every spec, and for a node that live
// data switches off. dropGuardedReferences handles the others, for one instance.
type guardInliner struct {
	graph            *workingGraph
	target           policy.Target
	compositionScope policy.Scope
}

func (g guardInliner) run() {
	// conditions holds, for each node so far, when it is active.
	conditions := map[string]*expr.Term{}
	for i := range g.graph.Nodes {
		node := &g.graph.Nodes[i]
		for _, id := range expr.List(node.Inputs()...).Roots() {
			active := conditions[id]
			if active != nil && active.Const != true && (g.target == policy.KRO || g.graph.isReadBy(active.Value())) {
				g.inlineTemplate(node, g.graph.byID[id], active)
			}
		}
		active := expr.Const(true)
		for _, id := range expr.List(node.Inputs()...).Roots() {
			if inherited := conditions[id]; inherited != nil {
				active = andOnce(active, inherited)
			}
		}
		for _, condition := range node.Activation {
			active = andOnce(active, conditionTerm(condition))
		}
		conditions[node.ID] = active
	}
}

// inlineTemplate inlines the references of a node to a producer, which exists while active holds, if they are all guarded.
func (g guardInliner) inlineTemplate(node, producer *plan.Node, active *expr.Term) {
	needed, isHCL := readCondition(node, producer.ID)
	own := expr.Const(true)
	for _, condition := range node.Activation {
		own = expr.And(own, conditionTerm(condition))
	}
	// A node that is off whenever the other is has nothing to gain, and keeps waiting for that one.
	if !isHCL || needed.Const == true || implies(own, active) {
		return
	}
	standIn, ok := g.templateFields(producer, node.References())
	if !ok {
		return
	}
	if expr.List(node.Inputs()...).Probes(producer.ID) {
		fields, _ := standIn.Term()
		standIn = expr.Call(operators.Conditional, active, expr.Dyn(fields), expr.Dyn(expr.MapOf())).Value()
	}
	stays := expr.Or(expr.Not(needed), active)
	if implies(needed, active) {
		stays = expr.Const(true)
	}
	g.graph.detach(node, expr.Substitution{producer.ID: standIn}, stays, g.target)
}

// templateFields returns the fields of a node that the references read, if its template decides them all.
func (g guardInliner) templateFields(node *plan.Node, references []expr.Reference) (*expr.Value, bool) {
	if node.Kind != plan.ResourceNode || node.IsCollection() || len(node.Readiness.ReadyWhen) > 0 {
		return nil, false
	}
	template, fields := node.Desired, expr.Object(nil)
	if node.Identity.Scope == policy.Namespaced && node.Identity.Namespace == nil && g.compositionScope == policy.Namespaced {
		template = template.WithPath(expr.Ident(expr.InstanceRoot).Select("metadata", "namespace").Value(), "metadata", "namespace")
	}
	for _, reference := range references {
		if reference.Root != node.ID {
			continue
		}
		isIdentity := reference.Path.String() == "metadata.name" || reference.Path.String() == "metadata.namespace"
		if !isIdentity && !isAsWritten(node, reference) {
			return nil, false
		}
		fields = g.copyField(fields, template, reference.Path, reference.Depth)
		if fields == nil {
			return nil, false
		}
	}
	return fields, true
}

// isAsWritten reports whether the live object is sure to have what the template has for a reference, and that is no secret.
func isAsWritten(node *plan.Node, reference expr.Reference) bool {
	return reference.Depth == expr.Presence ||
		node.Lifecycle.Management == policy.Authoritative && !slices.ContainsFunc(slices.Concat(node.IgnoreFields, node.SensitivePaths), reference.Path.Overlaps)
}

// copyField returns into with the field that from has at a path, or nil unless that is sure to be set, and to be known without a cluster.
func (g guardInliner) copyField(into, from *expr.Value, path expr.Path, depth expr.Depth) *expr.Value {
	switch {
	case from.IsNull():
		return nil
	case len(path) == 0 && depth == expr.Presence && from.Is(expr.ObjectKind):
		if into != nil {
			return into
		}
		return expr.Object(nil)
	case len(path) == 0:
		term, _ := from.Term()
		if from.Is(expr.ObjectKind) || from.Is(expr.ListKind) || term.MayBeAbsent() || term.IsOptional() || g.graph.isReadBy(from) {
			return nil
		}
		return from
	case path[0].Kind == expr.KeyStep:
		if field := g.copyField(into.Get(path[0].Key), from.Get(path[0].Key), path[1:], depth); field != nil {
			return into.With(path[0].Key, field)
		}
	case path[0].Kind == expr.IndexStep && from.Is(expr.ListKind) && path[0].Index < len(from.Items) && !slices.ContainsFunc(from.Items, (*expr.Value).IsComputed):
		items := slices.Repeat([]*expr.Value{expr.Object(nil)}, len(from.Items))
		if into != nil {
			copy(items, into.Items)
		}
		index := path[0].Index
		items[index] = g.copyField(items[index], from.Items[index], path[1:], depth)
		if items[index] != nil {
			return expr.List(items...)
		}
	}
	return nil
}
