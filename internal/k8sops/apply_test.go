package k8sops_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

const webApp = `
generated_crd: delete-when-unused
schema: {image: 'string | default="web:1"', expose: "boolean | default=true", names: '[]string | default=["a", "b"]'}
status: {available: "${deployment.status.availableReplicas}", address: "${service.spec.clusterIP}", image: "${schema.spec.image}"}
resources:
	deployment:
		template:
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: "${schema.metadata.name}"}
			spec:
				replicas: 1
				selector: {matchLabels: {app: web}}
				template:
					metadata: {labels: {app: web}}
					spec: {containers: [{name: web, image: "${schema.spec.image}", ports: [{containerPort: 80}], resources: {limits: {cpu: 1000m}}}]}
	service:
		include_when: ["${schema.spec.expose}"]
		template:
			apiVersion: v1
			kind: Service
			metadata: {name: "${deployment.metadata.name}"}
			spec: {selector: "${deployment.spec.selector.matchLabels}", ports: [{port: 80}]}
	config:
		for_each: [{label: "${schema.spec.names}"}]
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${label}"}, data: {address: "${service.spec.clusterIP}"}}
`

// configMaps defines a ConfigMap for each "ID: OPTIONS", named after its id.
func configMaps(entries ...string) string {
	var text strings.Builder
	text.WriteString("schema: {data: 'map[string]string | default={\"mode\": \"a\"}'}\nresources:\n")
	for _, entry := range entries {
		id, options, _ := strings.Cut(entry, ":")
		fmt.Fprintf(&text, "  %s: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: '${schema.spec.data}'}, %s}\n", id, id, options)
	}
	return text.String()
}

func TestAnInstanceIsCreatedUpdatedPrunedAndDeleted(t *testing.T) {
	onBothTargets(t, func(_ *testing.T, f *fixture) {
		f.define(webApp)
		f.equal("dry run", diag.List(nil), f.dryRun("{}", "deployment", "service", "config", artifact.InstanceID))
		result := f.apply("{}")
		address := f.Get("Service", "app").Field(".spec.clusterIP")
		f.Get("ConfigMap", "b").MustHave(".data.address", address)
		f.equal("phase", artifact.PhaseReady, result.Phase)
		f.Get("Deployment", "app").MustHave(".status.availableReplicas", "1")
		f.equal("status", map[string]any{"address": address, "available": int64(1), "image": "web:1"}, result.Status)
		f.equal("refreshed status", result.Status, f.refresh().Status)
		f.mustBeQuiet("{}")

		ctx, executor := f.start()
		const next = "spec: {image: 'web:2', expose: false}"
		var changes []string
		for _, change := range must(executor.Diff(ctx, f.compile(next), k8sops.DiffOptions{Caller: f.options.Caller}))(f) {
			if change.Node != artifact.InstanceID {
				changes = append(changes, change.Ref.Name+" "+string(change.Action))
			}
		}
		f.equal("diff", []string{"app updated", "a deleted", "b deleted", "app deleted"}, changes)

		f.equal("address", nil, f.apply(next).Status["address"])
		f.Get("Deployment", "app").MustHave(".status.observedGeneration", "2")
		f.MustBeGone("Service", "app")
		f.MustBeGone("ConfigMap", "a")
		listed := must(executor.List(ctx, k8sops.Filter{Namespace: f.Namespace, Kind: strings.ToLower(f.kind)}))(f)
		f.equal("listed status", "web:2", listed[0].Status["image"])

		f.destroy()
		f.MustBeGone("Deployment", "app")
		f.MustBeGone("ConfigMap", f.inventory())
		f.equal("found", false, f.refresh().Found)
	})
}

func TestACreateWritesEachObjectOnceAndTheInventoryTwice(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "beta: after: [alpha]"))
	f.apply("{}")
	var names []string
	for _, request := range f.proxy.Requests(faultproxy.Writes) {
		names = append(names, request.Name)
	}
	f.equal("writes", []string{f.inventory(), "alpha", "beta", f.inventory()}, names)
}

func TestAFailedChildEndsTheWaitAndAStaleOneDoesNot(t *testing.T) {
	onBothTargets(t, func(_ *testing.T, f *fixture) {
		f.define(`
generated_crd: delete-when-unused
schema: {image: string, deadline: "integer | default=600"}
resources:
	web:
		ready_when: ["${web.status.availableReplicas == 1}"]
		template:
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: web}
			spec:
				progressDeadlineSeconds: "${schema.spec.deadline}"
				selector: {matchLabels: {app: web}}
				template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "${schema.spec.image}"}]}}
`)
		result := f.refused("spec: {deadline: 1, image: "+testcluster.ImageNeverReady+"}", diag.ObjectFailed, "Deployment "+f.Namespace+"/web")
		f.equal("phase", artifact.PhaseIncomplete, result.Phase)
		f.equal("stored phase", artifact.PhaseIncomplete, f.refresh().Phase)
		f.apply("spec: {image: web}")
		f.Get("Deployment", "web").MustHave(".status.availableReplicas", "1")
		f.destroy()
	})
}

