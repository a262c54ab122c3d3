package cli

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

const appFile = `name: app
kind: App
revision: "1"
schema:
  tag: string | default=latest
  size: integer | default=1
  ratio: float
  debug: boolean
  ports: "[]integer"
  labels: map[string]string
  db: {name: string}
  extra: object
inputs:
  password: {sensitive: true}
  image: {artifact: {outputs: [ref]}}
resources:
  login:
    template: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "${inputs.password}", image: "${inputs.image.ref}"}}
`

// canary is a secret, or what a user has typed in the place of one.
const canary = "hunter2"

// inExampleDirectory gives the commands their files. No test here gets as far as a cluster.
func inExampleDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"app.yaml":    appFile,
		"one.yaml":    "apiVersion: kro.run/v1alpha1\nkind: App\nmetadata: {name: one, namespace: shop}\nspec:\n  ports: [1, 2]\n",
		"other.yaml":  "apiVersion: kro.run/v1alpha1\nkind: Other\nmetadata: {name: one}\n",
		"bad.yaml":    "apiVersion: kro.run/v1alpha1\nkind: App\nmetadata: {name: one}\nspec:\n  size: many\n",
		"line.txt":    canary + "\n",
		"binary.dat":  "\xff\xfe\xfd",
		"staging.yml": "revision: staged\n",
		"shared.yaml": `resources: {db: {singleton: main, composition: {name: db, kind: DB, revision: "1", resources: {seed: {hook: {command: [seed, all]}}}}}}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func execute(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	code = Run(t.Context(), Process{
		Args: append([]string{"/bin/tk"}, args...), Environment: []string{"PASSWORD=" + canary, "EMPTY="},
		Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errOut, Version: "1.2.3",
	})
	return code, out.String(), errOut.String()
}

func TestEachCommandNamesAKubeconfigThatIsMissing(t *testing.T) {
	inExampleDirectory(t)
	for _, command := range []string{"list", "list -n shop", "status app/one -n shop", "delete app/one -n shop"} {
		code, _, stderr := execute(t, "", append(strings.Fields(command), "--kubeconfig", "missing")...)
		if code != 1 || !strings.Contains(stderr, "CONNECTION_FAILED") || !strings.Contains(stderr, "no kubeconfig at missing") {
			t.Errorf("%s exits with %d: %s", command, code, stderr)
		}
	}
}

func TestSetIsTypedByTheSchema(t *testing.T) {
	inExampleDirectory(t)
	for _, test := range []struct{ flag, assignment, field, want string }{
		{"--set", "tag=1.10", "tag", `"1.10"`},
		{"--set", "tag=", "tag", `""`},
		{"--set", "tag=null", "tag", `"null"`},
		{"--set", `tag=a,b="c" #${d}`, "tag", `"a,b=\"c\" #${d}"`},
		{"--set", "size=010", "size", `10`},
		{"--set", "size=9007199254740993", "size", `9007199254740993`},
		{"--set", "size=null", "size", `1`},
		{"--set", "ratio=0.5", "ratio", `0.5`},
		{"--set", "debug=true", "debug", `true`},
		{"--set", "ports=[80, 443]", "ports", `[80,443]`},
		{"--set", "ports[1]=5", "ports", `[1,5]`},
		{"--set", "ports[2]=3", "ports", `[1,2,3]`},
		{"--set", `labels["a.b/c=d"]=true`, "labels", `{"a.b/c=d":"true"}`},
		{"--set", "db.name=007", "db", `{"name":"007"}`},
		{"--set", "extra.a.b=7", "extra", `{"a":{"b":7}}`},
		{"--set-file", "tag=staging.yml", "tag", `"revision: staged\n"`},
	} {
		code, stdout, stderr := execute(t, "", "plan", "-f", "app.yaml", "-i", "one.yaml", "-o", "json", test.flag, test.assignment)
		planned, err := plan.DecodePlan([]byte(stdout))
		if code != 0 || err != nil {
			t.Errorf("%s: %v\n%s", test.assignment, err, stderr)
			continue
		}
		if got, _ := json.Marshal(planned.Spec.Get(test.field).JSON()); string(got) != test.want {
			t.Errorf("%s: got %s, want %s", test.assignment, got, test.want)
		}
	}
}

