package readiness

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	"github.com/kubernetes-sigs/kro/pkg/cel/ast"
	krounstructured "github.com/kubernetes-sigs/kro/pkg/cel/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

type example struct {
	object map[string]any
	want   State
}

func newObject(gk schema.GroupKind, fields map[string]any) map[string]any {
	obj := unstructured.Unstructured{Object: fields}
	obj.SetGroupVersionKind(gk.WithVersion("v1"))
	obj.SetGeneration(2)
	return obj.Object
}

func readExamples(t *testing.T) map[schema.GroupKind][]example {
	t.Helper()
	text, err := os.ReadFile("testdata/custom.yaml")
	if err == nil {
		text, err = yaml.YAMLToJSONStrict(text)
	}
	var file map[string]any
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	examples := map[schema.GroupKind][]example{}
	for kind, byState := range file {
		gk := schema.ParseGroupKind(kind)
		for _, state := range []State{Ready, Pending, Failed} {
			objects, _ := byState.(map[string]any)[string(state)].([]any)
			for _, fields := range objects {
				examples[gk] = append(examples[gk], example{newObject(gk, expandConditions(fields).(map[string]any)), state})
			}
		}
	}
	return examples
}

var shortCondition = regexp.MustCompile(`^(.+)=(\w+)(?:/(\w+))?(?:@(\d))?$`)

func expandConditions(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = expandConditions(v[key])
		}
	case []any:
		for i := range v {
			v[i] = expandConditions(v[i])
		}
	case string:
		if parts := shortCondition.FindStringSubmatch(v); parts != nil {
			expanded := map[string]any{"type": parts[1], "status": parts[2], "reason": parts[3]}
			if parts[4] != "" {
				expanded["observedGeneration"], _ = strconv.ParseInt(parts[4], 10, 64)
			}
			return expanded
		}
	}
	return value
}

func TestCustomKindsGetTheirVerdicts(t *testing.T) {
	for _, examples := range readExamples(t) {
		for _, e := range examples {
			if got := CheckByKind(e.object); got.State != e.want || got.State != Ready && got.Reason == "" {
				t.Errorf("got %+v, want %s for %v", got, e.want, e.object)
			}
		}
	}
}

func TestEachRuleHasAnExampleAndWaitsForAStatus(t *testing.T) {
	examples, seen := readExamples(t), map[schema.GroupKind]bool{}
	for _, p := range projects() {
		for _, k := range p.rules {
			hasExample := false
			for group := range strings.FieldsSeq(p.groups) {
				for kind := range strings.SplitSeq(k.kinds, " ") {
					gk := schema.GroupKind{Group: group, Kind: kind}
					if seen[gk] {
						t.Errorf("%s has two rules", gk)
					}
					seen[gk] = true
					for other := range examples {
						inGroup := other.Group == group || strings.HasPrefix(group, "*") && strings.HasSuffix(other.Group, group[1:])
						hasExample = hasExample || inGroup && (kind == "" || kind == other.Kind)
					}
					gk = schema.GroupKind{Group: strings.Replace(group, "*", "any", 1), Kind: cmp.Or(kind, "Other")}
					fresh := newObject(gk, map[string]any{})
					waits := k.ready.isSet() && (!k.idle.isSet() || !k.idle.holds.eval(scope{object: fresh}))
					if got := CheckByKind(fresh); !Known(gk) || (got.State == Pending) != waits {
						t.Errorf("a new %s: known %t, %+v", gk, Known(gk), got)
					}
				}
			}
			if !hasExample && (k.ready.isSet() || k.unless.isSet()) {
				t.Errorf("testdata/custom.yaml has no object for %s %q", p.groups, k.kinds)
			}
		}
	}
}

// Each example is also tried with random changes, drawn from the words of its own predicate.
func TestThePredicateOfEachCustomKindAgreesWithItsVerdict(t *testing.T) {
	const variants = 40
	freeForm := new(spec.Schema).Typed("object", "").SetProperty("kind", *spec.StringProperty())
	env, err := krocel.TypedEnvironment(map[string]*spec.Schema{"db": freeForm})
	if err != nil {
		t.Fatal(err)
	}
	for gk, examples := range readExamples(t) {
		text, _ := Predicate(Default(gk), gk, "db")
		program, random := compileAsEmitted(t, env, text), rand.New(rand.NewPCG(1, 2))
		words := []string{"Other"}
		for _, match := range quotedWord.FindAllStringSubmatch(text, -1) {
			words = append(words, match[1])
		}
		for _, e := range examples {
			for i := range variants {
				obj, view := runtime.DeepCopyJSON(e.object), freeForm
				for _, part := range []string{"spec", "status"} {
					if i > 0 && obj[part] != nil {
						obj[part] = vary(random, obj[part], words)
					}
				}
				if i%2 == 0 {
					view = schemaOf(obj)
				}
				verdict := CheckByKind(obj)
				got, _, err := program.Eval(map[string]any{"db": krounstructured.UnstructuredToVal(obj, &openapi.Schema{Schema: view})})
				if err != nil || got != types.Bool(verdict.State == Ready) {
					t.Fatalf("the predicate gives %v (error %v), and the verdict is %+v\nobject: %v\npredicate: %s", got, err, verdict, obj, text)
				}
			}
		}
	}
}

var quotedWord = regexp.MustCompile(`"([\w./ ]*)"`)

func compileAsEmitted(t *testing.T, env *cel.Env, text string) cel.Program {
	t.Helper()
	parsed, err := expr.Parse(text)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	text = parsed.Term().String()
	found, err := ast.NewInspectorWithEnv(env, []string{"db"}).Inspect(text)
	if err != nil || len(found.UnknownResources)+len(found.UnknownFunctions) > 0 {
		t.Fatalf("KRO finds %v and %v (error %v) in %s", found.UnknownResources, found.UnknownFunctions, err, text)
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil || !checked.OutputType().IsExactType(cel.BoolType) {
		t.Fatalf("%s is no condition: %v", text, issues.Err())
	}
	program, err := env.Program(checked)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// vary drops, changes and adds fields, and keeps the type of each.
func vary(random *rand.Rand, value any, words []string) any {
	change := random.IntN(5) == 0
	word := func() string { return words[random.IntN(len(words))] }
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] = vary(random, v[key], words); random.IntN(12) == 0 {
				delete(v, key)
			}
		}
		if change {
			v["observedGeneration"] = random.Int64N(4)
		}
	case []any:
		for i := range v {
			v[i] = vary(random, v[i], words)
		}
		if change {
			return append(v, map[string]any{"type": word(), "status": []string{"True", "False"}[random.IntN(2)], "reason": word()})
		}
	case string:
		if change {
			return word()
		}
	case int64:
		if change {
			return random.Int64N(4)
		}
	case bool:
		return v != change
	}
	return value
}

// schemaOf gives a schema such as a CRD would have for the value. A list holds objects, of which only the type is declared.
func schemaOf(value any) *spec.Schema {
	switch v := value.(type) {
	case map[string]any:
		object := new(spec.Schema).Typed("object", "")
		for key := range v {
			object.SetProperty(key, *schemaOf(v[key]))
		}
		return object
	case []any:
		return spec.ArrayProperty(new(spec.Schema).Typed("object", "").SetProperty("type", *spec.StringProperty()))
	case int64:
		return spec.Int64Property()
	case bool:
		return spec.BooleanProperty()
	default:
		return spec.StringProperty()
	}
}
