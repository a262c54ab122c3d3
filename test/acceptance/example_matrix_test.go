package acceptance

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// exampleModule is a directory of examples/modules, and what to expect of it.
// Its texts have the names of the example, which [moduleRun.unique] changes.
type exampleModule struct {
	name, composition string
	// instance is the address of the resource that instance.yaml stands for.
	instance string
	// objects are that instance's, each as "NAMESPACE KIND NAME". The name may be a pattern.
	objects []string
	// kept are objects that a deletion leaves, and crd, if set, goes with each kind that objects gives with a group.
	kept []string
	crd  string
	// outputs is a JSON object with some of the module's outputs.
	outputs string
	// rendersOnly marks a module that has no resource.
	rendersOnly bool
	// directOnly marks one that the target kro refuses.
	directOnly bool
	standIns   standIns
	// secret gives the one sensitive input, and bindings the instance's arguments that instance.yaml cannot hold.
	secret   func(*testing.T, moduleRun) string
	bindings string
	// directYAMLRefusal is what both hosts say, if the target direct cannot be rendered.
	directYAMLRefusal string

	// prepare runs first, check whenever the objects are there, and the others under Terraform.
	prepare, check func(*testing.T, moduleRun)
	checkPlan      func(t *testing.T, plan *tfcli.Plan, address string)
	update         func(*testing.T, moduleRun, *tfcli.Workspace)
}

// standIns take the place of other providers' resources.
type standIns struct {
	config string
	oldNew []string
}

// moduleRun is one module on one target.
type moduleRun struct {
	module exampleModule
	target policy.Target
	k      *kube.Client
	id     string
}

// observed is what the first host gave, for the others to match.
type observed struct {
	digests artifact.Digests
	objects map[string]any
	secret  string
	yaml    string
}

func (m exampleModule) runEverywhere(t *testing.T, r moduleRun, seen *observed) bool {
	if m.prepare != nil {
		m.prepare(t, r)
	}
	underTerraform := r.underTerraform
	if m.rendersOnly {
		underTerraform = r.renderedByTerraform
	}
	// One after another, since equal digests need equal names. Each needs what those before it saw.
	return t.Run("terraform", func(t *testing.T) { underTerraform(t, seen) }) &&
		t.Run("standalone", func(t *testing.T) { r.standalone(t, seen) }) &&
		t.Run("yaml", func(t *testing.T) { r.asYAML(t, seen) })
}

// unique gives what is cluster-wide in an example the run's id, and sets its namespace and target.
func (r moduleRun) unique(text string) string {
	oldNew := []string{
		`"default"`, `"` + r.k.Namespace + `"`, "namespace: default", "namespace: " + r.k.Namespace,
		`= "direct"`, `= "` + string(r.target) + `"`, "--target direct", "--target " + string(r.target),
		"example.com/v1alpha1", "example.com" + r.id + "/v1alpha1", `"charts"`, `"charts` + r.id + `"`, `"tenant"`, `"tenant` + r.id + `"`,
	}
	for _, name := range []string{
		"group: example.com", "backup.example.com", "broker.example.com", "web-app", "app-with-database", "backup-operator", "chart-release", "chart-repository",
		"private-app", "scheduled-report", "acme", "globex",
	} {
		oldNew = append(oldNew, name, name+r.id)
	}
	return strings.NewReplacer(oldNew...).Replace(text)
}

// workspace copies the module to dir, in a new workspace. It also binds the run's client to t.
func (r *moduleRun) workspace(t *testing.T, dir string) *tfcli.Workspace {
	t.Helper()
	r.k = r.k.For(t)
	w := tfcli.New(t, cliFor(r.target))
	r.copyTo(t, w, dir)
	return w
}

func (r moduleRun) copyTo(t *testing.T, w *tfcli.Workspace, dir string) {
	t.Helper()
	root, err := toolchain.Root()
	if err != nil {
		t.Fatal(err)
	}
	source := filepath.Join(root, "examples", "modules", r.module.name)
	if err := fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			w.Write(path.Join(dir, name), r.unique(fileText(t, filepath.Join(source, name))))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

// excerpt returns the group of a pattern that must match in one of the module's files.
func (r moduleRun) excerpt(t *testing.T, file, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.unique(exampleFile(t, path.Join("modules", r.module.name, file))))
	if match == nil {
		t.Fatalf("want %s in %s", pattern, file)
	}
	return match[1]
}

// rootModule calls the module as its usage/main.tf does, and returns the call's name.
func (r *moduleRun) rootModule(t *testing.T) (*tfcli.Workspace, string) {
	t.Helper()
	w, call := r.workspace(t, "module"), r.excerpt(t, "usage/main.tf", `module "(\w+)"`)
	w.Config(w.Read("module/usage/main.tf")+r.module.standIns.config, append([]string{`"../"`, `"./module"`}, r.module.standIns.oldNew...)...)
	w.Write("outputs.tf", fmt.Sprintf(`output "all" { value = module.%s }`, call))
	return w, call
}

// command returns the README's command line, with another verb.
func (r moduleRun) command(t *testing.T, verb string) []string {
	t.Helper()
	line := r.excerpt(t, "README.md", "(?s)```sh\ntypekro \\w+ (.*?)```")
	return append([]string{verb}, strings.Fields(strings.NewReplacer("\\\n", "", "'", "").Replace(line))...)
}

