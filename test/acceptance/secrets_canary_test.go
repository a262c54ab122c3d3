package acceptance

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// No label can hold a canary, so a write that tries is refused with a message that quotes it.
const (
	firstCanary  = "canary/7f3a91c2e5"
	secondCanary = "finch/d40b6e8a17f"
)

// canaryRun takes an instance through its life, and searches all that each step leaves behind.
type canaryRun struct {
	*secretsApp
	search *leakSearch
	log    func() string
	// failing says that KRO has a failure to report. It quotes the server in the instance's conditions.
	failing bool
}

func newCanaryRun(t *testing.T, target policy.Target, k *kube.Client) *canaryRun {
	t.Helper()
	a := newSecretsApp(t, cliFor(target), target, k)
	a.Var("password", firstCanary)
	return &canaryRun{secretsApp: a, log: a.Trace(), search: newLeakSearch(t,
		firstCanary, secondCanary, cluster.Shared(t).Config().BearerToken,
		databaseURL("app", firstCanary), databaseURL("web", firstCanary), databaseURL("web", secondCanary),
	)}
}

type canaryStep struct {
	name string
	run  func(*canaryRun)
}

var canarySteps = []canaryStep{
	{"create", (*canaryRun).create}, {"rejected write", (*canaryRun).rejectWrite}, {"failed expression", (*canaryRun).failExpression},
	{"update", (*canaryRun).update}, {"rotation", (*canaryRun).rotate}, {"drift", (*canaryRun).drift},
	{"import", (*canaryRun).reimport}, {"destroy", (*canaryRun).destroy},
}

// firstLeak runs the steps until one leaves a trace of a secret, and names that step.
func (c *canaryRun) firstLeak() string {
	for _, step := range canarySteps {
		c.t.Log(step.name)
		c.failing = false
		step.run(c)
		c.search.state(c.Workspace)
		c.search.text("trace log", c.log())
		if step.name != "destroy" {
			c.searchCluster()
		}
		if len(c.search.found) > 0 {
			return step.name
		}
	}
	return ""
}

func (c *canaryRun) searchCluster() {
	c.search.tree("inventory", c.k.Get("ConfigMap", c.inventoryName()).Object)
	for _, object := range slices.Concat(c.k.List("Secret"), c.k.List("Deployment")) {
		c.search.tree("metadata", object.Object["metadata"])
	}
	if c.target != policy.KRO {
		return
	}
	c.search.tree("RGD", c.k.Get(rgdKind, c.name).Object)
	instance := c.k.Get(c.kind, "shop").Object
	if status, _ := instance["status"].(map[string]any); c.failing {
		delete(status, "conditions")
	}
	c.search.tree("instance", instance)
}

// canaryFunctions reads the secret from a file, as what a function makes of an ephemeral value cannot be output.
const canaryFunctions = `
locals {
  instance = { name = "shop", secrets_wo = { password = file("password") } }
  on_kro   = { extends = typekro_composition.web, target = "kro" }
}
output "results" {
  value = join("\n", [
    provider::typekro::plan(typekro_composition.web, local.instance),
    provider::typekro::compile(typekro_composition.web, local.instance),
    provider::typekro::render(local.on_kro, local.instance),
  ])
}`

func (c *canaryRun) create() {
	c.Write("password", firstCanary)
	c.Write("functions.tf", canaryFunctions)
	plan := c.search.plan(c.Workspace)
	plan.MustSay(`password = "<sensitive>"`, `url = "<sensitive>"`, `value = "<sensitive>"`)
	c.search.output(c.Apply(plan.File))
	c.search.tree("function results", c.Output("results"))
	c.Write("functions.tf", "")
	c.mustHold("app", firstCanary)
}

func (c *canaryRun) rejectWrite() {
	c.failing = true
	c.tryWith(`secret = "$${inputs.password}"`, "")
	c.search.output(c.ApplyFails("is invalid", "Invalid value"))
}

func (c *canaryRun) failExpression() {
	c.failing = true
	c.tryWith("", `key = "$${ {'a': 'b'}[inputs.password] }"`)
	c.search.output(c.ApplyFails("EXPRESSION_FAILED", "data.key"))
}

func (c *canaryRun) update() {
	c.edit(`user = "app"`, `user = "web"`)
	c.search.output(c.Apply())
	c.mustHold("web", firstCanary)
}

