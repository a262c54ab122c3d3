package compile_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestMain(m *testing.M) {
	sketch.SeedProperties(40)
	m.Run()
}

func anyTarget(t *rapid.T) policy.Target {
	return rapid.SampledFrom(policy.Direct.Values()).Draw(t, "target")
}

func TestEveryDocumentSurvivesARoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g := generator{T: t, live: true}.draw()
		checkRoundTrips(t, documents(t, anyTarget(t), g.arguments(), instanceOf(t, g.instance)))
	})
}

func TestBothTargetsGiveTheSameObjects(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g := generator{T: t}.draw()
		onBothTargets(t, g.arguments(), instanceOf(t, g.instance))
	})
}

// digestsOf returns every digest of a deployment, by name.
func digestsOf(t sketch.T, arguments *expr.Value, in plan.Instance) map[string]string {
	t.Helper()
	c, problems := sketch.Capture(arguments)
	planned, problems := sketch.Must(t, c, problems).Plan(in)
	sketch.Must(t, planned, problems)
	compiled, problems := compile.Instance(c, in)
	return map[string]string{
		"schema": planned.Schemas.SpecDigest, "status": planned.Schemas.HydratedStatusDigest, "input": planned.Input, "aspect": planned.Aspect, "definition": c.Digest,
		"content": planned.SemanticContent, "identity": planned.PlanIdentity, "artifact": sketch.Must(t, compiled, problems).CompiledArtifact,
	}
}

// shuffled writes a tree as JSON, which is also YAML, with its keys in any order.
func shuffled(t *rapid.T, tree any) string {
	var parts []string
	switch tree := tree.(type) {
	case object:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(tree))).Draw(t, "keys") {
			parts = append(parts, sketch.JSON(t, key)+": "+shuffled(t, tree[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range tree {
			parts = append(parts, shuffled(t, item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return sketch.JSON(t, tree)
	}
}

// asRGD writes a plain composition as KRO has it, with its resources in any order.
func asRGD(t *rapid.T, composition object) object {
	var resources []any
	entries := composition["resources"].(object)
	for _, id := range rapid.Permutation(slices.Sorted(maps.Keys(entries))).Draw(t, "resources") {
		entry := entries[id].(object)
		resources = append(resources, object{"id": id, "template": entry["template"], "includeWhen": entry["include_when"], "forEach": entry["for_each"]})
	}
	return object{"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition", "metadata": object{"name": "app"}, "spec": object{
		"resources": resources, "schema": object{"apiVersion": "v1alpha1", "kind": "App", "spec": composition["schema"], "status": composition["status"]},
	}}
}

func TestKeyOrderAndFrontEndChangeNoDigest(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.Bool().Draw(t, "plain")
		g := generator{T: t, plain: plain, live: true}.draw()
		in, target := instanceOf(t, g.instance), expr.String(string(anyTarget(t)))
		want := digestsOf(t, g.arguments().With("target", target), in)
		files := map[string]string{"app.json": shuffled(t, g.composition), "extending.yaml": "extends: " + shuffled(t, g.composition)}
		if plain {
			files["rgd.yaml"] = "# KRO\n" + shuffled(t, asRGD(t, g.composition))
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			arguments, problems := source.CompositionFile(name, []byte(files[name]))
			if diff := cmp.Diff(want, digestsOf(t, sketch.Must(t, arguments, problems).With("target", target), in)); diff != "" {
				t.Errorf("%s (-arguments +file):\n%s", name, diff)
			}
		}
	})
}

func TestHCLAndArgumentsHaveTheSameDigests(t *testing.T) {
	arguments := sketch.Arguments(t, `{schema: {image: "string | required=true"}, status: {uid: "${a.metadata.uid}"},
		resources: {a: {template: {<<ConfigMap ${schema.metadata.name}>>, data: {image: "${schema.spec.image}"}}}}}`)
	file := expr.Object(nil).With("source_hcl", expr.String(`
composition {
  name   = "app"
  kind   = "App"
  schema = { image = "string | required=true" }
}
resource "a" {
  template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = schema.metadata.name }, data = { image = schema.spec.image } }
}
status { uid = a.metadata.uid }
`))
	in := sketch.Instance(t, "spec: {image: a}")
	if diff := cmp.Diff(digestsOf(t, arguments, in), digestsOf(t, file, in)); diff != "" {
		t.Error(diff)
	}
}

func TestEachDigestMovesForItsOwnInputsAlone(t *testing.T) {
	t.Parallel()
	const (
		identity   = "identity artifact"
		content    = "content " + identity
		definition = "definition " + content
	)
	type edit struct{ path, value, moves string }
	edits := []edit{
		{"composition.revision", `"2"`, identity},
		{"composition.revision", `null`, identity},
		{"composition.name", `other`, identity},
		{"composition.kind", `Other`, identity},
		{"composition.schema.extra", `string`, "schema " + definition},
		{"composition.status.extra", `x`, "status " + definition},
		{"composition.status_modes.one", `client-only`, definition},
		{"composition.resources.secret.template.type", `Opaque`, definition},
		{"composition.resources.secret.ready_when", `["${has(secret.type)}"]`, definition},
		{"composition.resources.secret.slot", `x`, definition},
		{"composition.prerequisites", `[{<<Namespace x>>}]`, definition},
		{"composition.inputs.unused", `{value: 1}`, "input " + definition},
		{"composition.inputs.image.artifact.descriptor", `{context: .}`, "input " + definition},
		{"composition.aspects", `[]`, "aspect " + definition},
		{"composition.target", `kro`, "artifact"},
		{"composition.allow_inline_secrets", `true`, ""},
		{"composition.timeouts", `{create: 1m}`, ""},
		{"instance.name", `other`, content},
		{"instance.labels", `{a: b}`, content},
		{"instance.spec.text", `changed`, content},
		{"instance.secret_versions.password", `"2"`, "input " + content},
		{"instance.artifacts.image.ref", `changed`, "artifact"},
		{"instance.apply", `{strategy: server-side-apply}`, "artifact"},
		{"instance.apply", `{strategy: create-or-patch}`, ""},
		{"instance.secrets_wo", `{password: changed}`, ""},
		{"instance.wait", `false`, ""},
	}
	check := func(t sketch.T, g generated, e edit) {
		of := func(both object) map[string]string {
			return digestsOf(t, expr.FromJSON(both["composition"]), instanceOf(t, both["instance"]))
		}
		both := object{"composition": g.composition, "instance": g.instance}
		before, after := of(both), of(expr.Keys(strings.Split(e.path, ".")...).Set(both, sketch.Arguments(t, "v: "+e.value).Get("v").JSON()))
		for name := range before {
			if moved := before[name] != after[name]; moved != slices.Contains(strings.Fields(e.moves), name) {
				t.Errorf("with %s = %s, the %s digest moves: %t", e.path, e.value, name, moved)
			}
		}
	}
	compositions := rapid.Custom(func(t *rapid.T) generated { return generator{T: t, live: true}.draw() })
	for seed, e := range edits {
		check(t, compositions.Example(seed), e)
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, compositions.Draw(t, "composition"), rapid.SampledFrom(edits).Draw(t, "edit"))
	})
}

// obscured makes some parts of a tree unknown, below the keys that allow it.
func obscured(t *rapid.T, tree any, open bool) any {
	if open && rapid.IntRange(0, 7).Draw(t, "unknown") == 7 {
		return expr.Unknown{}
	}
	switch tree := tree.(type) {
	case object:
		fields := object{}
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			opens := slices.Contains([]string{"data", "stringData", "value", "spec", "status", "merge", "namespace", "artifacts", "secret_versions"}, key)
			fields[key] = obscured(t, tree[key], open || opens)
		}
		return fields
	case []any:
		items := []any{}
		for _, item := range tree {
			_, isText := item.(string)
			items = append(items, obscured(t, item, open || isText))
		}
		return items
	default:
		return tree
	}
}

