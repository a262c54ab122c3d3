// Package preview works out, without a cluster, the objects and the status
// that an artifact plan will give. It is a function of the configuration alone.
package preview

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Preview is the objects and the status that a plan will give.
type Preview struct {
	// Objects has a key for each resource that is written, by us or by KRO.
	Objects map[string]Entry
	// Order lists those keys in an order in which they can be written.
	Order []string
	// Status is a tree. A leaf that needs live or unknown data is expr.Unknown.
	Status map[string]any

	plan   *artifact.Plan
	values evaluate.Values
	// scope holds what the templates set.
	scope expr.Scope
}

// Entry is the preview of one resource.
type Entry struct {
	Role artifact.Role
	// Unknown means that it depends on a value that is not known yet.
	Unknown    bool
	Inactive   bool
	Collection bool
	// Outlined shows each object in a few lines. It is for what the user did not write.
	Outlined bool
	// Undecided names the live data, if any, on which it depends whether the
	// objects exist, or how many. They are shown as if they did, once.
	Undecided string
	// Objects may hold expr.Symbolic and expr.Masked, but never expr.Unknown.
	Objects []map[string]any
	// Refs names the objects of an unknown entry, if only their other fields are unknown.
	Refs []artifact.Ref
	// Namespace is set for a kind whose scope only a cluster knows. It is where an
	// object goes that names none, if the kind turns out to be namespaced.
	Namespace string
}

// Of previews a plan, with every secret masked. It reports what is sure to
// fail: an expression, or two nodes that are one object.
func Of(p *artifact.Plan) (*Preview, diag.List) { return compute(p, nil, partial) }

// OfFirstRelease is Of as the first release stored it: an expression that reads
// anything live or secret is one placeholder.
func OfFirstRelease(p *artifact.Plan) (*Preview, diag.List) { return compute(p, nil, firstRelease) }

// Revealing is Of with nothing masked but the sensitive inputs that secrets lacks.
func Revealing(p *artifact.Plan, secrets map[string]string) (*Preview, diag.List) {
	return compute(p, secrets, revealing)
}

// mode says how much a preview shows.
type mode int

const (
	// partial shows the known parts of an expression that reads live data or a secret.
	partial mode = iota
	// firstRelease shows such an expression as one placeholder.
	firstRelease
	// revealing masks nothing that it has the value of.
	revealing
)

type evaluation struct {
	plan *artifact.Plan
	mode mode
	// anyMayBeInactive leaves open whether a node with an unknown part exists.
	anyMayBeInactive bool
	evaluator        evaluate.Evaluator
	values           evaluate.Values
	names            *evaluate.Names
	// scope holds the variables of all nodes, for the status.
	scope    expr.Scope
	preview  *Preview
	budget   expr.Budget
	problems diag.List
}

func compute(p *artifact.Plan, secrets map[string]string, m mode) (*Preview, diag.List) {
	scope, err := p.Bindings.Predicted(secrets)
	if err != nil {
		return nil, diag.From(err, diag.InvalidSchema)
	}
	if m == partial {
		scope = scope.Partially()
	}
	e := walk(evaluation{plan: p, mode: m}, scope)
	// An unknown part of a template may turn out to read any node, and be inactive with it.
	mayBeInactive := func(r artifact.Resource) bool { return e.values[r.ID].Activity >= evaluate.Unknown }
	if slices.ContainsFunc(p.Resources, hasUnknownPart) && slices.ContainsFunc(p.Resources, mayBeInactive) {
		e = walk(evaluation{plan: p, mode: m, anyMayBeInactive: true}, scope)
	}
	if e.budget.IsSpent() {
		return nil, e.problems.Distinct()
	}
	for _, projection := range p.Status {
		e.preview.Status = projection.Path.Set(e.preview.Status, e.statusField(projection))
	}
	if e.problems.HasErrors() {
		return nil, e.problems.Distinct()
	}
	return e.preview, e.problems
}

