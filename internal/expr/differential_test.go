package expr_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/go-cmp/cmp"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	"github.com/kubernetes-sigs/kro/pkg/cel/unstructured"
	"github.com/kubernetes-sigs/kro/pkg/simpleschema"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// outcome is what became of an expression: its JSON, or the kind of its failure.
type outcome string

const (
	refused outcome = "refused"
	pending outcome = "pending"
	failed  outcome = "failed"
)

// rivals evaluates one source as we do and as KRO's controller does.
type rivals struct {
	scope   expr.Scope
	checker *expr.Checker
	types   expr.Types
	kro     *cel.Env
}

func newRivals(t *testing.T) rivals {
	t.Helper()
	fields, _ := tree(t, `{"text": "string", "n": "integer", "ratio": "float", "on": "boolean", "unset": "string", "free": "object",
		"words": "[]string", "tags": "[]string | uniqueItems=true", "counts": "map[string]integer", "dashed-key": "string"}`).(object)
	specSchema, err := simpleschema.ToOpenAPISpec(fields, nil)
	if err != nil {
		t.Fatal(err)
	}
	instanceSchema, err := expr.InstanceSchema(specSchema, true)
	if err != nil {
		t.Fatal(err)
	}
	r := rivals{types: expr.Types{}, scope: expr.Scope{
		"schema": {Schema: instanceSchema, Data: tree(t, `{"metadata": {"name": "shop", "namespace": "prod"}, "spec": {"text": "Héllo, wörld", "n": 7,
			"ratio": 2, "on": true, "free": {"a": [1, "x"]}, "words": ["b", "a", "b"], "tags": ["x"], "counts": {"k": 3}, "dashed-key": "d"}}`)},
		"secret": {Schema: kinds.Schema(kinds.Secret.WithVersion("v1")), Data: tree(t,
			`{"metadata": {"name": "s", "creationTimestamp": "2030-01-02T03:04:05Z"}, "data": {"key": "aHVudGVyMg=="}}`)},
	}}
	schemas, named := map[string]*spec.Schema{}, map[string]*spec.Schema{}
	for name, variable := range r.scope {
		schemas[name], named[strings.ToUpper(name)] = variable.Schema, variable.Schema
	}
	if r.kro, err = krocel.TypedEnvironment(schemas); err != nil {
		t.Fatal(err)
	}
	if r.checker, err = expr.NewChecker(named); err != nil {
		t.Fatal(err)
	}
	for name := range r.scope {
		r.types[name] = r.checker.Named(strings.ToUpper(name))
	}
	return r
}

func outcomeOf(result any) outcome {
	encoded, err := canon.MarshalTree(result)
	if err != nil {
		return failed
	}
	if string(encoded) == "-0" {
		// An API server reads it as the integer.
		return "0"
	}
	return outcome(encoded)
}

func (r rivals) ours(source string) outcome {
	e, err := expr.Parse(source)
	if err != nil {
		return refused
	}
	if _, err := r.checker.TypeOf(e, r.types); err != nil {
		return refused
	}
	result, err := expr.Computed(e).Eval(r.scope)
	switch {
	case expr.IsPending(err):
		return pending
	case err != nil:
		return failed
	default:
		return outcomeOf(result)
	}
}

func (r rivals) theirs(source string) outcome {
	checked, issues := r.kro.Compile(source)
	if issues.Err() != nil {
		return refused
	}
	program, err := r.kro.Program(checked)
	if err != nil {
		return refused
	}
	variables := map[string]any{}
	for name, variable := range r.scope {
		variables[name] = unstructured.UnstructuredToVal(variable.Data, &openapi.Schema{Schema: variable.Schema})
	}
	result, err := (&krocel.Expression{Program: program}).Eval(variables)
	if err == nil {
		return outcomeOf(result)
	}
	// KRO's runtime does not export its test for missing data.
	for _, text := range []string{"no such key", "no such field", "no such attribute", "index out of bounds"} {
		if strings.Contains(err.Error(), text) {
			return pending
		}
	}
	return failed
}

