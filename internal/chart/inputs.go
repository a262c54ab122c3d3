package chart

import (
	"strconv"

	"github.com/google/cel-go/common/overloads"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// An input is an expression of the values that only an apply can compute. It
// reaches the real render as text, through the chart's Secret.

// scalar is the type of an input, or of a field that only an apply renders. It is the name of CEL's conversion to that type.
type scalar string

const (
	stringScalar scalar = overloads.TypeConvertString
	intScalar    scalar = overloads.TypeConvertInt
	boolScalar   scalar = overloads.TypeConvertBool
)

// scalarOf gives the type and the text of a JSON value. The type is empty if it is none of the three.
func scalarOf(value any) (scalar, string) {
	switch value := value.(type) {
	case string:
		return stringScalar, value
	case int64:
		return intScalar, strconv.FormatInt(value, 10)
	case bool:
		return boolScalar, strconv.FormatBool(value)
	}
	return "", ""
}

// parse is the reverse of scalarOf.
func (s scalar) parse(text string) *expr.Value {
	switch s {
	case intScalar:
		number, _ := strconv.ParseInt(text, 10, 64) // CEL has formatted it.
		return expr.Int(number)
	case boolScalar:
		return expr.Bool(text == "true")
	default:
		return expr.String(text)
	}
}

// typeOfInput goes by the conversion that plan.ChartRequest puts around an expression that gives no string.
func typeOfInput(input *expr.Value) scalar {
	term, _ := input.Term()
	for _, candidate := range []scalar{intScalar, boolScalar} {
		if term.IsCall(string(candidate)) {
			return candidate
		}
	}
	return stringScalar
}

// inputKey is the key of the Secret's data under which an input is computed.
func inputKey(input *expr.Value) string { return "value." + shortDigest(input.Interpolation()) }

// inputsOf gives the inputs among the values, by key.
func inputsOf(values *expr.Value) map[string]*expr.Value {
	inputs := map[string]*expr.Value{}
	for _, leaf := range values.Leaves() {
		if leaf.IsComputed() {
			inputs[inputKey(leaf)] = leaf
		}
	}
	return inputs
}

// asSecretData gives the stringData that computes the inputs.
func asSecretData(inputs map[string]*expr.Value) *expr.Value {
	data := map[string]*expr.Value{}
	for key, input := range inputs {
		if term, _ := input.Term(); typeOfInput(input) != stringScalar {
			input = expr.Call(string(stringScalar), term).Value().At(input.Place)
		}
		data[key] = input
	}
	return expr.Object(data)
}

// readFromSecret gives the expression for a key of the Secret. It is dyn so
// that a string also fits a field of bytes, for which the chart has encoded it.
func (s scalar) readFromSecret(secretID, key string) *expr.Value {
	term := expr.Call(string(stringScalar), expr.Ident(secretID).Select("data", key))
	if s != stringScalar {
		term = expr.Call(string(s), term)
	}
	return expr.Dyn(term).Value()
}
