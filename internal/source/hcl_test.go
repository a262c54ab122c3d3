package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclfile"
)

const hclHeader = `composition {
  name   = "web"
  kind   = "Web"
  schema = { n = "integer | default=2", tag = "string", names = "[]string", free = "object" }
}
`

func withHCL(t testing.TB, text, others string) *expr.Value {
	t.Helper()
	return given(t, others).With("source_hcl", expr.String(text).At(diag.Argument("source_hcl")))
}

func mustCapture(t testing.TB, arguments *expr.Value) *plan.Composition {
	t.Helper()
	composition, problems := plan.Capture(mustDecode(t, arguments))
	if problems.HasErrors() {
		t.Fatal(problems.Err())
	}
	return composition
}

func TestHCLHasTheDigestOfTheSameCompositionInCEL(t *testing.T) {
	inHCL := withHCL(t, hclHeader+`
composition {
  inputs  = { team = { value = "$${a}" }, token = { sensitive = true } }
  aspects = [{ where = { slot = "main" }, labels = { merge = { team = inputs.team, gone = null } } }]
}
locals { label = "${schema.metadata.name}-${schema.spec.n}" }
resource "config" {
  slot         = "main"
  include_when = [schema.spec.n > 0]
  ready_when   = [config.data.size != ""]
  lifecycle    = { deletion = "retain" }
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = local.label, namespace = null }
    data       = { size = schema.spec.n > 1 ? "many" : "one", script = "echo $${HOME}", tag = schema.spec.tag }
  }
}
resource "copies" {
  for_each = { name = ["a", "b"] }
  after    = ["shared"]
  template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "${config.metadata.name}-${name}" } }
}
resource "shared" {
  external_ref = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = schema.metadata.name } }
}
status { uid = config.metadata.uid }
`, `{revision: "1"}`)
	inCEL := given(t, `
name: web
kind: Web
revision: "1"
schema: {"n": integer | default=2, tag: string, names: "[]string", free: object}
inputs: {team: {value: "${a}"}, token: {sensitive: true}}
aspects: [{where: {slot: main}, labels: {merge: {team: "${inputs.team}", gone: null}}}]
resources:
  config:
    slot: main
    include_when: ["${schema.spec.n > 0}"]
    ready_when: ['${config.data.size != ""}']
    lifecycle: {deletion: retain}
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${schema.metadata.name}-${string(schema.spec.n)}"}
      data:
        size: '${schema.spec.n > 1 ? "many" : "one"}'
        script: echo ${"${HOME}"}
        tag: "${has(schema.spec.tag) ? schema.spec.tag : omit()}"
  copies:
    for_each: {name: [a, b]}
    after: [shared]
    template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${config.metadata.name}-${name}"}}
  shared:
    external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.metadata.name}"}}
status: {uid: "${config.metadata.uid}"}`)
	if got, want := mustCapture(t, inHCL).Digest, mustCapture(t, inCEL).Digest; got != want || got == "" {
		t.Errorf("the digest is %q from HCL, and %q from CEL", got, want)
	}
}

