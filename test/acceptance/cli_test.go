package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// standalone is a workspace with the CLI's examples, under a name and a kind of
// their own, and a kubeconfig whose context is in the test's namespace.
type standalone struct {
	*tfcli.Workspace
	t          *testing.T
	k          *kube.Client
	target     policy.Target
	name, kind string
}

func newStandalone(t *testing.T, target policy.Target, k *kube.Client) standalone {
	t.Helper()
	s := standalone{Workspace: tfcli.New(t, tfcli.Tofu), t: t, k: k, target: target, name: cluster.Unique("web"), kind: cluster.Unique("Web")}
	own := strings.NewReplacer("name: web\nkind: Web", "name: "+s.name+"\nkind: "+s.kind, "kind: Web", "kind: "+s.kind,
		"web/shop", s.kind+"/shop", "composition/web", "composition/"+s.name)
	for _, file := range []string{"web.yaml", "shop.yaml", "password.yaml", "announce.yaml", "manifests.yaml", "tour.sh"} {
		s.Write(file, own.Replace(exampleFile(t, "cli/"+file)))
	}
	kubeconfig := cluster.WriteKubeconfig(t, cluster.Shared(t).Config())
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err == nil {
		config.Contexts[config.CurrentContext].Namespace = k.Namespace
		err = clientcmd.WriteToFile(*config, kubeconfig)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Setenv("KUBECONFIG", kubeconfig)
	return s
}

func eachStandalone(t *testing.T, test func(t *testing.T, s standalone)) {
	t.Helper()
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) { test(t, newStandalone(t, target, k)) })
}

func directStandalone(t *testing.T) standalone {
	t.Helper()
	t.Parallel()
	return newStandalone(t, policy.Direct, kube.New(t, cluster.Shared(t)))
}

// on gives the arguments of a command on the example's composition and instance.
func (s standalone) on(command string, more ...string) []string {
	return append([]string{command, "-f", "web.yaml", "-i", "shop.yaml", "--target", string(s.target)}, more...)
}

// exits runs the CLI, and requires an exit code.
func (s standalone) exits(code int, args ...string) tfcli.Result {
	s.t.Helper()
	result := s.Standalone(args...)
	if result.Code != code {
		s.t.Fatalf("want exit code %d: %s", code, result)
	}
	return result
}

func (s standalone) shop() string { return strings.ToLower(s.kind) + "/shop" }

// cliInstance is an instance in the JSON of deploy, status and list.
type cliInstance struct {
	ID, Host, Phase string
	artifact.Digests
	Status map[string]any
}

func (s standalone) status() cliInstance {
	s.t.Helper()
	var document struct{ Item cliInstance }
	s.exits(0, "status", s.shop(), "-o", "json").Decode(&document)
	return document.Item
}

func TestCLIFromDiffToDelete(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		s.exits(1, s.on("diff")...).MustSay("Deployment "+s.k.Namespace+"/shop would be created", "+ replicas: 2")
		s.k.MustBeGone("Deployment", "shop")

		var deployed struct {
			Version  int
			Instance cliInstance
		}
		s.exits(0, s.on("deploy", "-o", "json")...).MustSay("Deployment " + s.k.Namespace + "/shop ready").MustNotSay("\x1b").Decode(&deployed)
		if got := deployed.Instance; deployed.Version != 1 || got.Phase != "ready" || got.Status["available"] != 2.0 ||
			got.Status["address"] != s.k.Get("Service", "shop").Field(".spec.clusterIP") {
			t.Errorf("deploy gave %+v", deployed)
		}
		if quiet := s.exits(0, s.on("diff")...); quiet.Stdout+quiet.Stderr != "" {
			t.Errorf("want a silent diff: %s", quiet)
		}

		edit := []string{"--set", "replicas=3", "--set", "expose=false"}
		s.exits(1, s.on("diff", edit...)...).MustSay("- replicas: 2 + replicas: 3", "Service "+s.k.Namespace+"/shop would be deleted")
		s.exits(0, s.on("deploy", edit...)...).MustSay("is ready", "available: 3").MustNotSay("it does not exist")
		s.k.AwaitGone("Service", "shop")
		s.exits(0, "list").MustSay(fmt.Sprintf("%s %s shop %s standalone ready", s.k.Namespace, s.kind, s.target))
		s.exits(0, "__complete", "delete", "").MustSay(s.shop())

		if s.target == policy.KRO {
			s.exits(1, "deploy", "-f", "web.yaml", "-i", "shop.yaml").MustHaveError(diag.TargetChanged, "--target kro")
			s.exits(1, "delete", "composition/"+s.name).MustSay("blocked").MustHaveError(diag.InstancesRemain, "/shop")
		} else {
			s.k.MustBeGone("ResourceGraphDefinition.kro.run", s.name)
		}

		var deleted struct{ Deletion artifact.DeletionResult }
		s.exits(0, "delete", "-i", "shop.yaml", "-o", "json").Decode(&deleted)
		deployment := artifact.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: s.k.Namespace, Name: "shop"}
		if deleted.Deletion.Status != artifact.DeletionComplete || !slices.Contains(deleted.Deletion.Deleted, deployment) {
			t.Errorf("delete gave %+v", deleted)
		}
		s.k.MustBeGone("Deployment", "shop")
		s.exits(1, "delete", s.shop()).MustHaveError(diag.InstanceNotFound)
		s.exits(0, "delete", "composition/"+s.name, "--ignore-not-found")
		s.k.MustBeGone("ResourceGraphDefinition.kro.run", s.name)
	})
}

