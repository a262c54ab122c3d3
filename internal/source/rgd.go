package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// KRO's names.
const (
	rgdKind                   = "ResourceGraphDefinition"
	rgdAPIVersion             = "kro.run/v1alpha1"
	defaultGroup              = "kro.run"
	breakingChangesAnnotation = "kro.run/allow-breaking-changes"
)

// presentationKeys are the fields of an RGD's schema that only shape the generated CRD.
var presentationKeys = []string{"metadata", "shortNames", "categories", "additionalPrinterColumns"}

// graphDefinition turns the text of an RGD into arguments.
func (d *decoder) graphDefinition(text argument) layer {
	var l layer
	l.incomplete = !d.completes(func() {
		rgd := d.argument("the "+rgdKind, onlyGraphDefinition(text))
		if rgd.given() {
			l = readGraphDefinition(rgd)
		}
	})
	l.arguments = d.scanArguments(l.arguments)
	return l
}

func isGraphDefinition(object *expr.Value) bool {
	kind, _ := object.Get("kind").Text()
	return kind == rgdKind
}

// onlyGraphDefinition returns the RGD of a text, and reports whatever else is in it.
func onlyGraphDefinition(a argument) *expr.Value {
	text, ok := a.text()
	if !ok {
		return nil
	}
	objects, readable := a.readObjects(text, a.place)
	first := slices.IndexFunc(objects, isGraphDefinition)
	if first < 0 {
		if readable {
			a.report(diag.Errorf(diag.InvalidArgument, "%s holds no %s", diag.Text{Provider: a.name, CLI: "the file"}, rgdKind).At(a.place).
				Fix("%sFor plain Kubernetes objects, use an entry of resources with files, or turn them into a composition with `typekro convert`.", diag.Text{CLI: "Give an instance with -i, and its composition with -f. "}))
		}
		return nil
	}
	for i, object := range objects {
		if i != first {
			a.report(a.errorf("holds another object beside its %s", rgdKind).At(object.Place).
				Fix("Move it to prerequisites, to an instance, or to a composition of its own."))
		}
	}
	return objects[first]
}

func readGraphDefinition(rgd argument) layer {
	rgd.hasKeys([]string{"apiVersion", "kind", "metadata", "spec"})
	rgd.require("apiVersion", "spec")
	oneOf(rgd.get("apiVersion"), rgdAPIVersion)
	metadata, spec := rgd.get("metadata"), rgd.get("spec")
	if spec.hasKeys([]string{"schema", "resources"}) {
		spec.require("schema")
	}
	schema := spec.get("schema")
	schema.hasKeys(append([]string{"kind", "apiVersion", "group", "scope", "spec", "types", "status"}, presentationKeys...))
	own, allowBreakingChanges := graphMetadata(metadata)
	return layer{
		arguments: expr.Object(map[string]*expr.Value{
			"name":                   metadata.value.Get("name"),
			"kind":                   schema.value.Get("kind"),
			"api_version":            instanceAPIVersion(schema),
			"scope":                  schema.value.Get("scope"),
			"schema":                 schema.value.Get("spec"),
			"types":                  schema.value.Get("types"),
			"status":                 schema.value.Get("status"),
			"resources":              graphResources(spec.get("resources")),
			"allow_breaking_changes": allowBreakingChanges,
		}).At(rgd.place),
		metadata:     own,
		presentation: presentation(schema),
	}
}

