package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
)

// prediction is what is known of a plan's objects without live data.
type prediction struct {
	values evaluate.Values
	// complete holds the nodes whose fields are all noted in the tracker.
	complete map[*walk.Node]bool
	// declared holds the objects that the plan is sure to write, as far as they are known.
	declared map[artifact.Key]fields.Declared
	// unnamed lists the nodes that may be active, and whose objects are not certain.
	unnamed []string
	// namespace, if set, is the node that writes the inventory's Namespace, which is namespaceObject.
	namespace       *walk.Node
	namespaceObject cluster.Object
}

// predict notes the objects of each node in the tracker, as far as that takes no live data.
// One write of the inventory can then go ahead of them all, and two nodes with
// one identity are refused before anything is written.
func (o *operation) predict(ctx context.Context) (prediction, error) {
	p := prediction{values: evaluate.Values{}, complete: map[*walk.Node]bool{}, declared: map[artifact.Key]fields.Declared{}}
	for _, n := range o.walker.Graph.Nodes {
		named, value := o.predictNames(ctx, n, p.values)
		if len(named) > 0 {
			if err := o.intend(n, named, value.Activity == evaluate.Active); err != nil {
				return p, err
			}
		}
		p.values[n.ID] = value
		if value.Activity != evaluate.Inactive && (value.Activity != evaluate.Active || len(named) == 0) {
			p.unnamed = append(p.unnamed, n.ID)
		}
		if value.Activity == evaluate.Active && n.Writes() && len(named) > 0 {
			o.predictFields(n, named, &p)
		}
	}
	return p, nil
}

// predictNames gives a node's objects with nothing but their identities.
// What fails here fails again in its turn, or has become possible by then.
func (o *operation) predictNames(ctx context.Context, n *walk.Node, values evaluate.Values) ([]cluster.Object, evaluate.Value) {
	var template *expr.Value
	if n.Desired != nil && n.Selector() == nil {
		template = evaluate.IdentityTemplate(n.Resource)
	}
	result, err := o.walker.Evaluator().Node(n.Resource, template, values)
	value := evaluate.Value{Activity: result.Activity, Variable: expr.Variable{Data: expr.Symbolic{}}}
	// A node without a scope was found to be inactive before anything was read.
	if result.Scope != nil && (err != nil || result.Blocked != nil || !readsOnlyNames(n, template, values)) {
		value.Activity = evaluate.Undecided
	}
	if err != nil || template == nil || result.Activity >= evaluate.Unknown ||
		!evaluate.AreNamed(result.Objects...) || o.walker.Locate(ctx, n, result.Objects) != nil {
		return nil, value
	}
	if result.Blocked == nil {
		value.Variable = walk.Variable(result.Objects, n.IsCollection(), nil)
		value.Variable.Partial = true
	}
	if value.Activity == evaluate.Active {
		n.SetSource(result.Objects)
	}
	return result.Objects, value
}

// readsOnlyNames reports whether the existence and names of a node's objects
// depend on no more of other nodes than is predicted of them.
func readsOnlyNames(n *walk.Node, identity *expr.Value, values evaluate.Values) bool {
	deciding := n.Intent
	deciding.Desired = identity
	return !slices.ContainsFunc(deciding.References(), func(reference expr.Reference) bool {
		producer, isNode := values[reference.Root]
		isName := slices.Equal(reference.Path, evaluate.NamePath) || slices.Equal(reference.Path, evaluate.NamespacePath)
		return isNode && (!isName || producer.Activity != evaluate.Active)
	})
}

// predictFields notes a node's fields, so that the first write of the inventory is mostly the only one ahead of the objects.
func (o *operation) predictFields(n *walk.Node, named []cluster.Object, p *prediction) {
	result, err := o.walker.Evaluator().Node(n.Resource, n.Desired, p.values)
	evaluated := err == nil && len(result.Objects) == len(named)
	p.complete[n] = evaluated
	for i, object := range named {
		ref := artifact.RefOf(object)
		if evaluated {
			p.declared[ref.Key()] = o.declare(n, result.Objects[i])
			o.tracker.IntendFields(ref, p.declared[ref.Key()])
		}
		if evaluated && expr.IsConcrete(result.Objects[i]) {
			object = result.Objects[i]
		} else {
			p.complete[n] = false
		}
		if ref.Key() == o.executor.store.Ref(o.plan.Owner).NamespaceKey() {
			p.namespace, p.namespaceObject = n, object
		}
	}
}
