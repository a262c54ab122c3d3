package convert

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestMain(m *testing.M) {
	sketch.SeedProperties(300)
	m.Run()
}

func converted(t rapid.TB, manifests string) (Result, diag.List) {
	t.Helper()
	objects, problems := document.ReadLiveObjects([]byte(manifests), diag.Place{File: "in.yaml"})
	if problems.HasErrors() {
		t.Fatal(problems.Err())
	}
	return Composition("shop", objects)
}

// byName returns the objects of a text by their kinds and names.
func byName(t rapid.TB, manifests string) map[string]any {
	t.Helper()
	objects, problems := document.ReadLiveObjects([]byte(manifests), diag.Place{})
	if problems.HasErrors() {
		t.Fatal(problems.Err())
	}
	found := map[string]any{}
	for _, object := range objects {
		found[text(object, "kind")+"/"+text(object, "metadata", "name")] = object.JSON()
	}
	return found
}

// mustRender requires that the manifests convert to formatted HCL that renders the wanted objects.
func mustRender(t rapid.TB, manifests, want string, secrets map[string]string) (Result, diag.List) {
	t.Helper()
	result, warnings := converted(t, manifests)
	if warnings.HasErrors() {
		t.Fatal(warnings.Err())
	}
	if formatted := string(hclwrite.Format([]byte(result.HCL))); formatted != result.HCL {
		t.Errorf("the formatter changes it:\n%s", cmp.Diff(result.HCL, formatted))
	}
	composition, problems := new(engine.Engine).Load(expr.FromJSON(map[string]any{"source_hcl": result.HCL}))
	rendered, _, found := engine.Render(composition, expr.FromJSON(map[string]any{"name": "one"}), render.Options{Secrets: secrets, AllowPlaintextSecrets: true})
	problems.Add(found...)
	if problems.HasErrors() {
		t.Fatalf("%v\n%s", problems.Err(), result.HCL)
	}
	if diff := cmp.Diff(byName(t, want), byName(t, rendered)); diff != "" {
		t.Fatalf("%s\n%s", diff, result.HCL)
	}
	return result, warnings
}

// awkwardText is made of what HCL, CEL or YAML would take for more than text.
var awkwardText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"$", "%", "{", "}", "${", "%{", "${schema.spec.x}", "%{ if x }", "~}", `"`, `\`, `\n`, "\n", "\n", "\n", "\r", "\t", " ", "  ", "EOT", "<<", "#", "/*",
	"a", "for", "null", "1", "é", "e\u0301", "\u0301", "😀", "\u00a0", "\u2028", "\x1b", "\x7f", "\ufeff",
}), 0, 12), func(parts []string) string { return strings.Join(parts, "") })

func anyJSON(texts *rapid.Generator[string], depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		texts.AsAny(), texts.AsAny(), rapid.Bool().AsAny(), rapid.Int64().AsAny(),
		rapid.SampledFrom([]any{0.1, -2.5, 1e-7, 0.30000000000000004, 5e-324, 1e30, int64(math.MinInt64), []any{nil}}),
	}
	if depth > 0 {
		inner := anyJSON(texts, depth-1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(texts, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestAnyObjectRendersAsItWasGiven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Most cases have only composed text, as any other makes the whole object stay a manifest.
		composed := rapid.Map(awkwardText, norm.NFC.String)
		texts := rapid.SampledFrom([]*rapid.Generator[string]{composed, composed, composed, awkwardText}).Draw(t, "alphabet")
		manifest, err := json.Marshal(map[string]any{
			"apiVersion": "example.test/v1", "kind": "Widget", "metadata": map[string]any{"name": "one", "namespace": "shop"},
			"spec": map[string]any{"text": texts.Draw(t, "text"), "value": anyJSON(texts, 3).Draw(t, "value")},
		})
		if err != nil {
			t.Fatal(err)
		}
		mustRender(t, string(manifest), string(manifest), nil)
	})
}

func TestTheResultReadsLikeWrittenHCL(t *testing.T) {
	const manifests = `
data:
  run.sh: |
    echo "${HOME}"

      done
  note: |-
    two
    lines
kind: ConfigMap
metadata: {namespace: shop, name: web-scripts}
apiVersion: v1
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`
	const want = `
resource "configMapWebScripts" {
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "web-scripts", namespace = "shop" }
    data = {
      "run.sh" = <<-EOT
        echo "$${HOME}"

          done
      EOT
      note = trimspace(<<-EOT
        two
        lines
      EOT
      )
    }
  }
}

