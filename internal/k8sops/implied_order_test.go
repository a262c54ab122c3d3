package k8sops_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestEachTokenIsWrittenAfterItsAccount(t *testing.T) {
	f := newFixture(t, policy.Direct)
	var objects []string
	for i := range 10 {
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: a%d}}, {apiVersion: v1, kind: Secret,
			type: kubernetes.io/service-account-token, metadata: {name: t%[1]d, annotations: {kubernetes.io/service-account.name: a%[1]d}}}`, i))
	}
	f.define(`{resources: {all: {manifests: [` + strings.Join(objects, ", ") + `]}}}`)
	// Without the order, the tokens would overtake the accounts while these are retried.
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Resource("serviceaccounts"), Times: 30, Fault: faultproxy.TooManyRequests})
	f.apply("{}")
	for i := range 10 {
		f.AwaitField("Secret", fmt.Sprint("t", i), `.metadata.annotations.kubernetes\.io/service-account\.uid`, f.UID("ServiceAccount", fmt.Sprint("a", i)))
	}
}

func TestAnOperatorStaysUntilItsCustomResourceIsGone(t *testing.T) {
	f := newFixture(t, policy.Direct)
	widget := kube.NewWidget()
	f.define(fmt.Sprintf(`
resources:
	crd: {manifests: %q}
	account: {template: {apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}}
	operator: {template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {serviceAccountName: operator, containers: [{name: c, image: i}]}}}}}
	other: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: other}}}
	widget: {readiness: exists, template: {apiVersion: %s, kind: %s, metadata: {name: w, finalizers: [example.test/cleanup]}}}`, widget.CRD, widget.APIVersion, widget.Kind))
	f.apply("{}")

	ctx, executor := f.start()
	done := make(chan diag.List)
	go func() {
		_, problems := executor.Delete(ctx, f.plan.Owner, k8sops.DeleteOptions{Caller: f.options.Caller})
		done <- problems
	}()
	f.AwaitGone("ConfigMap", "other")
	f.AwaitField(widget.Kind, "w", ".metadata.deletionGracePeriodSeconds", "0")
	f.Get("Deployment", "operator").MustHave(".metadata.deletionTimestamp", "")
	f.Get("ServiceAccount", "operator")
	f.Patch(widget.Kind, "w", "metadata: {finalizers: null}")
	must(0, <-done)(f)

	var deleted []string
	for _, request := range f.proxy.Requests(faultproxy.Verb("delete")) {
		if request.Name == "w" || request.Name == "operator" {
			deleted = append(deleted, request.Resource)
		}
	}
	f.equal("the order of deletion", []string{widget.Plural, "deployments", "serviceaccounts"}, slices.Compact(deleted))
}

func TestAUserWhoMayNotEscalateCreatesARoleWithItsBinding(t *testing.T) {
	f := newFixture(t, policy.Direct)
	shared := testcluster.Shared(t)
	user := shared.User(t, testcluster.Grant{Namespace: f.Namespace, Verbs: []string{"get", "list", "watch", "create", "update", "patch", "delete"}})
	f.proxy = faultproxy.New(t, user.Config)
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, kind: "
	binding := func(name, role string) string {
		return fmt.Sprintf(`{%sRoleBinding, metadata: {name: %s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %s}}`, rbac, name, role)
	}
	f.define(`{resources: {all: {manifests: [` + binding("reader", "reader") + `, ` + binding("other", "reader") + `,
		{` + rbac + `Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}]}}}`)
	f.equal("problems of the plan", 0, len(f.dryRun("{}", "roleReader", "roleBindingReader", "roleBindingOther")))
	f.apply("{}")
	f.Get("RoleBinding", "reader")

	f.define(`{resources: {all: {manifests: [` + binding("typo", "raeder") + `]}}}`)
	f.refused("{}", diag.WriteRefused, "raeder")
}

func TestADestroyLooksAgain(t *testing.T) {
	t.Parallel()
	for name, comebacks := range map[string]int64{"once": 1, "for ever": 100} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(configMaps("alpha", "beta"))
			f.apply("{}")
			backup := f.Get("ConfigMap", "alpha")
			backup.SetResourceVersion("")
			backup.SetUID("")
			backup.SetManagedFields(nil)
			restored, _ := backup.MarshalJSON()
			var deletions atomic.Int64
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Verb("delete"), faultproxy.Named("alpha")), Fault: faultproxy.After(func() {
				if deletions.Add(1) <= comebacks {
					f.Apply(string(restored))
				}
			})})

			ctx, executor := f.start()
			result, _ := executor.Delete(ctx, f.plan.Owner, k8sops.DeleteOptions{Caller: f.options.Caller})
			isBack := comebacks > 1
			f.equal("complete", !isBack, result.Status == artifact.DeletionComplete)
			f.equal("the object and the inventory are there", []bool{isBack, isBack}, []bool{f.Find("ConfigMap", "alpha") != nil, f.Find("ConfigMap", f.inventory()) != nil})
		})
	}
}