func (r moduleRun) underTerraform(t *testing.T, seen *observed) {
	m, address := r.module, r.unique(r.module.instance)
	w, call := r.rootModule(t)
	w.Connect(cluster.Shared(t).Config())
	if m.checkPlan != nil {
		plan := w.Plan()
		m.checkPlan(t, plan, address)
		w.Apply(plan.File)
	} else {
		mustNotWarn(t, w.Apply())
	}
	state := w.Resource(address)
	seen.digests = digestsInState(state)
	if m.secret != nil {
		seen.secret = m.secret(t, r)
		if strings.Contains(fmt.Sprintf("%v %s", state.Attributes, state.Private), seen.secret) {
			t.Error("the secret is in the instance's state")
		}
	}
	r.mustMatch(t, seen)
	mustHaveJSON(t, w.Output("all").(map[string]any), r.unique(m.outputs))
	r.renderInAQuietPlan(t, w, call, seen)
	if m.update != nil {
		m.update(t, r, w)
	}
	w.Destroy()
	r.mustBeGone(t)
}

func digestsInState(state tfcli.Resource) artifact.Digests {
	text := func(name string) string { return state.Attributes[name].(string) }
	return artifact.Digests{
		SemanticContent: text("semantic_content_digest"), PlanIdentity: text("plan_identity_digest"), CompiledArtifact: text("compiled_artifact_digest"),
	}
}

// renderInAQuietPlan renders the module's composition, in an apply that must change no resource.
func (r moduleRun) renderInAQuietPlan(t *testing.T, w *tfcli.Workspace, call string, seen *observed) {
	t.Helper()
	w.Var("secret", seen.secret)
	w.Write("render.tf", fmt.Sprintf(`
variable "secret" { type = string }
locals {
  manifest = yamldecode(file("module/instance.yaml"))
  instance = merge(local.manifest.metadata, { spec = try(local.manifest.spec, null) }, { %s })
}
output "yaml" { value = provider::typekro::render(module.%s.composition, local.instance, { allow_plaintext_secrets = true }) }
`, r.module.bindings, call))
	defer w.Write("render.tf", "")
	if refusal := r.yamlRefusal(); refusal != "" {
		w.PlanFails(refusal)
		w.Write("render.tf", "")
		w.MustBeQuiet()
		return
	}
	w.Apply().MustSay("0 added, 0 changed, 0 destroyed")
	seen.yaml = w.Output("yaml").(string)
}

func (r moduleRun) yamlRefusal() string {
	if r.target == policy.Direct {
		return r.module.directYAMLRefusal
	}
	return ""
}

func (r moduleRun) renderedByTerraform(t *testing.T, seen *observed) {
	w, _ := r.rootModule(t)
	nobody := faultproxy.Unreachable(t)
	w.ConnectAmbient(nobody.Config())
	w.Apply()
	outputs := w.Output("all").(map[string]any)
	sales := func(output string) string { return outputs[output].(map[string]any)["sales"].(string) }
	seen.yaml = strings.TrimPrefix(outputs["definition"].(string)+"---\n"+sales("instances"), "---\n")
	seen.digests.CompiledArtifact = sales("digests")
	if requests := nobody.Requests(); len(requests) > 0 {
		t.Errorf("want no request, got %v", requests)
	}
}

// standaloneWorkspace has the module's files at its top, and the secret where the READMEs have it.
func (r *moduleRun) standaloneWorkspace(t *testing.T, seen *observed) *tfcli.Workspace {
	w := r.workspace(t, ".")
	w.ConnectAmbient(cluster.Shared(t).Config())
	w.Setenv("PASSWORD", seen.secret)
	w.Setenv("TOKEN", seen.secret)
	return w
}

func (r moduleRun) standalone(t *testing.T, seen *observed) {
	w := r.standaloneWorkspace(t, seen)
	deploy := w.Standalone(r.command(t, "deploy")...).MustSucceed()
	r.mustMatch(t, seen)

	var status struct{ Item artifact.Digests }
	shown := w.Standalone("status", "-i", "instance.yaml", "-o", "json").MustSucceed()
	shown.Decode(&status)
	if r.module.rendersOnly {
		status.Item.SemanticContent, status.Item.PlanIdentity = "", ""
	}
	if diff := cmp.Diff(seen.digests, status.Item); diff != "" {
		t.Errorf("the digests differ (-terraform +standalone):\n%s", diff)
	}
	if seen.secret != "" {
		deploy.MustNotSay(seen.secret)
		shown.MustNotSay(seen.secret)
	}

	w.Standalone("delete", "-i", "instance.yaml").MustSucceed()
	w.Standalone("delete", "composition/"+r.module.composition+r.id, "--ignore-not-found").MustSucceed()
	r.mustBeGone(t)
}

// asYAML requires the same text of both hosts, and applies it as a GitOps tool would.
func (r moduleRun) asYAML(t *testing.T, seen *observed) {
	w := r.standaloneWorkspace(t, seen)
	rendered := w.Standalone(append(r.command(t, "render"), "--allow-plaintext-secrets")...)
	if refusal := r.yamlRefusal(); refusal != "" {
		rendered.MustFail(refusal)
		return
	}
	if diff := cmp.Diff(seen.yaml, rendered.MustSucceed().Stdout); diff != "" {
		t.Fatalf("the YAML differs (-terraform +standalone):\n%s", diff)
	}
	// KRO has that function only behind a feature gate, which an example must not need.
	rendered.MustNotSay("omit()")
	applyDocuments(t, r.k, seen.yaml)
	kube.Eventually(t, func() error {
		_, err := r.liveObjects(t, seen.secret)
		return err
	})
	r.mustMatch(t, seen)
}
