package hclexpr

import (
	"slices"

	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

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
	// Store is for a value that other expressions read, to which a field that is not set is null.
	Store
	// PassOn is Keep for the spec of a nested composition, to which null is not
	// the same as a field that is not set. It refuses any other null.
	PassOn
	// Forbid makes it an error.
	Forbid
)

// Site describes the place of a value.
type Site struct {
	Nulls Nulls
	// LiteralNull keeps a null that is a constant, for where it has a meaning of its own.
	LiteralNull bool
	// Object is the id of the entry whose template the value is, or empty.
	Object string
}

// Value lowers an expression. A part that has an error is unknown in the result.
func (l *Lowerer) Value(e hclsyntax.Expression, site Site) *expr.Value {
	want := dynType
	if site.Object != "" {
		if want = l.typeOf(l.scope.Types[site.Object], site.Object); want.kind == listKind {
			want = want.element()
		}
	}
	return emitter{l}.emit(l.lower(e), target{Site: site, want: want, at: e.Range()})
}

// Conditions lowers a list of conditions, as include_when is.
func (l *Lowerer) Conditions(e hclsyntax.Expression) *expr.Value {
	defer l.moveTo(e.Range())()
	list := l.lower(e)
	if !list.written || list.kind != listKind {
		if list.term != invalid.term && !list.isNull() {
			l.report(diag.Errorf(diag.InvalidArgument, "this is %s, and a list of conditions belongs here", list.typ).Fix("Write it as [CONDITION, ...]."))
		}
		return nil
	}
	return expr.List(each(list.items, func(item value) *expr.Value {
		if item.term != invalid.term {
			item = l.toBool(item)
		}
		if item.term != invalid.term && !l.celType(item.term).IsExactType(celgo.BoolType) {
			item.term = cel("bool(A)", item.term)
		}
		return emitter{l}.emit(item, target{at: l.at})
	})...).At(l.source.Place(l.at))
}

// celType returns the type that KRO gives a term, or dyn if that is not known.
func (l *Lowerer) celType(t *expr.Term) *celgo.Type {
	if l.scope.Checker == nil {
		return celgo.DynType
	}
	e, types := expr.NewExpression(t), expr.Types{}
	for _, reference := range e.References() {
		types[reference.Root] = l.scope.Types[reference.Root]
		if it, ok := l.iterators[reference.Root]; ok {
			types[reference.Root] = it.celType
		}
	}
	if celType, err := l.scope.Checker.TypeOf(e, types); err == nil {
		return celType
	}
	return celgo.DynType
}

// emitter turns lowered expressions into the values of fields.
type emitter struct{ *Lowerer }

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

// part returns the declared type of a field or, whatever the key, of an item.
func (t typ) part(key string) typ {
	if t.kind == objectKind {
		if property, ok := t.schema.Properties[key]; ok {
			return declared(&property, "", false)
		}
	}
	return t.element()
}

func (l emitter) emit(v value, to target) *expr.Value {
	if v.at.Start.Line > 0 {
		to.at = v.at
	}
	defer l.moveTo(to.at)()
	if len(to.path) > expr.MaxDepth {
		v = l.report(diag.Errorf(diag.LimitExceeded, "the value nests more than %d deep", expr.MaxDepth))
	}
	return l.emitBare(v, to).At(l.source.Place(to.at))
}

func (l emitter) emitBare(v value, to target) *expr.Value {
	switch {
	case v.term == invalid.term:
		return expr.UnknownValue()
	case v.isNull() && to.LiteralNull:
		return expr.Null()
	case v.isNull():
		return nil
	case v.mayBeNull():
	case v.written && v.kind == listKind:
		items := make([]*expr.Value, len(v.items))
		for i, item := range v.items {
			items[i] = l.emit(item, target{to.Site, to.path.Index(i), to.want.element(), to.at})
		}
		return expr.List(slices.DeleteFunc(items, func(item *expr.Value) bool { return item == nil })...)
	case v.written:
		fields := map[string]*expr.Value{}
		for _, key := range v.keys() {
			fields[key] = l.emit(v.entries[key], to.field(key))
		}
		return expr.Object(fields)
	case v.constant != nil:
		return expr.FromJSON(v.term.Const)
	case v.parts != nil && to.want.kind != bytesKind && to.want.kind != timeKind:
		return expr.Template(each(v.parts, func(part value) *expr.Value { return part.term.Value() })...)
	}
	return l.fitted(v, to).Value()
}

// fitted returns the term of v in a form that KRO accepts for the field.
func (l emitter) fitted(v value, to target) *expr.Term {
	if to.want.kind == stringKind && v.isNotText() {
		l.report(diag.Errorf(diag.ExpressionType, "this is %s, and %s takes a string", v.typ, to.path).Fix("Convert it with tostring()."))
		return invalid.term
	}
	var term *expr.Term
	switch {
	case to.Nulls == Omit:
		if term = omitting(v.stored()); holdsNull(term) {
			term = omitting(l.rebuilt(v).stored())
		}
	case to.Nulls == PassOn && v.mayBeNull() && v.absence == computedNull:
		return l.refuse("this may be null, and whether a field of a nested spec is set cannot be computed",
			"Give a value in each case, or pass an optional field on as it is.").term
	case to.Nulls == Store, to.Nulls == Keep && v.absence == computedNull:
		term = v.stored()
	default:
		term = l.required(v).term
	}
	if term != invalid.term {
		term = term.Spelled(v.spelling)
	}
	if !v.mayBeNull() && !fits(v.typ, to.want) {
		return expr.Dyn(term)
	}
	return term
}

// fits reports whether KRO's static check is fair to a value of type t. It takes
// a map for an object only if every field has the map's type, and tells whole
// numbers from others, and strings from bytes and times.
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
