package hclexpr

import (
	"slices"

	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Nulls says what becomes of a value that turns out to be null.
type Nulls int

const (
	// Omit leaves the field or item out, with KRO's omit().
	Omit Nulls = iota
	// Keep is for the places where KRO has no omit(). A reference is left as it
	// is, and so is unset if its field is. Any other null stays null.
	Keep
	// Store is for a value that other expressions read. A field that is not set becomes null.
	Store
	// PassOn is for the spec of a nested composition, where null differs from an unset
	// field. A reference is left as it is, and any other null is refused.
	PassOn
	// Forbid makes it an error.
	Forbid
)

// Site describes the place of a value.
type Site struct {
	Nulls Nulls
	// LiteralNull keeps a constant null, where that has a meaning, as in an aspect or a chart's values.
	LiteralNull bool
	// Object is the id of the entry whose template the value is, or empty.
	Object string
}

// target is the field that a value is emitted for.
type target struct {
	Site
	path expr.Path
	want typ
	at   hcl.Range
}

func (t target) field(key string) target {
	t.path = t.path.Key(key)
	if t.Object != "" && slices.Equal(t.path, expr.Keys("metadata", "name")) {
		t.Nulls = Forbid
	}
	t.want = t.want.part(key)
	return t
}

// emit turns a lowered value into the value of a field. It returns nil if the field is left out.
func emit(b *builder, v value, to target) *expr.Value {
	if v.at.Start.Line > 0 {
		to.at = v.at
	}
	defer b.moveTo(to.at)()
	if len(to.path) > expr.MaxDepth {
		v = b.tooDeep()
	}
	return emitUnplaced(b, v, to).At(b.place())
}

func emitUnplaced(b *builder, v value, to target) *expr.Value {
	switch {
	case v.isInvalid():
		return expr.UnknownValue()
	case v.isNull() && to.LiteralNull:
		return expr.Null()
	case v.isNull():
		return nil
	case v.mayBeNull():
	case v.written && v.kind == listKind:
		items := make([]*expr.Value, len(v.items))
		for i, item := range v.items {
			items[i] = emit(b, item, target{to.Site, to.path.Index(i), to.want.element(), to.at})
		}
		return expr.List(slices.DeleteFunc(items, func(item *expr.Value) bool { return item == nil })...)
	case v.written:
		fields := map[string]*expr.Value{}
		for _, key := range v.keys() {
			fields[key] = emit(b, v.entries[key], to.field(key))
		}
		return expr.Object(fields)
	case v.constant != nil:
		return expr.FromJSON(v.term.Const)
	case v.parts != nil && to.want.kind != bytesKind && to.want.kind != timeKind:
		return expr.Template(mapEach(v.parts, func(part value) *expr.Value { return part.term.Value() })...)
	}
	return fitToField(b, v, to).Value()
}

// fitToField returns the term of v in a form that KRO accepts for the field.
func fitToField(b *builder, v value, to target) *expr.Term {
	if to.want.kind == stringKind && v.isNotText() {
		b.report(diag.Errorf(diag.ExpressionType, "this is %s, and %s takes a string", v.typ, to.path).Fix("Convert it with tostring()."))
		return invalid.term
	}
	var term *expr.Term
	switch {
	case to.Nulls == Omit:
		term = withOmitForNull(v.stored())
		if holdsNull(term) {
			term = withOmitForNull(rebuild(b, v).stored())
		}
	case to.Nulls == PassOn && v.mayBeNull() && v.absence == computedNull:
		return b.refuse("this may be null, and whether a field of a nested spec is set cannot be computed",
			"Give a value in each case, or pass an optional field on as it is.").term
	case to.Nulls == Store, to.Nulls == Keep && v.absence == computedNull:
		term = v.stored()
	default:
		term = b.required(v).term
	}
	if term != invalid.term {
		term = term.Spelled(v.spelling)
	}
	if !v.mayBeNull() && !fits(v.typ, to.want) {
		return expr.Dyn(term)
	}
	return term
}

// fits reports whether KRO's type check accepts a value of type t for a field of type want. If not, the term is
// marked dyn. KRO is stricter than the API server: it accepts a map for an object only if every field has the
// map's type, and tells integers from other numbers, and strings from bytes and times.
func fits(t, want typ) bool {
	switch {
	case t.kind == recordKind, t.kind == mapKind && t.schema == nil && want.kind == objectKind:
		return want.kind == mapKind && fits(t.element(), want.element())
	case t.elem != nil:
		return fits(*t.elem, want.element())
	case t.isNumber() && want.isNumber():
		return t.kind == want.kind
	default:
		return t.kind != stringKind || want.kind != bytesKind && want.kind != timeKind
	}
}

// emitCondition emits a value that KRO's type check must see as a bool.
func emitCondition(b *builder, v value) *expr.Value {
	if !v.isInvalid() {
		v = b.toBool(v)
	}
	if !v.isInvalid() && !b.names.checkedType(v.term).IsExactType(celgo.BoolType) {
		v.term = cel("bool(A)", v.term)
	}
	return emit(b, v, target{at: b.at})
}
