package acceptance

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// It has a cluster of its own, as every plan for the kro target would find KRO's Deployment.
func TestAPlanNamesTheVersionsThatDoNotFit(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{APIServerOnly: true})
	a := newKROApp(t, c)
	a.k.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: kro, labels: {app.kubernetes.io/name: kro, app.kubernetes.io/version: v0.9.2}}, spec: {
		selector: {matchLabels: {app: kro}}, template: {metadata: {labels: {app: kro}}, spec: {containers: [{name: kro, image: kro}]}}}}`)
	a.define(kroGreeter)
	a.Plan().MustHaveWarning(diag.KROVersion, "0.9.2")
	a.k.Patch("Deployment", "kro", "metadata: {labels: {app.kubernetes.io/version: v0.9.4}}")
	a.Plan().MustNotSay(string(diag.KROVersion))
	a.edit("config = {", "graphengine = {")
	a.Plan().MustHaveWarning(diag.KROVersion, "0.10", "graphengine")

	// The older Flux stores HelmRepositories in a version that the newer one lacks.
	const served = "  versions:\n    - name: v1\n      served: true\n      storage: true\n"
	older := replaced(t, fluxtest.Manifest, served,
		"  versions:\n    - {name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n"+
			"    - name: v1\n      served: true\n      storage: false\n")
	r := newRuntimeTest(t, c, tfcli.New(t, tfcli.Tofu), fluxtest.Manifest)
	r.Config(`resource "typekro_runtime_bootstrap" "this" {
  flux_manifest        = file("install.yaml")
  kro_version          = "0.10.0"
  kro_chart_repository = "https://mirror.test/charts"
  wait                 = false
}`)
	r.Write("install.yaml", older)
	r.Apply().MustHaveWarning(diag.KROVersion, "0.10.0")
	r.k.In("flux-system").Get("HelmRepository", "kro-helm-repo").MustHave(".spec.url", "https://mirror.test/charts").MustHave(".spec.type", "")
	r.Write("install.yaml", fluxtest.Manifest)
	r.PlanFails("flux migrate")
}

// KRO 0.10 writes an instance's status, and then its conditions. A webhook holds KRO between the two.
func TestAnApplyDoesNotTrustAReadyThatMayBeOlderThanTheStatus(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", ""))
	a.Apply()
	ready := a.k.AwaitCondition(a.kind, "shop", "Ready").Object["status"].(map[string]any)["conditions"]
	a.k.Webhook(strings.ToLower(a.kind)+"s/status", func(instance *unstructured.Unstructured) error {
		instance.SetManagedFields(append(instance.GetManagedFields(), metav1.ManagedFieldsEntry{
			Manager: "kro-instance-status", Operation: metav1.ManagedFieldsOperationApply, APIVersion: instance.GetAPIVersion(), Subresource: "status",
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:status":{}}`),
		}))
		return unstructured.SetNestedField(instance.Object, ready, "status", "conditions")
	})
	a.k.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if object.GetName() == "shop" && strings.Contains(fmt.Sprint(object.Object["data"]), "second") {
			return errors.New("not now")
		}
		return nil
	})
	a.edit(`"first"`, `"second"`)
	a.Apply().MustHaveWarning(diag.UpdateUnconfirmed, "ConfigMap")
}
