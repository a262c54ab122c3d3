package acceptance

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const (
	runtimeAddress = "typekro_runtime_bootstrap.this"
	guardName      = "typekro-kro-label-propagation-guard"
	scopedRBAC     = `rbac         = "scoped"`
)

// runtimeTest is a workspace with the resource's example, and a cluster of its own.
type runtimeTest struct {
	*tfcli.Workspace

	t     *testing.T
	k     *kube.Client
	proxy *faultproxy.Proxy
	// mirror stands in for Flux's release.
	mirror *fluxtest.Server
}

func newRuntimeTest(t *testing.T, c *cluster.Cluster, cli *tfcli.Workspace, manifest string) *runtimeTest {
	r := &runtimeTest{Workspace: cli, t: t, k: kube.New(t, c), proxy: faultproxy.New(t, c.Config()), mirror: fluxtest.Serve(t, manifest)}
	r.Connect(r.proxy.Config())
	return r
}

// configure writes the example, with other arguments in place of its rbac.
func (r *runtimeTest) configure(arguments ...string) {
	arguments = append(arguments, "flux_manifest_url = "+tfcli.Quote(r.mirror.URL))
	r.Config(replaced(r.t, exampleFile(r.t, "resources/typekro_runtime_bootstrap/resource.tf"), scopedRBAC, strings.Join(arguments, "\n")))
}

// report writes what helm-controller would, once the release is at a generation.
func (r *runtimeTest) report(generation int64, conditions []fluxtest.Condition) {
	kro := r.k.In("kro-system")
	kro.AwaitField("HelmRelease", "kro", ".metadata.generation", fmt.Sprint(generation))
	kro.SetStatus("HelmRelease", "kro", fluxtest.Status(generation, conditions))
}

func (r *runtimeTest) mustShow(want map[string]any) {
	r.t.Helper()
	got := r.Resource(runtimeAddress).Attributes
	for name := range want {
		if !cmp.Equal(got[name], want[name]) {
			r.t.Fatalf("%s is %v, want %v", name, got[name], want[name])
		}
	}
}

func (r *runtimeTest) mustBindFluxTo(role string) {
	r.t.Helper()
	var roles []string
	for _, binding := range r.k.List("ClusterRoleBinding") {
		if name := binding.Field(".roleRef.name"); binding.Field(`.subjects[?(@.name=="helm-controller")].kind`) != "" && !strings.HasPrefix(name, "crd-controller") {
			roles = append(roles, name)
		}
	}
	if !cmp.Equal(roles, []string{role}) {
		r.t.Fatalf("Flux is bound to %v, want just %s", roles, role)
	}
}

func (r *runtimeTest) mustHaveDeletedNothing() {
	r.t.Helper()
	if deleted := r.proxy.Requests(faultproxy.Verb("delete")); len(deleted) > 0 {
		r.t.Fatalf("want every object kept: %v", deleted)
	}
}

func refuseProbes(times int) faultproxy.Rule {
	return faultproxy.Rule{Times: times, Fault: faultproxy.Forbidden, Match: func(r faultproxy.Request) bool {
		return r.Resource == "" && strings.Contains(r.URI, "/apis/admissionregistration.k8s.io/")
	}}
}

// TestTheRuntimeFromCreateToDestroy has one cluster for the whole story, as the runtime is cluster-wide.
func TestTheRuntimeFromCreateToDestroy(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	for i, manifest := range fluxtest.Manifests(t) {
		cli := tfcli.New(t, tfcli.Tofu)
		if i > 0 {
			cli = tfcli.New(t, tfcli.Terraform)
		}
		r := newRuntimeTest(t, c, cli, manifest)
		parent := newLabelledParent(t, r.k)
		parent.mustPruneACopy()

		r.installAfterAFailure()
		parent.mustSpareACopy()
		r.replaceBeforeDestroying()
		r.changeInPlace()

		r.DestroyFails("RUNTIME_IN_USE", parent.rgd)
		r.k.In("kro-system").Get("HelmRelease", "kro").MustHave(".metadata.deletionTimestamp", "")
		parent.remove()
		r.destroyInOrder()
	}
	newRuntimeTest(t, c, tfcli.New(t, tfcli.Tofu), fluxtest.Manifest).useAnExternalFlux()
}

