package source

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// argument is a value that is being decoded. If it has the wrong type, its methods report an error. If it is
// unknown, they count it as skipped. In both cases they return the same as for an absent value.
type argument struct {
	*decoder
	// name is what messages call it.
	name  string
	value *expr.Value
	place diag.Place
}

func (d *decoder) argument(name string, value *expr.Value) argument {
	return argument{d, name, value, value.Where()}
}

func (a argument) get(key string) argument {
	value := a.value.Get(key)
	return argument{a.decoder, key, value, value.Where().Or(a.place.Child(key))}
}

func (a argument) given() bool { return !a.value.IsNull() }

// literal returns the value of a scalar, or nil for anything else.
func (a argument) literal() any {
	if a.value == nil {
		return nil
	}
	return a.value.Literal
}

// givenKeys returns those of the keys whose values are not null.
func (a argument) givenKeys(keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !a.get(key).given() })
}

// knownKeys is givenKeys without the keys whose values are unknown, as those may turn out to be null.
func (a argument) knownKeys(keys ...string) []string {
	return slices.DeleteFunc(a.givenKeys(keys...), func(key string) bool { return a.value.Get(key).IsUnknown() })
}

// errorf returns an error at a, whose message starts with a's name.
func (a argument) errorf(format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.InvalidArgument, "%s %s", a.name, fmt.Sprintf(format, args...)).At(a.place)
}

// withholdLine keeps every diagnostic of the composition from quoting the line of a, which may hold a secret.
func (a argument) withholdLine() { a.secretLines = append(a.secretLines, a.place.Source) }

// require reports the keys that are not given.
func (a argument) require(keys ...string) {
	for _, key := range keys {
		if !a.get(key).given() {
			a.report(a.errorf("has no %s", key).Fix("Set %s: it is required.", key))
		}
	}
}

// is reports whether a is given, is known, and has the right type. fits says whether it has, and wanted names that
// type for the error.
func (a argument) is(fits bool, wanted string) bool {
	switch {
	case !a.given():
	case a.value.IsUnknown():
		a.skipped++
	case !fits:
		a.report(a.errorf("must be %s, not %s", wanted, a.value.TypeName()))
	default:
		return true
	}
	return false
}

func (a argument) isObject() bool { return a.is(a.value.Is(expr.ObjectKind), "an object") }

// hasKeys is isObject, and reports each key that is not among those accepted.
func (a argument) hasKeys(accepted []string, ignored ...string) bool {
	if !a.isObject() {
		return false
	}
	for _, key := range a.value.Keys() {
		if field := a.get(key); field.given() && !slices.Contains(accepted, key) && !slices.Contains(ignored, key) {
			a.report(a.errorf("takes no key %q", key).At(field.place).Suggest(key, accepted))
		}
	}
	return true
}

// fields returns the fields of an object that are given, in the order of their keys.
func (a argument) fields() []argument {
	if !a.isObject() {
		return nil
	}
	var fields []argument
	for _, key := range a.givenKeys(a.value.Keys()...) {
		fields = append(fields, a.get(key))
	}
	return fields
}

// items returns the items of a list that are given.
func (a argument) items() []argument {
	if !a.is(a.value.Is(expr.ListKind), "a list") {
		return nil
	}
	var items []argument
	for i, item := range a.value.Items {
		if !item.IsNull() {
			items = append(items, argument{a.decoder, fmt.Sprintf("%s[%d]", a.name, i), item, item.Place.Or(a.place.Child(strconv.Itoa(i)))})
		}
	}
	return items
}

// text reads a string. An integer stands for its digits, as it does in Terraform.
func (a argument) text() (string, bool) {
	text, isText := a.value.Text()
	if n, isInt := a.literal().(int64); isInt {
		text, isText = strconv.FormatInt(n, 10), true
	}
	return text, a.is(isText, "a string")
}

// nonEmptyText reads a string that is not empty.
func (a argument) nonEmptyText() string {
	word, ok := a.text()
	if ok && word == "" {
		a.report(a.errorf("must not be empty").Fix("Give it a value, or null to leave it out."))
	}
	return word
}

// nonEmptyTexts reads a list of at least one string, none of which is empty.
func (a argument) nonEmptyTexts() []string {
	var words []string
	for _, item := range a.nonEmptyItems() {
		words = append(words, item.nonEmptyText())
	}
	return words
}

// nonEmptyItems is items for a list that must have at least one.
func (a argument) nonEmptyItems() []argument {
	items := a.items()
	if len(items) == 0 && a.value.Is(expr.ListKind) {
		a.report(a.errorf("must have at least one item"))
	}
	return items
}

// boolean also reads "true" and "false", which Terraform makes of the booleans in a map of strings.
func (a argument) boolean(fallback bool) bool {
	literal := a.literal()
	if !a.is(literal == true || literal == false || literal == "true" || literal == "false", "true or false") {
		return fallback
	}
	return literal == true || literal == "true"
}

// oneOf reads one of the choices, or returns the empty string.
func oneOf[T ~string](a argument, choices ...T) T {
	word := a.nonEmptyText()
	if word == "" || slices.Contains(choices, T(word)) {
		return T(word)
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	a.report(a.errorf("cannot be %q", word).Suggest(word, names))
	return ""
}

func enum[T policy.Enum[T]](a argument) T {
	var zero T
	return oneOf(a, zero.Values()...)
}

// scope reads a scope as Kubernetes spells it, or as our JSON documents do.
func (a argument) scope() policy.Scope {
	if text, _ := a.value.Text(); policy.Valid(policy.Scope(text)) {
		return policy.Scope(text)
	}
	return map[string]policy.Scope{"Namespaced": policy.Namespaced, "Cluster": policy.Cluster}[oneOf(a, "Namespaced", "Cluster")]
}

// pathOf parses text, which is the value or the key of a, as a path. It returns nil after an error.
func (a argument) pathOf(text string) expr.Path {
	path, err := expr.ParsePath(text)
	if err != nil {
		a.report(diag.Errorf(diag.InvalidArgument, "%s", err).At(a.place))
	} else if len(path) == 0 {
		a.report(diag.Errorf(diag.InvalidArgument, "a path must not be empty").At(a.place))
	}
	return path
}

// data returns the value itself, whatever its type, or nil if it is not given.
func (a argument) data() *expr.Value {
	if !a.given() {
		return nil
	}
	if deeperThan(a.value, expr.MaxDepth) {
		a.report(document.TooDeep(a.place))
		return nil
	}
	return a.value.At(a.place)
}

// object is data, for an object whose keys are the user's.
func (a argument) object() *expr.Value {
	if !a.isObject() {
		return nil
	}
	return a.data()
}

// objectOrUnknown is like object, but returns an unknown value instead of skipping it.
func (a argument) objectOrUnknown() *expr.Value {
	if a.value.IsUnknown() {
		return a.data()
	}
	return a.object()
}

func deeperThan(v *expr.Value, levels int) bool {
	if !v.Is(expr.ObjectKind) && !v.Is(expr.ListKind) {
		return false
	}
	for _, field := range v.Fields {
		if levels > 0 && deeperThan(field, levels-1) {
			return true
		}
	}
	return levels == 0 || slices.ContainsFunc(v.Items, func(item *expr.Value) bool { return deeperThan(item, levels-1) })
}
