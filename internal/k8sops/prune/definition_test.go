package prune

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func (f *fixture) ownWidgetCRD() (widget kube.Widget, manifest string) {
	widget = f.InstallWidget()
	f.own("%s", widget.CRD)
	return widget, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: w1}}", widget.APIVersion, widget.Kind)
}

func TestACRDGoesAfterOurObjectsOfItsKind(t *testing.T) {
	f := newFixture(t)
	widget, manifest := f.ownWidgetCRD()
	f.own("%s", manifest)
	f.mustEnd(artifact.DeletionComplete)
	if diff := cmp.Diff([]string{"w1", widget.CRDName}, f.deletedNames()); diff != "" {
		t.Error(diff)
	}
	f.MustBeGone(kinds.CRD.Kind, widget.CRDName)
	f.mustEnd(artifact.DeletionComplete)
}

func TestACRDIsKeptWhileObjectsOfItsKindRemain(t *testing.T) {
	f := newFixture(t)
	widget, manifest := f.ownWidgetCRD()
	f.Apply(manifest)
	f.mustKeep(diag.SeverityWarning, widget.CRDName, "w1")
	f.mustStand(widget.Kind, "w1")
}

func TestACRDThatServesNoVersionIsNotTakenForEmpty(t *testing.T) {
	f := newFixture(t)
	widget, manifest := f.ownWidgetCRD()
	f.Apply(manifest)
	f.Apply(strings.Replace(widget.CRD, "served: true", "served: false", 1))
	kube.Eventually(t, func() error {
		if served, err := f.admin.Serves(t.Context(), widget.APIVersion, widget.Kind); served || err != nil {
			return fmt.Errorf("still served (%w)", err)
		}
		return nil
	})
	f.mustBlock(diag.ContentsUnknown, widget.CRDName)
	f.mustStand(kinds.CRD.Kind, widget.CRDName)
}

// ownGraph installs an RGD of a ConfigMap and a Job, makes the owner an instance
// of its kind, and gives the name of the generated CRD.
func (f *fixture) ownGraph() string {
	f.Owner.Kind = testcluster.Unique("App")
	f.own(`{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition, metadata: {name: %s}, spec: {
		schema: {apiVersion: v1alpha1, kind: %s, spec: {text: string}},
		resources: [{id: config, template: %s}, {id: job, template: %s}]}}`, f.Namespace, f.Owner.Kind, configMap("settings"), job).Role = artifact.RoleGraph
	f.AwaitCondition(kinds.RGD.Kind, f.Namespace, "Ready")
	return f.List(kinds.CRD.Kind, artifact.KROGraphLabel+"="+f.Namespace)[0].GetName()
}

// ownInstance replaces the entries with those of a running instance.
func (f *fixture) ownInstance() {
	f.Entries = nil
	f.own("{apiVersion: v1, kind: Secret, metadata: {name: pinned}}").Role = artifact.RolePinnedSecrets
	f.own("{apiVersion: kro.run/v1alpha1, kind: %s, metadata: {name: shop}, spec: {text: a}}", f.Owner.Kind).Role = artifact.RoleInstance
	f.enter(artifact.RefOf(f.Await("ConfigMap", "settings").Object), artifact.RoleGraphChild)
	f.enter(artifact.RefOf(f.AwaitCondition("Job", "migrate", "Complete").Object), artifact.RoleGraphChild)
}

func (f *fixture) mustHaveNoPods() {
	f.t.Helper()
	if pods := f.List("Pod"); len(pods) > 0 {
		f.t.Errorf("Pod %s is left", pods[0].GetName())
	}
}

func TestKROTeardownNeverStrandsAnInstance(t *testing.T) {
	f := newFixture(t)
	crd := f.ownGraph()
	f.enter(artifact.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: kinds.CRD.Kind, Name: crd}, artifact.RoleGeneratedCRD).
		Lifecycle.Deletion = policy.DeleteWhenUnused
	definition := f.Entries
	f.ownInstance()
	instance := f.Entries

	f.Entries = definition
	f.mustBlock(diag.InstancesRemain, f.Namespace+"/shop")
	f.mustStand(kinds.RGD.Kind, f.Namespace)

	f.Entries = instance
	f.Patch("ConfigMap", "settings", "metadata: {"+hold+"}")
	result := f.mustTimeOut(diag.FinalizersRemain, "shop", kroFinalizer)
	f.check(reports(result, diag.SeverityError, diag.ResourceRemains, []string{"settings (finalizers: example.test/hold)"}))
	f.mustStand("Secret", "pinned")

	// The Job goes between the two runs, so its Pod has to be found by name.
	f.AwaitGone("Job", "migrate")
	f.Patch("ConfigMap", "settings", "metadata: {finalizers: null}")
	f.mustEnd(artifact.DeletionComplete)
	f.MustBeGone("Secret", "pinned")
	f.mustHaveNoPods()

	f.Entries = definition
	f.mustEnd(artifact.DeletionComplete)
	f.MustBeGone(kinds.RGD.Kind, f.Namespace)
	f.MustBeGone(kinds.CRD.Kind, crd)
}

func TestKRODeletesTheChildrenAndWeTheirFinishedPods(t *testing.T) {
	f := newFixture(t)
	crd := f.ownGraph()
	t.Cleanup(func() { f.Delete(kinds.CRD.Kind, crd) })
	f.enter(artifact.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: kinds.CRD.Kind, Name: crd}, artifact.RoleGeneratedCRD).
		Lifecycle.Deletion = policy.Retain
	definition := f.Entries
	f.ownInstance()
	pod := f.List("Pod")[0].GetName()

	f.mustEnd(artifact.DeletionComplete)
	// A delete that meets a write of KRO is sent again.
	if diff := cmp.Diff([]string{"shop", pod, "pinned"}, slices.Compact(f.deletedNames())); diff != "" {
		t.Error(diff)
	}
	f.MustBeGone("ConfigMap", "settings")
	f.mustHaveNoPods()

	f.Entries = definition
	f.mustKeep(diag.SeverityInfo, crd, "generated_crd")
	f.mustStand(kinds.CRD.Kind, crd)
}