func TestCLIPinsSecretsAndBindsArtifacts(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		const first, second = "first-canary", "second-canary"
		s.Write("image.yaml", `
inputs: {image: {artifact: {outputs: [ref]}}}
resources: {built: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: built}, data: {ref: "${inputs.image.ref}"}}}}`)
		s.Setenv("FIRST", first)
		s.Write("second", second)
		run := func(code int, command string, more ...string) tfcli.Result {
			t.Helper()
			args := append([]string{"-f", "password.yaml", "-f", "image.yaml", "--artifact", "image.ref=app@sha256:1"}, more...)
			return s.exits(code, s.on(command, args...)...).MustNotSay(first, second, "Zmlyc3QtY2FuYXJ5", "c2Vjb25kLWNhbmFyeQ")
		}
		run(1, "deploy").MustSay("UNBOUND_INPUT", "--secret-env")
		run(0, "deploy", "--secret-env", "password=FIRST", "-o", "json")
		s.k.Get("ConfigMap", "built").MustHave(".data.ref", "app@sha256:1")

		run(0, "deploy", "--secret-file", "password=second")
		s.k.Get("Secret", "shop-login").MustHave(".data.password", "Zmlyc3QtY2FuYXJ5")
		rotation := []string{"--secret-file", "password=second", "--secret-version", "password=2"}
		run(1, "diff", rotation...).MustSay("/shop-login would be updated")
		run(0, "deploy", rotation...)
		s.k.Get("Secret", "shop-login").MustHave(".data.password", "c2Vjb25kLWNhbmFyeQ==")
	})
}

func TestCLITimesOutRollsBackOrDoesNotWait(t *testing.T) {
	eachStandalone(t, func(_ *testing.T, s standalone) {
		s.exits(0, s.on("deploy", "--side", "definition")...)
		s.writeHooks(map[string]hook{"last": runs("false").with("after_ready", "deployment")})
		s.exits(1, s.withHooks("--rollback")...).MustSay("HOOK_FAILED", "ROLLED_BACK")
		s.k.MustBeGone("Deployment", "shop")

		stuck := "image=" + cluster.ImageNeverReady
		s.exits(0, s.on("deploy", "--set", stuck, "--wait=false")...).MustSay("shop is applied")
		uid := s.k.Await("Deployment", "shop").Field(".metadata.uid")
		s.exits(1, s.on("deploy", "--set", stuck, "--side", "instance", "--timeout", "3s")...).MustSay("TIMED_OUT")
		s.k.Get("Deployment", "shop").MustHave(".metadata.uid", uid)
	})
}

func TestCLIKeepsWhatWasDoneAfterCtrlC(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		run := s.StartStandalone(s.on("deploy", "--rollback", "--set", "image="+cluster.ImageNeverReady)...)
		uid := s.k.Await("Deployment", "shop").Field(".metadata.uid")
		run.Interrupt()
		if result := run.Wait().MustFail("INTERRUPTED"); result.Code != 130 {
			t.Errorf("want exit code 130: %s", result)
		}
		if phase := s.status().Phase; phase != "incomplete" {
			t.Errorf("the phase is %q", phase)
		}
		s.exits(0, s.on("deploy")...)
		s.k.Get("Deployment", "shop").MustHave(".metadata.uid", uid)
	})
}

