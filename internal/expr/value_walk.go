package expr

import (
	"iter"
	"maps"
	"slices"
)

// Keys returns an object's keys in order.
func (v *Value) Keys() []string {
	if v == nil {
		return nil
	}
	keys := slices.AppendSeq(slices.Grow([]string(nil), len(v.Fields)), maps.Keys(v.Fields))
	slices.Sort(keys)
	return keys
}

// Get follows keys through objects. It returns nil if there is no such field.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if v == nil {
			return nil
		}
		v = v.Fields[key]
	}
	return v
}

// With returns the object v with a field set, or removed if field is nil. An
// absent or null v counts as an empty object.
func (v *Value) With(key string, field *Value) *Value {
	fields := map[string]*Value{}
	if v != nil {
		maps.Copy(fields, v.Fields)
	}
	fields[key] = field
	return Object(fields).At(v.Where())
}

// WithPath is With for a field below several keys, making absent parents.
func (v *Value) WithPath(field *Value, keys ...string) *Value {
	if len(keys) == 0 {
		return field
	}
	return v.With(keys[0], v.Get(keys[0]).WithPath(field, keys[1:]...))
}

// Leaves yields, in a fixed order, each value below v that is not an object or a list.
func (v *Value) Leaves() iter.Seq2[Path, *Value] {
	return func(yield func(Path, *Value) bool) { v.leaves(nil, yield) }
}

func (v *Value) leaves(path Path, yield func(Path, *Value) bool) bool {
	switch {
	case v == nil:
	case v.Kind == ObjectKind:
		for _, key := range v.Keys() {
			if !v.Fields[key].leaves(path.Key(key), yield) {
				return false
			}
		}
	case v.Kind == ListKind:
		for i, item := range v.Items {
			if !item.leaves(path.Index(i), yield) {
				return false
			}
		}
	default:
		return yield(path, v)
	}
	return true
}

// Map returns v with each leaf put through change, which removes it by returning nil.
func (v *Value) Map(change func(leaf *Value) *Value) *Value {
	switch {
	case v == nil:
		return nil
	case v.Kind == ObjectKind:
		fields := make(map[string]*Value, len(v.Fields))
		for _, key := range v.Keys() {
			fields[key] = v.Fields[key].Map(change)
		}
		return Object(fields).At(v.Place)
	case v.Kind == ListKind:
		var items []*Value
		for _, item := range v.Items {
			if changed := item.Map(change); changed != nil {
				items = append(items, changed)
			}
		}
		return List(items...).At(v.Place)
	default:
		return change(v)
	}
}

// Contains reports whether any leaf of v passes the test.
func (v *Value) Contains(test func(leaf *Value) bool) bool {
	if v == nil {
		return false
	}
	if v.Kind != ObjectKind && v.Kind != ListKind {
		return test(v)
	}
	for _, field := range v.Fields {
		if field.Contains(test) {
			return true
		}
	}
	return slices.ContainsFunc(v.Items, func(item *Value) bool { return item.Contains(test) })
}

// HasUnknown reports whether anything in v is unknown.
func (v *Value) HasUnknown() bool {
	return v.Contains(func(leaf *Value) bool {
		return leaf.IsUnknown() || leaf.Is(ExpressionKind) && leaf.Expression.unknown || slices.ContainsFunc(leaf.Items, (*Value).HasUnknown)
	})
}

// HasComputed reports whether v holds any expression.
func (v *Value) HasComputed() bool { return v.Contains((*Value).IsComputed) }

// Equal reports whether the two values mean the same, wherever they were written.
func (v *Value) Equal(other *Value) bool {
	if v == nil || other == nil {
		return v == other
	}
	return v.Kind == other.Kind && v.Literal == other.Literal && v.Expression.Equal(other.Expression) &&
		maps.EqualFunc(v.Fields, other.Fields, (*Value).Equal) && slices.EqualFunc(v.Items, other.Items, (*Value).Equal)
}

// WithoutNulls returns v without the null fields of its objects, at any depth.
func (v *Value) WithoutNulls() *Value {
	switch {
	case v.Is(ObjectKind):
		fields := make(map[string]*Value, len(v.Fields))
		for key, field := range v.Fields {
			if !field.IsNull() {
				fields[key] = field.WithoutNulls()
			}
		}
		return Object(fields).At(v.Place)
	case v.Is(ListKind):
		items := make([]*Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.WithoutNulls()
		}
		return List(items...).At(v.Place)
	default:
		return v
	}
}
