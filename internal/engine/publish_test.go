package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

const canary = "c4nary"

func noteWith(arguments object) *expr.Value {
	note := configMapComposition("a").With("publish", expr.Bool(true))
	for key, value := range arguments {
		note = note.With(key, expr.FromJSON(value))
	}
	return note
}

func secretOf(value any) object {
	return object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "s", "namespace": "n"}, "stringData": object{"key": value}}
}

// secretBeside returns a Secret with the value, and with another key that reads something else.
func secretBeside(value any, key, other string) object {
	return expr.Keys("stringData", key).Set(secretOf(value), other)
}

// withDatabase returns entries with a Secret, and a Service db for it to read.
func withDatabase(secret object) object {
	return object{"one": object{"template": secret}, "db": object{"external_ref": object{"apiVersion": "v1", "kind": "Service", "metadata": object{"name": "db"}}}}
}

var sensitiveKey = object{"key": object{"sensitive": true}}

func entryOf(body string, content any) object { return object{"one": object{body: content}} }

func innerWith(arguments object) object {
	arguments["name"], arguments["kind"], arguments["revision"] = "inner", "Inner", "1"
	return arguments
}

func tempFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// publish returns the composition, and the ConfigMap that publishes it.
func publish(t *testing.T, arguments *expr.Value) (*Composition, object, diag.List) {
	t.Helper()
	c, problems := new(Engine).Load(arguments)
	if c == nil {
		t.Fatal(problems)
	}
	deployment, problems := Definition(c, policy.Standalone, expr.String("platform"))
	if deployment == nil {
		return c, nil, problems
	}
	resource, _ := deployment.Plan.Resource(artifact.PublicationID)
	return c, resource.Desired.JSON().(object), problems
}

// mustComeBackTheSame returns the published text.
func mustComeBackTheSame(t *testing.T, arguments *expr.Value) string {
	t.Helper()
	c, configMap, problems := publish(t, arguments)
	if configMap == nil {
		t.Fatal(problems)
	}
	read, problems := readPublication(c.Identity.Name, configMap)
	if read == nil {
		t.Fatal(problems)
	}
	want, _ := compile.Definition(c.Composition)
	got, _ := compile.Definition(read.Composition)
	if diff := cmp.Diff(textOf(want), textOf(got)); diff != "" {
		t.Errorf("the reader compiles something else: %s", diff)
	}
	return configMap["data"].(object)[compositionKey].(string)
}

func TestEveryExampleFileIsPublishedWhole(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*/*.hcl")
	rgds, _ := filepath.Glob("../../examples/*/rgd.yaml")
	published := 0
	for _, path := range append(paths, rgds...) {
		for _, target := range policy.Direct.Values() {
			arguments := expr.FromJSON(object{"source_file": path, "name": "example", "kind": "Example", "revision": "1", "target": string(target)})
			// Some examples are for one target, or need arguments of their own.
			if c, _ := new(Engine).Load(arguments); c == nil {
				continue
			} else if _, problems := Definition(c, policy.Standalone, expr.String("")); problems.HasErrors() || len(c.Files) > 1 {
				continue
			}
			published++
			t.Run(path+"/"+string(target), func(t *testing.T) { mustComeBackTheSame(t, arguments.With("publish", expr.Bool(true))) })
		}
	}
	if published < 6 {
		t.Errorf("only %d examples were tried", published)
	}
}

// In CEL, what names an inactive entry is inactive too, so a reader that forgot HCL's rule would delete the Deployment.
func TestAPublishedCompositionKeepsTheRulesOfHCL(t *testing.T) {
	spec := object{"services": object{"api": object{"image": "api:1"}}}
	for _, target := range policy.Direct.Values() {
		written := expr.FromJSON(object{"source_file": "../../examples/hcl/shop.hcl", "revision": "1", "target": string(target)})
		read, problems := decodePublished(mustComeBackTheSame(t, written.With("publish", expr.Bool(true))))
		if read == nil {
			t.Fatal(problems)
		}
		compiled := func(arguments *expr.Value) (itself, nested string) {
			c, _ := new(Engine).Load(arguments)
			itself, _ = Compile(c, expr.FromJSON(object{"name": "one", "spec": spec}))
			c, _ = new(Engine).Load(configMapComposition("a").With("target", expr.String(string(target))).With("schema", expr.FromJSON(object{"on": "boolean | default=false"})).
				WithPath(arguments, "resources", "shop", "composition").WithPath(expr.FromJSON(spec).With("metrics", expr.String("${schema.spec.on}")), "resources", "shop", "spec"))
			nested, _ = Compile(c, expr.FromJSON(object{"name": "one"}))
			return itself, nested
		}
		want, wantNested := compiled(written)
		got, gotNested := compiled(read.Arguments)
		if diff := cmp.Diff(want+wantNested, got+gotNested); diff != "" || want == "" || wantNested == "" {
			t.Errorf("on %s: %s", target, diff)
		}
	}
}

