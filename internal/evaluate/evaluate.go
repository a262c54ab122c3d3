// Package evaluate computes the objects of an artifact plan's nodes. The preview,
// the dry run and the apply all use it, and differ only in their Source.
package evaluate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Activity says whether a node's objects exist. A node is at most as certain as those that it reads.
type Activity int

// The activities, from most to least likely to exist.
const (
	Active Activity = iota
	// Undecided depends on data that only the cluster has.
	Undecided
	// Unknown depends on a value that the host does not know yet.
	Unknown
	Inactive
)

// Source gives the nodes that another node reads. Its methods may wait.
type Source interface {
	Activity(id string) (Activity, error)
	// Variables is called only if none of the nodes is inactive.
	Variables(ids []string) (expr.Scope, error)
}

// Evaluator evaluates the nodes of one plan. Without a Budget it is safe for concurrent use.
type Evaluator struct {
	// Base holds the variables that are not nodes.
	Base expr.Scope
	// HoldsSecrets says that real secrets, and not placeholders, may be among the variables.
	HoldsSecrets bool
	// Budget, if set, is shared by all nodes. Otherwise each has its own.
	Budget *expr.Budget

	plan  *artifact.Plan
	reads map[string][]string
}

// New returns the evaluator of a plan.
func New(plan *artifact.Plan, base expr.Scope) Evaluator {
	reads := make(map[string][]string, len(plan.Resources))
	for _, resource := range plan.Resources {
		reads[resource.ID] = slices.DeleteFunc(expr.List(resource.Inputs()...).Roots(), func(root string) bool {
			_, isEarlierNode := reads[root]
			return !isEarlierNode
		})
	}
	for _, edge := range plan.Edges {
		if edge.SpreadsInactivity() && !slices.Contains(reads[edge.To], edge.From) {
			reads[edge.To] = append(reads[edge.To], edge.From)
		}
	}
	return Evaluator{Base: base, plan: plan, reads: reads}
}

// Reads lists the nodes that a node refers to. It is inactive if one of them is.
func (e Evaluator) Reads(id string) []string { return e.reads[id] }

// Result is an evaluated node.
type Result struct {
	Activity Activity
	// Cause names what an undecided node depends on.
	Cause string
	// Blocked is the placeholder that a for_each list came out as, if one did.
	// Objects then has one object in place of that list's.
	Blocked any
	// Objects may hold placeholders. An object that is itself a placeholder is nil.
	Objects []map[string]any
	// Scope holds the variables that the node's expressions were given.
	Scope expr.Scope
}

// IsCertain reports whether it is known that the objects exist, and how many.
func (r Result) IsCertain() bool { return r.Activity == Active && r.Blocked == nil }

// Node decides whether a resource is active, and computes template, which is its
// Desired, a part of that, or nil. With an error, the result says how far it got.
func (e Evaluator) Node(resource *artifact.Resource, template *expr.Value, source Source) (Result, error) {
	result, err := e.inherit(resource, source)
	if err != nil || result.Activity == Inactive {
		return result, err
	}
	result.Scope = e.Base.Only(resource.Inputs()...)
	variables, err := source.Variables(e.reads[resource.ID])
	if err != nil {
		return result, err
	}
	maps.Copy(result.Scope, variables)
	if err := result.activate(resource.Activation); err != nil || result.Activity >= Unknown || template == nil {
		return result, err
	}
	err = e.instantiate(&result, resource, template)
	return result, e.withoutSecret(err, resource)
}

// inherit gives a node the activity of those that it reads.
func (e Evaluator) inherit(resource *artifact.Resource, source Source) (Result, error) {
	var result Result
	reads := e.reads[resource.ID]
	// A node that its own conditions switch off must not wait for any other.
	if !slices.ContainsFunc(expr.List(resource.Activation...).Roots(), func(root string) bool { return slices.Contains(reads, root) }) {
		if holds, err := expr.All(resource.Activation, e.Base); err == nil && holds == false {
			return Result{Activity: Inactive}, nil
		}
	}
	for _, id := range reads {
		activity, err := source.Activity(id)
		if err != nil || activity == Inactive {
			return Result{Activity: activity}, err
		}
		result.Activity = max(result.Activity, activity)
		if activity == Undecided {
			result.Cause = "the include_when of " + id
		}
	}
	return result, nil
}

func (r *Result) activate(conditions []*expr.Value) error {
	holds, err := expr.All(conditions, r.Scope)
	if err != nil && r.Activity == Active {
		return err // otherwise the conditions may never be reached
	}
	switch holds := holds.(type) {
	case bool:
		if !holds {
			r.Activity = Inactive
		}
	case expr.Unknown:
		r.Activity = Unknown
	case expr.Symbolic:
		r.Activity, r.Cause = max(r.Activity, Undecided), holds.Text
	default:
		r.Activity = max(r.Activity, Undecided)
	}
	return nil
}

func (e Evaluator) instantiate(result *Result, resource *artifact.Resource, template *expr.Value) error {
	expansion, err := expr.Expand(resource.Iteration, result.Scope, policy.MaxCollection(e.plan.Compiler.Target))
	if err != nil {
		return err
	}
	result.Blocked = expansion.Blocked
	budget := e.Budget
	if budget == nil {
		budget = new(expr.Budget)
	}
	for _, scope := range expansion.Scopes {
		tree, err := budget.Eval(template, scope)
		if err != nil {
			return err
		}
		object, _ := tree.(map[string]any)
		if resource.Identity.Scope == policy.Namespaced {
			object = e.InNamespace(resource, object)
		}
		result.Objects = append(result.Objects, object)
	}
	return nil
}

// withoutSecret drops the cause of a failure in a sensitive field. It may quote
// a value that is partly derived from a secret, which redaction would not find.
func (e Evaluator) withoutSecret(err error, resource *artifact.Resource) error {
	failure, ok := errors.AsType[*expr.Error](err)
	if ok && e.HoldsSecrets && slices.ContainsFunc(resource.SensitivePaths, failure.Path.Overlaps) {
		cause := "it failed, and as it reads a secret the cause is not shown"
		switch {
		case failure.Pending:
			cause = "a key or index that it reads is missing"
		case strings.HasPrefix(failure.Cause.Error(), "illegal base64 data") && failure.Value.IsTranslated():
			cause = "base64decode() got text that is not base64"
		case strings.HasPrefix(failure.Cause.Error(), "illegal base64 data"):
			cause = "base64.decode got text that is not base64. CEL has decoded a Secret's data already: read it with string() alone"
		}
		failure.Cause = errors.New(cause)
	}
	return err
}

// Value is a node as the nodes that read it see it.
type Value struct {
	Activity Activity
	Variable expr.Variable
}

// Values is the Source for nodes that are evaluated in the plan's order, with no cluster.
type Values map[string]Value

// Activity implements Source.
func (v Values) Activity(id string) (Activity, error) { return v[id].Activity, nil }

// Variables implements Source.
func (v Values) Variables(ids []string) (expr.Scope, error) {
	scope := make(expr.Scope, len(ids))
	for _, id := range ids {
		if value, evaluated := v[id]; evaluated {
			scope[id] = value.Variable
		}
	}
	return scope, nil
}

// Variable gives a node's objects as expressions see them. The schema may be nil.
func Variable(objects []map[string]any, collection bool, schema *spec.Schema) expr.Variable {
	if !collection && len(objects) == 0 {
		return expr.Variable{}
	} else if !collection {
		return expr.Variable{Data: objects[0], Schema: schema}
	}
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object
	}
	return expr.Collection(items, schema)
}
