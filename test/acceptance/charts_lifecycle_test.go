package acceptance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// chartApp is a composition of one chart, in the folder demo, for the standalone CLI.
type chartApp struct {
	*tfcli.Workspace
	k *kube.Client
}

func newChartApp(t *testing.T, templates string) chartApp {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t)
	a := chartApp{tfcli.New(t, tfcli.Tofu), kube.New(t, c)}
	a.ConnectAmbient(c.Config())
	a.Write("demo/Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}")
	a.Write("demo/templates/all.yaml", templates)
	return a
}

func (a chartApp) deploy(name, values string, flags ...string) tfcli.Result {
	a.Write("app.yaml", "{name: app, kind: App, revision: '1', resources: {app: {chart: {path: demo, values: "+values+"}}}}")
	return a.Standalone(append([]string{"deploy", "-f", "app.yaml", "--name", name, "-n", a.k.Namespace}, flags...)...)
}

func (a chartApp) delete(name string) tfcli.Result {
	return a.Standalone("delete", "App/"+name, "-n", a.k.Namespace)
}

func chartCRD(group, annotations, properties string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.%[1]s, annotations: {%[2]s}}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%[3]s}}}}}}]
`, group, annotations, properties)
}

func TestAChartsCRDIsSharedUpgradedAndKept(t *testing.T) {
	group := cluster.Unique("shared") + ".example.com"
	a := newChartApp(t, "{apiVersion: "+group+"/v1, kind: Queue, metadata: {name: {{ .Release.Name }} }, spec: {{ toJson .Values }} }")
	a.Write("demo/crds/queue.yaml", chartCRD(group, "", "size: {type: integer}"))
	a.deploy("first", "{size: 1}").MustSucceed()
	a.deploy("second", "{size: 2}").MustSucceed()
	uid := a.k.UID("CustomResourceDefinition", "queues."+group)

	a.Write("demo/crds/queue.yaml", chartCRD(group, "", "size: {type: integer}, durable: {type: boolean}"))
	for _, name := range []string{"first", "second"} {
		a.deploy(name, "{durable: true}").MustSucceed()
		a.k.Get("Queue."+group, name).MustHave(".spec", `{"durable":true}`)
	}

	a.delete("first").MustSucceed()
	a.k.Get("Queue."+group, "second")
	a.delete("second").MustSucceed()
	a.deploy("third", "{size: 3}").MustSucceed()
	a.k.Get("CustomResourceDefinition", "queues."+group).MustHave(".metadata.uid", uid)
}

const failingHooks = `
{{- range $event := list "pre-install" "post-install" }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ $event }}, annotations: {helm.sh/hook: {{ $event }} }}
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: {{ index $.Values $event | default "app" }} }]}}}
{{- end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: object}}
`

func TestDeleteHooksRunAfterAFailedInstallOnceObjectsWereWritten(t *testing.T) {
	a := newChartApp(t, failingHooks)
	a.deploy("shop", "{pre-install: "+cluster.ImageFails+"}").MustFail().MustHaveError(diag.HookFailed, "pre-install")
	a.delete("shop").MustSucceed()
	a.k.MustBeGone("ConfigMap", "farewell")
	a.k.MustBeGone("Job", "pre-install")

	a.deploy("shop", "{post-install: "+cluster.ImageFails+"}").MustFail().MustHaveError(diag.HookFailed, "post-install")
	a.k.Get("ConfigMap", "object")
	a.delete("shop").MustSucceed()
	a.k.Get("ConfigMap", "farewell")
	a.k.MustBeGone("ConfigMap", "object")
	a.k.MustBeGone("Job", "post-install")
	if left := a.k.List("Secret"); len(left) > 0 {
		t.Errorf("%d Secrets are left", len(left))
	}
}

func TestAFailedPreDeleteHookKeepsTheObjectsUntilItsRecordIsDeleted(t *testing.T) {
	a := newChartApp(t, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: object}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: backup, annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: hook-failed}}
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: `+cluster.ImageFails+`}]}}}`)
	a.deploy("shop", "{}").MustSucceed()
	a.delete("shop").MustFail().MustHaveError(diag.HookFailed, "backup", "shop.demo.typekro-hooks")
	a.k.Get("ConfigMap", "object")
	a.k.MustBeGone("Job", "backup")

	a.k.Delete("Secret", "shop.demo.typekro-hooks")
	a.delete("shop").MustSucceed()
	a.k.MustBeGone("ConfigMap", "object")
}

func TestAfterATakeoverAChartChangesAndDropsHelmsFields(t *testing.T) {
	a := newChartApp(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {{ toJson .Values }} }")
	for _, strategy := range []string{"create-or-patch", "server-side-apply"} {
		mustRunHelm(t, a.Workspace, a.k, "install", strategy, "demo", "--set", "changed=old,dropped=old")
		flags := []string{"--existing-resource", "patch", "--strategy", strategy}
		a.deploy(strategy, "{changed: old, dropped: old}", flags...).MustSucceed().MustHaveWarning(diag.HelmRelease, strategy)
		a.deploy(strategy, "{changed: new}", flags...).MustSucceed()
		a.k.Get("ConfigMap", strategy).MustHave(".data", `{"changed":"new"}`).MustHave(`.metadata.annotations.meta\.helm\.sh/release-name`, "")
	}
}

