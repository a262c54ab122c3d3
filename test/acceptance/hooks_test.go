package acceptance

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// hook is an entry of resources.
type hook map[string]any

func runs(command ...string) hook { return hook{"hook": map[string]any{"command": command}} }

func (h hook) with(edge string, ids ...string) hook {
	h[edge] = ids
	return h
}

// writeHooks writes hooks.json, which adds the hooks to the example. That named first goes before its objects.
func (s standalone) writeHooks(hooks map[string]hook) {
	if hooks["first"] != nil {
		hooks["deployment"] = hook{}.with("after", "first")
	}
	s.Write("hooks.json", jsonText(s.t, map[string]any{"resources": hooks}))
}

func (s standalone) withHooks(more ...string) []string {
	return s.on("deploy", append([]string{"-f", "hooks.json", "--allow-hooks"}, more...)...)
}

func TestHooksRunInOrderAroundTheGraphAndOnlyIfAllowed(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		kubectl, err := toolchain.Path(t.Context(), toolchain.Kubectl)
		if err != nil {
			t.Fatal(err)
		}
		observe := func() hook {
			return runs("sh", "-c", `echo "$TYPEKRO_HOOK:$("$0" get deployments -o jsonpath={..availableReplicas})" >>log`, kubectl)
		}
		s.writeHooks(map[string]hook{
			"first": observe(), "second": observe().with("after_ready", "deployment"), "last": observe().with("after", "second"),
		})
		s.exits(1, s.on("deploy", "-f", "hooks.json")...).MustSay("HOOK_NOT_ALLOWED", "--allow-hooks")
		s.k.MustBeGone("ResourceGraphDefinition.kro.run", s.name)
		s.exits(1, "status", s.shop())
		s.exits(1, s.on("diff", "-f", "hooks.json")...)
		if s.has("log") {
			t.Fatal("a hook ran without --allow-hooks")
		}

		s.exits(0, s.withHooks()...)
		if got, want := s.Read("log"), "first:\nsecond:2\nlast:2\n"; got != want {
			t.Errorf("the hooks saw %q, want %q", got, want)
		}
	})
}

func TestAHookInASingletonRunsForEachConsumerInTheSingletonsName(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		s.Write("hooks.json", jsonText(t, map[string]any{"resources": map[string]any{"cache": map[string]any{
			"singleton": "main",
			"composition": map[string]any{"name": s.name + "cache", "kind": s.kind + "Cache", "revision": "1", "resources": map[string]any{
				"store": map[string]any{"template": map[string]any{
					"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "store", "namespace": s.k.Namespace},
				}},
				"seed": runs("sh", "-c", `echo $TYPEKRO_HOOK $TYPEKRO_KIND $TYPEKRO_NAMESPACE/$TYPEKRO_NAME >>log; test ! -e fail`).with("after", "store"),
			}},
		}}}))
		s.exits(1, s.on("deploy", "-f", "hooks.json")...).MustSay("HOOK_NOT_ALLOWED", `"cache/seed"`)
		s.exits(1, s.on("render", "-f", "hooks.json")...).MustHaveError(diag.Unsupported, `"cache/seed"`)
		s.k.MustBeGone("ConfigMap", "store")

		s.exits(0, s.withHooks("--wait=false")...).MustSay("cache/seed ran")
		s.Write("fail", "")
		s.exits(1, s.withHooks("--name", "second", "--rollback")...).MustSay(`"cache/seed": sh: exit status 1 [HOOK_FAILED]`)
		s.k.Get("ConfigMap", "store")
		if got, want := s.Read("log"), strings.Repeat("cache/seed "+s.kind+"Cache typekro-singletons/main\n", 2); got != want {
			t.Errorf("the hook saw %q, want %q", got, want)
		}
		s.exits(0, "delete", s.shop())
		s.k.MustBeGone("ConfigMap", "store")
	})
}

