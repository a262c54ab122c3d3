package engine_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

type tree = map[string]string

const chartYAML = "{apiVersion: v2, name: demo, version: 1.2.3}"

func configMapWith(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: one\ndata:\n  " + data + "\n"
}

func writeTree(t *testing.T, files tree) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o750) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return dir
}

func shopInstance() *expr.Value {
	return expr.FromJSON(map[string]any{"name": "shop", "namespace": "team"})
}

// loadIn loads a composition from the keys that follow its identity, as a file in dir.
func loadIn(dir, keys string) (*engine.Composition, diag.List) {
	arguments, problems := source.CompositionFile(filepath.Join(dir, "app.yaml"), []byte("name: app\nkind: App\nrevision: '1'\n"+keys))
	if arguments == nil {
		return nil, problems
	}
	return new(engine.Engine).Load(arguments)
}

func planIn(dir, keys string) (*engine.Deployment, diag.List) {
	composition, problems := loadIn(dir, keys)
	deployment, found := engine.Instance(composition, shopInstance(), policy.Terraform)
	return deployment, append(problems, found...)
}

func mustPlanIn(t *testing.T, dir, keys string) *engine.Deployment {
	t.Helper()
	deployment, problems := planIn(dir, keys)
	if deployment == nil || !deployment.Plan.Known() {
		t.Fatalf("there is no plan: %v", problems)
	}
	return deployment
}

func previewed(t *testing.T, deployment *engine.Deployment, id, path string) any {
	t.Helper()
	objects := deployment.Preview.Objects[id].Objects
	if len(objects) != 1 {
		t.Fatalf("%s is not among %q", id, deployment.Preview.Order)
	}
	parsed, _ := expr.ParsePath(path)
	value, _ := parsed.Get(objects[0])
	return value
}

func byIdentity(t *testing.T, text string) map[string]any {
	t.Helper()
	objects, problems := document.ReadObjects([]byte(text), diag.Place{})
	if problems.HasErrors() || len(objects) == 0 {
		t.Fatalf("no objects in %q: %v", text, problems)
	}
	found := map[string]any{}
	for _, object := range objects {
		if object.Get("metadata", "namespace").Equal(expr.String("team")) {
			object = object.WithPath(nil, "metadata", "namespace")
		}
		found[fmt.Sprint(object.Get("kind").JSON(), "/", object.Get("metadata", "name").JSON())] = object.WithoutNulls().JSON()
	}
	return found
}

var umbrella = tree{
	"demo/Chart.yaml": `{apiVersion: v2, name: demo, version: 1.2.3, dependencies: [
  {name: sub, version: 0.1.0, alias: first}, {name: sub, version: 0.1.0, alias: second}, {name: sub, version: 0.1.0, alias: third, condition: third.enabled}]}`,
	"demo/values.yaml":            "big: 1\ngone: {a: 1, b: 2}\nglobal: {region: eu}\nthird: {enabled: false}\nlist: [a, b]",
	"demo/.helmignore":            "*.bak",
	"demo/templates/broken.bak":   "{{ fail }}",
	"demo/files/start.sh":         "exec ${HOME}/app",
	"demo/templates/NOTES.txt":    "Thanks: {{ randAlphaNum 4 }}",
	"demo/templates/_helpers.tpl": "{{- define \"demo.name\" }}\n  {{- .Release.Name }}-{{ .Chart.Name -}}\n{{ end }}",
	"demo/templates/all.yaml": `---
# only a comment
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: {{ include "demo.name" . }} }
  data:
    big: "{{ .Values.big }}"
    gone: {{ toJson .Values.gone | quote }}
    text: {{ tpl .Values.text . | quote }}
    texts: "{{ tpl "{{ \")\" }} | }}" . }}{{ (tpl (print "a" (len ")")) $)|upper}}{{ . | tpl .Values.text}}{{ with tpl "" . }}x{{ else }}{{ tpl "{{ tpl \"y\" . }}" $ }}{{ end }}"
    script: {{ .Files.Get "files/start.sh" | quote }}
    release: "{{ .Release.Namespace }} {{ .Release.Service }} {{ .Release.IsInstall }} {{ .Capabilities.KubeVersion }} {{ len (lookup "v1" "Secret" "" "") }}"
    loop: "{{ range .Values.list }} {{- . }} {{ end }}|{{ range until 2 -}}  x {{- else }}y{{ end }}|{{ range .Values.list }}  {{- /* c */}} {{ . }}{{ end }}"
    twice: a
    twice: b
`,
	"demo/charts/sub/Chart.yaml":         "{apiVersion: v2, name: sub, version: 0.1.0}",
	"demo/charts/sub/templates/one.yaml": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Chart.Name }}-{{ .Values.global.region }} }}",
	"values.yaml":                        "big: 10000000\ngone: {a: null}\ntext: '{{ .Release.Name }}'",
}

func helmIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	helm, err := toolchain.Path(t.Context(), toolchain.Helm)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), helm, args...)
	command.Dir, command.Env = dir, []string{"HOME=" + dir, "KUBECONFIG=" + os.DevNull}
	var messages strings.Builder
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("helm %v: %v\n%s", args, err, &messages)
	}
	return string(output)
}

func renderedIn(t *testing.T, dir, chart string) map[string]any {
	t.Helper()
	composition, problems := loadIn(dir, "resources: {app: {chart: {"+chart+"}}}")
	text, _, found := engine.Render(composition, shopInstance(), render.Options{})
	problems.Add(found...)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return byIdentity(t, text)
}

func TestAChartRendersAsHelmTemplateDoes(t *testing.T) {
	t.Parallel()
	dir := writeTree(t, umbrella)
	want := byIdentity(t, helmIn(t, dir, "template", "shop", "demo", "-n", "team", "-f", "values.yaml", "--kube-version", "1.33.2"))
	helmIn(t, dir, "package", "demo")
	for _, chart := range []string{
		"path: demo, values: {big: 10000000, gone: {a: null}, text: '{{ .Release.Name }}'}",
		fmt.Sprintf("path: demo-1.2.3.tgz, values: [{big: 5}, %q]", umbrella["values.yaml"]),
	} {
		if diff := cmp.Diff(want, renderedIn(t, dir, "kube_version: 1.33.2, "+chart)); diff != "" {
			t.Errorf("%s (-helm +ours):\n%s", chart, diff)
		}
	}
}

func TestValuesReadWhatATemplateMay(t *testing.T) {
	t.Parallel()
	dir := writeTree(t, tree{"demo/Chart.yaml": chartYAML, "demo/templates/one.yaml": configMapWith(`size: "{{ .Values.size }}"
  peer: {{ .Values.peer }}
  address: "http://{{ .Values.address }}"
  hash: {{ .Values.auth.password | sha256sum | quote }}
  user: {{ .Values.auth.user }}
  token: {{ randAlphaNum 8 }}`)})
	deployment := mustPlanIn(t, dir, `
schema: {size: integer | default=3}
inputs: {password: {sensitive: true}}
aspects: [{where: {kinds: [ConfigMap]}, labels: {merge: {outer: "yes"}}}]
resources:
  db: {template: {apiVersion: v1, kind: Service, metadata: {name: "${schema.metadata.name}-db"}, spec: {ports: [{port: 1}]}}}
  inner:
    spec: {size: "${schema.spec.size}", peer: "${db.metadata.name}", address: "${db.spec.clusterIP}", auth: {user: app, password: "${inputs.password}"}}
    composition:
      name: inner
      kind: Inner
      schema: {size: integer, peer: string, address: string, auth: {user: string, password: string}}
      aspects: [{labels: {merge: {inner: "yes"}}}]
      resources:
        app: {chart: {path: demo, namespace: other, values: {size: "${schema.spec.size}", peer: "${schema.spec.peer}", address: "${schema.spec.address}", auth: "${schema.spec.auth}"}}}
`)
	for path, want := range map[string]any{
		"data.size": "3", "data.peer": "shop-db", "data.user": "app", "data.address": expr.Masked{}, "data.hash": expr.Masked{}, "data.token": expr.Masked{},
		"metadata.namespace": "other", "metadata.labels.outer": "yes", "metadata.labels.inner": "yes",
	} {
		if got := previewed(t, deployment, "innerAppConfigMapOne", path); got != want {
			t.Errorf("%s is %#v, want %#v", path, got, want)
		}
	}
	if order := deployment.Preview.Order; !slices.Equal(order, []string{"@secrets", "db", "innerApp", "innerAppConfigMapOne"}) {
		t.Errorf("the order is %q", order)
	}
}

