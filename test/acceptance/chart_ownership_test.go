package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

const chartData = "{apiVersion: v1, kind: ConfigMap, metadata: {name: data}}\n---\n"

func TestAHookDoesNotReplaceAnotherInstancesObject(t *testing.T) {
	const hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: setup, annotations: {helm.sh/hook: pre-install}}}"
	a := newChartApp(t, chartData+hook)
	a.Write("other.yaml", "{name: app, kind: App, revision: '1', resources: {setup: {lifecycle: {deletion: retain}, template: "+hook+"}}}")
	a.Standalone("deploy", "-f", "other.yaml", "--name", "other", "-n", a.k.Namespace).MustSucceed()
	uid := a.k.UID("ConfigMap", "setup")
	a.deploy("shop", "{}").MustFail(string(diag.HookFailed))
	a.delete("other").MustSucceed()
	a.deploy("shop", "{}").MustFail(string(diag.HookFailed))
	a.k.Get("ConfigMap", "setup").MustHave(".metadata.uid", uid)
}

func TestHelmsKeepCountsWithoutTheInventory(t *testing.T) {
	a := newChartApp(t, chartData)
	a.deploy("shop", "{}").MustSucceed()
	a.k.Patch("ConfigMap", "data", "{metadata: {annotations: {helm.sh/resource-policy: keep}}}")
	a.k.Delete("ConfigMap", "typekro-app-shop")
	a.Standalone("delete", "kro.run/App/"+a.k.Namespace+"/shop", "--force").MustSucceed()
	a.k.Get("ConfigMap", "data")
}

func TestNoDeleteHookRunsIfTheLiveObjectsAreAllRetained(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, annotations: {helm.sh/hook: pre-delete}}}")
	a.deploy("shop", "{}").MustSucceed()
	a.k.Patch("ConfigMap", "data", "{metadata: {annotations: {"+ownership.DeletionAnnotation+": retain}}}")
	a.delete("shop").MustSucceed()
	a.k.Get("ConfigMap", "data")
	a.k.MustBeGone("ConfigMap", "wipe")
}

func TestAnObjectThatBecomesADeleteHookRunsAsOne(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ServiceAccount, metadata: {name: cleaner, annotations: {{ toJson .Values }} }}")
	a.deploy("shop", "{}").MustSucceed()
	a.deploy("shop", "{helm.sh/hook: pre-delete}").MustSucceed()
	a.k.MustBeGone("ServiceAccount", "cleaner")
	a.delete("shop").MustSucceed()
}

func TestWhatUsesAnObjectOfAChartWithHooksGoesFirst(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, annotations: {helm.sh/hook: pre-delete}}}")
	a.Write("app.yaml", `{name: app, kind: App, revision: '1', resources: {app: {chart: {path: demo}}, user: {template: {
  apiVersion: v1, kind: Pod, metadata: {name: user, finalizers: [example.com/hold]}, spec: {containers: [{name: main, image: app, envFrom: [{configMapRef: {name: data}}]}]}}}}}`)
	a.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace, "--wait=false").MustSucceed()
	a.Standalone("delete", "App/shop", "-n", a.k.Namespace, "--timeout", "3s").MustFail()
	a.k.Get("ConfigMap", "data")
	a.k.Patch("Pod", "user", "{metadata: {finalizers: null}}")
	a.delete("shop").MustSucceed()
	a.k.MustBeGone("ConfigMap", "data")
}

func TestAHookDoesNotReplaceAnObjectThatIsStillDeclared(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ServiceAccount, metadata: {name: shared, annotations: {helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-succeeded}}}")
	a.Write("app.yaml", `{name: app, kind: App, revision: '1', resources: {
  account: {template: {apiVersion: v1, kind: ServiceAccount, metadata: {name: shared}}}, app: {chart: {path: demo}, after_ready: [account]}}}`)
	a.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace).MustFail(string(diag.HookFailed))
	a.k.Get("ServiceAccount", "shared")
}

