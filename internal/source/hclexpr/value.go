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
	pendingField                // a field of a live object is not there yet
)

// value is a lowered expression.
type value struct {
	typ
	// term computes the value when it is not null. When it is, term fails or, with
	// computedNull, gives a result that must not be used.
	term *expr.Term
	// present is the condition that the value is not null. It is nil if the value never is.
	present *expr.Term
	absence absence
	// optional is a plain reference as a CEL optional: empty if any step is missing.
	optional *expr.Term

	// constant is set if the value is known while the file is read.
	constant *cty.Value
	// written marks a list or an object that is written out, such as [a, b]. It has items or entries.
	written bool
	items   []value
	entries map[string]value
	// parts holds the pieces of a string template.
	parts []value
	// decoded is set for a map of base64 strings, such as a Secret's data. It is the map of bytes that CEL has.
	decoded *value
	// keyList, if set, gives a map's sorted keys without reading its values, which may be secret.
	keyList *value
	// objects is set for the map of an entry's objects by each.key. It is the list of them that CEL has.
	objects *value
	// exact is a computed number as a quotient of integers.
	exact *fraction

	at hcl.Range
	// spelling is the source text at that range. It is nil if the value is constant or written.
	spelling *expr.Spelling
}

func computed(t typ, term *expr.Term) value { return value{typ: t, term: term} }

// invalid stands for an expression that has an error. It fits everywhere, so that one mistake is reported once.
var invalid = computed(dynType, expr.Dyn(expr.Const(nil)))

// isInvalid compares addresses, as the term of invalid has the same form as nullTerm.
func (v value) isInvalid() bool { return v.term == invalid.term }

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
		v = tuple(mapEach(c.AsValueSlice(), constant))
		v.set = t.IsSetType()
	}
	v.constant = &c
	return v
}

func number(n *big.Float) value {
	if whole, accuracy := n.Int64(); accuracy == big.Exact {
		return computed(typ{kind: intKind, nonNegative: whole >= 0}, expr.Const(whole))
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
	v := value{typ: listOf(elem), term: expr.ListOf(mapEach(items, value.stored)...), written: true, items: items}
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

// mayBeNull reports whether a plain use of v can give null. A missing live field cannot, as it is waited for.
func (v value) mayBeNull() bool { return v.present != nil && v.absence != pendingField }

// hasOptionalForm reports whether v is a plain reference with a step that may be missing.
func (v value) hasOptionalForm() bool { return v.optional != nil && v.optional.IsOptional() }

// isSet returns the condition under which a plain use of v is not null.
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

// stored returns the term for v as an item of a collection, which gives null if v is null.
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

// load returns the value of a term that reads an item or a field of type t. Bytes and times become the strings
// that the JSON has.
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
		if t.elem.kind == bytesKind {
			decoded := v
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

// forReading returns the map v for a use that reads only its keys or single items. That avoids encoding all of a
// Secret's data.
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
		return cty.Tuple(mapEach(v.items, value.terraform))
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

func mapEach[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// ctyValue returns the value of a constant.
func (v value) ctyValue() cty.Value { return *v.constant }

// values returns the items of a written list, or the entries of an object in order.
func (v value) values() []value {
	if v.kind == listKind {
		return v.items
	}
	return mapEach(v.keys(), func(key string) value { return v.entries[key] })
}