func TestHCLFitsTheFieldsThatItIsWrittenTo(t *testing.T) {
	definition := mustDecode(t, withHCL(t, hclHeader+`
resource "given" {
  external_ref = { apiVersion = "v1", kind = "Secret", metadata = { name = schema.spec.tag } }
}
resource "secret" {
  for_each     = { name = schema.spec.names, other = schema.spec.free.list }
  include_when = [schema.spec.free.on, try(schema.spec.free.off, true)]
  template = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "${name}-${other}" }
    data       = { copy = given.data.key, made = base64encode("x${base64decode(given.data.key)}") }
  }
}
resource "web" {
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = schema.spec.tag }
    spec       = { replicas = schema.spec.n / 2, strategy = schema.spec.n > 1 ? { type = "Recreate" } : null }
  }
}
status {
  since = "at ${web.metadata.creationTimestamp}"
  ready = coalesce(web.status.readyReplicas, 0)
  count = coalesce(web.status.readyReplicas, web.status.replicas)
  tag   = schema.spec.tag
  big   = schema.spec.n > 9 ? web.metadata.name : null
}`, `{}`))
	if _, problems := plan.Capture(definition); problems.HasErrors() {
		t.Fatal(problems.Err())
	}
	secret, web := definition.Entries[1], definition.Entries[2]
	for want, got := range map[string]*expr.Value{
		`${dyn(base64.encode(given.data.key))}`:                                             secret.Template.Get("data", "copy"),
		`${dyn(base64.encode(bytes("x" + string(given.data.key))))}`:                        secret.Template.Get("data", "made"),
		`${has(schema.spec.names) ? schema.spec.names : []}`:                                secret.ForEach[0].List,
		`${schema.spec.tag}`:                                                                web.Template.Get("metadata", "name"),
		`${dyn(double(schema.spec.n) / 2.0)}`:                                               web.Template.Get("spec", "replicas"),
		`${schema.spec.n > 9 ? web.metadata.name : dyn(null)}`:                              definition.Status.Get("big"),
		`${has(web.status.readyReplicas) ? web.status.readyReplicas : 0}`:                   definition.Status.Get("ready"),
		`${has(web.status.readyReplicas) ? web.status.readyReplicas : web.status.replicas}`: definition.Status.Get("count"),
	} {
		if got.Interpolation() != want {
			t.Errorf("got %s, want %s", got.Interpolation(), want)
		}
	}
}

func TestHCLOmitsOnlyWhatMayBeUnset(t *testing.T) {
	const omitted = `${has(schema.spec.tag) ? schema.spec.tag : omit()}`
	for _, test := range []struct{ conditions, field, want string }{
		{`schema.spec.tag != null`, `schema.spec.tag`, `${schema.spec.tag}`},
		{`schema.spec.n > 1, schema.spec.n < 9 && try(schema.spec.tag, "") != ""`, `schema.spec.tag`, `${schema.spec.tag}`},
		{`local.tagged`, `local.record.tag`, `${schema.spec.tag}`},
		{`local.tagged`, `local.joined`, `${[schema.spec.tag, "x"].filter(x, x != "").join(",")}`},
		{`true`, `local.tagged ? jsonencode(local.record) : ""`, `${has(schema.spec.tag) ? json.marshal({"tag": schema.spec.tag}) : ""}`},
		{`schema.spec.n > 1`, `schema.spec.n > 1 ? "x" : null`, `x`},
		{`schema.spec.tag != null || schema.spec.n > 1`, `schema.spec.tag`, omitted},
		{`schema.spec.tag != "x"`, `schema.spec.tag`, omitted},
		{`schema.spec.names != null`, `local.record.tag`, omitted},
		{`schema.spec.tag != null && other.data.k == "x"`, `schema.spec.tag`, omitted},
	} {
		definition := mustDecode(t, withHCL(t, hclHeader+`
locals {
  tagged = schema.spec.tag != null
  record = { tag = schema.spec.tag }
  joined = join(",", compact([local.record.tag, "x"]))
}
resource "guarded" {
  template     = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a" }, data = { k = `+test.field+` } }
  include_when = [`+test.conditions+`]
}
resource "other" {
  template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "b" }, data = local.record }
}`, `{}`))
		if got := definition.Entries[0].Template.Get("data", "k").Interpolation(); got != test.want {
			t.Errorf("under %s, %s is %s, want %s", test.conditions, test.field, got, test.want)
		}
		if got := definition.Entries[1].Template.Get("data", "tag").Interpolation(); got != omitted {
			t.Errorf("after %s, the next entry has %s", test.conditions, got)
		}
	}
}

func TestHCLInlinesOnlyThePartOfAnInputThatItReads(t *testing.T) {
	composition := mustCapture(t, withHCL(t, hclHeader+`resource "a" {
  for_each = { name = inputs.c.names }
  template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name, labels = inputs.labels }, data = { k = inputs.c.text } }
}`, `{inputs: {labels: {value: {a: b}}, c: {value: {text: x, names: [p]}}}}`))
	if got, want := shown(composition.Nodes[0].Desired), `"data":{"k":"x"},"kind":"ConfigMap","metadata":{"labels":{"a":"b"}`; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s in it", got, want)
	}
	if got := shown(composition.Nodes[0].Iteration[0].List); strings.Contains(got, "text") {
		t.Errorf("the list is %s", got)
	}
}

