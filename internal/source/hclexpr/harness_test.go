package hclexpr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	kroast "github.com/kubernetes-sigs/kro/pkg/cel/ast"
	"github.com/kubernetes-sigs/kro/pkg/cel/conversion"
	"github.com/kubernetes-sigs/kro/pkg/cel/sentinels"
	"github.com/kubernetes-sigs/kro/pkg/cel/unstructured"
	"github.com/kubernetes-sigs/kro/pkg/simpleschema"
	"github.com/zclconf/go-cty/cty"
	ctyfunction "github.com/zclconf/go-cty/cty/function"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

const required = " | required=true"

// fields are those of the spec. In the tests, s stands for schema.spec.
var fields = map[string]any{
	"text": "string" + required, "word": "string" + required, "n": "integer" + required, "m": "integer" + required,
	"count": "integer | default=3 minimum=0", "ratio": "float" + required, "on": "boolean" + required,
	"names": "[]string" + required, "tags": "[]string | required=true uniqueItems=true", "sizes": "[]integer" + required,
	"grid": "[][]integer" + required, "labels": "map[string]string" + required, "limits": "map[string]integer" + required,
	"ports": "[]Port" + required, "free": "object" + required,
	"optText": "string", "optN": "integer", "optNames": "[]string", "optLabels": "map[string]string", "optPort": "Port",
}

var namedTypes = map[string]any{"Port": map[string]any{"name": "string" + required, "port": "integer" + required, "protocol": "string"}}

const usualSpec = `{"text": "Hello, World", "word": "web", "n": 7, "m": -2, "count": 3, "ratio": 0.07, "on": true,
	"names": ["b", "a", "", "b"], "tags": ["x", "y"], "sizes": [10, 9, 100], "grid": [[1, 2], [], [3]],
	"labels": {"z": "1", "app": "web", "a.b/c": "d", "B": "2", "é": "3"}, "limits": {"cpu": 2, "memory": 512},
	"ports": [{"name": "http", "port": 80, "protocol": "TCP"}, {"name": "dns", "port": 53}],
	"free": {"host": "db", "port": 5432, "big": 12345678.5, "list": [1, "a", [true]], "map": {"y": 1, "x": 2}, "yes": true}}`

type world struct {
	schema    *spec.Schema
	checker   *expr.Checker
	kro       *celgo.Env
	inspector *kroast.Inspector
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var theWorld = sync.OnceValue(func() world {
	schema := must(expr.InstanceSchema(must(simpleschema.ToOpenAPISpec(fields, namedTypes)), true))
	return world{
		schema:    schema,
		checker:   must(expr.NewChecker(map[string]*spec.Schema{"Instance": schema})),
		kro:       must(krocel.TypedEnvironment(map[string]*spec.Schema{"schema": schema})),
		inspector: kroast.NewInspectorWithEnv(must(krocel.DefaultEnvironment(krocel.WithResourceIDs([]string{"schema"}))), []string{"schema"}),
	}
})

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t failer, source string) hclsyntax.Expression {
	t.Helper()
	e, problems := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatalf("%s: %v", source, problems)
	}
	return e
}

func newLowerer(t failer, source string) *Lowerer {
	t.Helper()
	w := theWorld()
	l := New(NewSource(source, diag.Place{}), Scope{Checker: w.checker, Types: expr.Types{"schema": w.checker.Named("Instance")}})
	l.walker.variables = map[string]value{"s": l.walker.lower(parse(t, "schema.spec"))}
	return l
}

// lowered returns the value of source as a field of a template.
func lowered(t failer, source string) (*expr.Value, diag.List) {
	t.Helper()
	l := newLowerer(t, source)
	v := l.Value(parse(t, source), Site{})
	return v, l.Problems()
}

