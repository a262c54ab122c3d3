// Package expr holds the values and expressions of a composition, and the one
// evaluator that every target and host uses.
package expr

import (
	"fmt"
	"math"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Kind is the form of a Value.
type Kind string

// The forms of value.
const (
	LiteralKind    Kind = "literal"
	ObjectKind     Kind = "object"
	ListKind       Kind = "array"
	ExpressionKind Kind = "expression"
	// TemplateKind is text with expressions in it.
	TemplateKind Kind = "template"
	// UnknownKind is a value that the host will only learn at apply.
	UnknownKind Kind = "unknown"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 100

// Value is a JSON tree whose leaves may be expressions. Values are shared
// freely, so they are never modified: the methods return changed copies. A nil
// *Value is an absent one, and is safe to read.
type Value struct {
	Kind Kind
	// Literal is nil, a bool, an int64, a float64 or a string.
	Literal any
	Fields  map[string]*Value
	// Items are the items of a list, or the parts of a template.
	Items      []*Value
	Expression *Expression
	// Place is where the value was written. It is no part of the value's meaning.
	Place diag.Place
}

// Null returns the null value.
func Null() *Value { return &Value{Kind: LiteralKind} }

// String returns a text, in which ${ means nothing.
func String(text string) *Value { return &Value{Kind: LiteralKind, Literal: text} }

// Bool returns a boolean.
func Bool(b bool) *Value { return &Value{Kind: LiteralKind, Literal: b} }

// Int returns an integer.
func Int(n int64) *Value { return &Value{Kind: LiteralKind, Literal: n} }

// Float returns a number. JSON does not tell 1.0 from 1, so a whole one is an integer.
func Float(f float64) *Value {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return Int(int64(f))
	}
	return &Value{Kind: LiteralKind, Literal: f}
}

// Object returns an object, leaving out the absent fields.
func Object(fields map[string]*Value) *Value {
	kept := make(map[string]*Value, len(fields))
	for key, field := range fields {
		if field != nil {
			kept[key] = field
		}
	}
	return &Value{Kind: ObjectKind, Fields: kept}
}

// List returns a list.
func List(items ...*Value) *Value { return &Value{Kind: ListKind, Items: items} }

// UnknownValue returns a value that is not known yet.
func UnknownValue() *Value { return &Value{Kind: UnknownKind} }

// Computed returns the value of an expression. That of a constant is the constant.
func Computed(e *Expression) *Value {
	if constant, ok := e.term.constant(); ok {
		return constant
	}
	if e.source == unknownRoot {
		return UnknownValue()
	}
	return &Value{Kind: ExpressionKind, Expression: e}
}

// Template joins texts and expressions that give text. Templates that mean the
// same come out the same: neighbouring texts are merged, and a single part
// stands for itself.
func Template(parts ...*Value) *Value {
	var merged []*Value
	for _, part := range flattenParts(parts) {
		text, isText := part.Text()
		if isText && text == "" {
			continue
		}
		if last := len(merged) - 1; isText && last >= 0 {
			if before, ok := merged[last].Text(); ok {
				merged[last] = String(before + text)
				continue
			}
		}
		merged = append(merged, part)
	}
	switch len(merged) {
	case 0:
		return String("")
	case 1:
		return merged[0]
	default:
		return &Value{Kind: TemplateKind, Items: merged}
	}
}

func flattenParts(parts []*Value) []*Value {
	var flat []*Value
	for _, part := range parts {
		if part.Kind == TemplateKind {
			flat = append(flat, part.Items...)
		} else {
			flat = append(flat, part)
		}
	}
	return flat
}

// FromJSON returns the value of a JSON tree, in which an Unknown may stand.
// It panics on any other Go type, as that is a fault of the caller's.
func FromJSON(tree any) *Value {
	switch tree := tree.(type) {
	case nil, bool, int64, string:
		return &Value{Kind: LiteralKind, Literal: tree}
	case int:
		return Int(int64(tree))
	case float64:
		return Float(tree)
	case Unknown:
		return UnknownValue()
	case []any:
		items := make([]*Value, len(tree))
		for i, item := range tree {
			items[i] = FromJSON(item)
		}
		return List(items...)
	case map[string]any:
		fields := make(map[string]*Value, len(tree))
		for key, field := range tree {
			fields[key] = FromJSON(field)
		}
		return &Value{Kind: ObjectKind, Fields: fields}
	default:
		panic(fmt.Sprintf("expr: %T is not JSON", tree))
	}
}

// JSON returns v as a tree, with an Unknown for each unknown value and a
// Symbolic for each expression or template.
func (v *Value) JSON() any {
	switch {
	case v == nil:
		return nil
	case v.Kind == ObjectKind:
		object := make(map[string]any, len(v.Fields))
		for key, field := range v.Fields {
			object[key] = field.JSON()
		}
		return object
	case v.Kind == ListKind:
		list := make([]any, len(v.Items))
		for i, item := range v.Items {
			list[i] = item.JSON()
		}
		return list
	case v.IsUnknown():
		return Unknown{}
	case v.IsComputed():
		return Symbolic{Text: v.Interpolation()}
	default:
		return v.Literal
	}
}

// At returns v with a place.
func (v *Value) At(place diag.Place) *Value {
	if v == nil {
		return nil
	}
	placed := *v
	placed.Place = place
	return &placed
}

// Where returns the place of v, which is the zero Place if v is nil.
func (v *Value) Where() diag.Place {
	if v == nil {
		return diag.Place{}
	}
	return v.Place
}

// Is reports whether v is present and of the kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// IsNull reports whether v is absent or null.
func (v *Value) IsNull() bool { return v == nil || v.Kind == LiteralKind && v.Literal == nil }

// IsUnknown reports whether v itself is unknown.
func (v *Value) IsUnknown() bool { return v.Is(UnknownKind) }

// IsComputed reports whether v itself is an expression or a template.
func (v *Value) IsComputed() bool { return v.Is(ExpressionKind) || v.Is(TemplateKind) }

// Text returns v's text, if it is a literal string.
func (v *Value) Text() (string, bool) {
	if v == nil {
		return "", false
	}
	text, ok := v.Literal.(string)
	return text, ok
}

// TypeName says what v is, for a message: "a string", "a list".
func (v *Value) TypeName() string {
	switch {
	case v.IsComputed():
		return "an expression"
	case v.IsUnknown():
		return "an unknown value"
	case v.Is(ObjectKind):
		return "an object"
	case v.Is(ListKind):
		return "a list"
	default:
		return TypeName(v.JSON())
	}
}

// TypeName says what a JSON value is, for a message.
func TypeName(tree any) string {
	switch tree.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case int64:
		return "an integer"
	case float64:
		return "a number"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	default:
		return "a string"
	}
}