func TestHCLNamesACharacterThatCannotBeSeen(t *testing.T) {
	for text, want := range map[string]string{
		"status {\n\u00a0\u00a0a = 1\n}": "HCL_SYNTAX|(U+00A0)|line 2, column 1",
		"status {\n  a = \u200b1\n}":     "HCL_SYNTAX|(U+200B)|line 2",
		"status {\r  a = 1\r}":           "HCL_SYNTAX|line 1|LF",
	} {
		_, problems := Composition(withHCL(t, text, `{}`))
		wantProblems(t, problems, want)
	}
}

func TestHCLWithinATextSaysWhichTextALineIsOf(t *testing.T) {
	arguments, _ := CompositionFile("app.yaml", []byte("name: app\nkind: App\nsource_hcl: |\n  status { a = nothing }\n"))
	_, problems := Composition(arguments)
	wantProblems(t, problems, "UNKNOWN_REFERENCE|(app.yaml|13)|line 1")
}

func TestHCLIsTypedByTheArgumentsAroundIt(t *testing.T) {
	inner := hclHeader + `status { twice = schema.spec.n * 2 }`
	definition := mustDecode(t, withHCL(t, `
composition {
  extends = { name = "base", kind = "Base", schema = { port = "integer | default=80" } }
}
resource "inner" {
  composition = { source_hcl = `+fmt.Sprintf("%q", inner)+` }
  spec        = { n = schema.spec.port, tag = schema.spec.tag }
}
status { text = "${schema.spec.port}${inputs.size}${inputs.name}" }
status { twice = inner.status.twice }`, `{kind: Outer, schema: {tag: string}, inputs: {size: {value: 3}, name: {value: x}}}`))
	if got, want := definition.Status.Get("text").Interpolation(), "${string(schema.spec.port)}${string(inputs.size)}${inputs.name}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if composition, problems := plan.Capture(definition); composition == nil || composition.Identity.Kind != "Outer" {
		t.Errorf("got %v with %v", composition, problems)
	}
}

func TestHCLReportsEveryMistakeOnce(t *testing.T) {
	_, problems := Composition(withHCL(t, hclHeader+`extra = 1
variable "x" {}
resource "a" "b" {}
locals {
  loop   = local.loop
  broken = schema.spec.tags
}
resource "config" {
  after    = [confg]
  slot     = schema.spec.tag
  templte  = 1
  lifecycle {}
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    data       = { a = upper(local.broken), b = local.broken, n = schema.spec.n }
  }
}
resource "config" {}
resource "many" {
  for_each = schema.spec.names
  template = {}
}
status { a = many[0].metadata.name }
`, `{}`))
	wantProblems(t, problems,
		"HCL_SYNTAX|line 6", "HCL_SYNTAX|line 7", `HCL_SYNTAX|"ID"|line 8`, "DEPENDENCY_CYCLE|local.loop|line 10",
		"Did you mean \"tag\"?|source_hcl, line 11, column 23:\n    broken = schema.spec.tags\n"+strings.Repeat(" ", 24)+"^",
		`Did you mean "config"?`, "INVALID_ARGUMENT|line 15", "HCL_SYNTAX|line 17", "EXPRESSION_TYPE|data.n|string|tostring()|line 21",
		"INVALID_ID|line 24", "INVALID_ARGUMENT|for_each|line 26", `Did you mean "template"?|line 16`)
}

func TestHCLRefusesAComputedNullInANestedSpec(t *testing.T) {
	_, problems := Composition(withHCL(t, hclHeader+`resource "inner" {
  composition = { name = "inner", kind = "Inner", schema = { tag = "string" } }
  spec        = { tag = schema.spec.n > 1 ? "x" : null }
}`, `{}`))
	wantProblems(t, problems, "HCL_UNSUPPORTED|line 8, column 25")
}

