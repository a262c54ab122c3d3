package chart

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// object is one rendered object.
type object struct {
	value *expr.Value
	// fromCRDs says that it is from a crds folder.
	fromCRDs bool
	// hook is nil for an object of the release.
	hook *hook
}

func valuesOf(objects []object) []*expr.Value {
	values := make([]*expr.Value, len(objects))
	for i, object := range objects {
		values[i] = object.value
	}
	return values
}

func (o object) text(keys ...string) string {
	text, _ := o.value.Get(keys...).Text()
	return text
}

func (o object) isSecret() bool {
	return kinds.IsSecret(schema.FromAPIVersionAndKind(o.text("apiVersion"), o.text("kind")).GroupKind())
}

// key tells the object from the others of its chart.
func (o object) key() string {
	key := strings.Join([]string{o.text("kind"), o.text("metadata", "namespace"), o.text("metadata", "name")}, "/")
	if o.hook != nil {
		return fmt.Sprint(key, " ", o.hook.events)
	}
	return key
}

func readCRDs(loaded *helmchart.Chart, chart diag.Place) ([]object, diag.List) {
	files := loaded.CRDObjects()
	slices.SortFunc(files, func(a, b helmchart.CRD) int { return cmp.Compare(a.Filename, b.Filename) })
	var objects []object
	var problems diag.List
	for _, file := range files {
		documents := releaseutil.SplitManifests(string(file.File.Data))
		keys := slices.Collect(maps.Keys(documents))
		sort.Sort(releaseutil.BySplitManifestsOrder(keys))
		for _, key := range keys {
			found, faults := readDocument(documents[key], file.Filename, chart, object{fromCRDs: true})
			objects, problems = append(objects, found...), append(problems, faults...)
		}
	}
	return objects, problems
}

// readObjects gives the objects in the order in which Helm installs them, and then the hooks.
func readObjects(texts map[string]string, chart diag.Place) ([]object, diag.List) {
	maps.DeleteFunc(texts, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(texts, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, diag.List{notYAML(err).At(chart)}
	}
	var objects []object
	var problems diag.List
	for _, manifest := range manifests {
		found, faults := readDocument(manifest.Content, manifest.Name, chart, object{})
		objects, problems = append(objects, found...), append(problems, faults...)
	}
	for _, parsed := range hooks {
		described := hookOf(parsed)
		if len(described.events) == 0 {
			continue
		}
		found, faults := readDocument(parsed.Manifest, parsed.Path, chart, object{hook: described})
		objects, problems = append(objects, found...), append(problems, faults...)
	}
	return objects, problems
}

func notYAML(err error) diag.Diagnostic {
	return diag.Errorf(diag.ChartTemplate, "the chart does not render valid YAML: %s", err).Fix("The line is one of the rendered text, which helm template --debug shows.")
}

// readDocument parses as Helm's client does, and gives each object the other fields of like.
func readDocument(text, file string, chart diag.Place, like object) ([]object, diag.List) {
	place := diag.Place{Argument: chart.Argument, File: file}
	var tree any
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	if err != nil {
		return nil, diag.List{notYAML(err).At(place)}
	}
	values, problems := document.Objects(placed(expr.FromJSON(tree), place))
	var objects []object
	for _, value := range values {
		next := like
		next.value = value
		if next.hook != nil {
			next = withName(next)
		}
		if next.text("apiVersion") == "" || next.text("kind") == "" || next.value.Get("metadata", "name").JSON() == nil {
			problems.Add(diag.Errorf(diag.ChartTemplate, "the chart renders a document that lacks apiVersion, kind or metadata.name").At(place).
				Fix("Correct the values, or the template. helm template shows the document."))
			continue
		}
		objects = append(objects, next)
	}
	return objects, problems
}

// placed sets the place of all of a value that nothing else holds yet.
func placed(value *expr.Value, place diag.Place) *expr.Value {
	value.Place = place
	for _, field := range value.Fields {
		placed(field, place)
	}
	for _, item := range value.Items {
		placed(item, place)
	}
	return value
}
