package specschema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// diagnosis finds each faulty field of a schema that failed as a whole. KRO's
// parser stops at the first one, in map order, and does not say where it is.
type diagnosis struct{ problems diag.List }

// repair reports the faulty fields, and returns the schema without their faults.
func (d *diagnosis) repair(fields, types *expr.Value) (_, _ *expr.Value) {
	if _, err := build(nil, types); err != nil {
		types = d.repairFields(types, standIns(types))
	}
	usable := types
	if _, err := build(nil, types); err != nil {
		usable = standIns(types)
	}
	return d.repairFields(fields, usable), types
}

// standIns declares every named type as a free-form object.
func standIns(types *expr.Value) *expr.Value {
	var objects *expr.Value
	for _, name := range types.Keys() {
		objects = objects.With(name, expr.String("object"))
	}
	return objects
}

func (d *diagnosis) repairFields(fields, types *expr.Value) *expr.Value {
	for _, name := range fields.Keys() {
		field := fields.Get(name)
		if field.Is(expr.ObjectKind) {
			field = d.repairFields(field, types)
		} else {
			field = d.repairField(name, field, types)
		}
		fields = fields.With(name, field)
	}
	return fields
}

var (
	typeName  = regexp.MustCompile(`[A-Za-z0-9_]+$`)
	markerKey = regexp.MustCompile(`(?:^|\s)([A-Za-z_]+)=`)
	// synonyms are the type names that people bring from Terraform and from JSON Schema.
	synonyms = map[string]string{"number": "float", "int": "integer", "bool": "boolean", "any": "object", "str": "string"}
)

func (d *diagnosis) repairField(name string, field, types *expr.Value) *expr.Value {
	text, isText := field.Text()
	if !isText {
		d.problems.Add(diag.Errorf(diag.InvalidSchema, "the field %q is %s", name, field.TypeName()).At(field.Place).
			Fix(`Write a type with its markers, such as "integer | default=2", or a map of fields.`))
		return field
	}
	_, err := build(expr.Object(map[string]*expr.Value{name: field}), types)
	if err == nil {
		return field
	}
	typeText, markers, _ := strings.Cut(text, "|")
	typeText = strings.TrimSpace(typeText)
	known := slices.Concat(atomicTypes, types.Keys())
	if base := typeName.FindString(typeText); base != "" && !slices.Contains(known, base) {
		meant, guessed := synonyms[base]
		if !guessed {
			meant, _ = diag.Nearest(base, known)
		}
		d.problems.Add(diag.Errorf(diag.InvalidSchema, "the field %q has the unknown type %q", name, base).At(field.Place).Suggest(meant, known))
		return expr.String(strings.TrimSuffix(typeText, base) + meant)
	}
	d.problems.Add(markerProblem(name, markers, err).At(field.Place))
	return expr.String(typeText)
}

func markerProblem(name, markers string, err error) diag.Diagnostic {
	for _, match := range markerKey.FindAllStringSubmatch(markers, -1) {
		if key := match[1]; !slices.Contains(markerNames, key) && strings.Contains(err.Error(), key) {
			return diag.Errorf(diag.InvalidSchema, "the field %q has the unknown marker %q", name, key).Suggest(key, markerNames)
		}
	}
	return diag.Errorf(diag.InvalidSchema, "the field %q is not valid: %s", name, strings.TrimPrefix(err.Error(), "field "+name+": ")).
		Fix(`Write "TYPE | key=value key=value", with a value that holds spaces in double quotes.`)
}
