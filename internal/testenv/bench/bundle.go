package bench

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// The bundle has the size of Argo CD's install.yaml: about 1.9 MB in 34,000 lines, nearly all of them the schemas of three CRDs.
const (
	bundleCRDs     = 3
	crdSections    = 110
	sectionFields  = 32
	bundleApps     = 14
	containerEnvs  = 20
	bundleFileName = "install.yaml"
)

// withBundle measures the upgrade of a bundle that one instance names by files.
func withBundle(ctx context.Context, t *trial) error {
	err := t.install(ctx, ours)
	if err != nil {
		return err
	}
	t.Spread = false
	return inTurn(
		t.createNamespaces, t.write(t.bundle("1")), t.tofu("init"), t.tofu("apply", "-auto-approve"), t.expect(t.Apps),
		t.write(t.bundle("2")), t.measure(upgradePlan, t.tofu("plan", "-out=upgrade")),
		t.measure(upgrade, t.tofu("apply", "upgrade")), t.tofu("plan", "-detailed-exitcode"),
		t.tofu("destroy", "-auto-approve"), t.expect(0),
	)(ctx)
}

// bundle is the module for one release. Each release changes every CRD's schema and every Deployment's Pods.
func (w Workload) bundle(release string) Files {
	return Files{bundleFileName: asDocuments(append(w.objectsOfRelease(release), w.largeCRDs(release)...)), "main.tf": fmt.Sprintf(`
resource "typekro_composition" "bundle" {
  name      = %q
  kind      = %q
  revision  = "1"
  target    = "direct"
  resources = { all = { files = [%q] } }
}
resource "typekro_instance" "bundle" {
  composition = typekro_composition.bundle
  name        = "bundle"
  namespace   = %q
}
`, w.compositionName(), w.Kind, bundleFileName, w.Namespace)}
}

func (w Workload) objectsOfRelease(release string) []object {
	objects := w.objects()
	for _, item := range objects {
		if item["kind"] == "Deployment" {
			setEnvironment(item, release)
		}
	}
	return objects
}

func (w Workload) largeCRDs(release string) []object {
	crds := make([]object, bundleCRDs)
	for index := range crds {
		crds[index] = largeCRD(fmt.Sprint(w.Kind, "Part", index), release)
	}
	return crds
}

func asDocuments(objects []object) string {
	documents := make([]string, len(objects))
	for i, item := range objects {
		text, err := yaml.Marshal(item)
		if err != nil {
			panic(err) // the values are ours
		}
		documents[i] = string(text)
	}
	return strings.Join(documents, "---\n")
}

func setEnvironment(deployment object, release string) {
	env := []object{{"name": "RELEASE", "value": release}}
	for index := range containerEnvs {
		source := object{"name": "parameters", "key": fmt.Sprint("parameter.", index), "optional": true}
		env = append(env, object{"name": fmt.Sprint("PARAMETER_", index), "valueFrom": object{"configMapKeyRef": source}})
	}
	containers, _, _ := unstructured.NestedFieldNoCopy(deployment, "spec", "template", "spec", "containers")
	list, _ := containers.([]any)
	container, _ := list[0].(object)
	container["env"] = env
}

func largeCRD(kind, release string) object {
	sections := object{"release" + release: object{"type": "string"}}
	for section := range crdSections {
		fields := object{}
		for field := range sectionFields {
			fields[fmt.Sprint("field", field)] = object{"type": "string", "description": fmt.Sprintf("Setting %d of the section %d, without which the controller uses its own default.", field, section)}
		}
		sections[fmt.Sprint("section", section)] = object{"type": "object", "properties": fields}
	}
	schema := object{"type": "object", "properties": object{"spec": object{"type": "object", "properties": sections}}}
	plural := strings.ToLower(kind) + "s"
	return object{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": object{"name": plural + "." + group},
		"spec": object{
			"group": group, "scope": "Namespaced", "names": object{"kind": kind, "plural": plural},
			"versions": []object{{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": schema}}},
		},
	}
}
