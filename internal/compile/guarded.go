package compile

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// By KRO's rule, a node is inactive if it names an inactive node anywhere. In
// HCL, as in Terraform, a reference counts only if it is evaluated. So a guarded
// reference in HCL is replaced by a stand-in, and its node gets a condition that
// switches it off just when the reference would have been read.

// inlineGuarded replaces guarded references by what the other node's template
// sets. That is for an RGD, which serves every spec, and for a node that live
// data switches off. dropGuarded handles the others, for one instance.
func (b *builder) inlineGuarded() {
	conditions := map[string]*expr.Term{}
	for i := range b.nodes {
		node := &b.nodes[i]
		for _, id := range expr.List(node.Inputs()...).Roots() {
			active := conditions[id]
			if active != nil && active.Const != true && (b.Target == policy.KRO || b.readsNode(active.Value())) {
				b.inlineTemplate(node, b.byID[id], active)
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

func (b *builder) readsNode(value *expr.Value) bool {
	return slices.ContainsFunc(value.Roots(), func(root string) bool { return b.byID[root] != nil })
}

// conditionTerm returns a condition as a boolean. An empty optional counts as false.
func conditionTerm(condition *expr.Value) *expr.Term {
	term, _ := condition.Term()
	if term.IsOptional() {
		return term.Method("orValue", expr.Const(false))
	}
	return term
}

// andOnce returns all && more, without the conjuncts of more that all has already.
func andOnce(all, more *expr.Term) *expr.Term {
	if more.IsCall(operators.LogicalAnd) {
		return andOnce(andOnce(all, more.Args[0]), more.Args[1])
	}
	if implies(all, more) {
		return all
	}
	return expr.And(all, more)
}

// implies reports whether it is plain from their syntax that b holds wherever a does.
func implies(a, b *expr.Term) bool {
	switch {
	case b.IsCall(operators.LogicalAnd):
		return implies(a, b.Args[0]) && implies(a, b.Args[1])
	case a.IsCall(operators.LogicalAnd):
		return implies(a.Args[0], b) || implies(a.Args[1], b)
	case a.Const == false || a.String() == b.String():
		return true
	default:
		return a.IsCall(operators.LogicalOr) && implies(a.Args[0], b) && implies(a.Args[1], b)
	}
}

// need returns the condition under which a node reads the node id, and whether all that names it is HCL.
func need(node *plan.Node, id string) (needed *expr.Term, isHCL bool) {
	inputs := expr.List(node.Inputs()...)
	if !slices.Contains(inputs.Roots(), id) {
		return expr.Const(false), true
	}
	needed = node.Desired.Needs(id)
	for _, iterator := range slices.Backward(node.Iteration) {
		if list, _ := iterator.List.Term(); needed.Op != expr.ConstOp {
			needed = list.Method("exists", expr.Ident(iterator.Name), needed)
		}
		needed = expr.Or(iterator.List.Needs(id), needed)
	}
	isCEL := func(leaf *expr.Value) bool { return slices.Contains(leaf.Roots(), id) && !leaf.HasHCLRules() }
	return expr.Or(expr.List(node.Activation...).Needs(id), needed), !inputs.Contains(isCEL)
}

func (b *builder) inlineTemplate(node, producer *plan.Node, active *expr.Term) {
	needed, isHCL := need(node, producer.ID)
	own := expr.Const(true)
	for _, condition := range node.Activation {
		own = expr.And(own, conditionTerm(condition))
	}
	// A node that is off whenever the other is has nothing to gain, and keeps waiting for that one.
	if !isHCL || needed.Const == true || implies(own, active) {
		return
	}
	standIn, ok := b.templateFields(producer, node.References())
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
	b.detach(node, expr.Substitution{producer.ID: standIn}, stays)
}

// templateFields returns the fields of a node that the references read, if its template decides them all.
func (b *builder) templateFields(node *plan.Node, references []expr.Reference) (*expr.Value, bool) {
	if node.Kind != plan.ResourceNode || node.IsCollection() || len(node.Readiness.ReadyWhen) > 0 {
		return nil, false
	}
	template, fields := node.Desired, expr.Object(nil)
	if node.Identity.Scope == policy.Namespaced && node.Identity.Namespace == nil && b.identity.Scope == policy.Namespaced {
		template = template.WithPath(expr.Ident(expr.InstanceRoot).Select("metadata", "namespace").Value(), "metadata", "namespace")
	}
	for _, reference := range references {
		if reference.Root != node.ID {
			continue
		}
		isIdentity := reference.Path.String() == "metadata.name" || reference.Path.String() == "metadata.namespace"
		if !isIdentity && !b.isAsWritten(node, reference) {
			return nil, false
		}
		if fields = b.copyField(fields, template, reference.Path, reference.Depth); fields == nil {
			return nil, false
		}
	}
	return fields, true
}

func (b *builder) isAsWritten(node *plan.Node, reference expr.Reference) bool {
	return reference.Depth == expr.Presence ||
		node.Lifecycle.Management == policy.Authoritative && !slices.ContainsFunc(slices.Concat(node.IgnoreFields, node.SensitivePaths), reference.Path.Overlaps)
}

// copyField returns into with the field that from has at a path, or nil unless that is sure to be set, and to be known without a cluster.
func (b *builder) copyField(into, from *expr.Value, path expr.Path, depth expr.Depth) *expr.Value {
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
		if from.Is(expr.ObjectKind) || from.Is(expr.ListKind) || term.MayBeAbsent() || term.IsOptional() || b.readsNode(from) {
			return nil
		}
		return from
	case path[0].Kind == expr.KeyStep:
		if field := b.copyField(into.Get(path[0].Key), from.Get(path[0].Key), path[1:], depth); field != nil {
			return into.With(path[0].Key, field)
		}
	case path[0].Kind == expr.IndexStep && from.Is(expr.ListKind) && path[0].Index < len(from.Items) && !slices.ContainsFunc(from.Items, (*expr.Value).IsComputed):
		items := slices.Repeat([]*expr.Value{expr.Object(nil)}, len(from.Items))
		if into != nil {
			copy(items, into.Items)
		}
		index := path[0].Index
		if items[index] = b.copyField(items[index], from.Items[index], path[1:], depth); items[index] != nil {
			return expr.List(items...)
		}
	}
	return nil
}

// detach puts stand-ins in the place of nodes. The node then exists only while stays holds.
func (b *builder) detach(node *plan.Node, standIns expr.Substitution, stays *expr.Term) {
	if stays.Const != true {
		node.Activation = append(slices.Clip(node.Activation), stays.Value().At(node.Place))
	}
	node.Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return value.Substitute(standIns) })

	var edges []policy.Edge
	for _, edge := range b.Edges {
		switch {
		case edge.To != node.ID || edge.Kind != policy.OutputEdge:
			edges = append(edges, edge)
		case standIns[edge.From] != nil && b.Target == policy.Direct:
			edges = append(edges, policy.Edge{Kind: policy.ExistenceEdge, From: edge.From, To: edge.To})
		}
	}
	for _, reference := range node.References() {
		if b.byID[reference.Root] != nil {
			edges = append(edges, policy.Edge{Kind: policy.OutputEdge, From: reference.Root, To: node.ID, Output: reference.Path.String()})
		}
	}
	graph := *b.Graph
	graph.Edges = policy.SortedEdges(edges)
	b.Graph = &graph
}

// dropGuarded finds the nodes that name, but do not read, one that the spec
// switches off. It keeps them if it can, and else warns that they are off too.
// It returns a stand-in for each node that is off.
func (b *builder) dropGuarded() expr.Substitution {
	if !slices.ContainsFunc(b.nodes, func(node plan.Node) bool { return len(node.Activation) > 0 }) {
		return nil
	}
	inactive := expr.Substitution{}
	for i := range b.nodes {
		node := &b.nodes[i]
		named := expr.Substitution{}
		for _, id := range expr.List(node.Inputs()...).Roots() {
			if inactive[id] != nil {
				named[id] = inactive[id]
			}
		}
		if b.predict(named, node.Activation...) == false || len(named) > 0 && !b.keepWithout(node, named) {
			inactive[node.ID] = expr.Dyn(expr.MapOf()).Value()
		}
	}
	return inactive
}

// predict evaluates conditions without a cluster. The result is nil if they fail.
func (b *builder) predict(standIns expr.Substitution, conditions ...*expr.Value) any {
	if len(conditions) == 0 {
		return true
	}
	all := expr.List(conditions...).Substitute(standIns)
	scope := b.scope.Partially()
	for _, root := range all.Roots() {
		if b.byID[root] != nil {
			scope[root] = expr.Variable{Data: expr.Symbolic{}, Partial: true}
		}
	}
	holds, _ := expr.All(all.Items, scope)
	return holds
}

// keepWithout reports whether a node may exist although those that it names do not.
func (b *builder) keepWithout(node *plan.Node, inactive expr.Substitution) bool {
	ids := slices.Sorted(maps.Keys(inactive))
	needed, allHCL := expr.Const(false), true
	for _, id := range ids {
		more, isHCL := need(node, id)
		needed, allHCL = expr.Or(needed, more), allHCL && isHCL
	}
	stays := expr.Not(needed)
	switch b.predict(inactive, stays.Value()) {
	case nil, false, expr.Masked{}:
		return false
	case true:
		stays = expr.Const(true)
	}
	if allHCL && b.Target == policy.Direct {
		b.detach(node, inactive, stays)
		return true
	}
	remedy := "If it is to stay, compute the value from schema, and not from that node. If it is to go, say so in its own include_when."
	if allHCL {
		remedy = "On kro, a guarded reference may read only what the other template sets, and that node may have no ready_when or for_each. " + remedy
	}
	b.problems.Add(diag.Warningf(diag.InactiveByReference, "it is left out, and its objects are deleted, because it names the inactive %s, although only behind a guard", diag.Quoted(ids)).
		On(node.ID, "").At(node.Place).Fix("%s", remedy))
	return false
}