resource "namespaceShop" {
`
	if result, _ := mustRender(t, manifests, manifests, nil); !strings.Contains(result.HCL, want) {
		t.Errorf("want%s\nin\n%s", want, result.HCL)
	}
}

func TestNamesThatClashGetIDsOfTheirOwn(t *testing.T) {
	var configMaps strings.Builder
	for _, name := range []string{"a-b", "a.b", "a--b", strings.Repeat("x", 200) + "1", strings.Repeat("x", 200) + "2"} {
		configMaps.WriteString("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: shop}}\n")
	}
	manifests := configMaps.String() + "---\n{apiVersion: v1, kind: Service, metadata: {name: account-name, namespace: shop}}\n"
	mustRender(t, manifests, manifests, nil)
}

func TestASecretsValuesBecomeInputs(t *testing.T) {
	const password, token, binary, earlier = "correct-horse", "battery ${staple}", "/v7+/v7+", "an-earlier-password"
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	secret := func(annotations string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: 1-db, namespace: shop, annotations: {team: db` + annotations + `}},
  data: {password: ` + encoded + `, key.bin: ` + binary + `, empty: ""}, stringData: {api_token: "` + token + `"}}`
	}
	copies := `, kubectl.kubernetes.io/last-applied-configuration: ` + earlier + `, a.test/original: 'password: ` + encoded + `', a.test/plain: ` + password
	secrets := map[string]string{"secret1DbPassword": password, "secret1DbKeyBin": binary, "secret1DbApiToken": token}
	result, warnings := mustRender(t, secret(copies), secret(""), secrets)

	for _, value := range []string{password, encoded, "battery", binary, earlier} {
		if strings.Contains(result.HCL, value) || strings.Contains(errorsAndWarnings(warnings), value) {
			t.Errorf("%q is shown:\n%s\n%v", value, result.HCL, warnings)
		}
	}
	want := []Input{
		{Name: "secret1DbKeyBin", Namespace: "shop", Secret: "1-db", Key: "key.bin", Base64: true},
		{Name: "secret1DbPassword", Namespace: "shop", Secret: "1-db", Key: "password"},
		{Name: "secret1DbApiToken", Namespace: "shop", Secret: "1-db", Key: "api_token"},
	}
	if diff := cmp.Diff(want, result.Inputs); diff != "" || !warnings.Has(diag.NotConverted) {
		t.Errorf("%s%v", diff, warnings)
	}
}

func TestACopyOfASecretsValueIsFoundInJSON(t *testing.T) {
	result, _ := converted(t, `{apiVersion: v1, kind: Secret, stringData: {url: "db://u:hunter2@h?a=1&b=2"},
  metadata: {name: db, annotations: {a.test/original: '{"url":"db://u:hunter2@h?a=1\u0026b=2"}', openshift.io/token-secret.value: hunter2}}}`)
	if result.HCL == "" || strings.Contains(result.HCL, "hunter2") {
		t.Errorf("the result is:\n%s", result.HCL)
	}
}

func errorsAndWarnings(problems diag.List) string {
	var all strings.Builder
	for _, problem := range problems {
		all.WriteString(problem.Error() + problem.Place.Source)
	}
	return all.String()
}

func TestAMalformedSecretIsNotShown(t *testing.T) {
	for _, rest := range []string{
		"kind: Secret, data: hunter2", "kind: Secret, data: [hunter2]", "kind: Secret, stringData: {a: {b: hunter2}}", "kind: Secret, stringData: {a: [hunter2]}",
		"kind: Secret, data: {a: '<hunter2>'}", "kind: Secret, stringdata: {a: hunter2}", "kind: Secret, spec: {data: {a: hunter2}}", "kind: secret, stringData: {a: hunter2}",
	} {
		result, problems := converted(t, "{apiVersion: v1, metadata: {name: db}, "+rest+"}")
		if shown := result.HCL + errorsAndWarnings(problems); strings.Contains(shown, "hunter2") {
			t.Errorf("%s gives:\n%s", rest, shown)
		}
	}
}