// instance returns an instance whose spec is the usual one, with changes in JSON.
func instance(changes string) map[string]any {
	var specData map[string]any
	for _, document := range []string{usualSpec, "{" + changes + "}"} {
		var part map[string]any
		if err := utiljson.Unmarshal([]byte(document), &part); err != nil {
			panic(err)
		}
		if specData == nil {
			specData = part
		}
		maps.Copy(specData, part)
	}
	return map[string]any{"metadata": map[string]any{"name": "shop"}, "spec": specData}
}

// outcome is a result as JSON, or an error.
type outcome struct {
	json string
	err  error
}

func (o outcome) String() string {
	if o.err != nil {
		return "error: " + o.err.Error()
	}
	return o.json
}

func (o outcome) agrees(other outcome) bool {
	return (o.err == nil) == (other.err == nil) && o.json == other.json
}

func outcomeOf(tree any, err error) outcome {
	if err != nil {
		return outcome{err: err}
	}
	var normal any
	if err := json.Unmarshal(must(json.Marshal(tree)), &normal); err != nil {
		return outcome{err: err}
	}
	return outcome{json: string(must(json.Marshal(without(normal, func(part any) bool { return part == nil }))))}
}

// without drops the fields and items that pass the test, and the sign of zero.
func without(tree any, test func(any) bool) any {
	switch tree := tree.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range tree {
			if !test(field) {
				kept[key] = without(field, test)
			}
		}
		return kept
	case []any:
		return mapEach(slices.DeleteFunc(slices.Clone(tree), test), func(item any) any { return without(item, test) })
	}
	if test(tree) {
		return nil
	}
	if tree == 0.0 {
		return 0
	}
	return tree
}

// byTerraform evaluates source with HCL itself.
func byTerraform(t failer, source string, data map[string]any) outcome {
	t.Helper()
	schema := ctyOf(data, theWorld().schema)
	callable := maps.Clone(tffunc.Functions)
	callable["try"], callable["can"] = catching(false), catching(true)
	callable["core::upper"] = callable["upper"]
	result, problems := parse(t, source).Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"schema": schema, "s": schema.GetAttr("spec")}, Functions: callable,
	})
	if problems.HasErrors() {
		return outcome{err: problems}
	}
	encoded, err := ctyjson.SimpleJSONValue{Value: result}.MarshalJSON()
	return outcomeOf(json.RawMessage(encoded), err)
}

// catching returns can or try. They are Terraform's, except that a reference to
// a field that is not set fails, as it does in an object from yamldecode.
func catching(isCan bool) ctyfunction.Function {
	return ctyfunction.New(&ctyfunction.Spec{
		VarParam: &ctyfunction.Parameter{Type: customdecode.ExpressionClosureType},
		Type:     ctyfunction.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for i, arg := range args {
				closure := customdecode.ExpressionClosureFromVal(arg)
				result, problems := closure.Value()
				_, notReference := hcl.AbsTraversalForExpr(closure.Expression)
				ok := !problems.HasErrors() && (!result.IsNull() || notReference.HasErrors() || !isCan && i == len(args)-1)
				if isCan {
					return cty.BoolVal(ok), nil
				}
				if ok {
					return result, nil
				}
			}
			return cty.NilVal, errors.New("no expression succeeded")
		},
	})
}

// ctyOf types data as a Terraform variable would, with null for what is not set.
func ctyOf(data any, schema *spec.Schema) cty.Value {
	encoded := must(json.Marshal(data))
	return must(ctyjson.Unmarshal(encoded, ctyType(schema, data)))
}

func ctyType(schema *spec.Schema, data any) cty.Type {
	object, _ := data.(map[string]any)
	switch {
	case len(schema.Type) == 0:
		return cty.String
	case schema.Items != nil:
		return cty.List(ctyType(schema.Items.Schema, nil))
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		return cty.Map(ctyType(schema.AdditionalProperties.Schema, nil))
	case schema.Type[0] != "object":
		return map[string]cty.Type{"string": cty.String, "boolean": cty.Bool, "integer": cty.Number, "number": cty.Number}[schema.Type[0]]
	case len(schema.Properties) == 0 && object != nil:
		return must(ctyjson.ImpliedType(must(json.Marshal(object))))
	}
	attributes := map[string]cty.Type{}
	for name, property := range schema.Properties {
		attributes[name] = ctyType(&property, object[name])
	}
	return cty.Object(attributes)
}

