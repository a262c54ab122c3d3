package readiness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The terms of this file read custom kinds, in which a field may have any type.
// A field of another type than the one wanted counts as absent.

// typedOrZero returns the CEL for the field at path if it has the type of zero, and else for zero.
func (s source) typedOrZero(path, zero string) string {
	value := s.optional(path) + ".orValue(" + zero + ")"
	return fmt.Sprintf("(type(%s) == type(%s) ? %s : %s)", value, zero, value, zero)
}

// safeText is like text, but safe as the operand of a string function.
func (s source) safeText(path string) term[string] {
	return term[string]{s.text(path).eval, s.typedOrZero(path, `""`)}
}

// hasItem is true if test holds for an item of the list at path. The test of an
// object's list may itself use hasItem, on a list in that item.
func (s source) hasItem(path string, test term[bool]) term[bool] {
	variable := string(item)
	if s == item {
		variable = "inner_"
	}
	return term[bool]{
		func(in scope) bool { return slices.ContainsFunc(s.items(in, path), test.eval) },
		fmt.Sprintf("%s.exists(%s, %s)", s.typedOrZero(path, "[]"), variable, strings.ReplaceAll(test.cel, string(item), variable)),
	}
}

// total adds up a field of the items of the object's list at path.
func total(path, fieldPath string) term[int64] {
	count := item.count(fieldPath)
	return term[int64]{
		func(in scope) (sum int64) {
			for _, entry := range object.items(in, path) {
				sum += count.eval(entry)
			}
			return sum
		},
		fmt.Sprintf("%s.map(%s, int(%s)).sum()", object.typedOrZero(path, "[]"), item, count.cel),
	}
}

func annotation(key string) term[string] {
	return term[string]{
		func(in scope) string {
			annotations, _ := object.get(in, "metadata.annotations").(map[string]any)
			value, _ := annotations[key].(string)
			return value
		},
		fmt.Sprintf(`%s[?%q].orValue("")`, object.optional("metadata.annotations"), key),
	}
}

func among(text term[string], values ...string) term[bool] {
	if len(values) == 1 {
		return equal(text, constant(values[0]))
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return term[bool]{
		func(in scope) bool { return slices.Contains(values, text.eval(in)) },
		"(" + text.cel + " in [" + strings.Join(quoted, ", ") + "])",
	}
}

func matches(text term[string], pattern string) term[bool] {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return term[bool]{
		func(in scope) bool { return compiled().MatchString(text.eval(in)) },
		fmt.Sprintf("%s.matches(%q)", text.cel, pattern),
	}
}

// lessAsNumber is true if text is a whole number below limit.
func lessAsNumber(text term[string], limit term[int64]) term[bool] {
	number := term[int64]{
		func(in scope) int64 {
			value, _ := strconv.ParseInt(text.eval(in), 10, 64) // The pattern below has decided whether it is one.
			return value
		},
		"int(" + text.cel + ")",
	}
	return and(matches(text, "^-?[0-9]{1,18}$"), less(number, limit))
}

// allCounted is true for a text such as "3/3".
func allCounted(text term[string]) term[bool] {
	return and(matches(text, "^[0-9]+/[0-9]+$"), term[bool]{
		func(in scope) bool {
			part, whole, _ := strings.Cut(text.eval(in), "/")
			return part == whole
		},
		fmt.Sprintf(`(%[1]s.split("/")[0] == %[1]s.split("/")[1])`, text.cel),
	})
}
