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

// Decode reads a versioned document into what into points to. It accepts only
// what encoding that again would give, white space and key order apart, and
// only with a known value for every Enum. Its error is a diag.Diagnostic that
// calls the document what.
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

// Malformed words the reason, which may be nil, for which a document is refused.
func Malformed(what string, reason error) error {
	if _, worded := errors.AsType[diag.Diagnostic](reason); worded || reason == nil {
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

// ValidateGraph checks that ids are distinct, and that each edge that orders
// creation runs from an earlier one to a later one.
func ValidateGraph(ids []string, edges []Edge) error {
	position := make(map[string]int, len(ids))
	for i, id := range ids {
		if position[id] != 0 || id == "" {
			return fmt.Errorf("the id %q is empty or repeated", id)
		}
		position[id] = i + 1
	}
	for _, edge := range edges {
		from, to := position[edge.From], position[edge.To]
		if from == 0 || to == 0 || from >= to && edge.OrdersCreation() {
			return fmt.Errorf("the edge from %q to %q does not run forward between two nodes", edge.From, edge.To)
		}
	}
	return nil
}
