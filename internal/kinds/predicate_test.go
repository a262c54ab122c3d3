package kinds

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	"github.com/kubernetes-sigs/kro/pkg/cel/ast"
	krounstructured "github.com/kubernetes-sigs/kro/pkg/cel/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// The predicates are tested here, where the kinds' schemas are at hand.

const (
	subject     = "web"
	objectCount = 1500
)

// subjectSchemas gives the typed view in which a strategy is usually run. Each
// is also run on a custom kind whose schema names none of the fields.
var subjectSchemas = map[string]*spec.Schema{
	"deployment":   Schema(Deployment.WithVersion("v1")),
	"stateful-set": Schema(StatefulSet.WithVersion("v1")),
	"daemon-set":   Schema(DaemonSet.WithVersion("v1")),
	"replica-set":  Schema(ReplicaSet.WithVersion("v1")),
	"job":          Schema(Job.WithVersion("v1")),
	"pod":          Schema(Pod.WithVersion("v1")),
	"service":      Schema(Service.WithVersion("v1")),
	"claim":        Schema(PVC.WithVersion("v1")),
	"volume":       Schema(PV.WithVersion("v1")),
	"crd":          Schema(CRD.WithVersion("v1")),
}

func TestPredicateIsTrueExactlyWhenCheckSaysReady(t *testing.T) {
	objects := make([]map[string]any, objectCount)
	for seed := range objects {
		objects[seed] = reportingObject.Example(seed)
	}
	custom := new(spec.Schema).Typed("object", "").SetProperty("kind", *spec.StringProperty())
	for _, name := range readiness.Names() {
		t.Run(name, func(t *testing.T) {
			comparePredicate(t, name, custom, objects)
			if typed, ok := subjectSchemas[name]; ok {
				comparePredicate(t, name, typed, objects)
			}
		})
	}
}

func comparePredicate(t *testing.T, name string, s *spec.Schema, objects []map[string]any) {
	t.Helper()
	strategy, _ := readiness.Named(name)
	text, _ := readiness.Predicate(strategy, schema.GroupKind{}, subject)
	program := compileAsKRO(t, text, s)
	seen := map[bool]bool{}
	for _, obj := range objects {
		result := readiness.Check(strategy, obj)
		ready := result.State == readiness.Ready
		seen[ready] = true
		got, _, err := program.Eval(map[string]any{subject: krounstructured.UnstructuredToVal(obj, &openapi.Schema{Schema: s})})
		if err != nil || got != types.Bool(ready) {
			t.Fatalf("predicate gives %v (error %v), but Check gives %+v\nobject: %v\npredicate: %s", got, err, result, obj, text)
		}
		if strings.Contains(result.Reason, "%!") || (!ready && result.Reason == "") {
			t.Fatalf("bad reason %q for %v", result.Reason, obj)
		}
	}
	if len(seen) != 2 {
		t.Errorf("all objects had the same readiness: %v", seen)
	}
}

func compileAsKRO(t *testing.T, text string, s *spec.Schema) cel.Program {
	t.Helper()
	env, err := krocel.TypedEnvironment(map[string]*spec.Schema{subject: s})
	if err != nil {
		t.Fatal(err)
	}
	found, err := ast.NewInspectorWithEnv(env, []string{subject}).Inspect(text)
	if err != nil || len(found.ResourceDependencies) == 0 || len(found.UnknownResources)+len(found.UnknownFunctions) > 0 {
		t.Fatalf("KRO finds %+v (error %v) in %s", found, err, text)
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		t.Fatal(issues.Err())
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		t.Fatalf("%s has type %s", text, checked.OutputType())
	}
	program, err := env.Program(checked)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func oneOf(values ...any) *rapid.Generator[any] { return rapid.SampledFrom(values) }

// fieldsOf draws an object from dotted paths, leaving out those that draw nil.
func fieldsOf(values fieldValues) *rapid.Generator[map[string]any] {
	paths := slices.Sorted(maps.Keys(values))
	return rapid.Custom(func(t *rapid.T) map[string]any {
		obj := map[string]any{}
		for _, path := range paths {
			if value := values[path].Draw(t, path); value != nil {
				if err := unstructured.SetNestedField(obj, value, strings.Split(path, ".")...); err != nil {
					t.Fatal(err)
				}
			}
		}
		return obj
	})
}

type fieldValues map[string]*rapid.Generator[any]

func listOf(values fieldValues) *rapid.Generator[any] {
	return rapid.OneOf(rapid.SliceOfN(fieldsOf(values).AsAny(), 0, 5).AsAny(), oneOf(nil))
}

var (
	anyCount      = oneOf(int64(1), nil, int64(2), int64(0))
	anyGeneration = oneOf(int64(2), int64(2), nil, int64(1))
	anyFlag       = oneOf(nil, false, true)

	// reportingObject has any of the fields that some strategy reads.
	reportingObject = fieldsOf(fieldValues{
		"metadata.generation":        oneOf(int64(2), int64(2), int64(2), nil),
		"metadata.deletionTimestamp": oneOf(nil, nil, nil, nil, "2030-01-01T00:00:00Z"),
		"spec.replicas":              anyCount,
		"spec.parallelism":           anyCount,
		"spec.paused":                anyFlag,
		"spec.suspend":               anyFlag,
		"spec.type":                  oneOf(nil, "LoadBalancer", "oci"),
		"spec.volumeName":            oneOf(nil, "data"),
		"spec.updateStrategy.type":   oneOf(nil, "OnDelete", "RollingUpdate"),
		"spec.updateStrategy.rollingUpdate.partition": anyCount,
		"status.observedGeneration":                   anyGeneration,
		"status.replicas":                             anyCount,
		"status.updatedReplicas":                      anyCount,
		"status.readyReplicas":                        anyCount,
		"status.availableReplicas":                    anyCount,
		"status.desiredNumberScheduled":               anyCount,
		"status.updatedNumberScheduled":               anyCount,
		"status.numberAvailable":                      anyCount,
		"status.phase":                                oneOf(nil, "Bound", "Failed", "Succeeded", "Lost", "Available", "Released"),
		"status.state":                                oneOf(nil, "ACTIVE", "ERROR"),
		"status.certificate":                          oneOf("YQ==", nil),
		"status.loadBalancer.ingress":                 listOf(fieldValues{"ip": oneOf(nil, "", "192.0.2.1"), "hostname": oneOf(nil, "lb")}),
		"status.conditions": listOf(fieldValues{
			"type": oneOf("Ready", "Ready", "Stalled", "Reconciling", "Complete", "Failed", "FailureTarget", "Established",
				"NamesAccepted", "Available", "Approved", "Denied", "Progressing", "GraphAccepted", nil),
			"status":             oneOf("True", "False", "Unknown", nil),
			"reason":             oneOf(nil, "ProgressDeadlineExceeded"),
			"observedGeneration": anyGeneration,
		}),
	})
)