func TestAHookHasNoShellNoSecretsAndNoEscapes(t *testing.T) {
	s := directStandalone(t)
	s.Setenv("PASSWORD", "hook-canary")
	s.writeHooks(map[string]hook{
		"words": runs("printf", `<%s>\n`, "a b", "$HOME", "; touch ran", "*", "\x1b[2J"),
		"names": runs("env"),
	})
	s.exits(0, s.withHooks("-f", "password.yaml", "--secret-env", "password=PASSWORD", "--wait=false")...).
		MustSay(`words | <a b> words | <$HOME> words | <; touch ran> words | <*> words | <\x1b[2J>`).
		MustSay("TYPEKRO_NAMESPACE="+s.k.Namespace, "TYPEKRO_NAME=shop", "TYPEKRO_KIND="+s.kind, "TYPEKRO_TARGET=direct").
		MustNotSay("hook-canary", "\x1b")
}

func TestAFailingHookStopsWhatFollows(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		s.writeHooks(map[string]hook{"first": runs("sh", "-c", "echo no database >&2; exit 3")})
		s.exits(1, s.withHooks()...).MustSay("first | no database", `"first": sh: exit status 3 [HOOK_FAILED]`)
		s.writeHooks(map[string]hook{"first": runs("./absent")})
		s.exits(1, s.withHooks()...).MustSay("./absent", "HOOK_FAILED")
		s.k.MustBeGone("Deployment", "shop")

		s.writeHooks(map[string]hook{"last": runs("false").with("after_ready", "deployment")})
		s.exits(1, s.withHooks()...).MustSay("HOOK_FAILED")
		if phase := s.status().Phase; phase != "incomplete" {
			t.Errorf("after a failed hook the phase is %q", phase)
		}
	})
}

func TestAHookAndItsChildrenEndWithTheRun(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		s.writeHooks(map[string]hook{"first": runs("sh", "-c", "sleep 300 & echo $! >pid.new; mv pid.new pid; wait")})
		run := s.StartStandalone(s.withHooks()...)
		kube.Eventually(t, func() error {
			if !s.has("pid") {
				return errors.New("the hook has not started")
			}
			return nil
		})
		run.Interrupt()
		run.Wait().MustFail("INTERRUPTED")
		pid, err := strconv.Atoi(strings.TrimSpace(s.Read("pid")))
		if err != nil {
			t.Fatal(err)
		}
		kube.Eventually(t, func() error {
			if child, err := os.FindProcess(pid); err == nil && child.Signal(syscall.Signal(0)) == nil {
				return errors.New("the hook's child is still running")
			}
			return nil
		})
		s.k.MustBeGone("Deployment", "shop")
	})
}

func TestTerraformAndYAMLTakeAHookOnlyIfItIsSatisfiedExternally(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		describe := func(satisfied bool) {
			s.Write("hooks.yaml", "resources: {mark: {hook: {command: [touch, ran], satisfied_externally: "+strconv.FormatBool(satisfied)+"}}}")
		}
		s.Config(`
resource "typekro_composition" "web" {
  extends   = yamldecode(file("web.yaml"))
  name      = NAME
  kind      = KIND
  revision  = "1"
  target    = TARGET
  resources = yamldecode(file("hooks.yaml")).resources
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = "theirs"
  namespace   = SPACE
  spec        = { image = "nginx" }
}`, "NAME", tfcli.Quote(s.name), "KIND", tfcli.Quote(s.kind), "TARGET", tfcli.Quote(string(s.target)), "SPACE", tfcli.Quote(s.k.Namespace))

		describe(false)
		s.PlanFails().MustHaveError(diag.Unsupported, "satisfied_externally")
		if refused := s.exits(1, s.on("render", "-f", "hooks.yaml")...).MustHaveError(diag.Unsupported, `"mark"`); refused.Stdout != "" {
			t.Errorf("want no YAML: %s", refused)
		}

		describe(true)
		s.Apply()
		s.k.Get("Deployment", "theirs")
		s.exits(0, s.on("render", "-f", "hooks.yaml")...).MustSay("kind: Deployment").MustNotSay("touch")
		s.exits(0, s.on("deploy", "-f", "hooks.yaml")...).MustSay("mark skipped")
		if s.has("ran") {
			t.Error("a hook ran without --allow-hooks")
		}
	})
}
