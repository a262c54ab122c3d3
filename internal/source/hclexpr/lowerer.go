// Package hclexpr lowers (translates) HCL expressions to the values and CEL terms of package expr.
//
// The lowering follows static types. What it emits passes KRO's checks and gives Terraform's result. If CEL can
// give that result only for some values, the term fails for the others. If it cannot at all, the form is refused.
//
// The package has four layers, and each uses only those after it:
//
//   - Lowerer is the API. It lowers one argument at a time, and emits the result for its field (emit.go).
//   - walker goes through HCL's syntax tree. It resolves names and locals, and enforces the limits.
//   - builder converts and combines values that are already lowered. Terraform's functions (func_*.go), operators
//     and field access are plain functions on top of it.
//   - value and typ are immutable data, and reporter collects diagnostics.
package hclexpr

import (
	"maps"
	"slices"

	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Scope is what the expressions of a file may name.
type Scope struct {
	// Checker is nil while no type is known.
	Checker *expr.Checker
	// Types holds the type of schema, of inputs and of each id.
	Types expr.Types
	// Open means that the list of ids is incomplete, so any other name is taken for an id of unknown type.
	Open   bool
	Locals map[string]hclsyntax.Expression
	// ForEach holds, by id, each for_each that goes through a map or a set.
	ForEach map[string]hclsyntax.Expression
}

// Lowerer lowers the expressions of one file. It is not safe for concurrent use.
type Lowerer struct{ walker *walker }

// New returns a Lowerer for a file.
func New(source Source, scope Scope) *Lowerer {
	return &Lowerer{newWalker(&file{
		reporter: &reporter{source: source},
		scope:    scope,
		budget:   newBudget(len(source.text)),
		locals:   map[localKey]*loweredLocal{},
	}, nil)}
}

// Problems returns what is wrong with the expressions lowered so far.
func (l *Lowerer) Problems() diag.List {
	return slices.Concat(l.walker.problems, l.walker.budget.problems(l.walker.source))
}

// CheckLocals lowers every local, so that a mistake is reported even in one that nothing reads.
func (l *Lowerer) CheckLocals() {
	for _, name := range slices.Sorted(maps.Keys(l.walker.scope.Locals)) {
		l.walker.local(name)
	}
}

// Value lowers an expression. A part that has an error is unknown in the result.
func (l *Lowerer) Value(e hclsyntax.Expression, site Site) *expr.Value {
	w, want := l.walker, dynType
	if site.Object != "" {
		want = w.build.names.declaredType(w.scope.Types[site.Object], site.Object)
	}
	if want.kind == listKind {
		want = want.element() // An entry with for_each has the type of all its objects.
	}
	return emit(w.build, w.lower(e), target{Site: site, want: want, at: e.Range()})
}

// Conditions lowers a list of conditions, such as include_when.
func (l *Lowerer) Conditions(e hclsyntax.Expression) *expr.Value {
	w := l.walker
	defer w.moveTo(e.Range())()
	list := w.lower(e)
	if !list.written || list.kind != listKind {
		if !list.isInvalid() && !list.isNull() {
			w.report(diag.Errorf(diag.InvalidArgument, "this is %s, and a list of conditions belongs here", list.typ).Fix("Write it as [CONDITION, ...]."))
		}
		return nil
	}
	return expr.List(mapEach(list.items, func(item value) *expr.Value { return emitCondition(w.build, item) })...).At(w.place())
}

// Assume lets the expressions of an entry rely on its include_when, until forget is called. A condition that reads
// another object is ignored: a plan cannot decide it, and evaluates the template anyway.
func (l *Lowerer) Assume(conditions *expr.Value) (forget func()) {
	readsObject := func(r expr.Reference) bool { return r.Root != expr.InstanceRoot && r.Root != expr.InputsRoot }
	all := always
	for _, condition := range conditions.Expressions() {
		if !slices.ContainsFunc(condition.References(), readsObject) {
			all = and(all, condition.Term())
		}
	}
	return l.walker.build.facts.assume(all, false)
}

// ForEach lowers a for_each over a map or a set, and declares each.key and each.value until ForgetIterators.
func (l *Lowerer) ForEach(e hclsyntax.Expression) *expr.Value {
	w := l.walker
	defer w.moveTo(e.Range())()
	collection := keyedBy(w.build, w.lower(e))
	key, release := w.build.names.newVariable(expr.EachKey)
	release()
	list, it := iterationOf(w.build, collection.keys())
	w.build.names.iterators = map[string]iterator{key.Name: it}
	w.variables = map[string]value{expr.EachRoot: collection.each(root(stringType, key.Name))}
	return expr.Object(map[string]*expr.Value{key.Name: list}).At(w.place())
}

// Iterators lowers a for_each that is { NAME = LIST, ... } or a list of such
// objects, and declares the names until ForgetIterators.
func (l *Lowerer) Iterators(e hclsyntax.Expression) *expr.Value {
	w, declared := l.walker, map[string]iterator{}
	// One iterator's list cannot read another iterator, so they are declared last.
	defer func() { w.build.names.iterators = declared }()
	if list, ok := e.(*hclsyntax.TupleConsExpr); ok {
		items := mapEach(list.Exprs, func(item hclsyntax.Expression) *expr.Value { return namedIterators(w, item, declared) })
		return expr.List(items...).At(w.source.Place(e.Range()))
	}
	return namedIterators(w, e, declared)
}

// DeclareEach declares each as one of the objects of the entry id, until ForgetIterators.
func (l *Lowerer) DeclareEach(id string) {
	names := &l.walker.build.names
	objects := names.types[id]
	it := iterator{names.declaredType(objects, id).element(), celgo.DynType}
	if objects != nil && objects.Kind() == celgo.ListKind {
		it.celType = objects.Parameters()[0]
	}
	names.iterators = map[string]iterator{expr.EachRoot: it}
}

// ForgetIterators ends the scope of the variables of an entry.
func (l *Lowerer) ForgetIterators() { l.walker.build.names.iterators, l.walker.variables = nil, nil }