func TestWhatAChartMayNotDoIsRefused(t *testing.T) {
	t.Parallel()
	const plain = "resources: {app: {chart: {path: demo}}}"
	withValues := func(values string) string {
		return "inputs: {key: {sensitive: true}}\nresources: {app: {chart: {path: demo, values: " + values + "}}}"
	}
	template := func(text string) tree { return tree{"demo/templates/one.yaml": text} }
	schema := tree{"demo/values.schema.json": `{"properties": {"size": {"type": "integer"}, "other": {"$ref": "file:///no/such/schema.json"}}}`}
	for name, test := range map[string]struct {
		files tree
		keys  string
		code  diag.Code
		line  int
	}{
		"failed template":           {template("a: b\n\n{{ required \"set it\" .Values.size }}"), plain, diag.ChartTemplate, 3},
		"syntax":                    {template("a: b\n{{ nonsense 1 }}"), plain, diag.ChartTemplate, 2},
		"not YAML":                  {template("a: [b"), plain, diag.ChartTemplate, 0},
		"endless loop":              {template("\n{{ range 9000000000000 }}{{ end }}"), plain, diag.LimitExceeded, 2},
		"no object":                 {template("a: b"), plain, diag.ChartTemplate, 0},
		"huge output":               {template("{{ range 900000 }}" + strings.Repeat("#", 10_000) + "{{ end }}"), plain, diag.LimitExceeded, 1},
		"endless tpl":               {template("\n{{ tpl .Values.text . }}"), withValues("{text: '{{ tpl .Values.text . }}'}"), diag.LimitExceeded, 2},
		"loop in tpl":               {template("{{ tpl .Values.text . }}"), withValues("{text: '{{ range 9000000000000 }}{{ end }}'}"), diag.LimitExceeded, 1},
		"file that includes itself": {template(`{{ include .Template.Name . }}`), plain, diag.LimitExceeded, 1},
		"huge list":                 {template("{{ until 2000000000 }}"), plain, diag.LimitExceeded, 1},
		"huge text":                 {template("{{ repeat 2000000000 \"abc\" }}"), plain, diag.LimitExceeded, 1},
		"doubling text":             {template(`{{ $x := "a" }}{{ range 60 }}{{ $x = print $x $x }}{{ end }}`), plain, diag.LimitExceeded, 1},
		"environment":               {template(`{{ env "HOME" }}`), plain, diag.ChartTemplate, 1},
		"random name":               {template("{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ randAlpha 5 }} }}"), plain, diag.ChartSecret, 0},
		"secret key":                {template(configMapWith("{{ .Values.key }}: a")), withValues("{key: '${inputs.key}'}"), diag.ChartSecret, 0},
		"secret as values":          {nil, withValues("'${inputs.key}'"), diag.InvalidArgument, 0},
		"literal password":          {template("{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: {{ b64enc .Values.key }} }}"), withValues("{key: hunter22}"), diag.InlineSecret, 0},
		"schema":                    {schema, withValues("{size: many}"), diag.ChartValues, 0},
		"expression in text":        {nil, withValues("['size: ${schema.spec.size}']"), diag.InvalidArgument, 0},
		"missing subchart":          {tree{"demo/Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: sub}]}"}, plain, diag.InvalidChart, 0},
		"old cluster":               {tree{"demo/Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0, kubeVersion: '>=2.0.0'}"}, plain, diag.InvalidChart, 0},
		"oversized archive":         {tree{"big.tgz": archiveOf(tree{"Chart.yaml": chartYAML, "big": strings.Repeat("0", 6<<20)})}, "resources: {app: {chart: {path: big.tgz}}}", diag.LimitExceeded, 0},
		"kro":                       {nil, "target: kro\n" + plain, diag.Unsupported, 0},
		"reading the entry":         {nil, "status: {a: '${app.metadata.name}'}\n" + plain, diag.UnknownReference, 0},
		"idle aspect":               {template(configMapWith("a: b")), "aspects: [{where: {kinds: [Job]}, labels: {merge: {a: b}}}]\n" + plain, diag.AspectMatch, 0},
		"version range":             {nil, "resources: {app: {chart: {repository: 'http://127.0.0.1:1', name: demo, version: '^1'}}}", diag.InvalidArgument, 0},
		"password in URL":           {nil, "resources: {app: {chart: {repository: 'http://a:b@127.0.0.1:1', name: demo, version: 1.0.0}}}", diag.InvalidArgument, 0},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{"demo/Chart.yaml": chartYAML}
			maps.Copy(files, test.files)
			deployment, problems := planIn(writeTree(t, files), test.keys)
			index := slices.IndexFunc(problems, func(d diag.Diagnostic) bool { return d.Severity == diag.SeverityError })
			if deployment != nil || index < 0 || problems[index].Code != test.code {
				t.Fatalf("want %s, got %v", test.code, problems)
			}
			if place := problems[index].Place; test.line > 0 && (place.File != "demo/templates/one.yaml" || place.Line != test.line) {
				t.Errorf("the place is %s, want line %d", place, test.line)
			}
		})
	}
}

