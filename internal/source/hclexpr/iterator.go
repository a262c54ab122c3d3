package hclexpr

import (
	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// iterator is a variable of an entry, with the type that KRO gives it.
type iterator struct {
	typ     typ
	celType *celgo.Type
}

// Iterators lowers for_each, which is { NAME = LIST, ... } or a list of such
// objects, and declares the names until ForgetIterators.
func (l *Lowerer) Iterators(e hclsyntax.Expression) *expr.Value {
	declared := map[string]iterator{}
	defer func() { l.iterators = declared }()
	if list, ok := e.(*hclsyntax.TupleConsExpr); ok {
		return expr.List(each(list.Exprs, func(item hclsyntax.Expression) *expr.Value { return l.dimensions(item, declared) })...).At(l.source.Place(e.Range()))
	}
	return l.dimensions(e, declared)
}

func (l *Lowerer) dimensions(e hclsyntax.Expression, declared map[string]iterator) *expr.Value {
	defer l.moveTo(e.Range())()
	named, ok := e.(*hclsyntax.ObjectConsExpr)
	if !ok {
		l.report(diag.Errorf(diag.InvalidArgument, "for_each needs a name for its items").Fix("Write for_each = { NAME = LIST }, and read each item as NAME."))
		return expr.UnknownValue()
	}
	lists := map[string]*expr.Value{}
	for _, item := range named.Items {
		name, _ := l.lower(item.KeyExpr).text()
		lists[name], declared[name] = l.dimension(item.ValueExpr)
	}
	return expr.Object(lists).At(l.source.Place(l.at))
}

func (l *Lowerer) dimension(e hclsyntax.Expression) (*expr.Value, iterator) {
	defer l.moveTo(e.Range())()
	list := l.lower(e)
	if list.hasKeys() {
		list = l.report(diag.Errorf(diag.ExpressionType, "a named iterator takes a list, not %s", list.typ).
			Fix("To go through a map, write for_each = MAP, and read each.key and each.value in the template."))
	}
	return iterationOf(l, list)
}

// iterationOf returns a list as for_each takes it, and the variable for its items.
func iterationOf(l *Lowerer, list value) (*expr.Value, iterator) {
	if list.term == invalid.term {
		return expr.UnknownValue(), iterator{celType: celgo.DynType}
	}
	// A list that is not set has no items.
	list = pick(list.isSet(), l.toList(list.notNull()), tuple(nil))
	if list.written {
		return emitter{l}.emit(list, target{Site: Site{Nulls: Store, LiteralNull: true}, at: l.at}), iterator{list.element(), celgo.DynType}
	}
	term, celType := list.term, l.celType(list.term)
	if celType.Kind() != celgo.ListKind {
		term, celType = cel("A.map(x, x)", term), celgo.ListType(celgo.DynType)
	}
	return term.Value().At(l.source.Place(l.at)), iterator{list.element(), celType.Parameters()[0]}
}

// DeclareEach makes each an item of the collection id, until ForgetIterators.
func (l *Lowerer) DeclareEach(id string) {
	it := iterator{l.typeOf(l.scope.Types[id], id).element(), celgo.DynType}
	if t := l.scope.Types[id]; t != nil && t.Kind() == celgo.ListKind {
		it.celType = t.Parameters()[0]
	}
	l.iterators = map[string]iterator{expr.EachRoot: it}
}

// ForgetIterators ends the scope of the variables of an entry.
func (l *Lowerer) ForgetIterators() { l.iterators, l.variables = nil, nil }
