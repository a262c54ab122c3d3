package hclexpr

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

type kind int

const (
	dynKind  kind = iota // known only at run time
	noneKind             // of null, and of the items of an empty collection
	boolKind
	intKind
	floatKind
	stringKind
	bytesKind // a string that CEL holds decoded
	timeKind  // a string that CEL holds parsed
	listKind
	mapKind
	recordKind // an object made by a constructor, whose fields are all there
	objectKind // an object with a schema, whose fields may be unset
)

// typ is a static type. CEL's type of the same term is this one, or has dyn in
// place of some part of it.
type typ struct {
	kind   kind
	elem   *typ
	fields map[string]typ
	// schema and path are set for data that has a schema.
	schema *spec.Schema
	path   string
	// live marks data from the cluster, in which a missing field may appear later.
	live bool
	// mixed marks an object that may be any of several of one kind. KRO gives each of them a different type.
	mixed bool
	// nullable marks an item or field of a computed collection that may be null.
	nullable bool
	// set marks a list that stands for a set.
	set bool
	// ascii and nonNegative make a check at run time unnecessary.
	ascii, nonNegative bool
	// rounded marks a number, such as 1/3, for which Terraform has more digits than a double holds.
	rounded bool
}

var (
	dynType         = typ{}
	noneType        = typ{kind: noneKind}
	boolType        = typ{kind: boolKind}
	intType         = typ{kind: intKind}
	nonNegativeType = typ{kind: intKind, nonNegative: true}
	floatType       = typ{kind: floatKind}
	stringType      = typ{kind: stringKind}
	asciiType       = typ{kind: stringKind, ascii: true}
)

func listOf(elem typ) typ { return typ{kind: listKind, elem: &elem} }

func mapOf(elem typ) typ { return typ{kind: mapKind, elem: &elem} }

var (
	scalarKinds = map[string]kind{"boolean": boolKind, "integer": intKind, "number": floatKind, "string": stringKind}
	formatKinds = map[string]kind{"byte": bytesKind, "date-time": timeKind, "date": dynKind, "duration": dynKind}
)

// declared returns the type of data that has a schema, as KRO reads it.
func declared(schema *spec.Schema, path string, live bool) typ {
	t := typ{schema: schema, path: path, live: live}
	switch {
	case schema == nil || len(schema.Type) != 1 || expr.IsIntOrString(schema):
	case schema.Items != nil:
		t.kind, t.elem = listKind, new(declared(schema.Items.Schema, path+"[*]", live))
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		t.kind, t.elem = mapKind, new(declared(schema.AdditionalProperties.Schema, path+"[*]", live))
	case schema.Type[0] == "object":
		t.kind = objectKind
	default:
		t.kind = scalarKinds[schema.Type[0]]
		if special, ok := formatKinds[schema.Format]; ok && t.kind == stringKind {
			t.kind = special
		}
		t.nonNegative = schema.Minimum != nil && *schema.Minimum >= 0
		t.ascii = isIdentity(path) || len(schema.Enum) > 0 && !slices.ContainsFunc(schema.Enum, func(option any) bool {
			text, _ := option.(string)
			return !isASCII(text)
		})
	}
	return t
}

// isIdentity reports whether path is the instance's name, namespace or uid, which are always set and ASCII.
func isIdentity(path string) bool {
	return slices.Contains([]string{"schema.metadata.name", "schema.metadata.namespace", "schema.metadata.uid"}, path)
}

// isASCII reports whether each byte of text is a character of its own, which CR LF is not.
func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == '\r' })
}

// hasDefault reports whether a schema has a default. KRO's conversion leaves a typed nil pointer where there is
// none.
func hasDefault(schema spec.Schema) bool {
	return schema.Default != nil && schema.Default != (*extv1.JSON)(nil)
}

// isKeyed reports whether KRO's + on such a list is a union.
func (t typ) isKeyed() bool {
	if t.schema == nil {
		return false
	}
	listType, _ := t.schema.Extensions.GetString("x-kubernetes-list-type")
	return listType == "set" || listType == "map"
}

