package hclexpr

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func traverse(b *builder, v value, steps hcl.Traversal) value {
	for _, step := range steps {
		back := b.moveTo(step.SourceRange())
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = readField(b, v, step.Name, true)
		case hcl.TraverseIndex:
			v = readIndex(b, v, b.folded(step.Key, nil))
		}
		back()
	}
	return v
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func isIdentifier(name string) bool {
	return identifier.MatchString(name) && !strings.Contains(name, "__") && !slices.Contains([]string{"true", "false", "null", "in"}, name)
}

// step is one step into a collection: a selection if it has a name, or else an index.
type step struct {
	name string
	key  *expr.Term
}

func (s step) from(t *expr.Term) *expr.Term {
	if s.name != "" {
		return t.Select(s.name)
	}
	return expr.Call(operators.Index, t, s.key)
}

// optionallyFrom continues the optional form of v, if it has one.
func (s step) optionallyFrom(v value) *expr.Term {
	switch {
	case v.optional == nil:
		return nil
	case s.name != "":
		return v.optional.SelectOptional(s.name)
	case s.key.Op == expr.ConstOp:
		return expr.Call(operators.OptIndex, v.optional, s.key)
	default:
		return nil
	}
}

func (s step) isIn(t *expr.Term) *expr.Term {
	if s.name != "" {
		return expr.Call("has", t.Select(s.name))
	}
	return expr.Call(operators.In, s.key, t)
}

// readField reads a constant key, which was written after a dot if dotted is set.
func readField(b *builder, v value, name string, dotted bool) value {
	v = b.required(v).forReading()
	if v.objects != nil {
		return objectWithKey(b, v, text(name))
	}
	s := step{key: expr.Const(name)}
	if dotted && isIdentifier(name) {
		s.name = name
	}
	switch v.kind {
	case recordKind:
		if _, ok := v.fields[name]; !ok {
			return b.report(diag.Errorf(diag.ExpressionFailed, "the object has no attribute %q", name).Suggest(name, slices.Collect(maps.Keys(v.fields))))
		}
		if v.written {
			return v.entries[name]
		}
		return load(v.fields[name], s.from(v.term))
	case objectKind:
		return readDeclaredField(b, v, name)
	case mapKind:
		return readItem(b, v, s, s.isIn(v.term))
	case dynKind:
		return optionalField(v, s, dynType, pendingField)
	default:
		return b.mismatch(v, "something with the attribute "+name)
	}
}

func readDeclaredField(b *builder, v value, name string) value {
	s := step{name: expr.EscapeField(name)}
	property, known := v.schema.Properties[name]
	switch {
	case !known && !v.live && len(v.schema.Properties) > 0:
		return b.report(diag.Errorf(diag.UnknownReference, "%s has no field %q", v.path, name).Suggest(name, slices.Collect(maps.Keys(v.schema.Properties))))
	case !identifier.MatchString(s.name) || !known && len(v.schema.Properties) == 0:
		v.typ, v.term, v.optional = dynType, expr.Dyn(v.term), nil
		return readField(b, v, name, true)
	case !known:
		// A newer cluster may have the field, so the plan only warns of it.
		return optionalField(v, s, dynType, pendingField)
	}
	t := declared(&property, v.path+"."+name, v.live)
	switch {
	case v.path == expr.InputsRoot && t.has(func(part typ) bool { return part.kind == dynKind }):
		// Inlining the input would give CEL exact types where this lowering assumed dyn, so keep it dyn.
		input := optionalField(v, s, t, pendingField)
		input.term = expr.Dyn(input.term)
		return input
	case v.live:
		return optionalField(v, s, t, pendingField)
	case !hasDefault(property) && !slices.Contains(v.schema.Required, name) && !isAlwaysSet(t.path):
		return optionalField(v, s, t, unsetField)
	}
	field := load(t, s.from(v.term))
	if v.optional != nil && isShort(field.term) {
		field.optional = s.from(v.optional)
	}
	return field
}

func isAlwaysSet(path string) bool {
	return isIdentity(path) || slices.Contains([]string{"schema.apiVersion", "schema.kind", "schema.metadata", "schema.spec"}, path)
}

// optionalField reads a field that counts as null if it is missing.
func optionalField(v value, s step, t typ, why absence) value {
	field := load(t, s.from(v.term))
	field.present, field.absence = s.isIn(v.term), why
	if isShort(field.term) {
		field.optional = s.optionallyFrom(v)
	}
	return field
}

// readItem reads an item that must exist.
func readItem(b *builder, v value, s step, exists *expr.Term) value {
	b.preconditions.add(exists)
	item := load(v.element(), s.from(v.term))
	if isShort(item.term) && item.present == nil {
		item.optional = s.optionallyFrom(v)
	}
	return item
}

func readIndex(b *builder, v, key value) value {
	if allConstant(v, key) {
		return b.folded(hcl.Index(*v.constant, *key.constant, &b.at))
	}
	v, key = b.required(v), b.required(key)
	switch {
	case v.set:
		return b.report(diag.Errorf(diag.ExpressionFailed, "the items of a set have no index").Fix("Convert it with tolist() first."))
	case v.objects != nil:
		return objectWithKey(b, v, b.toString(key))
	case v.kind == listKind, v.kind == dynKind && key.isNumber():
		return readListItem(b, v, b.toInt(key))
	case v.kind == dynKind && key.kind == dynKind:
		b.preconditions.markUntestable("an index whose type is not known")
		return computed(dynType, step{key: key.term}.from(v.term))
	case v.kind != dynKind && !v.hasKeys():
		return b.mismatch(v, "a list or a map")
	}
	key = b.toString(key)
	if name, ok := key.text(); ok {
		return readField(b, v, name, false)
	}
	s := step{key: key.term}
	v = b.toMap(v).forReading()
	return readItem(b, v, s, s.isIn(v.term))
}

func readListItem(b *builder, list, position value) value {
	n, fixed := position.integer()
	switch {
	case fixed && (n < 0 || list.written && n >= int64(len(list.items))):
		return b.fail("the list has no item %d", n)
	case fixed && list.written:
		return list.items[n]
	}
	exists := cel("A < size(B)", position.term, list.term)
	if !position.nonNegative {
		exists = and(cel("A >= 0", position.term), exists)
	}
	return readItem(b, list, step{key: position.term}, exists)
}

// objectWithKey returns one of the objects of an entry.
func objectWithKey(b *builder, byKey, key value) value {
	keys, objects := *byKey.keyList, *byKey.objects
	if name, fixed := key.text(); fixed && keys.constant != nil {
		for i, item := range keys.items {
			if other, _ := item.text(); other == name {
				return readListItem(b, objects, integer(int64(i)))
			}
		}
		return b.fail("for_each has no key %q", name)
	}
	position := cel("B in A ? A.transformList(i, k, k == B, i)[0] : C", keys.term, key.term, failure(intType, "for_each makes no object with that key"))
	return readItem(b, objects, step{key: position}, cel("B in A", keys.term, key.term))
}

// mapFields returns the record with each field put through change.
func mapFields(b *builder, record value, change func(name string, field value) value) value {
	entries := map[string]value{}
	for _, name := range slices.Sorted(maps.Keys(record.fields)) {
		entries[name] = change(name, readField(b, record, name, true))
	}
	return object(entries)
}