func TestABadCommandLineIsRefusedWithItsCause(t *testing.T) {
	inExampleDirectory(t)
	const plans, renders = "plan -f app.yaml -i one.yaml ", "render -f app.yaml -i one.yaml --artifact image.ref=x --allow-plaintext-secrets "
	for line, want := range map[string]string{
		"deplyo":                                             "Did you mean this?\n   deploy",
		"inspect":                                            "no composition is given",
		"inspect -f absent.yaml":                             "cannot read absent.yaml: no such file",
		"inspect -f .":                                       "is a directory",
		"inspect -f app.yaml " + canary:                      "no operand",
		"inspect -f app.yaml -o yaml":                        "use one of: text, json",
		"inspect -f app.yaml -f one.yaml":                    "Give an instance with -i",
		"inspect -f " + os.DevNull:                           "the file is empty",
		"plan -f app.yaml -i " + os.DevNull:                  "the file is empty",
		"plan -f app.yaml":                                   "no instance is given",
		"plan -f - -i -":                                     "can be read only once",
		"plan -f app.yaml -i other.yaml":                     "at other.yaml:2:7",
		"plan -f app.yaml -i bad.yaml":                       "  5 |   size: many\n    |         ^\n",
		plans + "-i bad.yaml":                                "it takes one file",
		plans + "-n elsewhere":                               `namespace is "shop", and --namespace is "elsewhere"`,
		plans + "--set size":                                 "is not PATH=VALUE",
		plans + "--set size=1.5":                             "must be of type integer",
		plans + "--set size=":                                "must be of type integer",
		plans + "--set size=99999999999999999999":            "does not fit in 64 bits",
		plans + "--set sise=1":                               `Did you mean "size"?`,
		plans + "--set ports[5]=1":                           "would leave a gap",
		plans + "--set ports[*]=1":                           "neither a key nor an index",
		plans + "--set ports.a=1":                            "a list has no a",
		plans + "--set-file tag=binary.dat":                  "not UTF-8",
		plans + "--secret-version pasword=1":                 `Did you mean "password"?`,
		"compile -f app.yaml -i one.yaml":                    "--artifact INPUT.OUTPUT=VALUE",
		"compile -f app.yaml -i one.yaml --artifact image=x": "is not INPUT.OUTPUT=VALUE",
		"compile -f app.yaml -i one.yaml --apply-override login.stratgy=replace":   `Did you mean "strategy"?`,
		"render -f app.yaml -i one.yaml --artifact image.ref=x":                    "--allow-plaintext-secrets",
		"render -f app.yaml -i one.yaml --secret-env password=PASSWORD":            "may not be written",
		renders + "--secret-env password=" + canary:                                "empty or not set",
		renders + "--secret-env password=EMPTY":                                    "empty or not set",
		renders + "--secret-file password=" + canary:                               "no such file",
		renders + "--secret-file " + canary:                                        `The sensitive inputs are "password"`,
		renders + "--secret-file password=binary.dat":                              "not UTF-8",
		renders + "--secret-file password=line.txt --secret-env password=PASSWORD": "given twice",
		"deploy -f app.yaml --timeout -1s":                                         "give a duration",
		"delete":                                                                   "name one instance",
		"completion zhs":                                                           "name one of these shells",
		"inspect -f one.yaml":                                                      "Give an instance with -i",
		plans + "--name=":                                                          "it is empty",
		plans + "--revision=":                                                      "it is empty",
		"plan -f app.yaml --name one --instance=":                                  "it is empty",
		"compile -f app.yaml -i one.yaml --field-manager=":                         "it is empty",
		"bootstrap render --flux-installation external --flux-manifest=":           "it is empty",
		"bootstrap render --flux-installation external --flux-version v2.7.5":      "--flux-version has no effect",
		"list app/one":                             "takes a kind",
		"delete shop":                              "Write KIND/NAME",
		"delete app/one app/two":                   "does not name one",
		"delete app/one -i one.yaml":               "name one instance",
		"delete kro.run/App/shop/one -n elsewhere": "Leave out --namespace",
	} {
		code, stdout, stderr := execute(t, appFile, strings.Fields(line)...)
		if code != exitFailed || stdout != "" || !strings.Contains(stderr, want) || strings.Contains(stderr, canary) {
			t.Errorf("%s: want %q and no secret, got exit code %d:\n%s%s", line, want, code, stdout, stderr)
		}
	}
}