func (t typ) isNumber() bool { return t.kind == intKind || t.kind == floatKind }

func (t typ) isScalar() bool { return t.isNumber() || t.kind == boolKind || t.kind == stringKind }

func (t typ) hasKeys() bool { return t.kind == mapKind || t.kind == recordKind || t.kind == objectKind }

// element returns the type of any item or field.
func (t typ) element() typ {
	switch {
	case t.elem != nil:
		return *t.elem
	case t.kind != recordKind:
		return typ{live: t.live}
	}
	joined := noneType
	for _, field := range t.fields {
		joined = join(joined, field)
	}
	return joined
}

// has reports whether t, or the type of anything within it, passes the test.
func (t typ) has(test func(typ) bool) bool {
	for _, field := range t.fields {
		if field.has(test) {
			return true
		}
	}
	return test(t) || t.elem != nil && t.elem.has(test)
}

// isPlain reports whether CEL gives all values of this type one and the same type.
func (t typ) isPlain() bool {
	if t.kind == listKind || t.kind == mapKind || t.kind == recordKind {
		return t.element().isPlain()
	}
	return !t.nullable && (t.isScalar() || t.kind == objectKind && !t.mixed)
}

// join returns the type of a value that has either type.
func join(a, b typ) typ {
	var t typ
	switch {
	case a.kind == noneKind:
		t = b
	case b.kind == noneKind, a.path != "" && a.path == b.path && a.kind == b.kind:
		t = a
	case a.kind == objectKind && b.kind == objectKind && a.schema == b.schema:
		t = a
		t.path, t.mixed = min(a.path, b.path), true
	case a.isScalar() && a.kind == b.kind:
		t = typ{kind: a.kind, ascii: a.ascii && b.ascii, nonNegative: a.nonNegative && b.nonNegative}
	case a.kind == listKind && b.kind == listKind:
		t = listOf(join(*a.elem, *b.elem))
		t.set = a.set && b.set
	case a.kind == recordKind && b.kind == recordKind && maps.EqualFunc(a.fields, b.fields, func(typ, typ) bool { return true }):
		t = typ{kind: recordKind, fields: map[string]typ{}}
		for name, field := range a.fields {
			t.fields[name] = join(field, b.fields[name])
		}
	case a.hasKeys() && b.hasKeys():
		t = mapOf(join(a.element(), b.element()))
	}
	t.mixed = t.mixed || a.mixed || b.mixed
	t.nullable, t.rounded = a.nullable || b.nullable, a.rounded || b.rounded
	return t
}

// terraform returns Terraform's type for t.
func (t typ) terraform() cty.Type {
	switch t.kind {
	case boolKind:
		return cty.Bool
	case intKind, floatKind:
		return cty.Number
	case stringKind, bytesKind, timeKind:
		return cty.String
	case listKind:
		if t.set {
			return cty.Set(t.elem.terraform())
		}
		return cty.List(t.elem.terraform())
	case mapKind:
		return cty.Map(t.elem.terraform())
	case recordKind:
		fields := make(map[string]cty.Type, len(t.fields))
		for name, field := range t.fields {
			fields[name] = field.terraform()
		}
		return cty.Object(fields)
	default:
		return cty.DynamicPseudoType
	}
}

// String says what a value of this type is, for a message.
func (t typ) String() string {
	switch t.kind {
	case dynKind:
		return "a value of any type"
	case noneKind:
		return "null"
	case boolKind:
		return "a bool"
	case intKind, floatKind:
		return "a number"
	case listKind:
		if t.set {
			return "a set"
		}
		return "a list"
	case mapKind:
		return "a map"
	case recordKind, objectKind:
		return "an object"
	default:
		return "a string"
	}
}

func setOf(elem typ) typ { return typ{kind: listKind, elem: &elem, set: true} }

func (t typ) isNotText() bool { return t.isScalar() && t.kind != stringKind }

// part returns the declared type of a field or, whatever the key, of an item.
func (t typ) part(key string) typ {
	if t.kind == objectKind {
		if property, ok := t.schema.Properties[key]; ok {
			return declared(&property, "", false)
		}
	}
	return t.element()
}