func TestAPlanWithUnknownsAgreesWithTheFinalPlan(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g, target := generator{T: t, live: true}.draw(), anyTarget(t)
		final := deployValues(t, target, g.arguments(), instanceOf(t, g.instance))
		arguments := g.arguments()
		if rapid.Bool().Draw(t, "in the composition") {
			arguments = expr.FromJSON(obscured(t, g.composition, false))
		}
		c, problems := sketch.Capture(arguments.With("target", expr.String(string(target))))
		if sketch.WantProblems(t, problems); c == nil {
			return
		}
		compiled, problems := compile.Instance(c, instanceOf(t, obscured(t, g.instance, false)))
		early, problems := preview.Of(sketch.Must(t, compiled, problems))
		checkAgreement(t, sketch.Must(t, early, problems), final.preview)
		for digest, want := range map[string]string{
			compiled.SemanticContent: final.instance.SemanticContent, compiled.PlanIdentity: final.instance.PlanIdentity,
			compiled.CompiledArtifact: final.instance.CompiledArtifact, compiled.GraphDigest: final.instance.GraphDigest,
		} {
			if digest != "" && digest != want {
				t.Errorf("a digest was %s, and became %s", digest, want)
			}
		}
	})
}

func checkAgreement(t *rapid.T, early, final *preview.Preview) {
	if len(early.Objects) != len(final.Objects) {
		t.Errorf("the keys were %v, and became %v", early.Order, final.Order)
	}
	for key, want := range final.Objects {
		if got, found := early.Objects[key]; !found || !got.Unknown && got.JSON() != want.JSON() {
			t.Errorf("%s was %q, and became %q", key, got.JSON(), want.JSON())
		}
	}
	for _, path := range []expr.Path{expr.Keys("one"), expr.Keys("deep", "two")} {
		got, found := path.Get(early.Status)
		if want, _ := path.Get(final.Status); found && !expr.HasUnknown(got) && !cmp.Equal(got, want) {
			t.Errorf("status.%s was %v, and became %v", path, got, want)
		}
	}
}
