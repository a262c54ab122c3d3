package policy

import (
	"fmt"
	"reflect"
	"strings"
)

// Validate checks the structure of a decoded document: every Enum in it has
// one of its values, and no field that is always written is missing.
func Validate(document any) error { return validate(reflect.ValueOf(document), "") }

func validate(value reflect.Value, path string) error {
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			return fmt.Errorf("%s is missing", strings.TrimPrefix(path, "."))
		}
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
