package source

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// A rule merges a field of the starting point (base) with the same field of the arguments beside it (over).
// Neither is null.
type rule func(key string, base, over *expr.Value) *expr.Value

func mergeArguments(base, over *expr.Value) *expr.Value {
	if base == nil {
		return over
	}
	return byKey(base, over, mergeArgument).At(over.Place)
}

func mergeArgument(key string, base, over *expr.Value) *expr.Value {
	switch key {
	case "schema", "types", "status":
		return mergeDeeply(key, base, over)
	case "status_modes", "inputs", "apply":
		return byKey(base, over, overWins)
	case "aspects", "prerequisites", "crds":
		return appendLists(base, over)
	case "resources":
		return byKey(base, over, mergeEntry)
	default:
		return over
	}
}

func mergeEntry(_ string, base, over *expr.Value) *expr.Value {
	if base.Is(expr.ObjectKind) && slices.ContainsFunc(bodyKeys, func(key string) bool { return !over.Get(key).IsNull() }) {
		// A new body replaces the old one, and its spec and singleton.
		for _, key := range slices.Concat(bodyKeys, nestingKeys) {
			base = base.With(key, nil)
		}
	}
	return byKey(base, over, mergeOption)
}

func mergeOption(key string, base, over *expr.Value) *expr.Value {
	switch key {
	case "include_when", "ready_when", "failed_when", "ignore_fields", "after", "after_ready", "delete_after":
		return appendLists(base, over)
	case "for_each":
		return appendLists(dimensions(base), dimensions(over))
	case "lifecycle":
		return byKey(base, over, overWins)
	case "spec":
		return mergeDeeply(key, base, over)
	default:
		return over
	}
}

func overWins(_ string, _, over *expr.Value) *expr.Value { return over }

func mergeDeeply(_ string, base, over *expr.Value) *expr.Value {
	if !over.Is(expr.ObjectKind) || !base.Is(expr.ObjectKind) && !base.IsUnknown() {
		return over
	}
	return byKey(base, over, mergeDeeply)
}

// byKey merges two objects. If either is not an object, it is returned as it is: it is unknown, or the decoder
// will report its type.
func byKey(base, over *expr.Value, merge rule) *expr.Value {
	if odd := firstNotOfKind(expr.ObjectKind, over, base); odd != nil {
		return odd
	}
	fields := expr.Object(base.Fields).Fields
	for key, field := range over.Fields {
		if fields[key].IsNull() {
			fields[key] = field
		} else if !field.IsNull() {
			fields[key] = merge(key, fields[key], field)
		}
	}
	return expr.Object(fields).At(base.Place)
}

// appendLists joins two lists. Like byKey, it returns an operand of another type as it is.
func appendLists(base, over *expr.Value) *expr.Value {
	if odd := firstNotOfKind(expr.ListKind, over, base); odd != nil {
		return odd
	}
	return expr.List(slices.Concat(base.Items, over.Items)...).At(over.Place)
}

func firstNotOfKind(kind expr.Kind, values ...*expr.Value) *expr.Value {
	for _, value := range values {
		if !value.Is(kind) {
			return value
		}
	}
	return nil
}
