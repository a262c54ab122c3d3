package bench

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

const (
	// appLabel is on every object of a workload.
	appLabel    = "bench"
	image       = "nginx:1.27"
	imageSchema = "string | required=true"
	group       = "bench.example.com"
)

//go:embed app.yaml
var appTemplates string

// object is Kubernetes' JSON.
type object = map[string]any

// Files holds the text of each file in a directory, by name.
type Files map[string]string

// Workload is some apps, each a ServiceAccount, a ConfigMap, a
// Deployment of no replicas and a Service. Its methods spell it for each tool.
type Workload struct {
	// Kind is that of the composition.
	Kind, Namespace string
	Apps            int
	// Spread gives each app a namespace of its own, whose name begins with Namespace.
	Spread bool
}

// namespaceOf gives the namespace of an app. The index may be an HCL interpolation.
func (w Workload) namespaceOf(index string) string {
	if !w.Spread {
		return w.Namespace
	}
	return w.Namespace + "-" + index
}

// Namespaces lists the namespaces that the workload needs.
func (w Workload) Namespaces() []string {
	var names []string
	for index := range w.Apps {
		names = append(names, w.namespaceOf(strconv.Itoa(index)))
	}
	return slices.Compact(names)
}

func appName(index int) string { return fmt.Sprint("app-", index) }

// templates gives an app's objects by node id, after replacing each old with its new.
func templates(oldNew ...string) map[string]object {
	var byID map[string]object
	if err := yaml.Unmarshal([]byte(strings.NewReplacer(oldNew...).Replace(appTemplates)), &byID); err != nil {
		panic(err) // the text is ours
	}
	return byID
}

// named replaces each way in which the templates say an app's name.
func named(name string) []string {
	return []string{"${schema.metadata.name}", name, "${account.metadata.name}", name, "${config.metadata.name}", name}
}

func asJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // the values are ours
	}
	return string(text)
}

func asList(items []object) string {
	return asJSON(object{"apiVersion": "v1", "kind": "List", "items": items})
}

// objects gives every object of the workload, with nothing left to evaluate.
func (w Workload) objects() []object {
	var objects []object
	for index := range w.Apps {
		app := templates(append(named(appName(index)),
			"${schema.spec.image}", image, "\n  metadata:\n", "\n  metadata:\n    namespace: "+w.namespaceOf(strconv.Itoa(index))+"\n")...)
		for _, id := range slices.Sorted(maps.Keys(app)) {
			objects = append(objects, app[id])
		}
	}
	return objects
}

func (w Workload) compositionName() string { return strings.ToLower(w.Kind) }

// compositionArguments gives the lines of a composition whose resources are in resources.json.
func (w Workload) compositionArguments(target policy.Target, schema string) string {
	return fmt.Sprintf(`
  name        = %q
  api_version = "%s/v1"
  kind        = %q
  revision    = "1"
  target      = %q
  schema      = %s
  resources   = jsondecode(file("resources.json"))
`, w.compositionName(), group, w.Kind, target, schema)
}

// appArguments gives the lines of the instance that is app number count.index.
func (w Workload) appArguments() string {
	return fmt.Sprintf(`
  name      = "app-${count.index}"
  namespace = %q
  spec      = { image = %q }
`, w.namespaceOf("${count.index}"), image)
}

func resourcesJSON(byID map[string]object, options object) string {
	resources := map[string]object{}
	for id, template := range byID {
		resources[id] = object{"template": template}
		maps.Copy(resources[id], options)
	}
	return asJSON(resources)
}

// Instances is the module that has an instance for each app.
func (w Workload) Instances(target policy.Target) Files {
	return Files{"resources.json": resourcesJSON(templates(), nil), "main.tf": fmt.Sprintf(`
resource "typekro_composition" "app" {%s}
resource "typekro_instance" "app" {
  count       = %d
  composition = typekro_composition.app%s}
`, w.compositionArguments(target, asJSON(object{"image": imageSchema})), w.Apps, w.appArguments())}
}

// oneInstance is the module whose only instance has a collection for each kind.
func (w Workload) oneInstance() Files {
	forEach := object{"for_each": []object{{"app": "${schema.spec.apps}"}}}
	return Files{"resources.json": resourcesJSON(templates(named("${app}")...), forEach), "main.tf": fmt.Sprintf(`
resource "typekro_composition" "all" {%s}
resource "typekro_instance" "all" {
  composition = typekro_composition.all
  name        = "all"
  namespace   = %q
  spec        = { image = %q, apps = [for index in range(%d) : "app-${index}"] }
}
`, w.compositionArguments(policy.Direct, asJSON(object{"image": imageSchema, "apps": "[]string"})), w.Namespace, image, w.Apps)}
}

// floor is Instances with resources that are built into OpenTofu and do nothing.
// They have no write-only argument, so each takes only the composition's id.
func (w Workload) floor() Files {
	return Files{"resources.json": resourcesJSON(templates(), nil), "main.tf": fmt.Sprintf(`
resource "terraform_data" "composition" {
  input = {%s}
}
resource "terraform_data" "app" {
  count = %d
  input = {
  composition = terraform_data.composition.id%s}
}
`, w.compositionArguments(policy.Direct, asJSON(object{"image": imageSchema})), w.Apps, w.appArguments())}
}

// manifests is the module that has a kubernetes_manifest for each object.
func (w Workload) manifests() Files {
	return Files{"objects.json": asJSON(w.objects()), "main.tf": `
locals { objects = jsondecode(file("objects.json")) }
resource "kubernetes_manifest" "object" {
  count    = length(local.objects)
  manifest = local.objects[count.index]
}
`}
}

// graph is the ResourceGraphDefinition of an app, and an instance of it for each app.
func (w Workload) graph() Files {
	var resources, instances []object
	app := templates()
	for _, id := range slices.Sorted(maps.Keys(app)) {
		resources = append(resources, object{"id": id, "template": app[id]})
	}
	for index := range w.Apps {
		instances = append(instances, object{
			"apiVersion": group + "/v1", "kind": w.Kind,
			"metadata": object{"name": appName(index), "namespace": w.namespaceOf(strconv.Itoa(index))}, "spec": object{"image": image},
		})
	}
	return Files{"instances.json": asList(instances), "rgd.json": asJSON(object{
		"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition", "metadata": object{"name": w.compositionName()},
		"spec": object{
			"schema":    object{"group": group, "apiVersion": "v1", "kind": w.Kind, "spec": object{"image": imageSchema}},
			"resources": resources,
		},
	})}
}