// liveChart has a hook whose kind another hook defines, fields of each type that read live data, and a certificate that expires soon.
const liveChart = `
---
{apiVersion: GROUP/v1, kind: Queue, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}, annotations: {peer: "{{ .Values.host }}:{{ .Values.port }}", later: {{ .Values.later | quote }} }}
spec: {ports: [{port: {{ add .Values.port 1 }} }], publishNotReadyAddresses: {{ .Values.early }} }
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data: {certificate: {{ (genCA "brief" 7).Cert | b64enc }} }
`

const chartsWithin = `
resource "terraform_data" "later" { input = "known at apply" }

locals {
  live = {
    name = "live", kind = "Live", revision = "1"
    schema = { host = "string", port = "integer", early = "boolean" }
    resources = { app = { chart = {
      path = "live", release_name = "nested", namespace = "NAMESPACE-made"
      values = [
        "{later: null, port: 1}",
        { host = "$${schema.spec.host}", port = "$${schema.spec.port}", early = "$${schema.spec.early}", later = terraform_data.later.output },
      ]
    } } }
  }
  shared = {
    name = "SHARED", kind = "Shared", revision = "1"
    resources = { app = { chart = { path = "shared", values = { gone = null } } } }
  }
}

resource "typekro_instance" "app" {
  name      = "app"
  namespace = "NAMESPACE"
  composition = {
    name = "app", kind = "App", revision = "1"
    resources = {
      space = { template = { apiVersion = "v1", kind = "Namespace", metadata = { name = "NAMESPACE-made" } } }
      db    = { template = { apiVersion = "v1", kind = "Service", metadata = { name = "db" }, spec = { type = "NodePort", ports = [{ port = 5432 }] } } }
      inner = { composition = local.live, spec = { host = "$${db.spec.clusterIP}", port = "$${db.spec.ports[0].nodePort}", early = "$${db.spec.clusterIP != ''}" } }
      once  = { composition = local.shared, singleton = "SHARED" }
    }
  }
}`

const sharedChart = `
apiVersion: v1
kind: Secret
metadata: {name: shared, namespace: NAMESPACE}
stringData: {password: x{{ randAlphaNum 20 }}{{ .Values.gone }} }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, namespace: NAMESPACE, annotations: {helm.sh/hook: post-delete}}}
`

func TestChartsInNestedCompositionsAndSingletonsReadLiveData(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	w, k, group := tfcli.New(t, tfcli.Tofu), kube.New(t, c), cluster.Unique("hooked")+".example.com"
	names := strings.NewReplacer("NAMESPACE", k.Namespace, "GROUP", group, "SHARED", cluster.Unique("shared"))
	w.Connect(c.Config())
	w.Copy(filepath.Join("..", "..", "examples", "kustomize"))
	w.Write("kustomize.tf", replaced(t, w.Read("main.tf"), `"default"`, tfcli.Quote(k.Namespace)))
	w.Config(names.Replace(chartsWithin))
	w.Write("live/Chart.yaml", "{apiVersion: v2, name: live, version: 1.0.0}")
	w.Write("live/values.schema.json", `{"properties": {"port": {"type": "integer", "maximum": 40000}, "early": {"type": "boolean"}}}`)
	w.Write("live/templates/all.yaml", chartCRD(group, `helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"`, "")+names.Replace(liveChart))
	w.Write("shared/Chart.yaml", "{apiVersion: v2, name: shared, version: 1.0.0}")
	w.Write("shared/values.yaml", "gone: a default")
	w.Write("shared/templates/all.yaml", names.Replace(sharedChart))

	w.Apply()
	made, db := k.In(k.Namespace+"-made"), k.Get("Service", "db")
	var port int
	_, _ = fmt.Sscan(db.Field(".spec.ports[0].nodePort"), &port)
	made.Get("Service", "nested").MustHave(".spec.ports[0].port", fmt.Sprint(port+1)).MustHave(".spec.publishNotReadyAddresses", "true").
		MustHave(".metadata.annotations.peer", fmt.Sprint(db.Field(".spec.clusterIP"), ":", port)).MustHave(".metadata.annotations.later", "known at apply")
	made.Get("Queue."+group, "hook")
	password := secretText(t, k, "shared", "password")
	if len(password) != 21 || len(k.List("ConfigMap", "typekro.io/managed")) == 0 {
		t.Errorf("the singleton's password has %d characters, or the kustomization has no ConfigMap", len(password))
	}
	search := newLeakSearch(t, password)
	search.text("state", w.Read(tfcli.StateFile))
	if plan := search.plan(w); plan.MustHaveWarning(diag.ChartSecret, "nested.live").Code != 0 {
		t.Errorf("the plan is not empty: %s", plan)
	}
	if len(search.found) > 0 {
		t.Errorf("a secret is in %q", search.found)
	}

	w.Destroy()
	k.Get("ConfigMap", "farewell")
	k.MustBeGone("Secret", "shared")
	made.MustBeGone("Service", "nested")
}

