package readiness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// term is a computation over an object, held both as Go and as CEL, so that a
// rule is written once for both targets.
type term[T any] struct {
	eval func(scope) T
	// cel is safe as the operand of any operator.
	cel string
}

// scope is what a term reads: the object and, while a list is searched, one of its items.
type scope struct{ object, item map[string]any }

// source is the CEL name of a part of the scope.
type source string

const (
	// object is a placeholder for the subject's name. term.over replaces it.
	object source = "$object"
	// item has an underscore, which no id has, so it never hides the subject.
	item source = "item_"
)

// over returns the term's CEL. dyn lets it name fields that the subject's schema lacks.
func (t term[T]) over(subject string) string {
	return strings.ReplaceAll(t.cel, string(object), "dyn("+subject+")")
}

func (s source) get(in scope, path string) any {
	root := in.object
	if s == item {
		root = in.item
	}
	// The only error is a parent that is no object, which leaves the field absent.
	value, _, _ := unstructured.NestedFieldNoCopy(root, strings.Split(path, ".")...)
	return value
}

func (s source) optional(path string) string {
	return string(s) + ".?" + strings.ReplaceAll(path, ".", ".?")
}

func (s source) has(path string) term[bool] {
	return term[bool]{func(in scope) bool { return s.get(in, path) != nil }, s.optional(path) + ".hasValue()"}
}

func (s source) text(path string) term[string] { return field(s, path, constant("")) }

func (s source) is(path, value string) term[bool] { return equal(s.text(path), constant(value)) }

func (s source) isTrue(path string) term[bool] {
	return equal(field(s, path, constant(false)), constant(true))
}

func (s source) count(path string) term[int64] { return field(s, path, constant[int64](0)) }

type scalar interface{ bool | int64 | string }

func constant[T scalar](value T) term[T] {
	return term[T]{func(scope) T { return value }, fmt.Sprintf("%#v", value)}
}

func field[T scalar](s source, path string, fallback term[T]) term[T] {
	return term[T]{
		func(in scope) T {
			if value, ok := asInt64(s.get(in, path)).(T); ok {
				return value
			}
			return fallback.eval(in)
		},
		s.optional(path) + ".orValue(" + fallback.cel + ")",
	}
}

// asText reads a field that some controllers report as text, and others as a number or a boolean.
func (s source) asText(path string, fallback term[string]) term[string] {
	return term[string]{
		func(in scope) string {
			switch value := asInt64(s.get(in, path)).(type) {
			case string:
				return value
			case int64:
				return strconv.FormatInt(value, 10)
			case bool:
				return strconv.FormatBool(value)
			}
			return fallback.eval(in)
		},
		"string(" + s.optional(path) + ".orValue(" + fallback.cel + "))",
	}
}

// asInt64 gives a number as int64, whichever decoder produced it.
func asInt64(value any) any {
	switch number := value.(type) {
	case int:
		return int64(number)
	case float64:
		return int64(number)
	}
	return value
}

func binary[A, R any](a term[A], operator string, b term[A], apply func(A, A) R) term[R] {
	return term[R]{
		func(in scope) R { return apply(a.eval(in), b.eval(in)) },
		"(" + a.cel + " " + operator + " " + b.cel + ")",
	}
}

func equal[T scalar](a, b term[T]) term[bool] {
	return binary(a, "==", b, func(x, y T) bool { return x == y })
}

func less(a, b term[int64]) term[bool] {
	return binary(a, "<", b, func(x, y int64) bool { return x < y })
}

func minus(a, b term[int64]) term[int64] {
	return binary(a, "-", b, func(x, y int64) int64 { return x - y })
}

func and(a, b term[bool]) term[bool] {
	return binary(a, "&&", b, func(x, y bool) bool { return x && y })
}

func or(a, b term[bool]) term[bool] {
	return binary(a, "||", b, func(x, y bool) bool { return x || y })
}

func not(a term[bool]) term[bool] {
	cel, wasNegated := strings.CutPrefix(a.cel, "!")
	if !wasNegated {
		cel = "!" + cel
	}
	return term[bool]{func(in scope) bool { return !a.eval(in) }, cel}
}

// some is true if test holds for an item of the object's list at path.
func some(path string, test term[bool]) term[bool] {
	return term[bool]{
		func(in scope) bool { return slices.ContainsFunc(object.items(in, path), test.eval) },
		fmt.Sprintf("%s.orValue([]).exists(%s, %s)", object.optional(path), item, test.cel),
	}
}

// items returns a scope for each item of the list at path.
func (s source) items(in scope, path string) []scope {
	list, _ := s.get(in, path).([]any)
	scopes := make([]scope, len(list))
	for i, entry := range list {
		fields, _ := entry.(map[string]any)
		scopes[i] = scope{in.object, fields}
	}
	return scopes
}