func TestATimeOutNamesWhatIsNotReadyAndWhy(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(webApp)
	const broken = "spec: {image: " + testcluster.ImageMissing + "}"
	f.options.Wait = false
	f.equal("phase", artifact.PhaseApplied, f.apply(broken).Phase)
	kube.Eventually(t, func() error {
		if pods := f.List("Pod"); len(pods) == 0 || pods[0].Field(".status.containerStatuses[0].state.waiting.reason") == "" {
			return fmt.Errorf("no Pod is waiting yet")
		}
		return nil
	})
	f.options.Wait, f.limit = true, brief
	f.refused(broken, diag.TimedOut, "Deployment "+f.Namespace+"/app", "container web")
}

func TestAReferenceWaitsForItsData(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}}")
	f.define(`
resources:
	source: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}}}
	all: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: "${schema.metadata.namespace}", selector: {matchLabels: {pick: me}}}}}
	copy: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${source.data.name}"}, data: {first: "${all[0].metadata.name}"}}}
`)
	f.limit, f.options.Wait = brief, false
	f.equal("token", "", f.refused("{}", diag.TimedOut, "${all[0].metadata.name}").Token)

	f.limit = ample
	f.options.Progress = func(event report.Event) {
		if event.Action == report.Waiting {
			f.Patch("ConfigMap", "source", "{metadata: {labels: {pick: me}}, data: {name: late}}")
		}
	}
	f.apply("{}")
	f.Get("ConfigMap", "late").MustHave(".data.first", "source")
	f.destroy()
	f.MustBeGone("ConfigMap", "late")
	f.Get("ConfigMap", "source")
}

func TestAPlanMakesItsOwnNamespaceAndKind(t *testing.T) {
	f := newFixture(t, policy.Direct)
	widget := kube.NewWidget()
	f.Client = f.In(strings.ToLower(testcluster.Unique("home")))
	f.define(configMaps("alpha"))
	f.equal("token", "", f.refused("{}", diag.NamespaceMissing, f.Namespace).Token)

	f.define(fmt.Sprintf(`
resources:
	home: {template: {apiVersion: v1, kind: Namespace, metadata: {name: "${schema.metadata.namespace}"}}}
	kinds: {manifests: %q}
	widget: {readiness: exists, template: {apiVersion: %s, kind: %s, metadata: {name: w1}}}
	note: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {uid: "${widget.metadata.uid}"}}}
`, widget.CRD, widget.APIVersion, widget.Kind))
	f.equal("dry run", diag.List(nil), f.dryRun("{}", "home", "widget", "note"))
	f.apply("{}")
	f.Get("ConfigMap", "note").MustHave(".data.uid", f.UID(widget.Kind, "w1"))
	f.mustBeQuiet("{}")
	f.destroy()
	f.MustBeGone("Namespace", f.Namespace)
	f.MustBeGone("CustomResourceDefinition", widget.CRDName)
}

func TestARollbackDeletesOnlyWhatTheRunCreated(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.options.Rollback = true
	f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}")
	f.define(configMaps("beta", "theirs: after: [beta]"))
	f.equal("token", "", f.refused("{}", diag.ObjectExists, "theirs").Token)
	f.MustBeGone("ConfigMap", "beta")
	f.MustBeGone("ConfigMap", f.inventory())

	f.define(configMaps("alpha", "old"))
	f.apply("{}")
	f.define(configMaps("alpha", "beta", "theirs: after: [beta]"))
	f.refused("{}", diag.ObjectExists)
	f.MustBeGone("ConfigMap", "beta")
	for _, name := range []string{"alpha", "old", "theirs"} {
		f.Get("ConfigMap", name)
	}
}

func TestACancelledRunKeepsAndRecordsWhatItDid(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "beta: after: [step]") + "  step: {hook: {command: [migrate]}, after: [alpha]}")
	f.refused("{}", diag.HookFailed)
	f.MustBeGone("ConfigMap", "alpha")

	ctx, executor := f.start()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f.options.Rollback = true
	f.options.RunHook = func(context.Context, string, policy.Hook) error {
		cancel()
		return ctx.Err()
	}
	result, problems := executor.Apply(ctx, f.plan, f.options)
	f.mustReport(problems, diag.SeverityError, diag.Interrupted)
	f.equal("done", []string{"alpha"}, result.Done)
	f.options.Token = result.Token
	f.equal("objects", 1, len(f.refresh().Objects))
	f.destroy()
	f.MustBeGone("ConfigMap", "alpha")
}

