package acceptance

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestATimeOutNamesWhatIsMissingAndTheRetryKeepsEveryObject(t *testing.T) {
	a := newDirectApp(t)
	widget := a.k.InstallWidget()
	const balancer = "{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: %s}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}"
	a.instance("shop", "edge: {template: "+fmt.Sprintf(balancer, "edge", a.k.Namespace)+"}\n"+widgetEntry(widget, "pool", "", "readiness: ready-condition")+
		configMapEntry("alpha", "mode: a")+configMapEntry("late", `zone: "${pool.status.zone}"`), directShortTimeouts)
	// A composition's prerequisites are resumed by the same rules.
	a.Config(fmt.Sprintf(`resource "typekro_composition" "base" {
  name          = %q
  kind          = "Base"
  revision      = "1"
  target        = "direct"
  prerequisites = [%q]
  resources     = yamldecode(%q)
  %s
}`, cluster.Unique("base"), fmt.Sprintf(balancer, "gateway", a.k.Namespace), configMapEntry("unused", ""), directShortTimeouts))
	a.ApplyFails().MustHaveError(diag.TimedOut, "Service "+a.k.Namespace+"/edge", "address").
		MustHaveError(diag.TimedOut, "/gateway").
		MustHaveError(diag.TimedOut, "/pool", "Ready").
		MustHaveError(diag.TimedOut, "${pool.status.zone}")
	unchanged := a.remember("Service/edge", "Service/gateway", widget.Kind+"/pool", "ConfigMap/alpha")
	a.mustEqual("the composition", "tainted", a.Resource("typekro_composition.base").Status)

	for _, name := range []string{"edge", "gateway"} {
		a.k.SetStatus("Service", name, "loadBalancer: {ingress: [{hostname: lb.example.test}]}")
	}
	a.k.SetStatus(widget.Kind, "pool", `{zone: north, conditions: [{type: Ready, status: "True"}]}`)
	a.edit("shop.tf", directShortTimeouts, "")
	a.edit("main.tf", directShortTimeouts, "")
	a.Apply().MustNotSay("OBJECT_EXISTS")
	unchanged()
	a.k.Get("ConfigMap", "late").MustHave(".data.zone", "north")
	a.Destroy()
	a.mustEqual("Services left", 0, len(a.k.List("Service")))
}

func TestAFailedRolloutIsNotGreenUntilItsPodsAreReady(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", workloadEntry("Deployment", "web", "replicas: 1", "image: good"))
	a.Apply()
	unchanged := a.remember("Deployment/web")
	a.instance("shop", workloadEntry("Deployment", "web", "replicas: 1", "image: "+cluster.ImageMissing), directShortTimeouts)
	a.ApplyFails().MustHaveError(diag.TimedOut, "Deployment "+a.k.Namespace+"/web")

	kube.Eventually(t, func() error {
		for _, pod := range a.k.List("Pod") {
			if pod.Field(".status.containerStatuses[0].state.waiting.reason") != "" {
				a.k.Apply(fmt.Sprintf("{apiVersion: v1, kind: Event, metadata: {name: pull}, type: Warning, reason: Failed, message: the registry has no such tag, "+
					"involvedObject: {kind: Pod, namespace: %s, name: %s, uid: %s}}", a.k.Namespace, pod.GetName(), pod.GetUID()))
				return nil
			}
		}
		return errors.New("no Pod is waiting")
	})
	a.ApplyFails("will be updated in-place").MustHaveError(diag.TimedOut, "/web", "container main", "Pod web-", "the registry has no such tag")

	a.k.ReleasePods("app=web")
	a.edit("shop.tf", directShortTimeouts, "")
	a.Apply()
	unchanged()
	a.k.Get("Deployment", "web").MustHave(".status.observedGeneration", "2").MustHave(".status.updatedReplicas", "1").MustHave(".status.replicas", "1")
}

// The instances have the default ten minutes, which is longer than a run is given.
func TestWhatCanNeverSucceedEndsTheWaitAtOnce(t *testing.T) {
	a := newDirectApp(t)
	widget := a.k.InstallWidget()
	a.instance("job", jobEntry("migrate", cluster.ImageFails))
	a.instance("rollout", workloadEntry("Deployment", "web", "progressDeadlineSeconds: 1", "image: "+cluster.ImageNeverReady))
	a.instance("release", widgetEntry(widget, "chart", "", "readiness: flux"))
	a.instance("reference", widgetEntry(widget, "pool", "")+configMapEntry("copy", `zone: "${pool.stauts.zone}"`))
	run := a.StartApply()
	a.k.Await(widget.Kind, "chart")
	a.k.SetStatus(widget.Kind, "chart", `{observedGeneration: 1, conditions: [{type: Stalled, status: "True", reason: RetriesExceeded, message: the upgrade failed twice}]}`)
	run.Wait().MustFail().MustHaveError(diag.ObjectFailed, "/migrate", "code").
		MustHaveError(diag.ObjectFailed, "/web", "progress").
		MustHaveError(diag.ObjectFailed, "/chart", "the upgrade failed twice").
		MustHaveError(diag.UnknownField, "pool.stauts.zone").
		MustNotSay("TIMED_OUT")
}