// graphMetadata returns the RGD's own labels and annotations, apart from the
// one annotation that has an argument.
func graphMetadata(a argument) (own, allowBreakingChanges *expr.Value) {
	a.hasKeys([]string{"name", "labels", "annotations"}, "namespace")
	if namespace := a.get("namespace"); namespace.given() {
		a.report(diag.Warningf(diag.InvalidArgument, "a %s is cluster-scoped, so its namespace has no effect", rgdKind).
			At(namespace.place).Fix("Remove it. Each instance has its own namespace."))
	}
	annotations := stringMap(a.get("annotations"))
	if allowed := annotations.Get(breakingChangesAnnotation); allowed != nil {
		allowBreakingChanges = expr.Bool(allowed.Literal == "true").At(allowed.Place)
		annotations = annotations.With(breakingChangesAnnotation, nil)
	}
	return objectOrNil(map[string]*expr.Value{
		"labels":      stringMap(a.get("labels")),
		"annotations": document.WithoutPrefixes(annotations, "typekro.io/"),
	}), allowBreakingChanges
}

func presentation(schema argument) *expr.Value {
	metadata := schema.get("metadata")
	metadata.hasKeys([]string{"labels", "annotations"})
	stringMap(metadata.get("labels"))
	stringMap(metadata.get("annotations"))
	for _, item := range slices.Concat(schema.get("shortNames").items(), schema.get("categories").items()) {
		item.nonEmptyText()
	}
	for _, column := range schema.get("additionalPrinterColumns").items() {
		if column.hasKeys([]string{"name", "type", "format", "description", "priority", "jsonPath"}) {
			column.require("name", "type", "jsonPath")
		}
	}
	fields := map[string]*expr.Value{}
	for _, key := range presentationKeys {
		fields[key] = schema.get(key).data()
	}
	return objectOrNil(fields)
}

// stringMap reads labels or annotations.
func stringMap(a argument) *expr.Value {
	fields := map[string]*expr.Value{}
	for _, field := range a.fields() {
		if _, isText := field.value.Text(); field.is(isText, "a string") {
			fields[field.name] = field.value
		}
	}
	return expr.Object(fields).At(a.place)
}

// objectOrNil returns the object of the fields that hold something, or nil if none does.
func objectOrNil(fields map[string]*expr.Value) *expr.Value {
	var object *expr.Value
	for key, field := range fields {
		if !field.IsNull() && len(field.Fields)+len(field.Items) > 0 {
			object = object.With(key, field)
		}
	}
	return object
}

func instanceAPIVersion(schema argument) *expr.Value {
	if !schema.value.Is(expr.ObjectKind) {
		return nil
	}
	schema.require("apiVersion")
	version := schema.get("apiVersion")
	word := version.nonEmptyText()
	if group, bare, qualified := strings.Cut(word, "/"); qualified {
		schema.report(version.errorf("takes a version alone").Fix("Write apiVersion: %s, and group: %s.", bare, group))
		return nil
	}
	if word == "" {
		return nil
	}
	return expr.String(cmp.Or(schema.get("group").nonEmptyText(), defaultGroup) + "/" + word).At(version.place)
}

// graphResources turns KRO's list into entries by id.
func graphResources(a argument) *expr.Value {
	byID := map[string]*expr.Value{}
	for _, resource := range a.items() {
		if !resource.hasKeys([]string{"id", "template", "externalRef", "includeWhen", "readyWhen", "forEach"}) {
			continue
		}
		resource.require("id")
		id := resource.get("id").nonEmptyText()
		switch {
		case id == "":
		case byID[id] != nil:
			a.report(diag.Errorf(diag.InvalidID, "the id %q is already used, at line %d", id, byID[id].Place.Line).
				At(resource.get("id").place).Fix("Give each resource an id of its own."))
		case len(resource.givenKeys("template", "externalRef")) != 1:
			a.report(resource.errorf("must have exactly one of template and externalRef"))
		default:
			byID[id] = expr.Object(map[string]*expr.Value{
				"template":     resource.value.Get("template"),
				"external_ref": resource.value.Get("externalRef"),
				"include_when": resource.value.Get("includeWhen"),
				"ready_when":   resource.value.Get("readyWhen"),
				"for_each":     resource.value.Get("forEach"),
			}).At(resource.place)
		}
	}
	return expr.Object(byID).At(a.place)
}