func TestHCLWaitsForWhatIsUnknown(t *testing.T) {
	for _, arguments := range []*expr.Value{
		given(t, `{source_hcl: UNKNOWN}`),
		withHCL(t, hclHeader+`status { a = "${inputs.x}${other.metadata.name}" }`, `{inputs: UNKNOWN, resources: UNKNOWN}`),
	} {
		if definition, problems := Composition(arguments); len(problems) > 0 || !definition.Partial {
			t.Errorf("partial: %t, problems: %v", definition.Partial, problems)
		}
	}
}

func TestHCLPastALimitIsRefused(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, "l%d = [local.l%d, local.l%[2]d]\n", i, i+1)
	}
	for name, local := range map[string]string{
		"size":      "a = 1" + strings.Repeat(" ", hclfile.MaxSize),
		"brackets":  "a = " + strings.Repeat("(", 100_000),
		"operators": "a = " + strings.Repeat("!", 100_000) + "true",
		"sum":       "a = 1" + strings.Repeat(" + 1", 5_000),
		"doubling":  doubling.String() + "l60 = schema.spec.n",
	} {
		if _, problems := Composition(withHCL(t, hclHeader+"locals {\n"+local+"\n}\n", `{}`)); !problems.Has(diag.LimitExceeded) {
			t.Errorf("%s: got %.300v", name, problems.Err())
		}
	}
}

func hclExamples(t testing.TB) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", "..", "examples", "hcl", "*.hcl"))
	texts := make([]string, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[i] = string(data)
	}
	if len(texts) == 0 {
		t.Fatal("there are no examples")
	}
	return texts
}

func TestHCLFileWithMarkAndCRLFReadsLikeACleanOne(t *testing.T) {
	for _, text := range hclExamples(t) {
		arguments, problems := CompositionFile("app.HCL", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
		wantProblems(t, problems)
		if got, want := mustCapture(t, arguments).Digest, mustCapture(t, withHCL(t, text, `{}`)).Digest; got != want {
			t.Errorf("the digest is %s, want %s", got, want)
		}
	}
}

// FuzzHCL checks that no text makes the front end panic, and that the CEL it emits reads back.
func FuzzHCL(f *testing.F) {
	table, err := os.ReadFile(filepath.Join("hclexpr", "testdata", "expressions.txt"))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range append(hclExamples(f), "", "composition {", `resource "a" { for_each = [{}, 1] }`, "status { a = <<E\n%{ if") {
		f.Add(seed)
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(string(table), "s.", "schema.spec.free."), "\n") {
		f.Add(hclHeader + "status {\na = " + line + "\n}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		definition, _ := Composition(withHCL(t, text, `{}`))
		values := []*expr.Value{expr.Object(nil).With("status", definition.Status)}
		for _, entry := range definition.Entries {
			values = append(values, entry.Template)
		}
		for _, e := range expr.List(values...).Expressions() {
			if _, err := expr.Parse(e.String()); err != nil && !diag.From(err, "").Has(diag.LimitExceeded) {
				t.Errorf("%s does not read back: %v", e, err)
			}
		}
	})
}

func TestTheHCLGuideListsEveryFunction(t *testing.T) {
	guide, err := os.ReadFile(filepath.Join("..", "..", "docs", "guides", "hcl.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range hclexpr.Functions() {
		if _, folds := tffunc.Functions[name]; !strings.Contains(string(guide), "`"+name+"`") || !folds && name != "try" && name != "can" {
			t.Errorf("%s is missing from the guide, or has no form for constants", name)
		}
	}
}

func TestHCLReadsEveryKeyOfAnEntry(t *testing.T) {
	for _, key := range entryKeys.Names() {
		arguments, _ := hclfile.Read("resource \"a\" {\n"+key+" = []\n}\n", diag.Place{}, hclexpr.Scope{})
		if arguments.Get("resources", "a", key).IsUnknown() {
			t.Errorf("%s is not read", key)
		}
	}
}
