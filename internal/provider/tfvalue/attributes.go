package tfvalue

import (
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Attributes are the members of an object or a map. Its methods read a member
// that is absent, null or unknown as the zero value.
type Attributes map[string]tftypes.Value

// AttributesOf returns a copy of the members of an object or a map.
func AttributesOf(value tftypes.Value) Attributes {
	members := as[map[string]tftypes.Value](value)
	attributes := make(Attributes, len(members))
	maps.Copy(attributes, members)
	return attributes
}

// Text returns a string.
func (a Attributes) Text(name string) string { return as[string](a[name]) }

// Texts returns the strings of a list, without those that are null or unknown.
func (a Attributes) Texts(name string) []string {
	var texts []string
	for _, item := range as[[]tftypes.Value](a[name]) {
		if item.IsKnown() && !item.IsNull() {
			texts = append(texts, as[string](item))
		}
	}
	return texts
}

// Bool returns a boolean.
func (a Attributes) Bool(name string) bool { return as[bool](a[name]) }

// Int returns a whole number.
func (a Attributes) Int(name string) int {
	number := as[*big.Float](a[name])
	if number == nil {
		return 0
	}
	whole, _ := number.Int64()
	return int(whole)
}

// Nested returns the members of an object or a map.
func (a Attributes) Nested(name string) Attributes { return AttributesOf(a[name]) }

// With returns a copy of a, with the members of others added or replacing its own.
func (a Attributes) With(others ...Attributes) Attributes {
	merged := Attributes{}
	for _, members := range append([]Attributes{a}, others...) {
		maps.Copy(merged, members)
	}
	return merged
}

// Object returns the object that has just these members.
func (a Attributes) Object() tftypes.Value {
	types := make(map[string]tftypes.Type, len(a))
	for name, value := range a {
		types[name] = value.Type()
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, map[string]tftypes.Value(a))
}

// As returns an object of a schema's type. It leaves out the members that the
// type lacks, and makes null those that a lacks.
func (a Attributes) As(schemaType tftypes.Type) tftypes.Value {
	object, _ := schemaType.(tftypes.Object)
	members := make(map[string]tftypes.Value, len(object.AttributeTypes))
	for name, memberType := range object.AttributeTypes {
		member, ok := a[name]
		if !ok {
			member = Null(memberType)
		}
		members[name] = member
	}
	return tftypes.NewValue(object, members)
}

// Without returns an object or a map without some members, and any other value as it is.
func Without(value tftypes.Value, names ...string) tftypes.Value {
	members := AttributesOf(value)
	if len(members) == 0 {
		return value
	}
	for _, name := range names {
		delete(members, name)
	}
	return members.Object()
}

// Null returns the null of a type.
func Null(of tftypes.Type) tftypes.Value { return tftypes.NewValue(of, nil) }

// Unknown returns the unknown of a type.
func Unknown(of tftypes.Type) tftypes.Value { return tftypes.NewValue(of, tftypes.UnknownValue) }

// TextOrNull returns a string, which is null if it is empty.
func TextOrNull(text string) tftypes.Value {
	if text == "" {
		return Null(tftypes.String)
	}
	return tftypes.NewValue(tftypes.String, text)
}

// TextOrUnknown returns a string, which is unknown if it is empty.
func TextOrUnknown(text string) tftypes.Value {
	if text == "" {
		return Unknown(tftypes.String)
	}
	return tftypes.NewValue(tftypes.String, text)
}