func walk(e evaluation, scope expr.Scope) *evaluation {
	e.scope, e.values, e.names = maps.Clone(scope), evaluate.Values{}, new(evaluate.Names)
	e.evaluator = evaluate.New(e.plan, scope)
	e.evaluator.HoldsSecrets, e.evaluator.Budget = e.mode == revealing, &e.budget
	e.preview = &Preview{Objects: map[string]Entry{}, Status: map[string]any{}, plan: e.plan, values: e.values, scope: e.scope}
	for i := range e.plan.Resources {
		resource := &e.plan.Resources[i]
		e.visit(resource)
		if e.budget.IsSpent() {
			e.fail(resource.ID, e.budget.Problems(resource.Desired.Where()).Err())
			break
		}
	}
	return &e
}

// isNode tells the ids of a composition's nodes from those of the resources that a compiler adds.
func isNode(id string) bool { return !strings.HasPrefix(id, "@") }

// hasUnknownPart reports whether a part of what the author wrote for a node is unknown.
func hasUnknownPart(resource artifact.Resource) bool {
	return isNode(resource.ID) && expr.List(resource.Inputs()...).HasUnknown()
}

func (e *evaluation) visit(resource *artifact.Resource) {
	if resource.Operation == artifact.Require || !resource.Role.IsPreviewed() {
		return
	}
	entry, value := e.entryOf(resource)
	e.values[resource.ID], e.scope[resource.ID] = value, value.Variable
	switch resource.Operation {
	case artifact.Write, artifact.Observe, artifact.Pin, artifact.Prepare:
		e.show(resource.ID, entry)
	case artifact.Share:
		e.share(resource, entry)
	default:
	}
}

func (e *evaluation) show(key string, entry Entry) {
	e.preview.Objects[key], e.preview.Order = entry, append(e.preview.Order, key)
}

func (e *evaluation) fail(node string, err error) {
	if failure, ok := errors.AsType[*expr.Error](err); ok {
		e.problems.Add(failure.Diagnostic(node))
		return
	}
	for _, problem := range diag.From(err, diag.ExpressionFailed) {
		e.problems.Add(problem.On(node, problem.Path))
	}
}

// share shows the objects of a singleton, and lets others read what is known of its status.
func (e *evaluation) share(resource *artifact.Resource, entry Entry) {
	inner, problems := compute(resource.Singleton, nil, e.mode)
	for _, problem := range problems {
		e.problems.Add(problem.On(artifact.SingletonKey(resource.ID, problem.Node), problem.Path))
	}
	if inner == nil {
		return
	}
	for _, key := range inner.Order {
		shown := inner.Objects[key]
		if entry.Inactive || entry.Unknown {
			shown = Entry{Role: shown.Role, Inactive: entry.Inactive, Unknown: entry.Unknown}
		}
		e.show(artifact.SingletonKey(resource.ID, key), shown)
	}
	if entry.Unknown || !resource.Singleton.Known() {
		return
	}
	// Like any reference, one to a status field shows what a template sets.
	status := map[string]any{}
	for _, projection := range resource.Singleton.Status {
		if value, err := projection.Value.Eval(inner.scope); err == nil && value != nil && expr.IsConcrete(value) {
			status = projection.Path.Set(status, value)
		}
	}
	e.scope[resource.ID] = expr.Variable{Data: map[string]any{"status": status}, Partial: true}
	e.values[resource.ID] = evaluate.Value{Activity: e.values[resource.ID].Activity, Variable: e.scope[resource.ID]}
}

// statusField gives a value only if apply is sure to give the same one. As in
// KRO, a field is missing if it reads an inactive node, but not if it merely names one.
func (e *evaluation) statusField(projection artifact.Projection) any {
	scope, namesNode := e.scope.Only(projection.Value), false
	for _, root := range projection.Value.Roots() {
		node, found := e.values[root]
		if found && node.Activity != evaluate.Inactive {
			return expr.Unknown{}
		}
		if found {
			namesNode = true
			delete(scope, root)
		}
	}
	value, err := projection.Value.Eval(scope)
	if failure, ok := errors.AsType[*expr.Error](err); ok && !failure.Pending {
		failure.Path = expr.Keys("status").Join(projection.Path...).Join(failure.Path...)
		e.fail("", failure)
	}
	// KRO computes a field that names a node, in its own time.
	if !expr.IsConcrete(value) || namesNode && value != nil {
		return expr.Unknown{}
	}
	return value
}