func TestCommandsThatNeedNoCluster(t *testing.T) {
	inExampleDirectory(t)
	const renders = "render -f app.yaml --name one --artifact image.ref=x --allow-plaintext-secrets "
	const hcl = "# A comment.\ncomposition {\n  name = \"piped\"\n  kind = \"Piped\"\n}\n" +
		"resource \"note\" {\n  template = { apiVersion = \"v1\", kind = \"ConfigMap\", metadata = { name = \"note\" } }\n}\n"
	for _, test := range []struct{ line, stdin, want string }{
		{"--version", "", "1.2.3"},
		{"deploy --help", "", "tk deploy -f web.yaml"},
		{"inspect -f app.yaml --kubeconfig absent", "", "size integer default 1"},
		{"inspect -f app.yaml -f staging.yml", "", "Revision: staged"},
		{"inspect -f app.yaml -f staging.yml --revision 7", "", "Revision: 7"},
		{"inspect -f app.yaml -f shared.yaml", "", `db/seed hook ["seed","all"]`},
		{"compile -f app.yaml -f shared.yaml --name one --artifact image.ref=x", "", `db/seed run hook ["seed","all"]`},
		{"render -f app.yaml --side definition --set size=2 -i one.yaml", "", "--side definition does not use --instance, --set"},
		{"inspect -f -", hcl, "Composition: piped"},
		{"plan -f - --name two -n there", appFile, "Instance: there/two"},
		{"plan -f app.yaml -i one.yaml --name two", "", "Instance: shop/two"},
		{"plan -f app.yaml -i -", `{"apiVersion": "kro.run/v1alpha1", "kind": "App", "metadata": {"name": "a", "namespace": ""}}`, "Instance: default/a"},
		{"compile -f app.yaml --name one --artifact image.ref=x --target kro", "", "login observe graph-child Secret"},
		{"compile -f app.yaml --name one --artifact image.ref=x --strategy replace -o json", "", `"strategy":"replace"`},
		{"graph -f app.yaml -o json", "", `"mermaid": "flowchart`},
		{"render -f app.yaml --target kro --side definition", "", "kind: ResourceGraphDefinition"},
		{renders + "--secret-env password=PASSWORD", "", "password: " + canary},
		{renders + "--secret-file password=-", "piped", "password: piped"},
		{renders + "--secret-file password=line.txt", "", "its line break is part of the secret"},
		{"__complete deploy -f app.yaml --set d", "", "db= db.name= debug= :"},
		{"__complete deploy -f app.yaml --artifact i", "", "image.ref= :"},
		{"__complete deploy -f app.yaml --secret-env p", "", "password= :"},
		{"__complete deploy -f absent.yaml --set d", "", ":6"},
		{"__complete deploy --target k", "", "kro"},
	} {
		code, stdout, stderr := execute(t, test.stdin, strings.Fields(test.line)...)
		if code != exitOK || !strings.Contains(strings.Join(strings.Fields(stdout+stderr), " "), test.want) {
			t.Errorf("%s: want %q, got exit code %d:\n%s%s", test.line, test.want, code, stdout, stderr)
		}
	}
}

func TestAFailedDiffIsNotTakenForADifference(t *testing.T) {
	inExampleDirectory(t)
	for _, line := range []string{"diff --unknown", "diff -f absent.yaml", "diff -f app.yaml -i bad.yaml -n shop"} {
		if code, _, stderr := execute(t, "", strings.Fields(line)...); code != exitDiffFailed {
			t.Errorf("%s: exit code %d:\n%s", line, code, stderr)
		}
	}
}

func TestAFailureIsJSONToo(t *testing.T) {
	inExampleDirectory(t)
	_, stdout, _ := execute(t, "", "plan", "-f", "app.yaml", "-i", "bad.yaml", "-o", "json")
	type diagnostic struct{ Code, Severity string }
	var got struct {
		Version     int
		Diagnostics []diagnostic
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || got.Version != outputVersion {
		t.Fatalf("%v:\n%s", err, stdout)
	}
	if diff := cmp.Diff([]diagnostic{{"INVALID_SPEC", "error"}}, got.Diagnostics); diff != "" {
		t.Error(diff)
	}
	if _, stdout, _ := execute(t, "", "plan", "--unknown", "-o", "json"); !json.Valid([]byte(stdout)) {
		t.Errorf("a bad flag before -o gives %q", stdout)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatIsLostIsAnError(t *testing.T) {
	var stderr strings.Builder
	code := Run(t.Context(), Process{Args: []string{"tk", "graph", "-f", "-"}, Stdin: strings.NewReader(appFile), Stdout: fullDisk{}, Stderr: &stderr})
	if code != exitFailed || !strings.Contains(stderr.String(), "no space left") {
		t.Errorf("exit code %d:\n%s", code, stderr.String())
	}
}
