// Package walk visits the nodes of an artifact plan, each when those that it needs
// have come far enough. What is done to a node's objects is up to a Handler.
package walk

import (
	"context"
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Mode says where the nodes that another node reads come from.
type Mode int

// The modes.
const (
	// Live waits for the real objects, their readiness and their data.
	Live Mode = iota
	// DryRun waits for nothing in the cluster. Handlers give objects as they would be.
	DryRun
)

// ErrUndecided ends the dry run of a node that depends on what only the apply can tell.
var ErrUndecided = errors.New("only the apply can tell")

// Walker walks one graph.
type Walker struct {
	Mode     Mode
	Graph    *Graph
	Client   *cluster.Client
	Schemas  Schemas
	Reporter *report.Reporter
	Recovery Recovery
	// Base holds the variables that are not nodes.
	Base expr.Scope
}

// Handler carries out a node's operation on its desired objects, and gives them as they then are.
type Handler func(ctx context.Context, n *Node, desired []cluster.Object) ([]cluster.Object, error)

// ForEachObject makes a Handler of a function that handles one object, and may give nil.
func ForEachObject(handle func(context.Context, *Node, cluster.Object) (cluster.Object, error)) Handler {
	return func(ctx context.Context, n *Node, desired []cluster.Object) ([]cluster.Object, error) {
		objects := make([]cluster.Object, len(desired))
		err := errors.Join(parallel.All(ctx, desired, func(ctx context.Context, i int, object cluster.Object) (err error) {
			objects[i], err = handle(ctx, n, object)
			return err
		})...)
		return slices.DeleteFunc(objects, func(object cluster.Object) bool { return object == nil }), err
	}
}

// Pass is what one walk does at each node.
type Pass struct {
	// Handle is not called for an inactive node.
	Handle Handler
	// After, if set, is called once a node is published, so that others need not wait for it.
	After func(context.Context, *Node) error
	// Tolerate, if set, says which errors do not end the walk.
	Tolerate func(*Node, error) bool
}

// Failure is the error of one node.
type Failure struct {
	Node *Node
	Err  error
}

// Walk visits all nodes at once; each waits for its own needs. The first failure ends the others.
func (w *Walker) Walk(ctx context.Context, nodes []*Node, pass Pass) []Failure {
	errs := parallel.All(ctx, nodes, func(ctx context.Context, _ int, n *Node) error {
		err := w.visit(ctx, n, pass)
		if err != nil && pass.Tolerate != nil && pass.Tolerate(n, err) {
			return nil
		}
		return err
	})
	var failures []Failure
	for i, err := range errs {
		if err != nil {
			failures = append(failures, Failure{nodes[i], err})
		}
	}
	return failures
}

func (w *Walker) visit(ctx context.Context, n *Node, pass Pass) error {
	result, err := w.resolve(ctx, n)
	var objects []cluster.Object
	if err == nil && result.Activity == evaluate.Active {
		n.SetSource(result.Objects)
		objects, err = pass.Handle(ctx, n, result.Objects)
	}
	switch {
	case err != nil && w.Mode == DryRun:
		n.publish(evaluate.Undecided, nil)
		return err
	case err != nil:
		return err
	case result.Activity == evaluate.Inactive:
		n.setSource(nil)
	}
	n.publish(result.Activity, objects)
	if pass.After == nil {
		return nil
	}
	return pass.After(ctx, n)
}

// Evaluator gives the evaluator of the graph's nodes.
func (w *Walker) Evaluator() evaluate.Evaluator {
	evaluator := w.Graph.evaluator
	evaluator.Base = w.Base
	return evaluator
}

// resolve evaluates a node, which is then active or inactive.
func (w *Walker) resolve(ctx context.Context, n *Node) (evaluate.Result, error) {
	template := n.Desired
	if n.Operation == artifact.Require {
		template = evaluate.IdentityTemplate(n.Resource)
	}
	for {
		source := &producers{ctx: ctx, walker: w, node: n}
		result, err := w.Evaluator().Node(n.Resource, template, source)
		pending, isExpression := errors.AsType[*expr.Error](err)
		switch {
		case w.Mode == Live && isExpression && pending.Pending:
			if err := w.awaitData(ctx, n, pending, result.Scope, source.seen); err != nil {
				return result, err
			}
		case err != nil || result.Activity == evaluate.Inactive:
			return result, err
		case !result.IsCertain() || !evaluate.AreNamed(result.Objects...):
			return result, ErrUndecided
		default:
			return result, w.Retry(ctx, n, artifact.Ref{}, func() error { return w.Locate(ctx, n, result.Objects) })
		}
	}
}

// Locate gives each object its namespace, or none, as the cluster's scope for its kind requires.
func (w *Walker) Locate(ctx context.Context, n *Node, objects []cluster.Object) error {
	namespaced := n.Identity.Scope == policy.Namespaced
	if n.Identity.Scope == "" && len(objects) > 0 {
		served, err := w.Client.Resolve(ctx, n.Identity.APIVersion, n.Identity.Kind)
		if err != nil {
			return err
		}
		namespaced = served.Namespaced
	}
	for i, object := range objects {
		if namespaced {
			objects[i] = w.Graph.evaluator.InNamespace(n.Resource, object)
		} else {
			objects[i], _ = evaluate.NamespacePath.Remove(object).(cluster.Object)
		}
		switch ref := artifact.RefOf(objects[i]); {
		case n.Selector() != nil:
		case ref.Name == "":
			return diag.Errorf(diag.InvalidTemplate, "the %s has no name", ref.Kind).On(n.ID, evaluate.NamePath.String())
		case namespaced && ref.Namespace == "":
			return diag.Errorf(diag.InvalidTemplate, "%s is namespaced, and %s has no namespace to give it", ref, w.Graph.Plan.Owner).
				On(n.ID, evaluate.NamespacePath.String()).Fix("Set the object's namespace.")
		}
	}
	return nil
}

// producers is the evaluate.Source of one evaluation of a node.
type producers struct {
	ctx    context.Context
	walker *Walker
	node   *Node
	// seen holds the objects behind the variables.
	seen map[*Node][]cluster.Object
}

// Activity takes an undecided node to exist, so that a dry run still checks what reads it.
func (p *producers) Activity(id string) (evaluate.Activity, error) {
	producer := p.node.Reads[slices.IndexFunc(p.node.Reads, func(n *Node) bool { return n.ID == id })]
	err := producer.awaitPublished(p.ctx)
	if producer.IsInactive() {
		return evaluate.Inactive, nil
	}
	return evaluate.Active, err
}

func (p *producers) Variables([]string) (expr.Scope, error) {
	if p.walker.Mode == Live {
		if err := p.walker.awaitNeeds(p.ctx, p.node); err != nil {
			return nil, err
		}
	}
	scope := expr.Scope{}
	p.seen = map[*Node][]cluster.Object{}
	for _, producer := range p.node.Reads {
		p.seen[producer] = producer.Objects()
		variable, err := p.variableOf(producer)
		if err != nil {
			return nil, err
		}
		scope[producer.ID] = variable
	}
	return scope, nil
}

func (p *producers) variableOf(n *Node) (expr.Variable, error) {
	objects := p.seen[n]
	// Anyone may run kubectl apply on our Secret. Unless the plan treats its copy as sensitive, nothing may read it.
	if !slices.ContainsFunc(n.SensitivePaths, kinds.LastApplied.Overlaps) {
		objects = kinds.WithoutSecretCopies(objects)
	}
	switch {
	case n.IsUndecided():
		return expr.Variable{Data: expr.Symbolic{}}, nil
	case p.walker.Mode == Live:
		return p.walker.Schemas.Variable(p.ctx, objects, n.IsCollection())
	}
	variable := Variable(objects, n.IsCollection(), kinds.Schema(n.Identity.GroupVersionKind()))
	variable.Partial = true
	return variable, nil
}