func TestWhatTheClusterAssignedIsLeftOut(t *testing.T) {
	const live = "uid: u, resourceVersion: '7', creationTimestamp: '2020-01-01T00:00:00Z', managedFields: [{manager: m}], "
	for name, test := range map[string]struct{ kind, given, want string }{
		"a Service's address": {
			"v1, kind: Service", "}, spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], ports: [{port: 80}]}, status: {loadBalancer: {}}", "}, spec: {ports: [{port: 80}]}",
		},
		"but a headless Service stays so": {"v1, kind: Service", "}, spec: {clusterIP: None, clusterIPs: [None]}", "}, spec: {clusterIP: None}"},
		"a provisioned volume": {
			"v1, kind: PersistentVolumeClaim",
			", finalizers: [f], annotations: {pv.kubernetes.io/bound-by-controller: 'yes', volume.kubernetes.io/selected-node: one}}, spec: {volumeName: pvc-1, storageClassName: a}",
			"}, spec: {storageClassName: a}",
		},
		"but not one that the author chose": {
			"v1, kind: PersistentVolumeClaim", ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: nfs}", "}, spec: {volumeName: nfs}",
		},
		"a Job's selector": {
			"batch/v1, kind: Job",
			", labels: {job-name: one, app: a}}, spec: {selector: {matchLabels: {controller-uid: u}}, template: {metadata: {labels: {batch.kubernetes.io/controller-uid: u, app: a}}}}",
			", labels: {app: a}}, spec: {template: {metadata: {labels: {app: a}}}}",
		},
		"a Pod's node and token": {
			"v1, kind: Pod", "}, spec: {nodeName: one, volumes: [{name: kube-api-access-x}, {name: own}], containers: [{name: a, volumeMounts: [{name: kube-api-access-x}]}]}",
			"}, spec: {volumes: [{name: own}], containers: [{name: a}]}",
		},
		"the status of a claim's template": {
			"apps/v1, kind: StatefulSet", "}, spec: {volumeClaimTemplates: [{metadata: {name: a, creationTimestamp: null}, status: {phase: Pending}}]}",
			"}, spec: {volumeClaimTemplates: [{metadata: {name: a}}]}",
		},
		"an account's token": {"v1, kind: Secret", "}, type: kubernetes.io/service-account-token, data: {token: YQ==}", "}, type: kubernetes.io/service-account-token"},
	} {
		t.Run(name, func(t *testing.T) {
			opening := "{apiVersion: " + test.kind + ", metadata: {"
			mustRender(t, opening+live+"name: one, namespace: shop"+test.given+"}", opening+"name: one, namespace: shop"+test.want+"}", nil)
		})
	}
	const written = "{apiVersion: v1, kind: Service, metadata: {name: dns, namespace: shop}, spec: {clusterIP: 10.0.0.10}}"
	mustRender(t, written, written, nil)
}

func TestWhatAControllerCreatesIsLeftOut(t *testing.T) {
	const all = `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Pod, metadata: {name: web-1-a, uid: c, ownerReferences: [{uid: b, controller: true}]}}
- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-1, uid: b, ownerReferences: [{uid: a, controller: true}]}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, uid: a, ownerReferences: [{uid: absent, controller: true}]}}`
	if _, warnings := mustRender(t, all, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}", nil); len(warnings) != 2 || !warnings.Has(diag.NotConverted) {
		t.Errorf("want a warning for each of the two, got %v", warnings)
	}
}

func TestBadInputIsRefusedAtItsLine(t *testing.T) {
	for manifests, want := range map[string]struct {
		code diag.Code
		line int
	}{
		"{apiVersion: v1, kind: List, items: []}":                                                                          {diag.InvalidArgument, 0},
		"\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: [b]}":                                              {diag.FieldType, 2},
		"apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}":                                                          {diag.InvalidTemplate, 1},
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: " + strings.Repeat("x", 4<<20) + "}":              {diag.LimitExceeded, 0},
		"{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {a: \"e\\u0301\"}}, stringData: {password: abc}}": {diag.InvalidText, 0},
	} {
		result, problems := converted(t, manifests)
		if result.HCL != "" || len(problems) == 0 || problems[0].Code != want.code || problems[0].Place.Line != want.line {
			t.Errorf("%.80q: want %s at line %d, got %.300v", manifests, want.code, want.line, problems.Err())
		}
	}
}

func TestANameComesFromTheFile(t *testing.T) {
	for path, want := range map[string]string{
		"deploy/Web_App.yaml": "web-app WebApp", "01-db.yml": "db Db", "-": "app App", "ü.json": "app App", strings.Repeat("a", 64): "app App",
	} {
		if name := NameFor(path); name+" "+kindFor(name) != want {
			t.Errorf("%s gives %s and %s, want %s", path, name, kindFor(name), want)
		}
	}
}
