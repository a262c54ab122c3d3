package k8sops

import (
	"context"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// foresee names the objects of each node, as far as that takes no live data. One
// write of the inventory can then go ahead of them all, and two nodes with one
// identity are refused before anything is written.
func (r *run) foresee(ctx context.Context) error {
	scope := maps.Clone(r.base)
	inactive := map[*node]bool{}
	uncertain := map[*node]bool{}
	for _, n := range r.graph.order {
		scope[n.ID] = expr.Variable{Data: expr.Symbolic{}}
		if inactive[n] = slices.ContainsFunc(n.reads, func(p *node) bool { return inactive[p] }); inactive[n] {
			continue
		}
		var template *expr.Value
		if n.Desired != nil && n.Selector() == nil {
			template = identityTemplate(n.Resource)
		}
		out, err := render(n.Resource, template, scope.Only(n.Inputs()...), r.plan.Compiler.Target)
		uncertain[n] = err != nil || out.open || !r.readsOnlyNames(n, template) || slices.ContainsFunc(n.reads, func(p *node) bool { return uncertain[p] })
		inactive[n] = out.inactive && !uncertain[n]
		named := err == nil && !out.inactive && template != nil && !slices.ContainsFunc(out.objects, func(o cluster.Object) bool { return !isNamed(o) })
		// What fails here fails again in its turn, or has become possible by then.
		if !named || r.locate(ctx, n.Resource, r.plan.Owner, out.objects) != nil {
			continue
		}
		if !out.open {
			view := variable(out.objects, n.IsCollection(), nil)
			view.Partial = true
			scope[n.ID] = view
		}
		if err := r.expect(n, out.objects, !uncertain[n]); err != nil {
			return err
		}
		if !uncertain[n] {
			r.noteHome(n, out.objects, scope)
			r.foreseeFields(n, out.objects, scope)
		}
	}
	return nil
}

// readsOnlyNames reports whether the existence and names of a node's objects
// depend on no more of other nodes than foresee knows of them.
func (r *run) readsOnlyNames(n *node, identity *expr.Value) bool {
	deciding := n.Intent
	deciding.Desired = identity
	return !slices.ContainsFunc(expr.List(deciding.Inputs()...).References(), func(reference expr.Reference) bool {
		return r.graph.byID[reference.Root] != nil && !slices.Equal(reference.Path, namePath) && !slices.Equal(reference.Path, namespacePath)
	})
}

// expect notes the objects that a node is to have. If that is certain, no other node may have them.
func (r *run) expect(n *node, objects []cluster.Object, certain bool) error {
	source := artifact.Source{Collection: n.IsCollection()}
	for _, object := range objects {
		source.Refs = append(source.Refs, artifact.RefOf(object))
	}
	if certain {
		r.book.setSource(n.ID, &source)
	}
	if !n.isListed() {
		return nil
	}
	seen := make(map[artifact.Key]bool, len(objects))
	for _, ref := range source.Refs {
		entry := r.entryOf(n, ref)
		switch other := r.book.expect(entry, certain); {
		case !certain:
		case ref.Key() == r.plan.Owner.InventoryRef().Key():
			return diag.Errorf(diag.DuplicateObject, "%s holds the inventory", ref).On(n.ID, "").Fix("Give the object another name.")
		case seen[ref.Key()]:
			return diag.Errorf(diag.DuplicateObject, "two items are both %s", ref).On(n.ID, "").Fix("Give each item a name of its own.")
		case other != n.ID:
			return diag.Errorf(diag.DuplicateObject, "%s is also the object of %q", ref, other).On(n.ID, "").Fix("Give one of the two another name.")
		}
		seen[ref.Key()] = true
	}
	return nil
}

// entryOf gives an object's entry, with what an earlier run knew of it.
func (r *run) entryOf(n *node, ref artifact.Ref) artifact.Entry {
	earlier := r.book.earlier[ref.Key()]
	entry := artifact.Entry{Ref: ref, Node: n.ID, Role: n.Role, Lifecycle: n.Lifecycle, DeleteAfter: r.deleteAfter[n.ID]}
	if n.writes() {
		entry.Adopted, entry.Written = earlier.Adopted, earlier.Written
	}
	return entry
}

// foreseeFields announces a node's fields as far as that takes no live data,
// so that the first write of the inventory is mostly the only one ahead of the objects.
func (r *run) foreseeFields(n *node, named []cluster.Object, scope expr.Scope) {
	if !n.writes() {
		return
	}
	out, err := render(n.Resource, n.Desired, scope.Only(n.Inputs()...), r.plan.Compiler.Target)
	if err != nil || len(out.objects) != len(named) {
		return
	}
	r.announce(n, named, out.objects)
	n.announced = !slices.ContainsFunc(out.objects, func(object cluster.Object) bool { return !expr.IsConcrete(object) })
}

// announce has the inventory that is written ahead name the fields of a node's objects.
func (r *run) announce(n *node, named, desired []cluster.Object) {
	for i, object := range desired {
		if n.Operation == artifact.Pin {
			object = r.withPinnedValues(object)
		}
		r.book.announce(artifact.RefOf(named[i]), declare(n.Resource, object, r.inlineSecretPaths(n)...))
	}
}

// noteHome remembers the node that makes the namespace of the inventory. That
// one object has to go ahead of the inventory, with only its marks to find it by.
func (r *run) noteHome(n *node, named []cluster.Object, scope expr.Scope) {
	i := slices.IndexFunc(named, func(object cluster.Object) bool { return artifact.RefOf(object).Name == r.plan.Owner.HomeNamespace() })
	if i < 0 || !n.isNamespace() || !n.writes() {
		return
	}
	r.home, r.homeObject = n, named[i]
	if out, err := render(n.Resource, n.Desired, scope, r.plan.Compiler.Target); err == nil && len(out.objects) == len(named) && expr.IsConcrete(out.objects[i]) {
		r.homeObject = out.objects[i]
	}
}