func TestEveryLibraryAgreesWithKRO(t *testing.T) {
	r := newRivals(t)
	libraries := map[string]map[string]outcome{
		"standard": {
			`schema.spec.n / 2 + schema.spec.n % 2`: `4`, `schema.spec.ratio / 4.0`: `0.5`, `uint(schema.spec.n)`: `7`,
			`schema.spec.text.size()`: `12`, `schema.spec.text.matches("^H.l")`: `true`, `"a" in schema.spec.words`: `true`,
			`schema.spec.words.exists_one(w, w == "a")`: `true`, `schema.spec.words.filter(w, w > "a").map(w, w + w)`: `["bb","bb"]`,
			`duration("90m")`: `"1h30m0s"`, `timestamp("2030-01-01T00:00:00.5+01:00")`: `"2029-12-31T23:00:00Z"`,
			`9223372036854775807 + schema.spec.n`: failed, `int("x")`: failed, `schema.spec.n + 1.0`: refused, `{1: 2}`: failed,
			`schema.spec.unset`: pending, `schema.spec.words[9]`: pending, `schema.spec.counts["x"]`: pending, `schema.spec.nope`: refused,
			`schema.spec.unset == "" || true`: `true`,
		},
		"typed objects": {
			`string(secret.data.key)`: `"hunter2"`, `secret.data.key`: failed, `secret.metadata.creationTimestamp.getFullYear()`: `2030`,
			`schema.metadata.namespace`: `"prod"`, `schema.spec.dashed__dash__key`: `"d"`, `schema.spec.free.a[1]`: `"x"`,
			`schema.spec.tags + ["y"]`: `["x","y"]`, `schema.spec.counts`: `{"k":3}`,
		},
		"strings": {
			`schema.spec.text.upperAscii()`: `"HéLLO, WöRLD"`, `schema.spec.text.substring(1, 3)`: `"él"`, `"%s:%d".format(["a", 1])`: `"a:1"`,
			`schema.spec.text.indexOf("l")`: `2`, `schema.spec.text.split(", ").join("+").reverse().trim().charAt(0)`: `"d"`,
			`strings.quote("a\"")`: `"\"a\\\"\""`, `"aXa".replace("a", "b", 1).lowerAscii().lastIndexOf("a")`: `2`, `"a".substring(5)`: failed,
		},
		"lists":    {`schema.spec.words.distinct().sort()`: `["a","b"]`, `[[1], [2]].flatten().reverse().slice(0, 1)`: `[2]`, `lists.range(3).sortBy(i, -i)`: `[2,1,0]`},
		"encoders": {`base64.encode(bytes(schema.metadata.name))`: `"c2hvcA=="`, `string(base64.decode("YQ=="))`: `"a"`, `json.encode([1])`: `"[1]"`, `base64.decode("!")`: failed},
		"bindings": {`cel.bind(x, schema.spec.n, x * x)`: `49`},
		"two-variable comprehensions": {
			`schema.spec.words.transformList(i, w, i > 0, w + string(i))`: `["a1","b2"]`, `schema.spec.counts.transformMap(k, v, v + 1)`: `{"k":4}`,
			`schema.spec.counts.transformMapEntry(k, v, {k + k: v})`: `{"kk":3}`, `schema.spec.words.all(i, w, i < 3) && [1].existsOne(i, v, v == 1)`: `true`,
		},
		"optionals": {
			`schema.spec.?unset.orValue("d")`: `"d"`, `schema.spec.?unset`: `null`, `[?schema.spec.?unset, ?optional.of("a")]`: `["a"]`,
			`{?"k": schema.spec.counts[?"k"]}`: `{"k":3}`, `schema.spec.words.last().optMap(w, w + "!").or(optional.none())`: `"b!"`,
			`optional.unwrap([optional.ofNonZeroValue(0), optional.of(1)])`: `[1]`, `schema.spec.?unset.value()`: failed,
		},
		"Kubernetes lists": {`[1, 2].sum() + [3, 1].min() + [3, 1].max() + schema.spec.words.indexOf("a")`: `8`, `schema.spec.words.isSorted()`: `false`, `lists.range(0).min()`: failed},
		"regex":            {`"a1b22".findAll("[0-9]+")`: `["1","22"]`, `"a1".find("[0-9]")`: `"1"`},
		"URL":              {`url("https://example.com:8/a%20b?q=1").getPort() + url("/p").getEscapedPath()`: `"8/p"`, `isURL("nope")`: `false`, `url("/p")`: failed},
		"quantity":         {`quantity("1Gi").add(quantity("1Ki")).asInteger()`: `1073742848`, `isQuantity("1x")`: `false`, `quantity("1")`: failed},
		"IP":               {`ip("::1").family()`: `6`, `ip.isCanonical("127.0.0.1") && ip("127.0.0.1").isLoopback()`: `true`, `ip("x").family()`: failed},
		"CIDR":             {`cidr("192.0.2.0/24").containsIP("192.0.2.7")`: `true`, `string(cidr("192.0.2.9/24").masked())`: `"192.0.2.0/24"`},
		"semver":           {`semver("1.2.3").isLessThan(semver("1.10.0"))`: `true`, `semver("1.2.3").minor()`: `2`, `isSemver("v1")`: `false`},
		"random":           {`random.seededString(5, "s").size()`: `5`, `random.seededInt(3, 4, "s")`: `3`, `random.seededString(0, "s")`: failed},
		"maps":             {`schema.spec.counts.merge({"j": 1})`: `{"j":1,"k":3}`, `{"a": {"b": 1}}.deepMerge({"a": {"c": 2}})`: `{"a":{"b":1,"c":2}}`},
		"JSON":             {`json.marshal({"b": 1, "a": [true]})`: `"{\"a\":[true],\"b\":1}"`, `json.unmarshal("{\"n\": 1}").n + 0.5`: `1.5`, `json.unmarshal("{")`: failed},
		"hash":             {`base64.encode(hash.md5(""))`: `"1B2M2Y8AsgTpgAmY7PhCfg=="`, `size(hash.sha256("a")) + size(hash.fnv64a("a"))`: `40`},
		"KRO lists":        {`lists.removeAtIndex(lists.insertAtIndex(lists.setAtIndex([1, 2], 0, 3), 1, 4), 2)`: `[3,4]`},
		"omit":             {`schema.spec.on ? 1 : omit()`: `1`, `omit() == 1`: failed},
		"not in KRO":       {`math.greatest(1, 2)`: refused, `sets.contains([1], [1])`: refused},
	}
	for library, cases := range libraries {
		for source, want := range cases {
			if diff := cmp.Diff([]outcome{want, want}, []outcome{r.ours(source), r.theirs(source)}); diff != "" {
				t.Errorf("%s: %s, ours and then KRO's:\n%s", library, source, diff)
			}
		}
	}
}