// Clusters hold this format, so never edit the text: raise publicationVersion instead.
func TestVersion1OfAPublicationStillOpens(t *testing.T) {
	const stored = `{"api_version":"kro.run/v1alpha1","crds":[],"kind":"Note","name":"note","prerequisites":[],"revision":"1","target":"kro",
"schema":{"tier":"string"},"resources":{
"files":{"manifests":["{\"apiVersion\":\"v1\",\"kind\":\"ServiceAccount\",\"metadata\":{\"name\":\"note\"}}"]},
"config":{"template":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"note"},
"data":{"tier":"${hcl_(has(schema.spec.tier) ? schema.spec.tier : omit())}"}}}}}`
	read, problems := readPublication("note", object{"data": object{"version": "1", "composition.json": stored}})
	if read == nil || len(read.Nodes) != 2 {
		t.Fatalf("want two nodes: %v", problems)
	}
	compiled, problems := compile.Definition(read.Composition)
	if text := textOf(compiled); compiled == nil || strings.Contains(text, "omit()") || strings.Contains(text, "hcl_") {
		t.Errorf("want an RGD that a default KRO takes: %v\n%s", problems, text)
	}
}

func TestWhatIsPublishedNeedsNothingElse(t *testing.T) {
	crd := func(kind string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + strings.ToLower(kind) + `s.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: ` + kind + `, plural: ` + strings.ToLower(kind) + `s}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}]}}`
	}
	manifests := tempFile(t, canary+".yaml", "# "+canary+"\n{apiVersion: v1, kind: ConfigMap, metadata: {name: script}, data: {run: 'echo ${HOME}'}}")
	rgd := tempFile(t, canary+".yaml", `{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition, metadata: {name: note, labels: {team: a}},
  spec: {schema: {apiVersion: v2, group: example.com, kind: Note, shortNames: [nt]}}}`)
	kustomization := tempFile(t, "kustomization.yaml", "configMapGenerator: [{name: settings, literals: [a=b]}] # "+canary)
	widget := object{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": object{"name": "w"}, "spec": object{"size": 1}}
	for name, arguments := range map[string]object{
		"files":            {"resources": entryOf("files", manifests)},
		"a kustomization":  {"resources": entryOf("kustomization", filepath.Dir(kustomization))},
		"nested files":     {"resources": entryOf("composition", innerWith(object{"resources": entryOf("files", []any{manifests})}))},
		"a singleton":      {"resources": object{"one": object{"singleton": "one", "composition": object{"source_file": rgd, "name": "inner", "kind": "Inner", "revision": "1"}}}},
		"an RGD's extras":  {"source_file": rgd},
		"CRDs in use":      {"crds": []any{tempFile(t, canary+".yaml", crd("Widget")+"\n---\n"+crd("C"+canary))}, "resources": entryOf("template", widget)},
		"a replaced entry": {"extends": object{"resources": entryOf("template", secretOf(canary))}, "resources": entryOf("template", widget)},
		"escaped text":     {"resources": configMapComposition(`${"${"}HOME} $$ {"} ${schema.metadata.name}`).Get("resources").JSON()},
		"text in an input": {"inputs": object{"x": object{"value": "${HOME}"}}, "resources": configMapComposition("${inputs.x}").Get("resources").JSON()},
		"a removal":        {"aspects": []any{nil, object{"override": object{"data.text": object{"replace": nil}}}}},
		"prerequisites":    {"prerequisites": []any{crd("Widget")}},
		"a secret input":   {"inputs": object{"key": object{"sensitive": true}}, "resources": entryOf("template", secretOf("user:${inputs.key}"))},
		"a user name":      {"inputs": sensitiveKey, "resources": entryOf("template", secretBeside("${inputs.key}", "POSTGRES_USER", "app"))},
		"an address":       {"resources": withDatabase(secretBeside(`${db.metadata.labels["a.b/c"]}`, "host", "${db.metadata.name}.svc"))},
		"a seeded secret":  {"resources": entryOf("template", secretOf(`${random.seededString(8, schema.metadata.uid + "salt")}`))},
		"a secret in spec": {"allow_inline_secrets": true, "schema": object{"key": "string"}, "resources": entryOf("template", secretOf("${schema.spec.key}"))},
	} {
		for _, target := range policy.Direct.Values() {
			t.Run(name+"/"+string(target), func(t *testing.T) {
				if text := mustComeBackTheSame(t, noteWith(arguments).With("target", expr.String(string(target)))); strings.Contains(text, canary) {
					t.Errorf("it holds a path, a comment or something unused: %s", text)
				}
			})
		}
	}
}

func TestWhatCannotBePublishedSafelyIsRefused(t *testing.T) {
	hook := entryOf("hook", object{"command": []any{"true"}, "satisfied_externally": true})
	inline := func(arguments object) object {
		arguments["allow_inline_secrets"] = true
		return arguments
	}
	fromSpec := func(field, expression string) object {
		return inline(object{"schema": object{"key": field}, "resources": entryOf("template", secretOf(expression))})
	}
	chart := filepath.Dir(tempFile(t, "Chart.yaml", "{apiVersion: v2, name: empty, version: 1.0.0}"))
	generator := filepath.Dir(tempFile(t, "kustomization.yaml", "secretGenerator: [{name: s, literals: [key="+canary+"]}]"))
	replacing := []any{object{"override": object{"stringData.key": object{"replace": "${inputs.key}"}}}}
	iterated := object{"one": object{"for_each": object{"key": []any{canary}}, "template": expr.Keys("metadata", "name").Set(secretOf("${key}"), "${string(size(key))}")}}
	for name, arguments := range map[string]object{
		"a hook":                   {"resources": hook},
		"a chart":                  {"resources": entryOf("chart", object{"path": chart})},
		"a generated secret":       inline(object{"resources": entryOf("kustomization", generator)}),
		"a nested hook":            {"resources": entryOf("composition", innerWith(object{"resources": hook}))},
		"a literal secret":         inline(object{"resources": entryOf("template", secretOf(canary))}),
		"a secret in manifests":    inline(object{"resources": entryOf("manifests", secretOf(canary))}),
		"a secret prerequisite":    inline(object{"prerequisites": []any{secretOf(canary)}}),
		"a secret in an input":     inline(object{"inputs": object{"key": object{"value": canary}}, "resources": entryOf("template", secretOf("${inputs.key}"))}),
		"a secret in a list":       inline(object{"resources": iterated}),
		"a secret beside a host":   {"resources": withDatabase(secretBeside(canary, "host", "${db.metadata.name}"))},
		"a secret beside an input": {"inputs": sensitiveKey, "resources": entryOf("template", secretBeside(canary, "token", "${inputs.key}"))},
		"a secret in a URL":        {"resources": withDatabase(secretOf("postgres://app:" + canary + "@${db.metadata.name}"))},
		"a replaced secret":        {"inputs": sensitiveKey, "aspects": replacing, "resources": entryOf("template", secretOf(canary))},
		"a replaced manifest":      {"inputs": sensitiveKey, "aspects": replacing, "resources": entryOf("manifests", secretOf(canary))},
		"a secret from an aspect":  inline(object{"resources": entryOf("template", secretOf("")), "aspects": []any{object{"override": object{"stringData.key": object{"replace": canary}}}}}),
		"a replaced default": {"inputs": sensitiveKey, "resources": object{"one": object{
			"spec": object{"key": "${inputs.key}"}, "composition": innerWith(fromSpec("string | default="+canary, "${schema.spec.key}")),
		}}},
		"a secret default":         fromSpec("string | default="+canary, "${schema.spec.key}"),
		"a secret fallback":        fromSpec("string", `${schema.spec.?key.orValue("`+canary+`")}`),
		"a nested secret":          {"resources": entryOf("composition", innerWith(inline(object{"resources": entryOf("template", secretOf(canary))})))},
		"a secret in nested spec":  {"resources": object{"one": object{"spec": object{"key": canary}, "composition": innerWith(fromSpec("string", "${schema.spec.key}"))}}},
		"a singleton's secret":     {"resources": object{"one": object{"singleton": "one", "spec": object{"key": canary}, "composition": innerWith(fromSpec("string", "${schema.spec.key}"))}}},
		"text that is not in NFC":  {"resources": configMapComposition("e\u0301").Get("resources").JSON()},
		"more than a ConfigMap is": {"resources": configMapComposition(strings.Repeat("x", maxPublicationSize)).Get("resources").JSON()},
	} {
		t.Run(name, func(t *testing.T) {
			_, configMap, problems := publish(t, noteWith(arguments))
			if configMap != nil || !problems.Has(diag.NotPublishable) && !problems.Has(diag.LimitExceeded) || strings.Contains(problems.Err().Error(), canary) {
				t.Errorf("got %v", problems)
			}
		})
	}
}

func TestPublishingChangesNoInstanceAndWaitsForUnknowns(t *testing.T) {
	var e Engine
	instance := expr.FromJSON(object{"name": "one"})
	plain, _ := e.Load(configMapComposition("a"))
	published, _ := e.Load(noteWith(nil))
	want, _ := Compile(plain, instance)
	if got, problems := Compile(published, instance); got != want || want == "" {
		t.Errorf("the instance differs: %v", problems)
	}
	late, _ := e.Load(configMapComposition(expr.Unknown{}).With("publish", expr.Bool(true)))
	for c, namespace := range map[*Composition]*expr.Value{published: expr.UnknownValue(), late: expr.String("")} {
		if deployment, problems := Definition(c, policy.Terraform, namespace); deployment == nil || deployment.Plan.Known() {
			t.Errorf("want a plan that is not known yet: %v", problems)
		}
	}
}

func TestAnEditedPublicationCannotReachOutsideTheCluster(t *testing.T) {
	manifests := tempFile(t, "objects.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: local}}")
	composition := tempFile(t, "composition.yaml", "{name: note, kind: Note}")
	edits := map[string]object{
		"source_file":   {"source_file": composition},
		"source_hcl":    {"source_hcl": "resource \"one\" {\n files = \"" + manifests + "\"\n}"},
		"extends":       {"extends": object{"resources": entryOf("files", manifests)}},
		"crds":          {"crds": []any{manifests}},
		"files":         {"resources": entryOf("files", manifests)},
		"kustomization": {"resources": entryOf("kustomization", filepath.Dir(manifests))},
		"a local chart": {"resources": entryOf("chart", object{"path": filepath.Dir(manifests)})},
		"a chart":       {"resources": entryOf("chart", object{"repository": "http://127.0.0.1:1", "name": "a", "version": "1.0.0"})},
		"a hook":        {"resources": entryOf("hook", object{"command": []any{"true"}, "satisfied_externally": true})},
		"an aspect":     {"aspects": []any{object{"options": object{"files": manifests}}}},
		"publish":       {"publish": true},
		"a digest":      {"external_rgd_digest": "abc"},
	}
	documents := map[string]string{"no JSON": "{", "a list": "[]", "nothing": "null", "another name": `{"name": "other", "kind": "Note"}`}
	for name, edit := range edits {
		edited := configMapComposition("a")
		for key, value := range edit {
			edited = edited.With(key, expr.FromJSON(value))
		}
		nested := configMapComposition("a").With("resources", expr.FromJSON(entryOf("composition", edited.JSON())))
		documents[name], documents["nested "+name] = textOf(edited.JSON()), textOf(nested.JSON())
	}
	read := func(version, document string) (*Published, diag.List) {
		return readPublication("note", object{"data": object{versionKey: version, compositionKey: document}})
	}
	for name, document := range documents {
		if published, problems := read("1", document); published != nil || !problems.Has(diag.PublicationInvalid) {
			t.Errorf("%s: got %v", name, problems)
		}
	}
	for version, accepted := range map[string]bool{"1": true, "2": false, "": false} {
		if published, problems := read(version, textOf(configMapComposition("a").JSON())); (published != nil) != accepted {
			t.Errorf("version %q: got %v", version, problems)
		}
	}
}

func textOf(content any) string {
	text, _ := document(content, nil)
	return text
}

func rgdWith(template object) object {
	return object{"spec": object{
		"schema":    object{"apiVersion": "v1alpha1", "kind": "Note", "spec": object{"key": "string"}, "status": object{"state": "${one.metadata.name}"}},
		"resources": []any{object{"id": "one", "template": template}},
	}}
}

func TestTheSecretsOfAnExternalRGDNeedConsent(t *testing.T) {
	for _, test := range []struct {
		secret            object
		allowed, accepted bool
	}{
		{secretOf("${schema.spec.key}"), false, true},
		{secretOf(canary), false, false},
		{secretOf(canary), true, true},
		{secretBeside(canary, "seed", "${schema.metadata.uid}"), false, false},
	} {
		published, problems := readExternalRGD("note", rgdWith(test.secret), test.allowed)
		if (published != nil) != test.accepted || !test.accepted && !problems.Has(diag.InlineSecret) {
			t.Errorf("%+v: got %v", test, problems)
		}
	}
}

func TestAnExternalRGDIsNeverWrittenOrEdited(t *testing.T) {
	var e Engine
	published, _ := readExternalRGD("note", rgdWith(secretOf("${schema.spec.key}")), false)
	c, _ := e.Load(published.Arguments)
	if deployment, problems := Definition(c, policy.Terraform, expr.String("")); deployment == nil || len(deployment.Plan.Resources) > 0 {
		t.Errorf("want nothing to write: %v", problems)
	}
	aspects := expr.FromJSON([]any{object{"labels": object{"merge": object{"a": "b"}}}})
	if c, problems := e.Load(published.Arguments.With("aspects", aspects)); c != nil || !problems.Has(diag.InvalidArgument) {
		t.Errorf("an edit that KRO would never see gives %v", problems)
	}
	variant, problems := e.Load(expr.Object(nil).With("extends", published.Arguments).With("aspects", aspects))
	if variant == nil || variant.KRO.ExternalDigest != "" {
		t.Errorf("want a variant with an RGD of its own: %v", problems)
	}
}
