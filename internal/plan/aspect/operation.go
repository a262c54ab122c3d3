package aspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const nameKey = "name"

func (o Operation) removes() bool { return o.Verb == Replace && o.Operand.IsNull() }

// fits reports whether the verb works on v, as its operand or as its field.
func (o Operation) fits(v *expr.Value) (wanted string, ok bool) {
	kind, wanted := expr.ListKind, "a list"
	if o.Verb == Merge {
		kind, wanted = expr.ObjectKind, "an object"
	}
	return wanted, o.Verb == Replace || v.Is(kind) || v.Is(expr.ExpressionKind) || v.IsUnknown()
}

// check tests the operand, whatever field it will meet.
func (o Operation) check() *refusal {
	if wanted, ok := o.fits(o.Operand); !ok {
		return &refusal{fmt.Sprintf("%s takes %s, not %s", o.Verb, wanted, typeName(o.Operand)), "Give it " + wanted + ", or use replace."}
	}
	if o.Verb != MergeByName {
		return nil
	}
	seen := map[string]bool{}
	for i, item := range o.Operand.Items {
		name := lookUp(item, nameKey)
		if item.IsNull() || name.IsUnknown() || name.IsComputed() {
			continue
		}
		text, _ := name.Text()
		if text == "" {
			return &refusal{fmt.Sprintf("item %d of %s has no name", i, o.Verb), "Give each item a name that is a string, or use append."}
		}
		if seen[text] {
			return &refusal{fmt.Sprintf("%s has two items with the name %q", o.Verb, text), "Join them into one."}
		}
		seen[text] = true
	}
	return nil
}

// applyTo returns the new value of a field, which is nil if the field is removed.
func (o Operation) applyTo(current *expr.Value) (*expr.Value, *refusal) {
	if o.removes() {
		return nil, nil
	}
	if o.Verb == Replace {
		return o.Operand, nil
	}
	if wanted, ok := o.fits(current); !ok && !current.IsNull() {
		return nil, &refusal{fmt.Sprintf("%s needs %s, but this is %s", o.Verb, wanted, typeName(current)), "Use replace, or narrow where to the resources that it fits."}
	}
	operand := withoutNullItems(o.Operand)
	switch {
	case current.IsUnknown(), operand.Kind != expr.ExpressionKind && !operand.IsUnknown() && len(operand.Fields)+len(operand.Items) == 0:
		return current, nil
	case operand.IsUnknown(), current.IsNull() && operand.IsComputed():
		return operand, nil
	case current.IsComputed(), operand.IsComputed(), o.Verb == MergeByName && !namesAreComparable(current, operand):
		return lower(o.Verb, current, operand)
	case o.Verb == Merge:
		return merge(current, operand), nil
	case o.Verb == Append:
		return expr.List(slices.Concat(itemsOf(current), operand.Items)...).At(current.Where().Or(operand.Place)), nil
	default:
		return mergeByName(current, operand), nil
	}
}

// withoutNullItems lets a list operand hold [condition ? item : null].
func withoutNullItems(v *expr.Value) *expr.Value {
	if !v.Is(expr.ListKind) {
		return v
	}
	return expr.List(slices.DeleteFunc(slices.Clone(v.Items), (*expr.Value).IsNull)...).At(v.Place)
}

func itemsOf(list *expr.Value) []*expr.Value { return cmp.Or(list, expr.List()).Items }

// changesOf returns the fields that the operand of a merge sets, with nil for each that it removes.
func changesOf(operand *expr.Value) map[string]*expr.Value {
	changes := make(map[string]*expr.Value, len(operand.Fields))
	for key, field := range operand.Fields {
		if field.IsNull() {
			field = nil
		}
		changes[key] = field
	}
	return changes
}

func merge(object, operand *expr.Value) *expr.Value {
	merged := copyOf(object, operand.Place)
	setFields(merged, changesOf(operand))
	if object.IsNull() && len(merged.Fields) == 0 {
		return object
	}
	return merged
}

func mergeByName(list, operand *expr.Value) *expr.Value {
	items := slices.Clone(itemsOf(list))
	for _, entry := range operand.Items {
		found := false
		for i, item := range itemsOf(list) {
			if sameName(item, entry) == yes {
				items[i], found = merge(items[i], entry), true
			}
		}
		switch {
		case found:
		case entry.Is(expr.ObjectKind):
			items = append(items, merge(nil, entry))
		default:
			items = append(items, entry)
		}
	}
	return expr.List(items...).At(list.Where().Or(operand.Place))
}

// namesAreComparable reports whether it is certain which items of two lists have the same name.
func namesAreComparable(list, operand *expr.Value) bool {
	for _, item := range itemsOf(list) {
		for _, entry := range operand.Items {
			if same := sameName(item, entry); same != yes && same != no {
				return false
			}
		}
	}
	return true
}

func sameName(item, entry *expr.Value) verdict {
	a, b := lookUp(item, nameKey), lookUp(entry, nameKey)
	if text, isText := b.Text(); isText {
		return equalsText(a, text)
	}
	if text, isText := a.Text(); isText {
		return equalsText(b, text)
	}
	switch {
	case a.IsUnknown(), b.IsUnknown():
		return unknown
	case !a.IsComputed():
		return no
	case a.Equal(b) && item.Is(expr.ObjectKind) && entry.Is(expr.ObjectKind):
		return yes
	default:
		return undecided
	}
}