// grammar lists, for each type, the ways to write it. A hole is a type in angle
// brackets. The first few ways of each type have no holes.
var grammar = map[string][]string{
	"int": {`schema.spec.n`, `0`, `-3`, `schema.spec.counts.k`, `<int> + <int>`, `<int> - <int>`, `<int> * <int>`, `<int> / <int>`, `<int> % <int>`, `-<int>`, `(<int>)`,
		`size(<string>)`, `(<list>).size()`, `int(<double>)`, `(<string>).indexOf(<string>)`, `(<list>).indexOf(<string>)`, `(<bool> ? <int> : <int>)`,
		`schema.spec.counts[<string>]`, `cel.bind(v, <int>, v * <int>)`, `random.seededInt(0, <int>, <string>)`},
	"double": {`schema.spec.ratio`, `0.5`, `-1e3`, `0.0`, `<double> * <double>`, `<double> / <double>`, `<double> - <double>`, `(<double>)`, `double(<int>)`},
	"string": {`schema.spec.text`, `"k"`, `'}"${'`, `string(secret.data.key)`, `schema.spec.unset`, `<string> + <string>`, `string(<int>)`, `string(<double>)`, `(<list>)[<int>]`,
		`(<list>).join(<string>)`, `(<string>).substring(<int>)`, `(<string>).replace(<string>, <string>)`, `schema.spec.?unset.orValue(<string>)`,
		`(<list>)[?<int>].orValue("none")`, `base64.encode(hash.sha256(<string>))`, `json.marshal(<list>)`, `(<bool> ? <string> : <string>)`},
	"bool": {`schema.spec.on`, `false`, `has(schema.spec.unset)`, `has(secret.data.key)`, `<bool> && <bool>`, `<bool> || <bool>`, `!(<bool>)`, `(<bool>)`, `<int> < <int>`,
		`<string> == <string>`, `<string> in <list>`, `<double> >= <double>`, `(<list>).exists(w, w == <string>)`, `(<bool> ? <bool> : <bool>)`, `<int> == <string>`},
	"list": {`schema.spec.words`, `schema.spec.tags`, `["k"]`, `"a b".split(" ")`, `<list> + <list>`, `[<string>, <string>]`, `(<list>).map(w, w + <string>)`,
		`(<list>).filter(w, <bool>)`, `(<list>).sort()`, `(<list>).slice(0, <int>)`, `(<list>).transformList(i, w, string(i + <int>))`},
}

func generate(random *rand.Rand, kind string, depth int) string {
	const holeless = 4
	ways := grammar[kind]
	if depth == 0 {
		ways = ways[:holeless]
	}
	source := ways[random.IntN(len(ways))]
	for _, hole := range []string{"int", "double", "string", "bool", "list"} {
		for marker := "<" + hole + ">"; strings.Contains(source, marker); {
			source = strings.Replace(source, marker, generate(random, hole, depth-1), 1)
		}
	}
	return source
}

func TestGeneratedExpressionsAgreeWithKRO(t *testing.T) {
	r := newRivals(t)
	random := rand.New(rand.NewPCG(1, 2))
	seen := map[outcome]int{}
	const count = 1000
	for i := range count {
		source := generate(random, []string{"int", "double", "string", "bool", "list"}[i%5], 1+i%4)
		ours, theirs := r.ours(source), r.theirs(source)
		if ours != theirs {
			t.Errorf("%s\ngives %s here, and %s in KRO", source, ours, theirs)
		}
		seen[theirs]++
	}
	if faults := seen[refused] + seen[pending] + seen[failed]; seen[refused]*seen[pending]*seen[failed] == 0 || faults > count/2 {
		t.Errorf("the generator should give mostly values, and each kind of failure: %d, %d, %d", seen[refused], seen[pending], seen[failed])
	}
}