func TestARollbackDeletesWhatTheFailedRunCreatedAndNoMore(t *testing.T) {
	a := newDirectApp(t)
	a.Config(exampleFile(t, "guides/recovery/main.tf"))
	a.Var("image", cluster.ImageFails)
	a.ApplyFails("ROLLED_BACK").MustHaveError(diag.ObjectFailed, "migrate-2")
	a.mustEqual("left by the create", 0, len(a.k.List("Job"))+len(a.k.List("Pod"))+len(a.k.List("ConfigMap", "typekro.io/managed")))
	if _, saved := a.Resources()[shop]; saved {
		t.Error("the state has an instance of which nothing is left")
	}

	a.Var("image", "migrate")
	a.Apply()
	unchanged := a.remember("Job/migrate-2", "ConfigMap/release")
	a.Var("image", cluster.ImageFails)
	a.edit("main.tf", `version = "2"`, `version = "3"`)
	a.ApplyFails("ROLLED_BACK").MustHaveError(diag.ObjectFailed, "migrate-3")
	unchanged()
	a.k.MustBeGone("Job", "migrate-3")
	a.k.Get("ConfigMap", "release").MustHave(".data.version", "2")
}

func TestCtrlCEndsAHungRequestAndKeepsWhatWasDone(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("alpha", "mode: a")+configMapEntry("beta", "", "after: [alpha]"), `on_failure = "rollback"`)
	hung := a.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("beta")), Fault: faultproxy.Hang})
	run := a.StartApply()
	awaitFault(t, hung)
	run.Interrupt()
	run.Wait().MustFail("INTERRUPTED")
	unchanged := a.remember("ConfigMap/alpha")
	a.mustEqual("saved", "a", previewFields(t, a.Resource(shop).Attributes)["alpha: data.mode"])

	a.proxy.Reset()
	a.Apply()
	unchanged()
	a.k.Get("ConfigMap", "beta")
}

func awaitFault(t *testing.T, injection *faultproxy.Injection) {
	t.Helper()
	kube.Eventually(t, func() error {
		if injection.Hits() == 0 {
			return errors.New("no request has met the fault")
		}
		return nil
	})
}

func TestAnAPIFaultDuringARefreshIsNeverReadAsADeletion(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("alpha", "mode: a"))
	a.Apply()
	before, reads := a.Resource(shop), faultproxy.Resource("configmaps")

	for _, fault := range []faultproxy.Fault{faultproxy.ServerError, faultproxy.TooManyRequests, faultproxy.Cut} {
		injection := a.proxy.Inject(faultproxy.Rule{Match: reads, Times: 1, Fault: fault})
		t.Cleanup(func() { a.mustEqual("faults met", 1, injection.Hits()) })
	}
	a.MustBeQuiet()

	for phrase, rule := range map[string]faultproxy.Rule{
		"FORBIDDEN":      {Match: reads, Fault: faultproxy.Forbidden},
		"REQUEST_FAILED": {Match: faultproxy.Named("alpha"), Fault: faultproxy.Unauthorized},
	} {
		a.proxy.Reset()
		a.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("list"), Fault: faultproxy.Forbidden})
		a.proxy.Inject(rule)
		a.ApplyFails(phrase).MustNotSay("will be created")
		a.mustEqual("state", before, a.Resource(shop))
	}
	a.proxy.Reset()
	a.MustBeQuiet()
}

