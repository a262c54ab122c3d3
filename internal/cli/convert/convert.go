// Package convert turns Kubernetes objects into a composition in HCL that
// renders the same objects.
package convert

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// Result is a converted composition.
type Result struct {
	HCL string
	// Inputs stand for the values of the Secrets, which HCL does not contain.
	Inputs []Input
}

// entry is one resource block.
type entry struct {
	id     string
	object *expr.Value
}

// Composition converts objects, which may have been read from a cluster.
func Composition(name string, objects []*expr.Value) (Result, diag.List) {
	objects, problems := withoutDependents(objects)
	if len(objects) == 0 {
		return Result{}, append(problems, diag.Errorf(diag.InvalidArgument, "there are no objects to convert").
			Fix("Check the file, or the command that wrote it."))
	}
	for i, object := range objects {
		problems.Add(checkSecret(object)...)
		objects[i] = withoutAssignedFields(object)
	}
	if problems.HasErrors() {
		return Result{}, problems
	}
	objects, found := asManifests(name, objects)
	problems.Add(found...)
	if problems.HasErrors() {
		return Result{}, problems
	}

	secrets, ids := secretInputs{taken: map[string]bool{}}, map[string]bool{}
	entries := make([]entry, len(objects))
	for i, object := range objects {
		entries[i] = entry{plan.FreeID(text(object, "kind")+" "+text(object, "metadata", "name"), ids), secrets.replace(object)}
	}
	hcl, found := write(name, secrets.inputs, entries)
	problems = slices.Concat(problems, secrets.problems, found)
	if problems.HasErrors() {
		return Result{}, problems
	}
	return Result{HCL: hcl, Inputs: secrets.inputs}, problems
}

// asManifests checks and cleans the objects as an entry's manifests are, so that
// a mistake is reported at its line of the input. It keeps their order.
func asManifests(name string, objects []*expr.Value) ([]*expr.Value, diag.List) {
	arguments := expr.FromJSON(map[string]any{"name": name, "kind": kindFor(name), source.InlineSecretsKey: true}).
		WithPath(expr.List(objects...), "resources", "objects", "manifests")
	definition, problems := source.Composition(arguments)
	composition, found := plan.Capture(definition)
	problems.Add(found...)
	if problems.HasErrors() {
		return nil, problems
	}
	positions := map[string]int{}
	for i, object := range objects {
		positions[object.Place.String()] = i
	}
	nodes := slices.SortedStableFunc(slices.Values(composition.Nodes), func(a, b plan.Node) int {
		return cmp.Compare(positions[a.Place.String()], positions[b.Place.String()])
	})
	checked := make([]*expr.Value, len(nodes))
	for i, node := range nodes {
		checked[i] = node.Desired
	}
	return checked, problems
}

// nameWords matches the words of a name, from its first letter on.
var nameWords = regexp.MustCompile(`[a-z][a-z0-9]*`)

const defaultName = "app"

// NameFor returns a composition's name for the path of its manifests.
func NameFor(path string) string {
	file := strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	name := strings.Join(nameWords.FindAllString(file, -1), "-")
	if name == "" || len(name) > plan.MaxIDLength {
		return defaultName
	}
	return name
}

func kindFor(name string) string {
	words := nameWords.FindAllString(name, -1)
	if words == nil {
		words = []string{defaultName}
	}
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

func groupKind(object *expr.Value) schema.GroupKind { return policy.IdentityOf(object, "").GroupKind() }

// text returns a field that is a string, or else "".
func text(object *expr.Value, keys ...string) string {
	value, _ := object.Get(keys...).Text()
	return value
}
