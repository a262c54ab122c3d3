package document

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var file = diag.Place{File: "app.yaml"}

const (
	clean     = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é\n    😀\n"
	cleanJSON = `{"apiVersion":"v1","data":{"text":"é\n😀\n"},"kind":"ConfigMap","metadata":{"name":"a"}}`
)

func asJSON(values ...*expr.Value) string {
	data, _ := json.Marshal(expr.List(values...).JSON())
	return string(data[1 : len(data)-1])
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

var savedForms = map[string]string{
	"clean":                 clean,
	"byte order mark":       byteOrderMark + clean,
	"mark after cat":        "# first file\n" + byteOrderMark + "---\n" + clean,
	"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
	"UTF-16 LE with CRLF":   utf16(strings.ReplaceAll(clean, "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM),
	"UTF-16 BE":             utf16(clean, unicode.BigEndian, unicode.UseBOM),
	"UTF-16 without a mark": utf16(clean, unicode.LittleEndian, unicode.IgnoreBOM),
	"empty documents":       "---\n# only a comment\n---\n\n--- # why\n" + clean + "...\n---\nnull\n---\n",
	"anchors and merges":    "<<: [{apiVersion: v1, kind: Other}, {apiVersion: v2}]\nkind: ConfigMap\nmetadata: {<<: &m {name: a}, <<: *m}\ndata: {text: \"é\\n😀\\n\"}\n",
	"JSON":                  "\t" + cleanJSON,
	"JSON with escapes":     strings.ReplaceAll(cleanJSON, "😀", `\ud83d\ude00`),
	"JSON array":            "[" + cleanJSON + "]",
	"JSON with a comment":   cleanJSON + " # why\n---\n",
	"List":                  `{"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}, "items": [` + cleanJSON + `, {"kind": "List", "items": null}]}`,
	"typed list":            `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}, "data": {"text": "é\n😀\n"}}]}`,
	"generated":             strings.Replace(clean, "name: a", "name: a\n  creationTimestamp: null", 1) + "status: {}\n",
	"kubectl get": strings.Replace(clean, "name: a", `name: a
  uid: 0a1b
  resourceVersion: "7"
  generation: 2
  creationTimestamp: 2030-01-01T00:00:00Z
  managedFields: [{manager: kubectl}]
  finalizers: [kro.run/finalizer]
  ownerReferences: [{uid: 2c3d}]
  labels: {kro.run/owned: "true"}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}", typekro.io/node: a}`, 1) + "status: {phase: Active}\n",
}

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	for name, text := range savedForms {
		objects, problems := ReadObjects([]byte(text), file)
		if got := asJSON(objects...); got != cleanJSON || len(problems) > 0 {
			t.Errorf("%s: got %s, %v", name, got, problems)
		}
	}
}

func TestWhatAnAuthorWroteIsKept(t *testing.T) {
	for _, text := range []string{
		`{"metadata":{"annotations":{},"finalizers":["a"],"labels":{"kro.run/x":"y"},"ownerReferences":[{"uid":"1"}]}}`,
		`{"items":[1],"kind":"AllowList","metadata":{"name":"a"}}`,
		`{"spec":{"note":null,"ports":[],"status":"on","tls":{},"value":""}}`,
		`{"a":1},{"b":2}`,
	} {
		objects, problems := ReadObjects([]byte(strings.Replace(text, "},{", "}\n{", 1)), file)
		if got := asJSON(objects...); got != text || len(problems) > 0 {
			t.Errorf("%s: got %s, %v", text, got, problems)
		}
	}
}

// kubectl reads YAML through sigs.k8s.io/yaml.
func readsAsKubectlDoes(t interface{ Errorf(string, ...any) }, text string) {
	want, err := kubeyaml.YAMLToJSON([]byte(text))
	documents, problems := Read([]byte(text), file)
	if (err != nil) != problems.HasErrors() {
		t.Errorf("%s: kubectl says %v, and we say %v", text, err, problems)
	} else if wanted, _ := Read(want, file); err == nil && asJSON(documents...) != asJSON(wanted...) {
		t.Errorf("%s: got %s, want %s", text, asJSON(documents...), want)
	}
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	for word := range strings.FieldsSeq(`yes No ON off y N oN true TRUE tRUE ~ null Null 0755 0o755 089 0x1F 0b101 -0b101 1_000 +1 -0 1e3 1.0 .5 1.10
		1:30 2030-01-01 2030-01-01T10:00:00Z 9007199254740993 -9223372036854775808 .inf .nan 1e999 1e19 0x = "yes" '010' "1e3" "null" 1.2.3 10Gi`) {
		readsAsKubectlDoes(t, "key: "+word)
		if !strings.HasPrefix(word, ".") {
			readsAsKubectlDoes(t, word+": value")
		}
	}
	for _, tagged := range []string{"!!str yes", "!!str 010", `!!int "7"`, "!!float 1", `!!bool "yes"`, "!!bool maybe", "!!int x", "!!binary aGk=", "!!binary *", "!custom on"} {
		readsAsKubectlDoes(t, "key: "+tagged)
	}
	rapid.Check(t, func(t *rapid.T) {
		readsAsKubectlDoes(t, "key: "+rapid.StringMatching(`[-+]?[0-9.][0-9_.exob]{0,5}`).Draw(t, "word"))
	})
}

func TestIntegersKeepEveryDigit(t *testing.T) {
	for _, text := range []string{"v: 9007199254740993", `{"v": 9007199254740993}`} {
		if documents, _ := Read([]byte(text), file); asJSON(documents...) != `{"v":9007199254740993}` {
			t.Errorf("%s: got %s", text, asJSON(documents...))
		}
	}
}

func aliasBomb() string {
	var text strings.Builder
	text.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&text, "a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text.String()
}

func nestedLists(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

var faults = []struct {
	name, text string
	code       diag.Code
	want       string
}{
	{"duplicate key", "a: 1\nb:\n  c: 1\n  c: 2\n", diag.InvalidText, "\"c\" is already set, at line 3\n\nAt app.yaml, line 4, column 3."},
	{"duplicate key under an anchor", "a: &a {c: 1, c: 2}\nb: *a\n", diag.InvalidText, "already set"},
	{"duplicate key in JSON", "{\"é\": 1,\n \"b\": 1, \"é\": 2}", diag.InvalidText, "line 2, column 10"},
	{"tab", "a:\n\tb: 1\n", diag.InvalidText, "not tabs"},
	{"unquoted conditional", "a: 1\nb: ${x ? 1 : 2}\n", diag.InvalidText, "line 2.\n\nCheck the indentation, and quote"},
	{"placeholder", "a: {{ name }}\n", diag.InvalidText, "render the file first"},
	{"bad merge", "<<: 1\n", diag.InvalidText, "not an integer"},
	{"cut JSON", "{\"a\":\n [1,", diag.InvalidText, "not valid JSON: unexpected EOF\n\nAt app.yaml, line 2"},
	{"huge integer", "a: 18446744073709551616\n", diag.InvalidText, "64 bits"},
	{"Latin-1", "a: 1\nb: caf\xe9\n", diag.InvalidText, "neither UTF-8 nor UTF-16\n\nAt app.yaml, line 2"},
	{"UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00", diag.InvalidText, "neither UTF-8"},
	{"a file's name", "app.yaml", diag.InvalidText, "file(PATH)"},
	{"boolean key", "on: push\n", diag.AmbiguousKey, `read as "true"`},
	{"alias bomb", aliasBomb(), diag.LimitExceeded, "16 MiB"},
	{"aliases of a long string", "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 300) + "]", diag.LimitExceeded, "16 MiB"},
	{"anchor within itself", "a: &a [*a]\n", diag.LimitExceeded, "limit of 100"},
	{"merge of itself", "a: &a {<<: *a}\n", diag.LimitExceeded, "limit of 100"},
	{"deep", "a: " + nestedLists(100), diag.LimitExceeded, "limit of 100"},
	{"very deep", "a: " + nestedLists(20_000), diag.LimitExceeded, "limit of 100"},
	{"deep JSON", `{"a": ` + nestedLists(100) + "}", diag.LimitExceeded, "limit of 100"},
}

func TestFaultsAreNamed(t *testing.T) {
	for _, fault := range faults {
		_, problems := ReadObjects([]byte(fault.text), file)
		if len(problems) != 1 || problems[0].Code != fault.code || !strings.Contains(problems[0].Detail(), fault.want) {
			t.Errorf("%s: got %v", fault.name, problems)
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	for _, text := range []string{"a: " + nestedLists(99), `{"a": ` + nestedLists(99) + "}"} {
		if _, problems := Read([]byte(text), file); len(problems) > 0 {
			t.Error(problems)
		}
	}
	if _, problems := Read(make([]byte, MaxSize+1), file); !problems.Has(diag.LimitExceeded) {
		t.Errorf("past the size: %v", problems)
	}
}

func TestValuesKnowTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"# é\r\na:\r\n  é: [x, here]\r\n":                 "At source_yaml, line 3, column 10:\n    é: [x, here]\n           ^",
		"{\"a\":\n  {\"é\": [\"x\", \"here\"]}}":          "At source_yaml, line 2, column 15:\n    {\"é\": [\"x\", \"here\"]}}\n                ^",
		"b: \"1\u20282\"\n\rc: 1\na:\n  é: [x, here]\nd:": "At source_yaml, line 6, column 10:\n    é: [x, here]\n           ^",
	} {
		documents, problems := Read([]byte(text), diag.Argument("source_yaml"))
		if len(documents) != 1 {
			t.Fatal(problems)
		}
		if got := documents[0].Get("a", "é").Items[1].Place.Describe(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	documents, _ := Read([]byte("a: 1"), diag.Place{File: "app.json", Line: 7, Source: "outer"})
	if got := documents[0].Get("a").Place.String(); got != "the text at (app.json, line 7), line 1, column 4" {
		t.Errorf("a text within a text is at %s", got)
	}
}

func TestNoPlaceQuotesASecret(t *testing.T) {
	for _, text := range []string{
		"kind: Secret\nstringdata:\n  password: hunter2\n",
		"kind: Secret\ndata:\n  password: hunter2\n",
		"spec:\n  resources:\n  - template:\n      kind: Secret\n      stringData: {password: hunter2}\n",
		`{"kind": "List", "items": [{"kind": "ConfigMap"}, {"kind": "Secret", "data": {"password": "hunter2"}}]}`,
		"shared: {a: &p hunter2, b: 1}\nobject:\n  kind: Secret\n  data:\n    password: *p\n",
		"shared: &d\n  password: hunter2\nobject:\n  <<: {kind: Secret}\n  data: *d\n",
		"kind: SecretList\nitems:\n- data: {password: hunter2}\n",
		"kind: Secret\nmetadata:\n  annotations:\n    copy: hunter2\ndata: {}\n",
		`{"manifests": "kind: Secret\ndata: {password: hunter2}"}`,
		"kind: Secret\ndata:\n  password: hunter1\n  password: hunter2\n",
		"kind: Secret\ndata:\n  password: hunter2: x\n",
	} {
		documents, problems := Read([]byte(text), file)
		shown := fmt.Sprint(problems)
		walk(expr.List(documents...), func(v *expr.Value) bool {
			shown += v.Place.Source
			return true
		})
		if strings.Contains(shown, "hunter2") {
			t.Errorf("%s\nshows %s", text, shown)
		}
	}
}

// FuzzRead checks that whatever is read survives a trip through JSON.
func FuzzRead(f *testing.F) {
	for _, text := range savedForms {
		f.Add([]byte(text))
	}
	for _, fault := range faults {
		if len(fault.text) < 400 {
			f.Add([]byte(fault.text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, _ := ReadObjects(data, file)
		for _, object := range objects {
			encoded := asJSON(object)
			again, problems := Read([]byte(encoded), file)
			if got := asJSON(again...); got != encoded {
				t.Errorf("%s came back as %s, %v", encoded, got, problems)
			}
		}
	})
}