// The order that Kubernetes implies would put the database after the chart's LimitRange, and so after the hook that waits for it.
func TestAHookMayWaitForAnEntryThatTheChartWouldOtherwisePrecede(t *testing.T) {
	a := newChartApp(t, `
{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: `+cluster.ImageNeverReady+`}]}}}`)
	a.Write("app.yaml", `{name: app, kind: App, revision: '1', resources: {
  app: {chart: {path: demo}},
  db: {template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: db}, spec: {
    selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}}}}`)
	deploy := a.StartStandalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace)
	a.k.Await("Deployment", "db")
	a.k.AwaitField("Job", "migrate", ".status.active", "1")
	a.k.MustBeGone("LimitRange", "limits")
	a.k.ReleasePods("job-name=migrate")
	deploy.Wait().MustSucceed()
}

func TestATakeoverRetiresAReleaseOfOnlyCRDs(t *testing.T) {
	a := newChartApp(t, chartCRD(cluster.Unique("only")+".example.com", "", ""))
	mustRunHelm(t, a.Workspace, a.k, "install", "shop", "demo")
	a.deploy("shop", "{}", "--existing-resource", "patch").MustSucceed()
	output, err := runHelm(t, a.Workspace, a.k, "uninstall", "shop")
	if err == nil {
		t.Errorf("helm uninstall still finds the release: %s", output)
	}
}

// versionedChart changes its hooks with .Values.version.
const versionedChart = `
{apiVersion: v1, kind: Secret, metadata: {name: once, annotations: {helm.sh/hook: pre-install}}, stringData: {password: x{{ randAlpha 9 }} }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: hook-{{ .Values.version }}, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: becomes-a-hook{{ if eq .Values.version "two" }}, annotations: {helm.sh/hook: pre-upgrade}{{ end }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: data}}
`

func TestHooksFollowAChartsVersionsAndItsSecretsVersion(t *testing.T) {
	a := newChartApp(t, versionedChart)
	a.deploy("shop", "{version: one}").MustSucceed()
	password := secretText(t, a.k, "once", "password")

	a.deploy("shop", "{version: two}").MustSucceed()
	a.k.MustBeGone("ServiceAccount", "hook-one")
	a.k.Get("ServiceAccount", "becomes-a-hook").MustHave(`.metadata.annotations.helm\.sh/hook`, "pre-upgrade")
	if secretText(t, a.k, "once", "password") != password {
		t.Error("an upgrade replaced the password")
	}
	a.deploy("shop", "{version: two}", "--chart-secrets-version", "2").MustSucceed()
	if secretText(t, a.k, "once", "password") == password {
		t.Error("a new version did not replace the password of an install hook")
	}

	a.k.Patch("ConfigMap", "data", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	a.delete("shop").MustSucceed()
	a.k.Get("ConfigMap", "data")
}

func TestARollbackKeepsThePinsOfAKeptObjectAndNoDeleteHookActsOnThat(t *testing.T) {
	a := newChartApp(t, strings.Replace(failingHooks, "{name: object}", "{name: object, annotations: {helm.sh/resource-policy: keep}}, data: {id: x{{ randAlpha 9 }} }", 1))
	a.deploy("shop", "{post-install: "+cluster.ImageFails+"}", "--rollback").MustFail().MustHaveError(diag.HookFailed)
	a.k.Get("Secret", "shop.demo.typekro-secrets")
	a.deploy("shop", "{}").MustSucceed()
	a.delete("shop").MustSucceed()
	a.k.Get("ConfigMap", "object")
	a.k.MustBeGone("ConfigMap", "farewell")
}

func TestAnUpgradeThatBringsTheFirstHooksStaysOneAndAFailedUninstallEndsIt(t *testing.T) {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: object}}"
	a := newChartApp(t, object)
	a.deploy("shop", "{}").MustSucceed()
	a.Write("demo/templates/hooks.yaml", `{{ range list "pre-install" "pre-upgrade" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }} }}}
{{ end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, annotations: {helm.sh/hook: post-delete}}}
---
{{ if .Values.broken }}{apiVersion: v1, kind: Namespace, metadata: {name: {{ .Release.Namespace }} }}{{ end }}`)
	a.deploy("shop", "{broken: true}").MustFail().MustHaveError(diag.ObjectExists)
	a.deploy("shop", "{}").MustSucceed()
	a.k.Get("ConfigMap", "pre-upgrade")
	a.k.MustBeGone("ConfigMap", "pre-install")

	a.k.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}")
	a.delete("shop").MustFail().MustHaveError(diag.HookFailed, "taken")
	a.deploy("shop", "{}").MustSucceed()
	a.k.Get("ConfigMap", "pre-install")
}