// byEvaluator evaluates v as the direct target does.
func byEvaluator(v *expr.Value, data map[string]any) outcome {
	return outcomeOf(v.Eval(expr.Scope{"schema": {Data: data, Schema: theWorld().schema}}))
}

// byKRO evaluates the text of each expression in v in KRO's typed environment.
// It stops the test if KRO would refuse one.
func byKRO(t failer, v *expr.Value, data map[string]any) outcome {
	t.Helper()
	var errs []error
	tree := v.Map(func(leaf *expr.Value) *expr.Value {
		if !leaf.IsComputed() {
			return leaf
		}
		term, _ := leaf.Term()
		result, err := runInKRO(t, term.String(), data)
		if errs = append(errs, err); err != nil {
			return nil
		}
		computed := expr.FromJSON(without(result, sentinels.IsOmit))
		for path, part := range computed.Leaves() {
			if len(path) > 0 && path[len(path)-1].Kind == expr.KeyStep && part.IsNull() {
				t.Fatalf("%s leaves a null at %s, which KRO would write", term, path)
			}
		}
		return computed
	})
	return outcomeOf(tree.JSON(), errors.Join(errs...))
}

func runInKRO(t failer, source string, data map[string]any) (any, error) {
	t.Helper()
	w := theWorld()
	inspection, err := w.inspector.Inspect(source)
	if err != nil || len(inspection.UnknownResources)+len(inspection.UnknownFunctions) > 0 {
		t.Fatalf("KRO does not know all the names in %s: %v %v %v", source, err, inspection.UnknownResources, inspection.UnknownFunctions)
	}
	checked, issues := w.kro.Compile(source)
	if issues.Err() != nil {
		t.Fatalf("KRO refuses %s: %v", source, issues.Err())
	}
	result, _, err := must(w.kro.Program(checked)).Eval(map[string]any{"schema": unstructured.UnstructuredToVal(data, &openapi.Schema{Schema: w.schema})})
	if err != nil {
		return nil, err
	}
	return conversion.GoNativeType(result)
}

// onBothTargets returns the outcome of v, which must be the same on each.
func onBothTargets(t failer, source string, v *expr.Value, data map[string]any) outcome {
	t.Helper()
	if len(v.TerraformFunctions()) > 0 {
		return byEvaluator(v, data) // the kro target refuses it
	}
	direct, kro := byEvaluator(v, data), byKRO(t, v, data)
	if !direct.agrees(kro) {
		t.Fatalf("%s\n  as %s\n  direct: %s\n  kro:    %s", source, shown(v), direct, kro)
	}
	// An RGD has no omit() of ours, and must give the same.
	whole, _ := expr.List(cmp.Or(v, expr.Null())).Term()
	if rewritten := (expr.OmitRewriter{}).Rewrite(whole); rewritten != whole {
		got := byKRO(t, expr.Dyn(rewritten).Method("first").Method("orValue", nullTerm).Value(), data)
		if rewritten.Calls("omit") || !got.agrees(direct) {
			t.Fatalf("%s\n  as %s\n  direct:       %s\n  with no omit: %s", source, rewritten, direct, got)
		}
	}
	return direct
}

// shown writes v as it would stand in an RGD.
func shown(v *expr.Value) string {
	if v.IsComputed() {
		return v.Interpolation()
	}
	if term, known := v.Term(); v != nil && known {
		return term.String()
	}
	return fmt.Sprint(v.JSON())
}

func mustLower(t testing.TB, source string) *expr.Value {
	t.Helper()
	v, problems := lowered(t, source)
	if len(problems) > 0 {
		t.Fatalf("%s: %v", source, problems)
	}
	return v
}
