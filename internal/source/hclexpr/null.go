package hclexpr

import "github.com/typekro/terraform-provider-typekro/internal/expr"

// required returns v for a use that does not accept null.
func (b *builder) required(v value) value {
	v = b.facts.narrow(v)
	switch {
	case v.present == nil:
		return v
	case v.isNull():
		return b.mismatch(v, "a value")
	}
	b.preconditions.add(v.present)
	if v.absence == computedNull {
		return computed(v.typ, choice(v.present, v.term, failure(v.typ, "a value is null where one is required")))
	}
	return v.notNull()
}

// orNull returns v for a use that accepts null. A value of unknown type gets a test for it.
func (b *builder) orNull(v value) value {
	if v.kind != dynKind {
		return v
	}
	if !v.mayBeNull() {
		v = b.required(v)
	}
	v.present, v.absence = isNotNull(v), computedNull
	return v
}

// isNotNull returns v != null. Unlike a plain use, it does not wait for a live field.
func isNotNull(v value) *expr.Term {
	present := v.present
	if present == nil {
		present = always
	}
	if v.kind == dynKind {
		return and(present, cel("A != null", expr.Dyn(v.term)))
	}
	return present
}

// unlessNull applies a conversion that leaves null as it is.
func unlessNull(v value, change func(value) value) value {
	if v.isNull() {
		return v
	}
	changed := change(v.notNull())
	changed.present, changed.absence = v.present, v.absence
	return changed
}
