package hclexpr

import (
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// absence is the reason for which a value may be null.
type absence int

const (
	computedNull absence = iota // a branch gave null
	unsetField                  // an optional field of the spec is not set
	lateField                   // a field of a live object is not there yet
)

// value is a lowered expression.
type value struct {
	typ
	// term computes the value, unless it is null. Only with computedNull does it
	// give something, rather than fail, if it is.
	term *expr.Term
	// present is true unless the value is null. It is nil if the value never is.
	present *expr.Term
	absence absence
	// optional is a plain reference as a CEL optional: empty if any step is missing.
	optional *expr.Term

	// constant is set if the value is known while the file is read.
	constant *cty.Value
	// written marks a list or object whose items or entries are lowered one by one.
	written bool
	items   []value
	entries map[string]value
	// parts are those of a template.
	parts []value
	// decoded is, for a map of base64 texts, that map as CEL holds it.
	decoded *value
	// keyList is, for some maps, a way to their sorted keys that reads none of their values.
	keyList *value
	// objects is, for the objects of an entry by their each.key, the list that CEL holds them in.
	objects *value
	// exact is a computed number as a quotient of integers.
	exact *fraction

	at hcl.Range
	// spelling is that of the expression at at, unless the value is constant or written.
	spelling *expr.Spelling
}

func computed(t typ, term *expr.Term) value { return value{typ: t, term: term} }

// invalid stands for an expression that has an error. It fits everywhere, so
// that one mistake is reported once. Its term is told from nullTerm by its address.
var invalid = computed(dynType, expr.Dyn(expr.Const(nil)))

var (
	nullValue = cty.NullVal(cty.DynamicPseudoType)
	anySet    = cty.Set(cty.DynamicPseudoType)
)

func text(s string) value { return constant(cty.StringVal(s)) }

func integer(n int64) value { return constant(cty.NumberIntVal(n)) }

func boolean(b bool) value { return constant(cty.BoolVal(b)) }

func constant(c cty.Value) value {
	var v value
	switch t := c.Type(); {
	case c.IsNull():
		v = value{typ: noneType, term: nullTerm, present: never}
	case t == cty.Bool:
		v = computed(boolType, expr.Const(c.True()))
	case t == cty.String:
		v = computed(typ{kind: stringKind, ascii: isASCII(c.AsString())}, expr.Const(c.AsString()))
	case t == cty.Number:
		v = number(c.AsBigFloat())
	case t.IsObjectType() || t.IsMapType():
		entries := map[string]value{}
		for key, field := range c.AsValueMap() {
			entries[key] = constant(field)
		}
		v = object(entries)
	default:
		v = tuple(each(c.AsValueSlice(), constant))
		v.set = t.IsSetType()
	}
	v.constant = &c
	return v
}

func number(n *big.Float) value {
	if whole, accuracy := n.Int64(); accuracy == big.Exact {
		return computed(typ{kind: intKind, natural: whole >= 0}, expr.Const(whole))
	}
	nearest, _ := n.Float64()
	rounded := !isInRange(n) || strconv.FormatFloat(nearest, 'f', -1, 64) != n.Text('f', -1)
	return computed(typ{kind: floatKind, rounded: rounded}, expr.Const(nearest))
}

// isInRange reports whether n is neither too large nor too small for a double.
func isInRange(n *big.Float) bool {
	const widestExponent = 1020
	exponent := n.MantExp(nil)
	return !n.IsInf() && -widestExponent < exponent && exponent < widestExponent
}

func tuple(items []value) value {
	elem := noneType
	var constants []cty.Value
	for _, item := range items {
		elem = join(elem, item.storedType())
		if item.constant != nil {
			constants = append(constants, *item.constant)
		}
	}
	v := value{typ: listOf(elem), term: expr.ListOf(each(items, value.stored)...), written: true, items: items}
	if len(constants) == len(items) {
		v.constant = new(cty.TupleVal(constants))
	}
	return v
}

func object(entries map[string]value) value {
	fields, constants := map[string]typ{}, map[string]cty.Value{}
	var terms []*expr.Term
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[key]
		fields[key] = entry.storedType()
		terms = append(terms, expr.Const(key), entry.stored())
		if entry.constant != nil {
			constants[key] = *entry.constant
		}
	}
	v := value{typ: typ{kind: recordKind, fields: fields}, term: expr.MapOf(terms...), written: true, entries: entries}
	if len(constants) == len(entries) {
		v.constant = new(cty.ObjectVal(constants))
	}
	return v
}

func (v value) keys() []string { return slices.Sorted(maps.Keys(v.entries)) }

func (v value) isNull() bool { return v.constant != nil && v.constant.IsNull() }

// mayBeNull reports whether v can be null where it is used as it is. A live
// field is waited for there.
func (v value) mayBeNull() bool { return v.present != nil && v.absence != lateField }

// hasOptionalForm reports whether v is a plain reference with a step that may be missing.
func (v value) hasOptionalForm() bool { return v.optional != nil && v.optional.IsOptional() }

// isSet returns the condition under which v, used as it is, is not null.
func (v value) isSet() *expr.Term {
	if v.mayBeNull() {
		return v.present
	}
	return always
}

// notNull returns v for use where it is known not to be null.
func (v value) notNull() value {
	v.present = nil
	return v
}

func (v value) text() (string, bool) {
	s, ok := v.term.Const.(string)
	return s, ok && v.constant != nil
}

func (v value) integer() (int64, bool) {
	n, ok := v.term.Const.(int64)
	return n, ok && v.constant != nil
}

// stored returns the term that holds v, null or not, within a collection.
func (v value) stored() *expr.Term {
	if v.isSet().Op == expr.ConstOp {
		return choice(v.isSet(), v.term, nullTerm)
	}
	return choice(v.isSet(), v.term, nullTerm).Spelled(v.spelling)
}

func (v value) storedType() typ {
	t := v.typ
	t.nullable = v.mayBeNull()
	return t
}

// load returns the value of a term that reads an item or a field of type t.
func load(t typ, term *expr.Term) value {
	v := computed(t, term)
	switch t.kind {
	case bytesKind:
		v = computed(asciiType, expr.Call("base64.encode", term))
	case timeKind:
		v = computed(asciiType, expr.Call("string", term))
	case noneKind:
		v = computed(dynType, term)
	case mapKind:
		if decoded := v; t.elem.kind == bytesKind {
			v = computed(mapOf(asciiType), cel("A.transformMap(k, v, base64.encode(v))", term))
			v.decoded = &decoded
		}
	default:
	}
	if t.nullable {
		v.nullable, v.present = false, cel("A != null", term)
	}
	return v
}

// forReading returns the map v for a use that takes only its keys or single
// items, and so need not encode them all.
func (v value) forReading() value {
	if v.decoded != nil {
		return *v.decoded
	}
	return v
}

// terraform returns Terraform's type for v.
func (v value) terraform() cty.Type {
	switch {
	case v.constant != nil:
		return v.constant.Type()
	case !v.written:
		return v.typ.terraform()
	case v.kind == listKind:
		return cty.Tuple(each(v.items, value.terraform))
	}
	fields := map[string]cty.Type{}
	for key, entry := range v.entries {
		fields[key] = entry.terraform()
	}
	return cty.Object(fields)
}

func allConstant(values ...value) bool {
	return !slices.ContainsFunc(values, func(v value) bool { return v.constant == nil })
}

func each[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// cty returns the value of a constant.
func (v value) cty() cty.Value { return *v.constant }