func TestWhatAChartBothUsesAndServesGoesAmongItsObjects(t *testing.T) {
	a := newChartApp(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, annotations: {helm.sh/hook: pre-delete}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 5Gi}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: user, finalizers: [example.com/hold]},
  spec: {containers: [{name: main, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}`)
	a.Write("app.yaml", `{name: app, kind: App, revision: '1', resources: {app: {chart: {path: demo}}, data: {template: {
  apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}}`)
	a.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace, "--wait=false").MustSucceed()
	a.Standalone("delete", "App/shop", "-n", a.k.Namespace, "--timeout", "3s").MustFail()
	a.k.Get("PersistentVolumeClaim", "data").MustHave(".metadata.deletionTimestamp", "")
	a.k.Patch("Pod", "user", "{metadata: {finalizers: null}}")
	a.delete("shop").MustSucceed()
}

func TestARefusedDeleteHookQuotesNoSecret(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, labels: {key: 'not valid: {{ .Values.key }}'}, annotations: {helm.sh/hook: pre-delete}}}")
	a.Write("app.yaml", "{name: app, kind: App, revision: '1', inputs: {key: {sensitive: true}}, resources: {app: {chart: {path: demo, values: {key: '${inputs.key}'}}}}}")
	a.Setenv("KEY", firstCanary)
	a.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace, "--secret-env", "key=KEY").MustSucceed()
	a.k.Delete("Secret", "typekro-app-shop-inputs")
	a.delete("shop").MustFail(string(diag.HookFailed), "metadata.labels").MustNotSay(firstCanary)
}

func TestAChartsJobRunsAgainWithNewSecrets(t *testing.T) {
	a := newChartApp(t, `{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app, args: [{{ randAlpha 12 }}]}]}}}}`)
	a.Write("app.yaml", "{name: app, kind: App, revision: '1', resources: {app: {chart: {path: demo}, rerun: on-change}}}")
	for _, version := range []string{"1", "2"} {
		a.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace, "--chart-secrets-version", version).MustSucceed()
		a.k.Delete("Job", "job")
		a.k.AwaitGone("Job", "job")
	}
}

func TestTheNamesakeOfAPostDeleteHookOutlastsThePreDeleteHooks(t *testing.T) {
	a := newChartApp(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: cleaner}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: cleaner, annotations: {helm.sh/hook: post-delete}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, labels: {key: 'not valid'}, annotations: {helm.sh/hook: pre-delete}}}`)
	a.deploy("shop", "{}").MustSucceed()
	a.delete("shop").MustFail(string(diag.HookFailed))
	a.k.Get("ServiceAccount", "cleaner")
}

func TestAnObjectWithDataMakesWayForAHookOnceItIsDeleted(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ConfigMap, metadata: {name: setup, annotations: {{ toJson .Values }} }}")
	a.deploy("shop", "{}").MustSucceed()
	a.deploy("shop", "{helm.sh/hook: pre-upgrade}").MustFail(string(diag.HookFailed), "delete it")
	a.k.Delete("ConfigMap", "setup")
	a.deploy("shop", "{helm.sh/hook: pre-upgrade}").MustSucceed()
	a.k.Get("ConfigMap", "setup")
}

func TestARestoreDoesNotClaimWhatMadeWayForAHook(t *testing.T) {
	a := newChartApp(t, chartData+"{apiVersion: v1, kind: ServiceAccount, metadata: {name: setup, annotations: {{ toJson .Values }} }}")
	const config = `resource "typekro_instance" "shop" {
  name        = "shop"
  namespace   = "NAMESPACE"
  on_failure  = "restore"
  composition = { name = "app", kind = "App", revision = "1", resources = { app = { chart = { path = "demo", values = VALUES } } } }
}`
	a.Connect(cluster.Shared(t).Config())
	a.Config(config, "NAMESPACE", a.k.Namespace, "VALUES", "{}")
	a.Apply()
	a.Config(config, "NAMESPACE", a.k.Namespace, "VALUES", `{ "helm.sh/hook" = "pre-upgrade", "not valid" = "" }`)
	a.ApplyFails(string(diag.HookFailed), string(diag.NotRestored))
	a.Config(config, "NAMESPACE", a.k.Namespace, "VALUES", "{}")
	a.Apply()
	a.k.Get("ServiceAccount", "setup")
}