func (r *runtimeTest) useAnExternalFlux() {
	// The server refuses the manifest's CRD as it is.
	fixed := replaced(r.t, fluxtest.Manifest, "values: {", "values: {type: object, x-kubernetes-preserve-unknown-fields: true, ", "items: {", "items: {type: object, ")
	for object := range strings.SplitSeq(fixed, "---\n") {
		r.k.Apply(object)
	}
	r.Setenv("TYPEKRO_DISABLE_LABEL_GUARD", "1")
	r.Config(`resource "typekro_runtime_bootstrap" "this" { flux_installation = "external" }`)
	for _, controller := range []string{"source-controller", "helm-controller"} {
		r.k.In("flux-system").AwaitField("Deployment", controller, ".status.availableReplicas", "1")
	}
	applying := r.StartApply()
	r.report(1, fluxtest.Succeeded)
	applying.Wait().MustSucceed()
	r.mustShow(map[string]any{
		"phase": "Ready", "rbac": nil, "flux_manifest_sha256": nil, "label_propagation_guard": "unavailable",
		"components": map[string]any{"flux_system": true, "kro_system": true},
	})
	r.MustBeQuiet()
	r.Destroy()
	r.k.In("flux-system").MustBeGone("HelmRepository", "kro-helm-repo")
	r.k.In("flux-system").Get("Deployment", "helm-controller")
	r.mustBindFluxTo("cluster-admin")
}

func (r *runtimeTest) installAfterAFailure() {
	r.configure(scopedRBAC)
	first := r.Plan()

	// What was planned is applied, whatever the address serves by now.
	r.mirror.Replace("changed since the plan")
	refused := r.proxy.Inject(refuseProbes(2))
	applying := r.StartApply(first.File)
	r.report(1, fluxtest.GaveUp)
	applying.Wait().MustFail("RetriesExceeded", "LABEL_GUARD_DISCOVERY_FAILED").MustNotSay("LABEL_GUARD_NOT_SERVED")
	r.mustShow(map[string]any{"phase": "Failed", "apply_phase": "incomplete", "label_propagation_guard": "unavailable"})
	if downloads := r.mirror.Downloads.Load(); downloads != 1 || refused.Hits() != 2 {
		r.t.Errorf("%d downloads, %d refused probes", downloads, refused.Hits())
	}

	// The retry replaces a tainted resource, and must keep its objects.
	release := r.k.In("kro-system").UID("HelmRelease", "kro")
	r.report(1, fluxtest.Succeeded)
	r.Apply()
	if r.k.In("kro-system").UID("HelmRelease", "kro") != release {
		r.t.Error("the release was recreated")
	}
	r.mustShow(map[string]any{
		"phase": "Ready", "apply_phase": "ready", "label_propagation_guard": "active", "namespace": "flux-system",
		"components": map[string]any{"flux_system": true, "kro_system": true},
	})
	r.mustBindFluxTo("typekro-flux-controllers")
	r.MustBeQuiet()
}

// replaceBeforeDestroying runs while KRO is in use, which must not stop a delete that removes nothing.
func (r *runtimeTest) replaceBeforeDestroying() {
	r.configure(scopedRBAC, "lifecycle { create_before_destroy = true }")
	r.proxy.Reset()
	r.Apply("-replace=" + runtimeAddress).MustSay("1 added, 0 changed, 1 destroyed").MustNotSay("PRUNED_UNSEEN")
	r.mustHaveDeletedNothing()
	r.mustShow(map[string]any{"phase": "Ready", "label_propagation_guard": "active"})
}

func (r *runtimeTest) changeInPlace() {
	guard := r.k.UID("MutatingAdmissionPolicy", guardName)
	r.configure()
	plan := r.Plan()
	r.proxy.Inject(refuseProbes(2))
	r.Apply(plan.File).MustSay("LABEL_GUARD_DISCOVERY_FAILED")
	r.mustBindFluxTo("cluster-admin")
	r.k.MustBeGone("ClusterRole", "typekro-flux-controllers")
	if r.k.UID("MutatingAdmissionPolicy", guardName) != guard {
		r.t.Error("a failed probe cost the guard")
	}

	r.k.Delete("MutatingAdmissionPolicyBinding", guardName)
	r.configure(`rbac_cluster_role = "edit"`, `namespace = "gitops"`, "wait = false")
	r.Apply()
	r.mustBindFluxTo("edit")
	r.k.Get("MutatingAdmissionPolicyBinding", guardName)
	r.k.MustBeGone("Namespace", "flux-system")
	r.mustShow(map[string]any{"phase": "Upgrading", "apply_phase": "applied", "label_propagation_guard": "active"})
}

