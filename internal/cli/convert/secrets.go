package convert

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// Input is a sensitive input that stands for one value of a Secret.
type Input struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Secret    string `json:"secret"`
	Key       string `json:"key"`
	// Base64 means that the input is given in base64: the value is binary, and an input is text.
	Base64 bool `json:"base64"`
}

var secretFields = []string{"apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"}

// checkSecret refuses a Secret whose values would be copied, because a spelling mistake hides them.
func checkSecret(object *expr.Value) diag.List {
	kind, place := text(object, "kind"), object.Place
	if !strings.EqualFold(kind, kinds.Secret.Kind) || strings.Contains(groupKind(object).Group, ".") {
		return nil
	}
	place.Source = ""
	if !kinds.IsSecret(groupKind(object)) {
		return diag.List{diag.Errorf(diag.UnknownKind, "%s has no kind %q", text(object, "apiVersion"), kind).At(place).Fix("Did you mean Secret in v1?")}
	}
	var problems diag.List
	for _, key := range object.Keys() {
		if !slices.Contains(secretFields, key) {
			problems.Add(diag.Errorf(diag.UnknownField, "a Secret has no field %q", key).At(place).Fix("Put its values under data or stringData."))
		}
	}
	return problems
}

// secretInputs collects the inputs of all Secrets.
type secretInputs struct {
	inputs   []Input
	taken    map[string]bool
	problems diag.List
}

// replace returns a Secret with an input in place of each value, and any other object as it is.
func (s *secretInputs) replace(object *expr.Value) *expr.Value {
	if !kinds.IsSecret(groupKind(object)) {
		return object
	}
	var values []string
	for _, field := range kinds.SecretFields {
		for _, key := range object.Get(field).Keys() {
			written := object.Get(field, key)
			if written.Equal(expr.String("")) {
				continue // It is no secret, and an input may not be empty.
			}
			input := Input{Namespace: text(object, "metadata", "namespace"), Secret: text(object, "metadata", "name"), Key: key}
			input.Name = plan.FreeID(startingWithLetter(input.Secret+" "+key), s.taken)
			value, reference := text(written), expr.Ident(expr.InputsRoot).Select(input.Name)
			values = append(values, value)
			if field == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(value) // A placeholder is converted like text.
				values, input.Base64 = append(values, string(decoded)), !utf8.Valid(decoded)
			}
			if field == "data" && !input.Base64 {
				reference = expr.Call("base64encode", reference)
			}
			s.inputs = append(s.inputs, input)
			object = object.WithPath(reference.Value().At(written.Place), field, key)
		}
	}
	return s.withoutCopies(object, values)
}

func startingWithLetter(words string) string {
	if first := words[0]; 'a' <= first && first <= 'z' {
		return words
	}
	return "secret " + words
}

// withoutCopies drops the annotations in which tools such as kubectl keep a copy of a Secret's values.
func (s *secretInputs) withoutCopies(secret *expr.Value, values []string) *expr.Value {
	// kubectl's copy may hold earlier values, which cannot be searched for.
	secret = withoutKeys(secret, "annotations", corev1.LastAppliedConfigAnnotation)
	for _, key := range secret.Get("metadata", "annotations").Keys() {
		annotation := text(secret, "metadata", "annotations", key)
		if isCopy(key, annotation, values) {
			s.problems.Add(diag.Warningf(diag.NotConverted, "the annotation %q of the Secret %q is left out, because it holds a copy of the Secret's data",
				key, text(secret, "metadata", "name")).Fix("If you need it, add it to the template and read the value from its input."))
			secret = without(secret, "metadata", "annotations", key)
		}
	}
	return secret
}

// copyingAnnotations hold a copy that a search cannot find: a compressed one, an earlier one, or part of a value.
var copyingAnnotations = []string{
	"objectset.rio.cattle.io/applied", "banzaicloud.com/last-applied", "kapp.k14s.io/original", "openshift.io/token-secret.value",
}

func isCopy(key, annotation string, values []string) bool {
	// A shorter value, such as "admin", may be part of an annotation by chance. It counts only in quotes.
	const distinctiveLength = 8
	return slices.Contains(copyingAnnotations, key) || slices.ContainsFunc(values, func(value string) bool {
		inJSON, _ := json.Marshal(value) // a string always encodes
		isQuoted := strings.Contains(annotation, strconv.Quote(value)) || strings.Contains(annotation, string(inJSON))
		return value != "" && isQuoted || len(value) >= distinctiveLength && strings.Contains(annotation, value)
	})
}
