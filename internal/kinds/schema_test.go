package kinds

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/go-cmp/cmp"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	krounstructured "github.com/kubernetes-sigs/kro/pkg/cel/unstructured"
	"github.com/kubernetes-sigs/kro/pkg/graph/parser"
	kroschema "github.com/kubernetes-sigs/kro/pkg/graph/schema"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/randfill"
)

var rewrite = flag.Bool("update", false, "rewrite lists.txt and maps.txt from client-go")

func TestListTableMatchesClientGo(t *testing.T) {
	pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}}
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(pod)
	if err != nil {
		t.Fatal(err)
	}
	// client-go's schema leaves out CustomResourceDefinition.
	lines := []string{apiextensionsv1.CustomResourceDefinitionStatus{}.OpenAPIModelName() + ".conditions type\n"}
	for _, model := range typed.Schema().Types {
		if model.Map == nil {
			continue
		}
		for _, field := range model.Fields {
			if list := field.Type.Inlined.List; list != nil && list.ElementRelationship == "associative" {
				lines = append(lines, strings.Join(append([]string{model.Name + "." + field.Name}, list.Keys...), " ")+"\n")
			}
		}
	}
	slices.Sort(lines)
	want := strings.Join(lines, "")
	if *rewrite {
		if err := os.WriteFile("lists.txt", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, listTable); diff != "" {
		t.Errorf("lists.txt is stale; run go generate (-want +got):\n%s", diff)
	}
}

