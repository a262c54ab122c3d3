package source

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
)

// decoder collects what goes wrong while one composition or instance is read.
type decoder struct {
	files    Files
	problems diag.List
	// gaps counts the parts that were left out, being unknown or faulty.
	gaps int
	// nesting is how many compositions hold this one.
	nesting int
	// budget pays for what the texts hold. A text may hold texts, each with aliases of its own.
	budget expr.Budget
	// hclScope types the expressions of source_hcl. While drafting, no type is known yet.
	hclScope hclexpr.Scope
	drafting bool
	// publishing means that this composition, or one that holds it, is to be published.
	publishing bool
}

// affords charges for the values of a text, and reports it if they are the ones that pass the limit.
func (d *decoder) affords(place diag.Place, values ...*expr.Value) bool {
	d.budget.Spend(expr.List(values...))
	d.report(d.budget.Problems(place)...)
	return !d.budget.IsSpent()
}

// readObjects reads the Kubernetes objects of a text, and reports whether it could.
func (d *decoder) readObjects(text string, place diag.Place) ([]*expr.Value, bool) {
	if d.budget.IsSpent() {
		d.gaps++
		return nil, false
	}
	objects, problems := document.ReadObjects([]byte(text), place)
	d.report(problems...)
	if !d.affords(place, objects...) {
		return nil, false
	}
	return objects, !problems.HasErrors()
}

// report adds diagnostics. An error leaves a gap.
func (d *decoder) report(problems ...diag.Diagnostic) {
	d.problems.Add(problems...)
	if diag.List(problems).HasErrors() {
		d.gaps++
	}
}

// whole runs decode, and reports whether it left no gap.
func (d *decoder) whole(decode func()) bool {
	before := d.gaps
	decode()
	return d.gaps == before
}

// argument is a value on its way through a decoder. Its readers report a wrong
// type and note an unknown value, and then answer as they do for an absent one.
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

// among returns those of the keys that are given.
func (a argument) among(keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !a.get(key).given() })
}

// surely is among, without the keys whose values are unknown: those may yet be null.
func (a argument) surely(keys ...string) []string {
	return slices.DeleteFunc(a.among(keys...), func(key string) bool { return a.value.Get(key).IsUnknown() })
}

// errorf returns an error at a, whose message starts with a's name.
func (a argument) errorf(format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.InvalidArgument, "%s %s", a.name, fmt.Sprintf(format, args...)).At(a.place)
}

// require reports the keys that are not given.
func (a argument) require(keys ...string) {
	for _, key := range keys {
		if !a.get(key).given() {
			a.report(a.errorf("has no %s", key).Fix("Set %s: it is required.", key))
		}
	}
}

// is reports whether a is given, known and, as fits says, what is wanted.
func (a argument) is(fits bool, wanted string) bool {
	switch {
	case !a.given():
	case a.value.IsUnknown():
		a.gaps++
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
	for _, key := range a.among(a.value.Keys()...) {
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
	if n, isInt := a.value.JSON().(int64); isInt {
		text, isText = strconv.FormatInt(n, 10), true
	}
	return text, a.is(isText, "a string")
}

// word reads a string that is not empty.
func (a argument) word() string {
	word, ok := a.text()
	if ok && word == "" {
		a.report(a.errorf("must not be empty").Fix("Give it a value, or null to leave it out."))
	}
	return word
}

// words reads a list of words, which must have at least one.
func (a argument) words() []string {
	var words []string
	for _, item := range a.filled() {
		words = append(words, item.word())
	}
	return words
}

// filled is items, for a list that must have at least one.
func (a argument) filled() []argument {
	items := a.items()
	if len(items) == 0 && a.value.Is(expr.ListKind) {
		a.report(a.errorf("must have at least one item"))
	}
	return items
}

// boolean also reads "true" and "false", which Terraform makes of the booleans in a map of strings.
func (a argument) boolean(fallback bool) bool {
	literal := a.value.JSON()
	if !a.is(literal == true || literal == false || literal == "true" || literal == "false", "true or false") {
		return fallback
	}
	return literal == true || literal == "true"
}

// oneOf reads one of the choices, or returns the empty string.
func oneOf[T ~string](a argument, choices ...T) T {
	word := a.word()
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

// pathOf reads text, which is a or its key, as a path. It is nil after an error.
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

// objectOrUnknown is object, where an unknown value leaves no gap.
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
