// Package tfvalue translates between Terraform's values and diagnostics and
// ours. It works on raw values, as the framework's typed ones cost a walk of
// the schema for each leaf.
package tfvalue

import (
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// ToExpr returns a tree of literals and unknowns, each with its place below
// place. What cannot be represented is reported, and stands as unknown.
func ToExpr(value tftypes.Value, place diag.Place) (*expr.Value, diag.List) {
	var r reader
	tree := r.read(value, place, 0)
	return tree, r.problems
}

type reader struct{ problems diag.List }

func (r *reader) read(value tftypes.Value, place diag.Place, depth int) *expr.Value {
	tree := r.convert(value, place, depth)
	tree.Place = place
	return tree
}

func (r *reader) convert(value tftypes.Value, place diag.Place, depth int) *expr.Value {
	switch {
	case !value.IsKnown():
		return expr.UnknownValue()
	case value.IsNull():
		return expr.Null()
	case depth > expr.MaxDepth:
		return r.refuse(diag.Errorf(diag.LimitExceeded, "values nest more than %d deep", expr.MaxDepth).At(place))
	}
	switch value.Type().(type) {
	case tftypes.Object, tftypes.Map:
		given := as[map[string]tftypes.Value](value)
		fields := make(map[string]*expr.Value, len(given))
		for key, field := range given {
			fields[key] = r.read(field, place.Child(key), depth+1)
		}
		return &expr.Value{Kind: expr.ObjectKind, Fields: fields}
	case tftypes.Set:
		// Until all its elements are known, neither is their number or order.
		if !value.IsFullyKnown() {
			return expr.UnknownValue()
		}
		return r.list(value, place, depth)
	case tftypes.List, tftypes.Tuple:
		return r.list(value, place, depth)
	default:
		return r.scalar(value, place)
	}
}

func (r *reader) list(value tftypes.Value, place diag.Place, depth int) *expr.Value {
	given := as[[]tftypes.Value](value)
	items := make([]*expr.Value, len(given))
	for i, item := range given {
		items[i] = r.read(item, place.Child(strconv.Itoa(i)), depth+1)
	}
	return expr.List(items...)
}

func (r *reader) scalar(value tftypes.Value, place diag.Place) *expr.Value {
	switch {
	case value.Type().Is(tftypes.String):
		return expr.String(as[string](value))
	case value.Type().Is(tftypes.Bool):
		return expr.Bool(as[bool](value))
	}
	if number, ok := exactNumber(as[*big.Float](value)); ok {
		return number
	}
	return r.refuse(diag.Errorf(diag.InvalidArgument, "the number does not fit in 64 bits, so Kubernetes would lose digits of it").
		At(place).Fix("Write it as a string."))
}

func (r *reader) refuse(problem diag.Diagnostic) *expr.Value {
	r.problems.Add(problem)
	return expr.UnknownValue()
}

// numberPrecision is the size in bits of the mantissa of Terraform's numbers.
const numberPrecision = 512

// exactNumber rounds a fraction to a float64, but never changes a digit of a whole number.
func exactNumber(number *big.Float) (*expr.Value, bool) {
	if number.IsInf() {
		return nil, false
	}
	if whole, accuracy := number.Int64(); number.IsInt() && accuracy == big.Exact {
		return expr.Int(whole), true
	}
	nearest, _ := number.Float64()
	printed := decimal(nearest)
	return expr.Float(nearest), printed != nil && (!number.IsInt() || printed.Cmp(number) == 0)
}

// decimal returns the number that Terraform reads from f's shortest decimal
// form, so that 0.1 equals 0.1. It is nil if f is not finite.
func decimal(f float64) *big.Float {
	number, _, err := big.ParseFloat(strconv.FormatFloat(f, 'g', -1, 64), 10, numberPrecision, big.ToNearestEven)
	if err != nil || number.IsInf() {
		return nil
	}
	return number
}

// as returns a value's content, or the zero T if it is null, unknown or of another type.
func as[T any](value tftypes.Value) T {
	var content T
	if value.Type() != nil {
		_ = value.As(&content) // content stays zero
	}
	return content
}