func TestAnExecPluginOutlivesItsTokensAndAFixedTokenFailsClearly(t *testing.T) {
	a, c := newDirectApp(t), cluster.Shared(t)
	credential, config := filepath.Join(t.TempDir(), "credential"), a.proxy.Config()
	// renew has the plugin print a new token, and the old one refused.
	renew := func(old string) (token string, expiry *faultproxy.Injection) {
		token = c.User(t, cluster.Grant{Namespace: a.k.Namespace}).Config.BearerToken
		text := fmt.Appendf(nil, `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token)
		if err := os.WriteFile(credential, text, 0o600); err != nil {
			t.Fatal(err)
		}
		return token, a.proxy.Inject(faultproxy.Rule{Match: faultproxy.Token(old), Fault: faultproxy.Unauthorized})
	}
	a.Write("provider.tf", fmt.Sprintf("provider \"typekro\" {\nhost = %q\ncluster_ca_certificate = %s\nexec {\napi_version = %q\ncommand = \"cat\"\nargs = [%q]\n}\n}",
		config.Host, tfcli.Quote(string(config.CAData)), "client.authentication.k8s.io/v1", credential))
	a.instance("shop", configMapEntry("gate", "", `ready_when: ["${has(gate.metadata.labels.open)}"]`)+configMapEntry("behind", "", "after_ready: [gate]"))
	atPlan, _ := renew("none")
	plan := a.Plan()
	atApply, _ := renew(atPlan)
	run := a.StartApply(plan.File)
	a.k.Await("ConfigMap", "gate")
	last, expiry := renew(atApply)
	a.k.Patch("ConfigMap", "gate", "metadata: {labels: {open: now}}")
	run.Wait().MustSucceed()
	awaitFault(t, expiry)
	a.k.Get("ConfigMap", "behind")

	config.BearerToken = last
	a.Connect(config)
	a.instance("other", configMapEntry("alpha", "mode: a")+configMapEntry("beta", "", "after: [alpha]"))
	a.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("alpha")), Fault: faultproxy.After(func() {
		a.proxy.Inject(faultproxy.Rule{Fault: faultproxy.Unauthorized})
	})})
	a.ApplyFails().MustHaveError(diag.RequestFailed, "authentication", "exec").MustNotSay(last)
	a.mustEqual("saved", "a", previewFields(t, a.Resource("typekro_instance.other").Attributes)["alpha: data.mode"])
}

func TestNoOtherClusterStandsInForAnUnknownOrEmptyConnection(t *testing.T) {
	a, decoy := newDirectApp(t), faultproxy.Unreachable(t)
	a.instance("shop", configMapEntry("alpha", "mode: a"))
	a.Apply()
	before, host := a.Resource(shop), tfcli.Quote(a.proxy.Config().Host)
	a.ConnectAmbient(decoy.Config())

	a.edit("provider.tf", host, "terraform_data.cluster.output")
	a.Write("cluster.tf", `resource "terraform_data" "cluster" { input = `+host+` }`)
	a.DestroyFails("CONNECTION_UNKNOWN")

	a.Write("provider.tf", `provider "typekro" { host = "" }`)
	a.ApplyFails().MustHaveError(diag.ConnectionFailed, "host")
	a.mustEqual("requests to the kubeconfig's cluster", 0, len(decoy.Requests()))
	a.mustEqual("state", before.Attributes, a.Resource(shop).Attributes)
	a.k.Get("ConfigMap", "alpha")
}

func TestAnIdentityThatTurnsOutToDifferStopsTheApply(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("alpha", "mode: a"))
	a.Apply()
	unchanged := a.remember("ConfigMap/alpha", "ConfigMap/typekro-app-shop")
	a.Write("name.tf", `resource "terraform_data" "name" { input = "store" }`)
	a.edit("shop.tf", `name        = "shop"`, "name = terraform_data.name.output")
	a.ApplyFails("IDENTITY_UNKNOWN")
	unchanged()
	a.k.MustBeGone("ConfigMap", "typekro-app-store")
	a.Plan().MustSay("must be replaced")
}

func TestAFailedCreateIsCleanedUpIfItsRetryHasAnotherName(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("alpha", "")+configMapEntry("beta", "", "after: [alpha]"))
	a.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("beta")), Times: 1, Fault: faultproxy.Forbidden})
	a.ApplyFails("FORBIDDEN")
	a.k.Get("ConfigMap", "alpha")

	a.instance("shop", configMapEntry("gamma", ""))
	a.edit("shop.tf", `name        = "shop"`, `name = "store"`)
	a.Apply()
	a.k.MustBeGone("ConfigMap", "alpha")
	a.k.MustBeGone("ConfigMap", "typekro-app-shop")
}

func TestAPlanHoldsObjectsAsStringsAndLeavesLiveValuesOpen(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	g.Apply()
	g.edit("# more", "wait = false")
	change := g.Plan().Change(shop)
	after, unknown := change.After.(map[string]any), change.AfterUnknown.(map[string]any)
	for id, object := range after["objects"].(map[string]any) {
		if text, _ := object.(string); !json.Valid([]byte(text)) {
			t.Errorf("the object %s is %v, and not a string of JSON", id, object)
		}
	}
	before := change.Before.(map[string]any)["status"].(map[string]any)
	if status := after["status"].(map[string]any); unknown["phase"] != true || status["uid"] == nil || status["uid"] != before["uid"] || status["mode"] != "a" {
		t.Errorf("the plan knows %v, and leaves open %v", after["status"], unknown)
	}
}
