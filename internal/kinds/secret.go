package kinds

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// SecretFields are the fields of a Secret that hold its values. The server stores and returns only the first.
var SecretFields = []string{"data", "stringData"}

// SecretData matches each of a Secret's values.
var SecretData = []expr.Path{expr.Keys("data").Each(), expr.Keys("stringData").Each()}

// SecretValues gives an object with only the SecretFields of a Secret's template.
func SecretValues(template *expr.Value) *expr.Value {
	fields := map[string]*expr.Value{}
	for _, field := range SecretFields {
		fields[field] = template.Get(field)
	}
	return expr.Object(fields)
}

// IsSecretData reports whether a path in a Secret is, or leads into, one of the SecretFields.
func IsSecretData(path expr.Path) bool {
	return slices.ContainsFunc(SecretFields, func(field string) bool { return path.HasPrefix(expr.Keys(field)) })
}

// InData gives the path at which a field of a Secret is read.
func InData(path expr.Path) expr.Path { return inSecretField("data", path) }

// InStringData gives the path at which a field of a Secret is written as text.
func InStringData(path expr.Path) expr.Path { return inSecretField("stringData", path) }

func inSecretField(field string, path expr.Path) expr.Path {
	if !IsSecretData(path) {
		return path
	}
	return expr.Keys(field).Join(path[1:]...)
}

// StoredData gives the data that the server makes of a Secret's data and stringData. It reports false if either
// is set and is no map, which is for the server to refuse, or for the apply to fill in.
func StoredData(secret map[string]any) (map[string]any, bool) {
	encoded, dataIsMap := secret["data"].(map[string]any)
	texts, textsAreMap := secret["stringData"].(map[string]any)
	if !dataIsMap && secret["data"] != nil || !textsAreMap && secret["stringData"] != nil {
		return nil, false
	}
	data := map[string]any{}
	maps.Copy(data, encoded)
	for key, value := range texts {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = value
	}
	return data, true
}