func (c *canaryRun) rotate() {
	c.Var("password", secondCanary)
	c.edit(`password = "1"`, `password = "2"`)
	plan := c.search.plan(c.Workspace)
	plan.MustSay(`"password" = "1" -> "2"`)
	c.search.output(c.Apply(plan.File))
	c.mustHold("web", secondCanary)
}

// drift overwrites a secret, and pastes one into a field that holds none.
func (c *canaryRun) drift() {
	c.k.Patch("Secret", "login", "stringData: {password: "+firstCanary+"}")
	shown := `"<sensitive> (changed in the cluster)" -> "<sensitive>"`
	if c.target == policy.KRO {
		c.k.Patch(c.kind, "shop", "spec: {user: "+secondCanary+"}")
		shown = `"<sensitive>" -> "web"`
	} else {
		c.k.Patch("Deployment", "web", "spec: {template: {spec: {containers: [{name: web, image: "+secondCanary+"}]}}}")
	}
	c.ConnectAmbient(cluster.Shared(c.t).Config())
	c.search.output(c.Standalone("status", c.kind+"/shop", "-n", c.namespace, "-o", "json").MustSay("<sensitive>"))
	plan := c.search.plan(c.Workspace)
	plan.MustSay(shown)
	c.search.output(c.Apply(plan.File))
	c.mustHold("web", secondCanary)
}

func (c *canaryRun) reimport() {
	id, _ := c.Resource(shop).Attributes["id"].(string)
	c.Run("state", "rm", shop).MustSucceed()
	c.Var("password", firstCanary)
	c.search.output(c.Import(shop, id))
	c.search.state(c.Workspace)
	c.search.output(c.Apply())
	c.mustHold("web", secondCanary)
}

func (c *canaryRun) destroy() {
	c.search.output(c.Destroy())
	c.k.MustBeGone("Secret", c.pinName())
	c.k.MustBeGone("Secret", "login")
}

// The cluster's token is one of the canaries.
func TestNoSecretOrCredentialLeavesATraceFromCreateToDestroy(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		c := newCanaryRun(t, target, k)
		if step := c.firstLeak(); step != "" {
			t.Errorf("the %s left a secret in: %q", step, c.search.found)
		}
	})
}

func TestTheCanaryIsFoundWhenRedactionIsSwitchedOff(t *testing.T) {
	t.Parallel()
	c := newCanaryRun(t, policy.Direct, kube.New(t, cluster.Shared(t)))
	c.UseProvider(providerWithoutRedaction(t))
	if step := c.firstLeak(); step != "rejected write" || c.search.found["output"] == "" {
		t.Errorf("want the rejected write to leave the canary in the output, got %q in %q", step, c.search.found)
	}
}

// providerWithoutRedaction builds with one line replaced, so that no release has a switch for it.
func providerWithoutRedaction(t *testing.T) string {
	t.Helper()
	root, err := toolchain.Root()
	if err != nil {
		t.Fatal(err)
	}
	dir, original := t.TempDir(), filepath.Join(root, "internal", "k8sops", "redact", "redact.go")
	stub, overlay := filepath.Join(dir, "redact.go"), filepath.Join(dir, "overlay.json")
	mapping, err := json.Marshal(map[string]map[string]string{"Replace": {original: stub}})
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{
		stub:    replaced(t, fileText(t, original), "r.find(lower(message))", "make([]bool, len(message))"),
		overlay: string(mapping),
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path, err := toolchain.BuildProvider(t.Context(), t.TempDir(), "-overlay", overlay)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// This is the limit that the guide states, and it shows that the search sees into plans and state.
func TestASensitiveValueInSpecIsNotProtected(t *testing.T) {
	t.Parallel()
	a := newSecretsApp(t, tfcli.Tofu, policy.Direct, kube.New(t, cluster.Shared(t)))
	a.Var("password", secondCanary)
	a.Write("user", firstCanary)
	a.edit(`user = "app"`, `user = sensitive(file("user"))`)
	a.tryWith("", `user = "$${schema.spec.user}"`)
	search := newLeakSearch(t, firstCanary)
	a.Apply(search.plan(a.Workspace).File)
	search.state(a.Workspace)
	if diff := cmp.Diff([]string{"plan file", "plan text", "show -json", "state"}, slices.Sorted(maps.Keys(search.found))); diff != "" {
		t.Error(diff)
	}
}