func TestAChartReadsNothingOutsideItself(t *testing.T) {
	t.Parallel()
	dir := writeTree(t, tree{"demo/Chart.yaml": chartYAML, "outside": "text"})
	err := os.Symlink(filepath.Join(dir, "outside"), filepath.Join(dir, "demo", "link"))
	if err != nil {
		t.Fatal(err)
	}
	if _, problems := loadIn(dir, "resources: {app: {chart: {path: demo}}}"); !problems.Has(diag.InvalidChart) {
		t.Errorf("got %v", problems)
	}
}

func TestAChartWithAnUnknownValueHasNoPlanAndAnInactiveOneNoObjects(t *testing.T) {
	t.Parallel()
	dir := writeTree(t, tree{"demo/Chart.yaml": chartYAML, "demo/templates/one.yaml": `{{ fail "rendered" }}`})
	composition, _ := loadIn(dir, `schema: {enabled: boolean | default=true, size: integer | default=1}
resources: {app: {include_when: ["${schema.spec.enabled}"], chart: {path: demo, values: {size: "${schema.spec.size}"}}}}`)
	deployment, problems := engine.Instance(composition, shopInstance().WithPath(expr.UnknownValue(), "spec", "size"), policy.Terraform)
	if composition == nil || deployment != nil || len(problems) > 0 {
		t.Errorf("with an unknown value: %v, %v", deployment, problems)
	}
	deployment, problems = engine.Instance(composition, shopInstance().WithPath(expr.Bool(false), "spec", "enabled"), policy.Terraform)
	if deployment == nil || len(deployment.Plan.Resources) > 0 {
		t.Errorf("while inactive: %v, %v", deployment, problems)
	}
}

func archiveOf(files tree) string {
	var buffer bytes.Buffer
	packed := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(packed)
	for name, text := range files {
		_ = archive.WriteHeader(&tar.Header{Name: "demo/" + name, Mode: 0o600, Size: int64(len(text))})
		_, _ = io.WriteString(archive, text)
	}
	_, _ = archive.Close(), packed.Close()
	return buffer.String()
}

