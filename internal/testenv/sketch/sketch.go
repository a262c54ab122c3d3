// Package sketch builds compositions and instances for tests of the pure
// packages, from YAML that holds the arguments of the two resources.
package sketch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// T is what the package needs of a *testing.T or a *rapid.T.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var shorthand = regexp.MustCompile(`<<([A-Z][A-Za-z]*)(?: ([^>]+))?>>`)

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "Job": "batch/v1", "NetworkPolicy": "networking.k8s.io/v1", "Widget": "example.com/v1",
	"ClusterRole": "rbac.authorization.k8s.io/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
}

// Arguments reads YAML as Terraform would hand it over: each value is placed at
// its attribute path. The word UNKNOWN is an unknown value, and a tab is two
// spaces. Within a flow mapping, <<Kind>> stands for an object's apiVersion and
// kind, and <<Kind NAME>> for those and its metadata.
func Arguments(t T, text string) *expr.Value {
	t.Helper()
	text = shorthand.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", "  "), func(match string) string {
		parts := shorthand.FindStringSubmatch(match)
		head := "apiVersion: " + cmp.Or(apiVersions[parts[1]], "v1") + ", kind: " + parts[1]
		if parts[2] == "" {
			return head
		}
		return head + ", metadata: {name: " + strconv.Quote(parts[2]) + "}"
	})
	documents, problems := document.Read([]byte(cmp.Or(text, "{}")), diag.Place{})
	if len(documents) != 1 {
		t.Fatalf("reading %s: %v", text, problems)
	}
	return placed(documents[0], diag.Place{})
}

func placed(v *expr.Value, place diag.Place) *expr.Value {
	if v.Literal == "UNKNOWN" {
		return expr.UnknownValue().At(place)
	}
	copied := v.At(place)
	if v.Is(expr.ObjectKind) {
		copied.Fields = map[string]*expr.Value{}
	}
	for key, field := range v.Fields {
		copied.Fields[key] = placed(field, place.Child(key))
	}
	copied.Items = nil
	for i, item := range v.Items {
		copied.Items = append(copied.Items, placed(item, place.Child(strconv.Itoa(i))))
	}
	return copied
}

// named gives a composition, and those nested in it, the name, kind and revision that it lacks.
func named(arguments *expr.Value, name, kind string) *expr.Value {
	if !arguments.Is(expr.ObjectKind) {
		return arguments
	}
	for _, id := range arguments.Get("resources").Keys() {
		if nested := arguments.Get("resources", id, "composition"); nested != nil {
			arguments = arguments.WithPath(named(nested, "part", "Part"), "resources", id, "composition")
		}
	}
	defaults := map[string]string{"revision": "1"}
	if base := arguments.Get("extends"); base != nil {
		arguments = arguments.With("extends", named(base, name, kind))
	} else if arguments.Get("source_yaml") == nil && arguments.Get("source_hcl") == nil {
		defaults["name"], defaults["kind"] = name, kind
	}
	for key, value := range defaults {
		if arguments.Get(key) == nil {
			arguments = arguments.With(key, expr.String(value).At(arguments.Place.Child(key)))
		}
	}
	return arguments
}

// Capture reads and captures a composition. Unless it says otherwise it is
// called app, of kind App, and has revision 1; a nested one is part, of kind Part.
func Capture(arguments *expr.Value) (*plan.Composition, diag.List) {
	definition, problems := source.Composition(named(arguments, "app", "App"))
	composition, faults := plan.Capture(definition)
	return composition, append(problems, faults...)
}

// Composition captures a composition that must have no errors.
func Composition(t T, text string) *plan.Composition {
	t.Helper()
	composition, problems := Capture(Arguments(t, text))
	return Must(t, composition, problems)
}

// Instance reads an instance. Unless it says otherwise it is called shop.
func Instance(t T, text string) plan.Instance {
	t.Helper()
	arguments := Arguments(t, text)
	if arguments.Get("name") == nil {
		arguments = arguments.With("name", expr.String("shop").At(diag.Argument("name")))
	}
	instance, problems := source.Instance(arguments)
	return *Must(t, &instance, problems)
}

// Plan plans an instance that must have no errors.
func Plan(t T, composition, instance string) *plan.Plan {
	t.Helper()
	planned, problems := Composition(t, composition).Plan(Instance(t, instance))
	return Must(t, planned, problems)
}

// Compile compiles both sides of a deployment that must have no errors.
func Compile(t T, c *plan.Composition, in plan.Instance) (definition, instance *artifact.Plan) {
	t.Helper()
	definition, problems := compile.Definition(c)
	Must(t, definition, problems)
	instance, problems = compile.Instance(c, in)
	return definition, Must(t, instance, problems)
}

// Must returns a result that came without errors.
func Must[R any](t T, result *R, problems diag.List) *R {
	t.Helper()
	if result == nil || problems.HasErrors() {
		t.Fatalf("no result: %v", problems.Err())
	}
	return result
}
