package aspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// verdict is the result of a test. That of several tests is the least of theirs.
type verdict int

const (
	no verdict = iota
	// undecided means that the answer differs by instance. Aspects are applied
	// once for all instances, so it counts as no, with a warning.
	undecided
	// unknown means that the answer will be known at apply.
	unknown
	yes
)

func verdictOf(passed bool) verdict {
	if passed {
		return yes
	}
	return no
}

// judge tests a subject. If the verdict is undecided, the reason says why.
func (s Selector) judge(subject Subject) (result verdict, reason string) {
	result = min(verdictOf(s.ID == "" || s.ID == subject.ID), verdictOf(s.Slot == "" || s.Slot == subject.Slot), s.judgeKind(subject.kind))
	if result == no {
		return no, ""
	}
	test := func(what, want string, keys ...string) {
		field := lookUp(subject.Object, keys...)
		outcome := equalsText(field, want)
		if outcome == undecided {
			reason = fmt.Sprintf("%s comes from %s", what, field.Quote())
		}
		result = min(result, outcome)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		test(fmt.Sprintf("label %q", key), s.Labels[key], "metadata", "labels", key)
	}
	if s.Name != "" {
		test("name", s.Name, "metadata", "name")
	}
	if s.Namespace != "" {
		if inheritsNamespace(subject) {
			return min(result, undecided), "namespace is the instance's"
		}
		test("namespace", s.Namespace, "metadata", "namespace")
	}
	return result, reason
}

func (s Selector) judgeKind(k objectKind) verdict {
	switch {
	case len(s.Kinds) == 0:
		return yes
	case !k.known:
		return unknown
	}
	return verdictOf(slices.ContainsFunc(s.Kinds, func(kind string) bool {
		return strings.EqualFold(kind, k.Kind) || strings.EqualFold(kind, k.String()) || k.hasPods && strings.EqualFold(kind, Workloads)
	}))
}

func inheritsNamespace(subject Subject) bool {
	scope, _ := kinds.Scope(subject.kind.GroupKind)
	namespace := lookUp(subject.Object, "metadata", "namespace")
	return scope != policy.Cluster && (namespace.IsNull() || namespace.Literal == "")
}

// lookUp follows keys, and stops at an expression or an unknown value on the way.
func lookUp(v *expr.Value, keys ...string) *expr.Value {
	for _, key := range keys {
		if v.IsUnknown() || v.IsComputed() {
			break
		}
		v = v.Get(key)
	}
	return v
}

// equalsText compares a field with a text. A number or a boolean equals its spelling.
func equalsText(field *expr.Value, want string) verdict {
	switch {
	case field.IsUnknown():
		return unknown
	case field.IsComputed():
		return min(undecided, verdictOf(couldGive(field, want)))
	default:
		return verdictOf(!field.IsNull() && field.Is(expr.LiteralKind) && fmt.Sprint(field.Literal) == want)
	}
}

// couldGive reports whether an expression or a template might give the text:
// a template's own texts must be found in it, in order.
func couldGive(computed *expr.Value, text string) bool {
	for i, part := range computed.Items {
		fixed, isText := part.Text()
		found := true
		switch {
		case !isText:
		case i == 0:
			text, found = strings.CutPrefix(text, fixed)
		case i == len(computed.Items)-1:
			found = strings.HasSuffix(text, fixed)
		default:
			_, text, found = strings.Cut(text, fixed)
		}
		if !found {
			return false
		}
	}
	return true
}

// nearest returns an id, slot or kind of the subjects that the selector seems to misspell.
func (s Selector) nearest(subjects []Subject) (string, bool) {
	var ids, slots []string
	kindNames := []string{Workloads}
	for _, subject := range subjects {
		ids, slots, kindNames = append(ids, subject.ID), append(slots, subject.Slot), append(kindNames, subject.kind.Kind)
	}
	for _, test := range []struct{ given, present []string }{{[]string{s.ID}, ids}, {[]string{s.Slot}, slots}, {s.Kinds, kindNames}} {
		for _, given := range test.given {
			if nearest, ok := diag.Nearest(given, test.present); ok && given != "" && nearest != given {
				return nearest, true
			}
		}
	}
	return "", false
}