func TestAKustomizationIsBuiltFromLocalFilesOnly(t *testing.T) {
	t.Parallel()
	const entry = "resources: {all: {kustomization: overlay}}"
	base := tree{"base/kustomization.yaml": "resources: [one.yaml]", "base/one.yaml": configMapWith("home: ${HOME}")}
	withOverlay := func(text string) string {
		files := maps.Clone(base)
		files["overlay/kustomization.yaml"] = text
		return writeTree(t, files)
	}
	dir := withOverlay("namePrefix: prod-\nresources: [../base]")
	for _, target := range policy.Target("").Values() {
		deployment := mustPlanIn(t, dir, fmt.Sprintf("target: %s\n%s", target, entry))
		if got := previewed(t, deployment, "configMapProdOne", "data.home"); got != "${HOME}" {
			t.Errorf("on %s: %v", target, got)
		}
	}
	if composition, _ := loadIn(dir, entry); len(composition.Files) != 3 {
		t.Errorf("the files are %v", composition.Files)
	}
	for _, text := range []string{
		"resources: ['http://127.0.0.1:1/all.yaml']", "components: ['git::file:///no/such/repository']", "patches: [{path: 'http://127.0.0.1:1/p'}]",
		"configMapGenerator: [{name: a, files: ['k=http://127.0.0.1:1/f']}]", "helmCharts: [{name: demo}]",
		"namespace: a\nnamespace: b\nresources: ['http://127.0.0.1:1/all.yaml']",
		"transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: \"http://127.0.0.1:1/p\"}']",
	} {
		_, problems := loadIn(withOverlay(text), entry)
		if !problems.Has(diag.KustomizationFailed) || strings.Contains(problems.Err().Error(), "127.0.0.1") {
			t.Errorf("%s was not refused before Kustomize tried it: %v", text, problems)
		}
	}
	if _, problems := loadIn(withOverlay("resources: [../base/one.yaml]"), entry); !problems.Has(diag.KustomizationFailed) {
		t.Errorf("a file outside the folder: %v", problems)
	}
}

func TestHooksAreRenderedForTheirEvents(t *testing.T) {
	t.Parallel()
	job := func(metadata, events string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {%s, annotations: {helm.sh/hook: %q}}, spec: {containers: [{name: a, image: a}]}}\n", metadata, events)
	}
	const refusesUpgrades = `{{ if .Release.IsUpgrade }}{{ fail "no password was found" }}{{ end }}`
	dir := writeTree(t, tree{"demo/Chart.yaml": chartYAML, "demo/templates/check.yaml": refusesUpgrades, "demo/templates/hooks.yaml": job("name: both", "pre-install,pre-upgrade") +
		"{{ if .Release.IsUpgrade }}\n" + job("name: a-guarded", "pre-upgrade") + "{{ end }}\n" +
		job("name: mode-{{ .Release.IsInstall }}", "post-install,post-upgrade") +
		job("name: run-{{ randAlpha 5 | lower }}", "pre-delete") + job("name: run-n", "pre-delete") +
		job("generateName: z-", "post-delete") + job("name: test", "test"),
	})
	got := map[int]string{}
	for _, resource := range mustPlanIn(t, dir, "resources: {app: {chart: {path: demo}}}").Plan.Resources {
		if resource.Chart.Is(policy.ChartHookObject) {
			name, _ := resource.Identity.Name.Text()
			got[resource.Chart.Hook.Position] = fmt.Sprint(regexp.MustCompile(`^(run|z)-\w{5}$`).ReplaceAllString(name, "$1-*"), resource.Chart.Hook.Events)
		}
	}
	want := map[int]string{
		0: "a-guarded[pre-upgrade]", 1: "both[pre-install pre-upgrade]", 2: "mode-false[post-upgrade]", 3: "mode-true[post-install]",
		4: "run-*[pre-delete]", 5: "run-n[pre-delete]", 6: "z-*[post-delete]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAHookInLiteralManifestsDrawsAWarning(t *testing.T) {
	t.Parallel()
	dir := writeTree(t, tree{"hook.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: post-delete}}}"})
	if composition, problems := loadIn(dir, "resources: {all: {files: hook.yaml}}"); composition == nil || !problems.Has(diag.ChartHook) {
		t.Errorf("got %v", problems)
	}
}

func TestKROsChartRendersAsHelmTemplateDoes(t *testing.T) {
	t.Parallel()
	kro, err := toolchain.KRODir(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dir, chart := t.TempDir(), filepath.Join(kro, "helm")
	want := byIdentity(t, helmIn(t, dir, "template", "shop", chart, "-n", "team", "--include-crds", "--set", "metrics.service.create=true"))
	got := renderedIn(t, dir, fmt.Sprintf("path: %q, values: {metrics: {service: {create: true}}}", chart))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-helm +ours:\n%s", diff)
	}
}
