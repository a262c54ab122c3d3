package k8sops_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestAFieldThatAnotherInstanceAddsIsAWarningAndATypoIsNot(t *testing.T) {
	definer := newFixture(t, policy.Direct)
	user := *definer
	user.kind += "User"
	widget := kube.NewWidget()
	withFields := func(fields string) string {
		crd := strings.Replace(widget.CRD, "spec: {type: object, x-kubernetes-preserve-unknown-fields: true}", "spec: {type: object, properties: {"+fields+"}}", 1)
		return fmt.Sprintf("{resources: {all: {manifests: %q}}}", crd)
	}
	withSpec := func(spec string) string {
		return fmt.Sprintf("{resources: {w: {readiness: exists, template: {apiVersion: %s, kind: %s, metadata: {name: w}, spec: {%s}}}}}", widget.APIVersion, widget.Kind, spec)
	}
	definer.define(withFields("size: {type: integer, maximum: 1}"))
	definer.apply("{}")
	defer definer.destroy()

	// One executor has both instances, as the provider has.
	ctx, executor := definer.start()
	check := func(spec string) diag.List {
		user.define(withSpec(spec))
		return executor.DryRun(ctx, user.compile("{}"), k8sops.DryRunOptions{Caller: user.options.Caller, Changing: []string{"w"}})
	}
	user.mustReport(check("color: red"), diag.SeverityError, diag.WriteRefused, "color")
	definer.define(withFields("size: {type: integer, maximum: 2}, color: {type: string}"))
	crd := definer.compile("{}")
	must(0, executor.DryRun(ctx, crd, k8sops.DryRunOptions{Caller: definer.options.Caller, Changing: []string{crd.Resources[0].ID}}))(definer)
	for spec, severity := range map[string]diag.Severity{
		"colour: red": diag.SeverityError, "color: red, size: 3": diag.SeverityError, "size: 2": diag.SeverityWarning, "color: red": diag.SeverityWarning,
	} {
		problems := check(spec)
		user.mustReport(problems, severity, diag.WriteRefused)
		user.equal(spec+" fails the plan", severity == diag.SeverityError, problems.HasErrors())
	}

	must(executor.Apply(ctx, crd, definer.options))(definer)
	user.define(withSpec("color: red"))
	user.options.Token = must(executor.Apply(ctx, user.compile("{}"), user.options))(&user).Token
	user.Get(widget.Kind, "w").MustHave(".spec.color", "red")
	user.destroy()
}

func TestOneApplyRaisesAQuotaAndUsesIt(t *testing.T) {
	f := newFixture(t, policy.Direct)
	quota := func(secrets int) string {
		return fmt.Sprintf(`quota: {template: {apiVersion: v1, kind: ResourceQuota, metadata: {name: limit}, spec: {hard: {secrets: "%d"}}}}`, secrets)
	}
	const secret = `secret: {template: {apiVersion: v1, kind: Secret, metadata: {name: s}}}`
	f.define("{resources: {" + quota(0) + "}}")
	f.apply("{}")
	f.AwaitField("ResourceQuota", "limit", ".status.used.secrets", "0")

	f.define("{resources: {" + quota(0) + ", " + secret + "}}")
	f.mustReport(f.dryRun("{}", "secret"), diag.SeverityError, diag.WriteRefused)
	f.define("{resources: {" + quota(1) + ", " + secret + "}}")
	problems := f.dryRun("{}", "quota", "secret")
	f.mustReport(must(problems, problems)(f), diag.SeverityWarning, diag.WriteRefused, "ResourceQuota limit")
	f.apply("{}")
	f.Get("Secret", "s")
}

func TestARenamedServiceIsToldWhoHasItsNodePort(t *testing.T) {
	f := newFixture(t, policy.Direct)
	service := func(name, nodePort string) string {
		return fmt.Sprintf("{resources: {web: {template: {apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, nodePort: %s}]}}}}}", name, nodePort)
	}
	f.define(service("old", "null"))
	f.apply("{}")
	port := f.Get("Service", "old").Field(".spec.ports[0].nodePort")

	f.define(service("new", port))
	remedy := "kubectl delete service old --namespace " + f.Namespace
	f.mustReport(f.dryRun("{}", "web"), diag.SeverityError, diag.WriteRefused, remedy)
	f.refused("{}", diag.WriteRefused, remedy)
	f.Delete("Service", "old")
	f.apply("{}")
	f.Get("Service", "new").MustHave(".spec.ports[0].nodePort", port)
}

func TestAJobIsNotDeletedForASuccessorThatIsInvalid(t *testing.T) {
	f := newFixture(t, policy.Direct)
	define := func(pod string) {
		f.defineObjects("rerun: on-change,", map[string]string{"job": "apiVersion: batch/v1, kind: Job, spec: {template: {spec: {" + pod + "}}}"})
	}
	define("restartPolicy: Never, " + oneContainer)
	f.apply("{}")
	uid := f.Get("Job", "job").Field(".metadata.uid")
	for field, pod := range map[string]string{"restartPolicy": "restartPolicy: Always", "colour": "restartPolicy: Never, colour: red"} {
		define(pod + ", " + oneContainer)
		f.mustReport(f.dryRun("{}", "job"), diag.SeverityError, diag.WriteRefused, field)
		f.refused("{}", diag.WriteRefused, field)
		f.Get("Job", "job").MustHave(".metadata.uid", uid)
	}
}

func TestAnImmutableChangeFailsThePlanBesideAValueThatIsNotKnown(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const web = `web: {template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {%[2]s}},
		spec: {replicas: 0, selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {` + oneContainer + `}}}}}`
	const later = `later: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: later}}}`
	f.define("{resources: {" + fmt.Sprintf(web, "old", "") + "}}")
	f.apply("{}")

	f.define("{resources: {" + later + ", " + fmt.Sprintf(web, "old", `note: "${later.data.note}"`) + "}}")
	must(0, f.dryRun("{}", "web"))(f)
	f.define("{resources: {" + later + ", " + fmt.Sprintf(web, "new", `note: "${later.data.note}"`) + "}}")
	f.mustReport(f.dryRun("{}", "web"), diag.SeverityError, diag.ImmutableField, "spec.selector")
}

func TestAWebhookThatDoesNotFindSomethingIsAWarningInThePlan(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if object.GetName() == "config" {
			return errors.New("label owner not found")
		}
		return nil
	})
	f.defineObjects("", map[string]string{"config": aConfigMap + "data: {a: b}"})
	problems := f.dryRun("{}", "config")
	f.mustReport(must(problems, problems)(f), diag.SeverityWarning, diag.WriteRefused, "label owner not found")
}