func TestSchemaTypesExpressions(t *testing.T) {
	env, err := krocel.TypedEnvironment(map[string]*spec.Schema{
		"deployment": Schema(Deployment.WithVersion("v1")),
		"service":    Schema(Service.WithVersion("v1")),
		"secret":     Schema(Secret.WithVersion("v1")),
		"crd":        Schema(CRD.WithVersion("v1")),
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"deployment.kind":          "string",
		"deployment.spec.replicas": "int",
		"deployment.spec.paused":   "bool",
		"deployment.spec.replica":  "an error",
		"deployment.spec.template.spec.volumes[0].configMap.name":          "string",
		"deployment.spec.template.spec.containers[0].resources.limits.cpu": "dyn",
		"deployment.metadata.creationTimestamp":                            "google.protobuf.Timestamp",
		"service.spec.ports[0].targetPort":                                 "dyn",
		"service.spec.selector":                                            "map(string, string)",
		"secret.data.password":                                             "bytes",
		"crd.spec.names.plural":                                            "string",
		"crd.spec.versions[0].schema.openAPIV3Schema.properties":           "dyn",
	} {
		got := "an error"
		if ast, issues := env.Compile(text); issues.Err() == nil {
			got = ast.OutputType().String()
		}
		if got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestSchemaMarksListsAndQuantities(t *testing.T) {
	pod := Schema(Pod.WithVersion("v1"))
	container := pod.Properties["spec"].Properties["containers"].Items.Schema
	view := func(s spec.Schema) *openapi.Schema { return &openapi.Schema{Schema: &s} }

	if diff := cmp.Diff([]string{"containerPort", "protocol"}, view(container.Properties["ports"]).XListMapKeys()); diff != "" {
		t.Errorf("keys of ports (-want +got):\n%s", diff)
	}
	if got := view(pod.Properties["metadata"].Properties["finalizers"]).XListType(); got != "set" {
		t.Errorf("finalizers have list type %q, want set", got)
	}
	if got := view(container.Properties["args"]).XListType(); got != "" {
		t.Errorf("args have list type %q, want none", got)
	}
	if !IsQuantity(container.Properties["resources"].Properties["limits"].AdditionalProperties.Schema) {
		t.Error("a limit is not a quantity")
	}
	port := container.Properties["livenessProbe"].Properties["httpGet"].Properties["port"]
	if IsQuantity(&port) || IsQuantity(nil) {
		t.Error("a port or a nil schema is a quantity")
	}
}

func TestSchemaIsSharedOrNil(t *testing.T) {
	if first := Schema(Job.WithVersion("v1")); first == nil || first != Schema(Job.WithVersion("v1")) {
		t.Error("two calls gave different schemas")
	}
	for _, gvk := range []schema.GroupVersionKind{
		RGD.WithVersion("v1alpha1"), CronJob.WithVersion("v1beta1"), Job.WithVersion("v2"), {Version: "v1", Kind: "PodList"},
	} {
		if Schema(gvk) != nil {
			t.Errorf("%s has a schema", gvk)
		}
	}
}

func TestKROReadsEveryFieldOfEveryKind(t *testing.T) {
	for gvk, goType := range goTypes() {
		obj := filledObject(t, goType)
		if _, err := parser.New(kroschema.NewCache()).ParseResource(obj, Schema(gvk)); err != nil {
			t.Errorf("%s as a template: %v", gvk, err)
		}
		readAll(t, gvk.String(), krounstructured.UnstructuredToVal(obj, &openapi.Schema{Schema: Schema(gvk)}))
	}
}

// filledObject returns the JSON of an object that has every field set.
func filledObject(t *testing.T, goType reflect.Type) map[string]any {
	t.Helper()
	typed := reflect.New(goType).Interface()
	randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
		func(s *string, _ randfill.Continue) { *s = "text" },
		func(b *bool, _ randfill.Continue) { *b = true },
		func(q *resource.Quantity, _ randfill.Continue) { *q = resource.MustParse("500m") },
		func(v *intstr.IntOrString, _ randfill.Continue) { *v = intstr.FromInt32(80) },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = json.RawMessage(`{"a":[1]}`) },
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"f:a":{}}`)) },
		func(s *apiextensionsv1.JSONSchemaProps, _ randfill.Continue) { s.Type = "object" },
	).Fill(typed)
	obj, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		t.Fatalf("%s: %v", goType, err)
	}
	return obj
}

func readAll(t *testing.T, path string, value ref.Val) {
	t.Helper()
	switch value := value.(type) {
	case *types.Err:
		t.Errorf("%s: %v", path, value)
	case traits.Mapper:
		for keys := value.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			if field, found := value.Find(key); found {
				readAll(t, path+"."+key.Value().(string), field)
			}
		}
	case traits.Lister:
		for items := value.Iterator(); items.HasNext() == types.True; {
			readAll(t, path+"[]", items.Next())
		}
	}
}

func TestSuggest(t *testing.T) {
	for given, want := range map[string]string{
		"apps/v1 Deploymnet":                      "apps/v1 Deployment",
		"apps/v1 deployment":                      "apps/v1 Deployment",
		"apps/v2 Deployment":                      "apps/v1 Deployment",
		"v1 Deployment":                           "apps/v1 Deployment",
		"app/v1 Deployment":                       "apps/v1 Deployment",
		"core/v1 Service":                         "v1 Service",
		"v1 Configmaps":                           "v1 ConfigMap",
		"extensions/v1beta1 Ingress":              "networking.k8s.io/v1 Ingress",
		"batch/v1beta1 CronJob":                   "batch/v1 CronJob",
		"autoscaling/v1 HorizontalPodAutoscaller": "autoscaling/v1 HorizontalPodAutoscaler",
		"autoscaling/v3 HorizontalPodAutoscaler":  "autoscaling/v2 HorizontalPodAutoscaler",
		"apps/v1 Deployment":                      "",
		"apps/v1 Rollout":                         "",
		"v1 Foo":                                  "",
		"serving.knative.dev/v1 Service":          "",
		"apiregistration.k8s.io/v1 APIService":    "",
	} {
		apiVersion, kind, _ := strings.Cut(given, " ")
		got := ""
		if near, ok := Suggest(apiVersion, kind); ok {
			got = near.GroupVersion().String() + " " + near.Kind
		}
		if got != want {
			t.Errorf("Suggest(%s) = %q, want %q", given, got, want)
		}
	}
}