func TestCLIAdoptsOnlyIfToldAndShowsDriftWithoutEscapes(t *testing.T) {
	s := directStandalone(t)
	s.Write("note.yaml", `resources: {note: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: ours}}}}`)
	uid := s.k.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: theirs}}`).Field(".metadata.uid")
	s.exits(1, s.on("deploy", "-f", "note.yaml")...).MustSay("OBJECT_EXISTS", "--existing-resource patch")
	s.exits(0, s.on("deploy", "-f", "note.yaml", "--apply-override", "note.existing_resource=patch", "--field-manager", "pipeline")...).MustSay("/note adopted")
	s.k.Get("ConfigMap", "note").MustHave(".metadata.uid", uid).MustHave(`.metadata.managedFields[?(@.manager=="pipeline")].manager`, "pipeline")

	s.k.Patch("ConfigMap", "note", `data: {text: "edited\e[2J\u009b2J\u202e"}`)
	for code, commands := range [][][]string{
		{{"status", s.shop()}, {"status", s.shop(), "-o", "json"}},
		{s.on("diff", "-f", "note.yaml"), s.on("diff", "-f", "note.yaml", "-o", "json")},
	} {
		for _, args := range commands {
			s.exits(code, args...).MustSay("edited").MustNotSay("\x1b", "\u009b", "\u202e")
		}
	}
}

func TestCLIFindsAClusterScopedInstanceFromAnyNamespace(t *testing.T) {
	s := directStandalone(t)
	s.Write("global.json", fmt.Sprintf(`{"name": %q, "kind": %q, "scope": "Cluster", "revision": "1", "resources": {"note": {"template":
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note", "namespace": %q}}}}}`, s.name, s.kind, s.k.Namespace))
	s.exits(0, "deploy", "-f", "global.json", "--name", "shop")
	if id := s.status().ID; id != "kro.run/"+s.kind+"/shop" {
		t.Errorf("the id is %q", id)
	}
	s.exits(0, "list", s.kind, "-A").MustSay("- " + s.kind + " shop direct")
	s.exits(0, "list", s.kind+".kro.run", "-A").MustSay("shop direct")
	s.exits(0, "list", s.kind+".example.test", "-A").MustSay("No instances found")
	s.exits(0, "delete", s.kind, "shop")
	s.k.MustBeGone("ConfigMap", "note")
}

func TestCLIChangesAnInstanceWhoseInventoryIsLostOnlyIfForced(t *testing.T) {
	s := directStandalone(t)
	inventory := artifact.NamePrefix(s.kind) + "shop"
	s.exits(0, s.on("deploy", "--wait=false")...)
	s.k.Delete("ConfigMap", inventory)
	s.exits(1, s.on("deploy", "--wait=false")...).MustSay("--force")
	s.k.MustBeGone("ConfigMap", inventory)
	s.exits(0, s.on("deploy", "--wait=false", "--force")...)
	s.k.Delete("ConfigMap", inventory)
	s.exits(1, "delete", "-i", "shop.yaml").MustSay("--force")
	s.exits(0, "delete", "-i", "shop.yaml", "--force")
	s.k.MustBeGone("Deployment", "shop")
}

func TestCLIServesAUserWhoHasOneNamespace(t *testing.T) {
	s := directStandalone(t)
	user := cluster.Shared(t).User(t, cluster.Grant{Namespace: s.k.Namespace})
	as := func(code int, args ...string) tfcli.Result {
		t.Helper()
		return s.exits(code, append(args, "--kubeconfig", cluster.WriteKubeconfig(t, user.Config), "-n", s.k.Namespace)...)
	}
	as(0, s.on("deploy")...).MustNotSay("warning")
	as(0, "status", s.shop()).MustSay("Phase: ready").MustNotSay("warning")
	as(1, "list", "-A").MustSay("FORBIDDEN")
	as(1, "list", "--context", "absent").MustSay("absent")
	as(0, "delete", s.shop())
	s.k.MustBeGone("Deployment", "shop")
}

func TestTheTourOfTheCLIGuideRuns(t *testing.T) {
	s := directStandalone(t)
	s.Shell("sh tour.sh").MustSucceed().MustNotSay("-password", "warning:").
		MustSay("- replicas: 2 + replicas: 3", "/shop-login updated", "announce | shop", "The deletion of composition "+s.name+" is complete")
	s.k.MustBeGone("Deployment", "shop")
	s.k.MustBeGone("ResourceGraphDefinition.kro.run", s.name)
}

// has reports whether the workspace has a file.
func (s standalone) has(file string) bool {
	_, err := os.Stat(filepath.Join(s.Dir, file))
	return err == nil
}

func TestCLIPrunesTheLastPrerequisite(t *testing.T) {
	s := directStandalone(t)
	s.Write("common.yaml", "prerequisites: [{apiVersion: v1, kind: ConfigMap, metadata: {name: common, namespace: "+s.k.Namespace+"}}]")
	s.exits(0, s.on("deploy", "-f", "common.yaml")...)
	s.k.Get("ConfigMap", "common")

	s.exits(1, s.on("diff")...).MustSay("common would be deleted")
	s.exits(0, s.on("deploy")...)
	s.k.MustBeGone("ConfigMap", "common")

	s.exits(0, s.on("deploy", "-f", "common.yaml", "--side", "definition")...)
	s.k.Get("ConfigMap", "common")
	s.exits(0, s.on("deploy", "--side", "definition")...)
	s.k.MustBeGone("ConfigMap", "common")
}
