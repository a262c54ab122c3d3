package plan

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// typeChecker checks the templates and expressions of one composition.
type typeChecker struct {
	*findings
	declarations
	status        *expr.Value
	nestedSpecs   []nestedSpec
	prerequisites []*expr.Value
	// flattened marks the nodes that come from a nested composition.
	flattened map[string]bool
	// unreadable is as unreadableEntries gives it.
	unreadable map[string]string
}

// run checks everything, and returns the schema of each status field by its path. It
// rewrites the nodes where their types call for it, such as to encode bytes as base64.
func (c typeChecker) run() map[string]extv1.JSONSchemaProps {
	variables := c.variables(c.findings)
	var targets []typecheck.Shape
	for _, nested := range c.nestedSpecs {
		targets = append(targets, instanceShape(c.findings, joinID("", nested.id), nested.schema, policy.Namespaced))
	}
	for _, prerequisite := range c.prerequisites {
		targets = append(targets, c.objectShape(c.findings, prerequisite))
	}
	scope, err := typecheck.NewScope(variables, targets, c.incomplete)
	if err != nil {
		c.report(diag.From(err, diag.InvalidSchema)...)
		return nil
	}
	scope.Unreadable = c.unreadable
	for i := range c.nodes {
		node := &c.nodes[i]
		c.checkNode(scope, node, variables[node.ID])
		if isPendingChart(*node) {
			node.pending = node.pending.withTypes(scope, node.Desired.Get("expressions"))
		}
	}
	for i, nested := range c.nestedSpecs {
		scope.Value(typecheck.Site{Node: nested.id}, expr.Object(map[string]*expr.Value{"spec": nested.spec.Map(asRequired)}), targets[i])
		c.report(nested.admit(nested.spec)...)
		if c.schema != nil {
			c.report(nested.checkTransitionRules(c.schema)...)
		}
	}
	for i, id := range objectIDs(c.prerequisites) {
		scope.Value(typecheck.Site{Node: id}, c.prerequisites[i], targets[len(c.nestedSpecs)+i])
	}
	schemas := c.checkStatus(scope)
	c.report(scope.Problems...)
	return schemas
}

// warningsWith checks the nodes and the status again, with schemas that the author has not named in
// crds. It returns the problems that are not among the known ones, as warnings.
func (c typeChecker) warningsWith(schemas KindSchemas, known diag.List) diag.List {
	if len(schemas) == 0 {
		return nil
	}
	again := typeChecker{findings: &findings{incomplete: true}, declarations: c.declarations, status: c.status}
	again.kinds = c.kinds.withFallbacks(schemas)
	again.run()

	seen := map[string]bool{}
	for _, problem := range withoutPlaces(known) {
		seen[problem.Error()] = true
	}
	warnings := slices.DeleteFunc(again.problems.Distinct(), func(d diag.Diagnostic) bool { return seen[d.At(diag.Place{}).Error()] })
	for i := range warnings {
		warnings[i].Severity = diag.SeverityWarning
	}
	return warnings
}

// unreadableEntries says, for each id that edges can name and expressions cannot, what to do instead.
func unreadableEntries(entries []Entry, members entryNodes) map[string]string {
	remedies := map[string]string{}
	for _, entry := range entries {
		switch ids := members[entry.ID]; {
		case entry.Hook != nil:
			remedies[entry.ID] = "A hook gives no data. To wait for it, name it in after."
		case entry.Chart != nil:
			remedies[entry.ID] = "A chart gives no data. Read one of its objects with an external_ref that comes after it."
		case entry.Manifests != nil && len(ids) > 0:
			remedies[entry.ID] = "Each object of manifests has an id of its own, such as " + diag.Quoted(ids[:min(len(ids), 3)]) + "."
		}
	}
	return remedies
}

// asRequired undoes the optional selection that Complete makes of a field, so that messages quote what the author wrote.
func asRequired(field *expr.Value) *expr.Value {
	required, _ := field.Required()
	return cmp.Or(required, field)
}

func (c typeChecker) checkNode(scope *typecheck.Scope, node *Node, shape typecheck.Shape) {
	site := func(option string) typecheck.Site { return typecheck.Site{Node: node.ID, Path: expr.Keys(option)} }
	// Flattening can turn a typed spec field into a dyn, which KRO accepts neither as a condition nor as
	// a list. The nested composition has checked its type, so x == true or [] + x can restore that.
	lostType := func(value *expr.Value) bool { return c.flattened[node.ID] && scope.IsDynamic(value) }
	for i, condition := range node.Activation {
		if lostType(condition) {
			node.Activation[i] = expr.Call(operators.Equals, condition.Expression.Term(), expr.Const(true)).Value().At(condition.Place)
		}
		scope.Condition(site("include_when"), node.Activation[i])
	}
	iterators := expr.Types{}
	for i, iterator := range node.Iteration {
		if lostType(iterator.List) {
			node.Iteration[i].List = expr.Call(operators.Add, expr.ListOf(), iterator.List.Expression.Term()).Value().At(iterator.List.Place)
		}
		iterators[iterator.Name] = scope.List(site("for_each"), node.Iteration[i].List)
	}
	ready := site("ready_when")
	ready.Only = node.ID
	if node.IsCollection() {
		ready.Only, ready.Locals = expr.EachRoot, scope.Each(shape)
	}
	for _, condition := range node.Readiness.ReadyWhen {
		scope.Condition(ready, condition)
	}
	ready.Path = expr.Keys("failed_when")
	for _, condition := range node.Readiness.FailedWhen {
		scope.Condition(ready, condition)
	}
	if node.Kind == ExternalNode {
		shape = typecheck.Shape{}
	}
	scope.Value(typecheck.Site{Node: node.ID, Locals: iterators, MayOmit: true}, node.Desired, shape)
	node.Desired = scope.Encoded(node.Desired)
}

func (c typeChecker) checkStatus(scope *typecheck.Scope) map[string]extv1.JSONSchemaProps {
	schemas := map[string]extv1.JSONSchemaProps{}
	for path, field := range statusFields(c.status) {
		site := typecheck.Site{Path: expr.Keys("status").Join(path...)}
		fieldType := scope.Type(site, field)
		if fieldType == nil {
			continue
		}
		if fieldType.Kind() == cel.BytesKind {
			c.report(diag.Errorf(diag.ExpressionType, "a status field cannot hold bytes").On("", site.Path.String()).At(field.Place).
				Fix("Convert them with string() or base64.encode()."))
		}
		schema, err := scope.Checker.Schema(fieldType)
		if err != nil {
			schema = extv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}
		}
		schemas[path.String()] = schema
	}
	return schemas
}
