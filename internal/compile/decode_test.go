package compile_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// decoders reads each kind of document.
var decoders = map[string]func([]byte) (any, error){
	"inspection": func(data []byte) (any, error) { return plan.DecodeInspection(data) },
	"plan":       func(data []byte) (any, error) { return plan.DecodePlan(data) },
	"artifact":   func(data []byte) (any, error) { return artifact.DecodePlan(data) },
}

// documents returns the JSON of each document of a deployment, by its decoder.
func documents(t sketch.T, target policy.Target, arguments *expr.Value, in plan.Instance) map[string][]string {
	t.Helper()
	c := capture(t, target, arguments)
	inspection, _ := c.Inspect()
	planned, problems := c.Plan(in)
	definition, instance := sketch.Compile(t, c, in)
	return map[string][]string{
		"inspection": {sketch.JSON(t, inspection)},
		"plan":       {sketch.JSON(t, sketch.Must(t, planned, problems))},
		"artifact":   {sketch.JSON(t, instance), sketch.JSON(t, definition)},
	}
}

func checkRoundTrips(t sketch.T, all map[string][]string) {
	t.Helper()
	for kind, texts := range all {
		for _, text := range texts {
			decoded, err := decoders[kind]([]byte(text))
			if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			if again := sketch.JSON(t, decoded); again != text {
				t.Errorf("the %s\n%s\ncomes back as\n%s", kind, text, again)
			}
		}
	}
}

func sampleDocuments(t sketch.T, target policy.Target) map[string][]string {
	return documents(t, target, sketch.Arguments(t, everything+"\nschema: {tags: '[]string', size: 'integer | default=1 minimum=0'}"), sketch.Instance(t, bound))
}

func TestEveryRoleSurvivesARoundTrip(t *testing.T) {
	for _, target := range policy.Direct.Values() {
		checkRoundTrips(t, sampleDocuments(t, target))
	}
}

func TestDecodersAreStrict(t *testing.T) {
	samples := sampleDocuments(t, policy.KRO)
	for _, c := range []struct{ kinds, old, new, want string }{
		{"inspection plan artifact", `"version":1}$`, `"version":2}$`, "UNSUPPORTED_VERSION|version 2|Upgrade"},
		{"inspection plan artifact", `,"version":1}$`, `}$`, "no format version"},
		{"inspection plan artifact", `"version":1}$`, `"version":1,"extra":0}$`, "extra"},
		{"inspection plan artifact", `"version":1}$`, `"version":1,"version":1}$`, "duplicate"},
		{"inspection plan artifact", `}$`, `$`, "INVALID_DOCUMENT"},
		{"inspection plan artifact", `"diagnostics":[]`, `"diagnostics":null`, "diagnostics is missing"},
		{"inspection plan artifact", `"items":{`, `"items":{"extra":0,`, "not in canonical form"},
		{"inspection plan", `"stable"`, `"solid"`, `unknown value "solid"`},
		{"plan artifact", `"creation":"create"`, `"creation":"adopt"`, "digest"},
		{"plan artifact", `"value":"shop"`, `"value":"shed"`, "digest"},
		{"plan artifact", `"consumer":"secret"`, `"consumer":"ghost"`, "does not run forward"},
		{"plan artifact", `"kind":"output"`, `"kind":"ready"`, "malformed edge"},
		{"plan artifact", `"root":"secret"`, `"root":"theirs"`, "not in canonical form"},
		{"plan", `"revision":{"kind":"version","value":"1"}`, `"revision":{"kind":"version","value":"2"}`, "digests"},
		{"plan", `"cacheEligible":true`, `"cacheEligible":false`, "durability"},
		{"plan", `"id":"typekro.singleton"`, `"id":"typekro.hook"`, "required capabilities"},
		{"plan", `"irVersion":1`, `"irVersion":2`, "digests"},
		{"artifact", `"operation":"pin"`, `"operation":"read"`, "does not fit its operation"},
	} {
		for kind := range strings.FieldsSeq(c.kinds) {
			t.Run(kind+" "+c.new, func(t *testing.T) {
				edited := strings.TrimSuffix(strings.Replace(samples[kind][0]+"$", c.old, c.new, 1), "$")
				_, err := decoders[kind]([]byte(edited))
				sketch.WantProblems(t, diag.From(err, "UNWORDED"), c.want)
			})
		}
	}
}

// fuzzDecoder checks that a decoder never panics, and loses nothing of what it accepts.
func fuzzDecoder(f *testing.F, kind string) {
	for _, target := range policy.Direct.Values() {
		for _, text := range sampleDocuments(f, target)[kind] {
			f.Add([]byte(text))
		}
	}
	for _, text := range []string{``, `null`, `[]`, `{"version":1}`, `{"version":1,"nodes":[null],"resources":[{"singleton":{}}]}`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := decoders[kind](data)
		if err != nil {
			return
		}
		var given, written any
		if canon.Unmarshal(data, &given) != nil || canon.Unmarshal([]byte(sketch.JSON(t, decoded)), &written) != nil || !reflect.DeepEqual(given, written) {
			t.Errorf("%s comes back as %s", data, sketch.JSON(t, decoded))
		}
	})
}

func FuzzDecodeInspection(f *testing.F)   { fuzzDecoder(f, "inspection") }
func FuzzDecodePlan(f *testing.F)         { fuzzDecoder(f, "plan") }
func FuzzDecodeArtifactPlan(f *testing.F) { fuzzDecoder(f, "artifact") }