func TestALostReplyOrAnUnreadyWebhookIsGotOver(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	lost := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Verb("create"), faultproxy.Named("alpha")), Times: 1, Fault: faultproxy.LostReply})
	webhook := f.Webhook("configmaps", func(*unstructured.Unstructured) error { return nil })
	webhook.SetDown(true)
	var actions []report.Action
	f.options.Progress = func(event report.Event) {
		webhook.SetDown(false)
		actions = append(actions, event.Action)
	}
	f.apply("{}")
	f.equal("lost replies", 1, lost.Hits())
	f.equal("events", []report.Action{report.Waiting, report.Created, report.Ready}, actions)
}

func TestAnInstanceRefusesAnotherDefinition(t *testing.T) {
	f := newFixture(t, policy.KRO)
	f.define("generated_crd: delete-when-unused\n" + configMaps("alpha"))
	earlier := f.composition
	f.define("generated_crd: delete-when-unused\n" + configMaps("alpha", "beta"))
	f.composition = earlier
	f.equal("token", "", f.refused("{}", diag.GraphMismatch).Token)
	f.options.Token = "never-stored"
	f.destroy()
	f.options.Token = ""
	f.refused("{}", diag.ObjectMissing, "Apply the composition first")
}

func TestAGraphWithAMissingKindSaysSo(t *testing.T) {
	f := newFixture(t, policy.KRO)
	widget := kube.NewWidget()
	definition := f.capture(fmt.Sprintf("resources: {w: {template: {apiVersion: %s, kind: %s, metadata: {name: w}}}}", widget.APIVersion, widget.Kind))
	f.options.Rollback = true
	ctx, executor := f.start()
	result, problems := executor.Apply(ctx, definition, f.options)
	f.mustReport(problems, diag.SeverityError, diag.KindMissing, "prerequisites")
	f.equal("token", "", result.Token)
}

func TestAGraphCanUseTheKindOfAPrerequisite(t *testing.T) {
	f := newFixture(t, policy.KRO)
	widget := kube.NewWidget()
	f.define(fmt.Sprintf(`
generated_crd: delete-when-unused
prerequisites: [%q]
resources: {w: {readiness: exists, template: {apiVersion: %s, kind: %s, metadata: {name: w}}}}
`, widget.CRD, widget.APIVersion, widget.Kind))
	f.apply("{}")
	f.Get(widget.Kind, "w")
	f.destroy()
	f.MustBeGone("CustomResourceDefinition", widget.CRDName)
}

func TestWhatReadsAnInactiveSelectionIsPruned(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
schema: {count: "boolean | default=true"}
resources:
	all:
		include_when: ["${schema.spec.count}"]
		external_ref: {apiVersion: v1, kind: Service, metadata: {namespace: "${schema.metadata.namespace}", selector: {}}}
	total: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: total}, data: {services: "${string(size(all))}"}}}
`)
	f.apply("{}")
	f.Get("ConfigMap", "total").MustHave(".data.services", "0")
	f.apply("spec: {count: false}")
	f.MustBeGone("ConfigMap", "total")
}

func TestAnObjectThatIsNowOnlyReadIsReleased(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	f.apply("{}")
	f.define("resources: {alpha: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: alpha}}}}")
	f.apply("{}")
	f.destroy()
	f.Get("ConfigMap", "alpha").MustHave(".metadata.labels", "")
}

func TestAMissingKROAndASwitchedOffOmitSaySo(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, testcluster.Options{APIServerOnly: true, NoKRO: true, NoOmitFunction: true})
	f := fixtureOn(t, c, policy.KRO)
	definition := f.capture(`{resources: {a: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {x: "${schema.metadata.name == 'a' ? 'a' : omit()}"}}}}}`)
	ctx, executor := f.start()
	_, problems := executor.Apply(ctx, definition, f.options)
	f.mustReport(problems, diag.SeverityError, diag.KROMissing)
	f.refused("{}", diag.KROMissing)

	if err := c.StartKRO(ctx); err != nil {
		t.Fatal(err)
	}
	_, problems = executor.Apply(ctx, definition, f.options)
	f.mustReport(problems, diag.SeverityError, diag.OmitDisabled)
}
