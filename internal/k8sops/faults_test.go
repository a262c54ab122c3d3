package k8sops_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// A run that loses every write from some point on, and whose host then saves
// nothing, is one that was killed there.
func TestARunKilledAtAnyWriteLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"create", "resume", "update"} {
		for position := range 4 {
			t.Run(fmt.Sprint(operation, position), func(t *testing.T) {
				f := newFixture(t, policy.Direct)
				if operation != "create" {
					f.define(configMaps("alpha", "old"))
					f.apply("{}")
				}
				killed := *f
				killed.proxy = faultproxy.New(t, f.proxy.Config())
				killed.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Skip: position, Fault: faultproxy.Forbidden})
				if operation == "resume" {
					f.forgetUnfinished()
					killed.options.Token = ""
				}
				killed.define(configMaps("alpha", "beta: after: [alpha]"))
				if result, problems := killed.try("spec: {data: {mode: b}}"); !problems.HasErrors() || result.Phase != artifact.PhaseIncomplete {
					t.Fatalf("the run ended %s, with %v", result.Phase, problems)
				}

				f.define(configMaps("alpha", "gamma"))
				f.apply("{}")
				f.mustBeQuiet("{}")
				f.Get("ConfigMap", "alpha").MustHave(".data.mode", "a")
				f.MustBeGone("ConfigMap", "beta")
				f.MustBeGone("ConfigMap", "old")
				f.destroy()
				f.equal("objects left", 0, len(f.List("ConfigMap", ownership.ManagedLabel)))
			})
		}
	}
}

// interrupt applies with a fault, and forgets the result as a killed host does.
func (f *fixture) interrupt(composition string, rules ...faultproxy.Rule) {
	f.t.Helper()
	killed := *f
	killed.proxy = faultproxy.New(f.t, f.proxy.Config())
	for _, rule := range rules {
		killed.proxy.Inject(rule)
	}
	killed.define(composition)
	if _, problems := killed.try("{}"); !problems.HasErrors() {
		f.t.Fatal("the run never met its fault")
	}
}

// onceWritten loses the reply to an object's write, and refuses all that the filter matches from then on.
func onceWritten(name string, filter faultproxy.Match) []faultproxy.Rule {
	var written atomic.Bool
	return []faultproxy.Rule{
		{Match: func(r faultproxy.Request) bool { return written.Load() && filter(r) }, Fault: faultproxy.Forbidden},
		{Match: func(r faultproxy.Request) bool { return r.IsWrite() && r.Name == name && !written.Swap(true) }, Fault: faultproxy.LostReply},
	}
}

func TestACreateKeepsItsTokenWhileItsInventoryMayExist(t *testing.T) {
	t.Parallel()
	for name, refused := range map[string]faultproxy.Match{
		"all is refused":    func(faultproxy.Request) bool { return true },
		"reads are refused": func(r faultproxy.Request) bool { return !r.IsWrite() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(configMaps("alpha"))
			inventory := f.compile("{}").Owner.InventoryRef().Name
			for _, rule := range onceWritten(inventory, refused) {
				f.proxy.Inject(rule)
			}
			f.equal("has a token", true, f.refused("{}", diag.Forbidden).Token != "")
			f.Get("ConfigMap", inventory).MustHave(".metadata.name", inventory)

			f.proxy.Reset()
			f.destroy()
			f.MustBeGone("ConfigMap", inventory)
		})
	}
}

func TestAHomeWhoseReplyWasLostIsDeleted(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Client = f.In(strings.ToLower(testcluster.Unique("home")))
	f.define(`resources: {home: {template: {apiVersion: v1, kind: Namespace, metadata: {name: "${schema.metadata.namespace}"}}}}`)
	for _, rule := range onceWritten(f.Namespace, faultproxy.Writes) {
		f.proxy.Inject(rule)
	}
	f.equal("has a token", true, f.refused("{}", diag.Forbidden).Token != "")
	f.Get("Namespace", f.Namespace).MustHave(".status.phase", "Active")

	f.proxy.Reset()
	f.destroy()
	f.MustBeGone("Namespace", f.Namespace)
}

