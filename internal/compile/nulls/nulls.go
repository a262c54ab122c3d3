// Package nulls rewrites the expressions that may give null or an empty optional.
// Our evaluator leaves such a field out, and KRO sends it to the server as null.
package nulls

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Remainder is a field that KRO may still send as null, or with a null in it.
type Remainder struct {
	Path   expr.Path
	Reason Reason
}

// Reason says why a null remains.
type Reason int

// The reasons.
const (
	// TopLevel is a field of the object itself, for which KRO does not accept one expression.
	TopLevel Reason = iota
	// TooLong is a field of an object that is too long to be one expression.
	TooLong
	// Computed is an entry of a map that is merged or transformed.
	Computed
)

// LeaveOut rewrites a template so that KRO leaves out each field that comes out
// null. An object with such a field becomes one CEL map with an optional entry,
// which unlike omit() needs no feature gate. fits says whether KRO takes an expression.
func LeaveOut(template *expr.Value, fits func(*expr.Value) bool) (*expr.Value, []Remainder) {
	r := rewriter{fits: fits}
	rewritten := r.value(template.WithoutNulls(), nil)
	return rewritten, r.remainders
}

type rewriter struct {
	fits       func(*expr.Value) bool
	remainders []Remainder
}

func (r *rewriter) value(v *expr.Value, path expr.Path) *expr.Value {
	switch {
	case v.Is(expr.ExpressionKind):
		if term := r.term(v.Expression.Term(), path); term != v.Expression.Term() {
			return term.Value()
		}
	case v.Is(expr.ListKind):
		items := make([]*expr.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = r.value(item, path.Index(i))
		}
		return expr.List(items...)
	case v.Is(expr.ObjectKind):
		return r.object(v, path)
	}
	return v
}

func (r *rewriter) object(v *expr.Value, path expr.Path) *expr.Value {
	fields := make(map[string]*expr.Value, len(v.Fields))
	var nullable []string
	for _, key := range v.Keys() {
		field := r.value(v.Fields[key], path.Key(key))
		fields[key] = field
		if field.Is(expr.ExpressionKind) && mayBeNull(field.Expression.Term()) {
			nullable = append(nullable, key)
		}
	}
	object, reason := expr.Object(fields), TopLevel
	// KRO does not accept an expression for metadata either, and to the server a null there is an absence.
	if len(nullable) == 0 || slices.Equal(path, expr.Keys("metadata")) {
		return object
	}
	if len(path) > 0 {
		term, _ := object.Term()
		if whole := withOptionalEntries(term).Value(); r.fits(whole) {
			return whole
		}
		reason = TooLong
	}
	for _, key := range nullable {
		r.remainders = append(r.remainders, Remainder{path.Key(key), reason})
	}
	return object
}

// term rewrites the maps that go straight into an expression's result. It returns t itself if there are none.
func (r *rewriter) term(t *expr.Term, path expr.Path) *expr.Term {
	results := len(t.Args) // the index of the first argument that goes into the result
	switch {
	case t.Op == expr.MapOp, t.Op == expr.ListOp, calls(t, "dyn", operators.Add, "flatten", "orValue"):
		results = 0
	case calls(t, operators.Conditional):
		results = 1
	case calls(t, "cel.bind", "map", "optMap", "transformList"):
		results--
	case calls(t, "merge", "deepMerge", "transformMap", "transformMapEntry"):
		// A null overrides what it is merged over, so it cannot be left out beforehand.
		if calls(t, "transformMap") && mayBeNull(t.Args[len(t.Args)-1]) || holdsNullEntry(t) {
			r.remainders = append(r.remainders, Remainder{path, Computed})
		}
	}
	args := slices.Clone(t.Args)
	for i := results; i < len(args); i++ {
		args[i] = r.term(args[i], path)
	}
	if !slices.Equal(args, t.Args) {
		rebuilt := *t
		rebuilt.Args = args
		t = &rebuilt
	}
	if hasNullEntry(t) {
		return withOptionalEntries(t)
	}
	return t
}

func isNullEntry(key, value *expr.Term) bool {
	return key.Name != expr.OptionalEntry(key).Name && mayBeNull(value)
}

func hasNullEntry(t *expr.Term) bool {
	for entry := range slices.Chunk(t.Args, 2) {
		if t.Op == expr.MapOp && isNullEntry(entry[0], entry[1]) {
			return true
		}
	}
	return false
}

// holdsNullEntry does not look at what a transformation is applied to, as that may filter it.
func holdsNullEntry(t *expr.Term) bool {
	if calls(t, "transformMap", "transformMapEntry") {
		return holdsNullEntry(t.Args[len(t.Args)-1])
	}
	return hasNullEntry(t) || slices.ContainsFunc(t.Args, holdsNullEntry)
}

func withOptionalEntries(object *expr.Term) *expr.Term {
	entries := slices.Clone(object.Args)
	for entry := range slices.Chunk(entries, 2) {
		if isNullEntry(entry[0], entry[1]) {
			entry[0] = expr.OptionalEntry(entry[0])
			entry[1], _ = entry[1].AsOptional()
		}
	}
	return artifact.Sparse(expr.MapOf(entries...))
}

func calls(t *expr.Term, functions ...string) bool {
	return (t.Op == expr.CallOp || t.Op == expr.MethodOp) && slices.Contains(functions, t.Name)
}

func mayBeNull(t *expr.Term) bool {
	_, mayBeEmpty := t.AsOptional()
	return mayBeEmpty
}