func (r *runtimeTest) destroyInOrder() {
	kro, flux := r.k.In("kro-system"), r.k.In("gitops")
	kro.Patch("HelmRelease", "kro", "metadata: {finalizers: [finalizers.fluxcd.io]}")
	kro.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: controller.kro.run},
		spec: {holderIdentity: gone, leaseDurationSeconds: 15, renewTime: "2020-01-01T00:00:00.000000Z"}}`)
	r.proxy.Reset()
	destroying := r.StartApply("-destroy")
	kube.Eventually(r.t, func() error {
		if kro.Get("HelmRelease", "kro").GetDeletionTimestamp() == nil {
			return errors.New("the release is not being deleted")
		}
		return nil
	})
	flux.Get("Deployment", "helm-controller")
	for _, request := range r.proxy.Requests(faultproxy.Writes) {
		if request.Name != "kro" && request.Name != guardName && request.Name != engine.BootstrapOwner().InventoryRef().Name {
			r.t.Errorf("%s, while Flux has yet to uninstall the release", request)
		}
	}
	kro.Patch("HelmRelease", "kro", "metadata: {finalizers: null}")
	mustNotWarn(r.t, destroying.Wait().MustSucceed())
	for kind, name := range map[string]string{
		"Namespace": "kro-system", "MutatingAdmissionPolicy": guardName, "ClusterRoleBinding": "cluster-reconciler",
		"CustomResourceDefinition": "helmreleases.helm.toolkit.fluxcd.io",
	} {
		r.k.MustBeGone(kind, name)
	}
	r.k.MustBeGone("Namespace", "gitops")
}

// labelledParent is a ConfigMap that KRO made, whose labels an operator copies.
type labelledParent struct {
	t         *testing.T
	k         *kube.Client
	rgd, kind string
	passes    int
}

func newLabelledParent(t *testing.T, k *kube.Client) *labelledParent {
	p := &labelledParent{t: t, k: k, rgd: cluster.Unique("parent"), kind: cluster.Unique("Parent")}
	k.Apply(fmt.Sprintf(`{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition, metadata: {name: %s}, spec: {
		schema: {apiVersion: v1alpha1, kind: %s, spec: {pass: string}},
		resources: [{id: parent, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: parent}, data: {pass: "${schema.spec.pass}"}}}]}}`, p.rgd, p.kind))
	p.reconcile()
	return p
}

// reconcile makes KRO apply the parent once more.
func (p *labelledParent) reconcile() {
	p.passes++
	p.k.Apply(fmt.Sprintf(`{apiVersion: kro.run/v1alpha1, kind: %s, metadata: {name: one}, spec: {pass: "%d"}}`, p.kind, p.passes))
	p.k.AwaitField("ConfigMap", "parent", ".data.pass", fmt.Sprint(p.passes))
}

func (p *labelledParent) copyLabels() {
	p.k.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: child, labels: %s}}", p.k.Get("ConfigMap", "parent").Field(".metadata.labels")))
	// The second pass begins only after the first has pruned.
	p.reconcile()
	p.reconcile()
}

func (p *labelledParent) mustPruneACopy() {
	p.copyLabels()
	p.k.AwaitGone("ConfigMap", "child")
}

func (p *labelledParent) mustSpareACopy() {
	kube.Eventually(p.t, func() error {
		probe := fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {kro.run/owned: "true"}}}`, cluster.Unique("probe"))
		if len(p.k.Apply(probe).GetLabels()) > 0 {
			return errors.New("the server has not loaded the guard yet")
		}
		return nil
	})
	p.copyLabels()
	p.k.Get("ConfigMap", "child").MustHave(`.metadata.labels.kro\.run/instance-name`, "one").MustHave(`.metadata.labels.kro\.run/owned`, "")
}

func (p *labelledParent) remove() {
	p.k.Delete(p.kind, "one")
	p.k.AwaitGone(p.kind, "one")
	p.k.Delete("ResourceGraphDefinition", p.rgd)
}