func TestACreateThatWasPlainlyRefusedHasNoToken(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	first := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Times: 1, Fault: faultproxy.Forbidden})
	f.proxy.Inject(faultproxy.Rule{Match: func(faultproxy.Request) bool { return first.Hits() > 0 }, Fault: faultproxy.Forbidden})
	f.equal("token", "", f.refused("{}", diag.Forbidden).Token)
}

func TestWhatAnUnrecordedWriteAddedGoesWhenItLeavesTheDefinition(t *testing.T) {
	t.Parallel()
	const app = `
resources:
	theirs: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}}
	app: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: %s}}
`
	ends := map[string]faultproxy.Match{"killed": faultproxy.All(), "failed": faultproxy.Named("app")}
	writes := map[string]struct{ name, data string }{
		"a field":             {"app", "{kept: a, added: b}"},
		"keys from live data": {"app", `"${theirs.data}"`},
		"a live name":         {`"${theirs.data.kept + 'pp'}"`, "{kept: a, added: b}"},
	}
	for _, operation := range []string{"create", "update"} {
		for end, refused := range ends {
			for what, write := range writes {
				t.Run(fmt.Sprintf("%s %s with %s", end, operation, what), func(t *testing.T) {
					f := newFixture(t, policy.Direct)
					f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {kept: a, added: b}}")
					f.define(fmt.Sprintf(app, "app", "{kept: a}"))
					if operation == "update" {
						f.apply("{}")
					}
					f.interrupt(fmt.Sprintf(app, write.name, write.data), onceWritten("app", refused)...)
					f.Patch("ConfigMap", "app", "data: {foreign: c}").MustHave(".data.added", "b")

					f.apply("{}")
					f.equal("data", map[string]any{"kept": "a", "foreign": "c"}, f.Get("ConfigMap", "app").Object["data"])
					f.mustBeQuiet("{}")
				})
			}
		}
	}
}

func TestASecretThatAKilledRunWroteIsNeverShown(t *testing.T) {
	t.Parallel()
	const app = `
inputs: {password: {sensitive: true}}
resources:
	app: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {key: %q, note: plain}}}
`
	for _, operation := range []string{"create", "update"} {
		t.Run(operation, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.give("canary-7f3a")
			f.define(fmt.Sprintf(app, "plain"))
			if f.compile("{}"); operation == "update" {
				f.apply("{}")
			}
			// No search for the password finds it backwards.
			f.interrupt(fmt.Sprintf(app, "${inputs.password.reverse()}"), onceWritten("app", faultproxy.All())...)
			f.Patch("ConfigMap", "app", "data: {note: edited}").MustHave(".data.key", "a3f7-yranac")

			ctx, executor := f.start()
			changes := must(executor.Diff(ctx, f.plan, k8sops.DiffOptions{Caller: f.options.Caller, Secrets: f.options.Secrets}))(f)
			f.equal("the last change", "app", changes[len(changes)-1].Node)
			f.mustHide("the diff", changes, "a3f7-yranac")
			if operation == "update" {
				f.mustDrift("app data.key=<nil>", "app data.note=edited")
			}
			f.apply("{}")
			f.Get("ConfigMap", "app").MustHave(".data.key", "plain")
		})
	}
}

func TestAKilledUpdateCanBeReverted(t *testing.T) {
	t.Parallel()
	const app = `
resources:
	app:
		template:
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: app, labels: {%s}}
			spec:
				replicas: 0
				selector: {matchLabels: {app: app}}
				template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: web, env: [{name: A, value: a}, %s]}]}}
`
	for name, writesLetThrough := range map[string]int{"before its write": 1, "after its write": 2} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(fmt.Sprintf(app, "", ""))
			f.apply("{}")

			f.interrupt(fmt.Sprintf(app, "added: ours, shared: ours", "{name: B, value: b}"),
				faultproxy.Rule{Match: faultproxy.Writes, Skip: writesLetThrough, Fault: faultproxy.Forbidden})
			const names = ".spec.template.spec.containers[0].env[*].name"
			f.Patch("Deployment", "app", "metadata: {labels: {shared: theirs}}").MustHave(names, []string{"A", "A B"}[writesLetThrough-1])

			f.apply("{}")
			reverted := f.Get("Deployment", "app").MustHave(names, "A").MustHave(".metadata.labels.shared", "theirs")
			f.equal("the label that was added", "", reverted.GetLabels()["added"])
			f.mustBeQuiet("{}")
		})
	}
}
