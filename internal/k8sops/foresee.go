package k8sops

import (
	"context"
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
	scope := r.base.With(expr.InstanceRoot, r.base[expr.InstanceRoot])
	inactive := map[*node]bool{}
	uncertain := map[*node]bool{}
	for _, n := range r.graph.order {
		scope[n.ID] = expr.Variable{Data: expr.Symbolic{}}
		if inactive[n] = slices.ContainsFunc(n.reads, func(p *node) bool { return inactive[p] }); inactive[n] || n.Desired == nil || n.Selector() != nil {
			continue
		}
		template := identityTemplate(n.Resource)
		out, err := render(n.Resource, template, scope.Only(n.Inputs()...), r.plan.Compiler.Target)
		inactive[n] = out.inactive
		uncertain[n] = err != nil || out.open || slices.ContainsFunc(n.reads, func(p *node) bool { return uncertain[p] })
		// What fails here fails again in its turn, or has become possible by then.
		if err != nil || out.inactive || !expr.IsConcrete(variable(out.objects, true, nil).Data) || r.locate(ctx, n.Resource, r.plan.Owner, out.objects) != nil {
			continue
		}
		if !out.open {
			named := variable(out.objects, n.IsCollection(), nil)
			named.Partial = true
			scope[n.ID] = named
		}
		if err := r.expect(n, out.objects, !uncertain[n]); err != nil {
			return err
		}
		if !uncertain[n] {
			r.noteHome(n, out.objects, scope)
		}
	}
	return nil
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
