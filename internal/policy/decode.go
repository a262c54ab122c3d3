package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// Decode reads a versioned JSON document into the struct that into points to. It is strict: encoding the result
// must give the same document, apart from white space and key order, and each Enum must have a known value. Its
// error is a diag.Diagnostic, in which the document is called what.
func Decode(data []byte, what string, version int, into any) error {
	if err := canon.UnmarshalVersioned(data, what, version, into); err != nil {
		return err
	}
	err := validate(reflect.ValueOf(into), "")
	if err == nil {
		err = sameJSON(json.RawMessage(data), into)
	}
	return Malformed(what, err)
}

// Malformed turns the reason for refusing a document into a diagnostic. It returns nil, or a reason that is a
// diagnostic already, unchanged.
func Malformed(what string, reason error) error {
	if _, isDiagnostic := errors.AsType[diag.Diagnostic](reason); isDiagnostic || reason == nil {
		return reason
	}
	return diag.Errorf(diag.InvalidDocument, "the %s cannot be read: %s", what, reason).Fix("Make it again, and do not edit it.")
}

func sameJSON(given, decoded any) error {
	want, errGiven := canon.Marshal(given)
	got, errDecoded := canon.Marshal(decoded)
	if err := errors.Join(errGiven, errDecoded); err != nil || bytes.Equal(want, got) {
		return err
	}
	return errors.New("a field is missing, unknown or not in canonical form")
}

func validate(value reflect.Value, path string) error {
	kind := value.Kind()
	if (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && value.IsNil() {
		return fmt.Errorf("%s is missing", strings.TrimPrefix(path, "."))
	}
	switch kind {
	case reflect.Pointer:
		return validate(value.Elem(), path)
	case reflect.Slice:
		for i := range value.Len() {
			if err := validate(value.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return validateFields(value, path)
	case reflect.String:
		return validateEnum(value, path)
	default:
	}
	return nil
}

func validateFields(value reflect.Value, path string) error {
	for field, content := range value.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous:
			name = path
		case name == "" || name == "-" || options != "" && content.IsZero():
			continue
		default:
			name = path + "." + name
		}
		if err := validate(content, name); err != nil {
			return err
		}
	}
	return nil
}

func validateEnum(value reflect.Value, path string) error {
	method := value.MethodByName("Values")
	if !method.IsValid() {
		return nil
	}
	for _, allowed := range method.Call(nil)[0].Seq2() {
		if allowed.String() == value.String() {
			return nil
		}
	}
	return fmt.Errorf("%s has the unknown value %q", strings.TrimPrefix(path, "."), value.String())
}
