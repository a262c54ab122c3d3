package hclexpr

import (
	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// namedIterators lowers { NAME = LIST, ... }, and adds each name to declared.
func namedIterators(w *walker, e hclsyntax.Expression, declared map[string]iterator) *expr.Value {
	defer w.moveTo(e.Range())()
	named, ok := e.(*hclsyntax.ObjectConsExpr)
	if !ok {
		w.report(diag.Errorf(diag.InvalidArgument, "for_each needs a name for its items").Fix("Write for_each = { NAME = LIST }, and read each item as NAME."))
		return expr.UnknownValue()
	}
	lists := map[string]*expr.Value{}
	for _, item := range named.Items {
		name, _ := w.lower(item.KeyExpr).text()
		lists[name], declared[name] = iteratorList(w, item.ValueExpr)
	}
	return expr.Object(lists).At(w.place())
}

func iteratorList(w *walker, e hclsyntax.Expression) (*expr.Value, iterator) {
	defer w.moveTo(e.Range())()
	list := w.lower(e)
	if list.hasKeys() {
		list = w.report(diag.Errorf(diag.ExpressionType, "a named iterator takes a list, not %s", list.typ).
			Fix("To go through a map, write for_each = MAP, and read each.key and each.value in the template."))
	}
	return iterationOf(w.build, list)
}

// iterationOf returns a list as for_each takes it, and the variable for its items.
func iterationOf(b *builder, list value) (*expr.Value, iterator) {
	if list.isInvalid() {
		return expr.UnknownValue(), iterator{celType: celgo.DynType}
	}
	// A list that is not set has no items.
	list = pick(list.isSet(), b.toList(list.notNull()), tuple(nil))
	if list.written {
		return emit(b, list, target{Site: Site{Nulls: Store, LiteralNull: true}, at: b.at}), iterator{list.element(), celgo.DynType}
	}
	term, celType := list.term, b.names.checkedType(list.term)
	if celType.Kind() != celgo.ListKind {
		term, celType = cel("A.map(x, x)", term), celgo.ListType(celgo.DynType)
	}
	return term.Value().At(b.place()), iterator{list.element(), celType.Parameters()[0]}
}
