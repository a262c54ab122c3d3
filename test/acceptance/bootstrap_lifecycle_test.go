package acceptance

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// TestTheRuntimeSurvivesAKillDriftAndAnotherCluster is one story, as each server costs seconds.
func TestTheRuntimeSurvivesAKillDriftAndAnotherCluster(t *testing.T) {
	t.Parallel()
	server := cluster.New(t, cluster.Options{APIServerOnly: true})
	r := newRuntimeTest(t, server, tfcli.New(t, tfcli.Tofu), fluxtest.Manifest)
	r.resumeAKilledCreate()
	r.upgradeAndRepair()
	r.meet(cluster.New(t, cluster.Options{APIServerOnly: true, NoPolicyAPI: true}))
}

func (r *runtimeTest) resumeAKilledCreate() {
	// Nothing here becomes ready, so the run waits.
	r.configure()
	run := r.StartApply()
	r.k.Await("MutatingAdmissionPolicyBinding", guardName)
	r.k.In("flux-system").Await("Deployment", "helm-controller")
	run.Kill()
	run.Wait()

	// The guard is unknown in this plan, which must not take it for an object to prune.
	r.configure("wait = false")
	r.proxy.Reset()
	r.Apply().MustSay("RESUMED").MustNotSay("PRUNED_UNSEEN")
	r.mustHaveDeletedNothing()
	r.mustShow(map[string]any{"apply_phase": "applied", "label_propagation_guard": "active"})
}

func (r *runtimeTest) upgradeAndRepair() {
	flux := r.k.In("flux-system")
	flux.Patch("Deployment", "helm-controller", "spec: {template: {spec: {serviceAccountName: other}}}")
	r.configure("wait = false", scopedRBAC, "flux_manifest_sha256 = "+tfcli.Quote(r.publish("source-controller:1", "source-controller:2")))
	r.Apply().MustSay(
		`"spec.template.spec.serviceAccountName" = "other"`,
		`"example.test/source-controller:1" -> "example.test/source-controller:2"`,
		`"cluster-admin" -> "typekro-flux-controllers"`, `"escalate, bind on clusterroles in rbac.authorization.k8s.io"`,
	)
	flux.Get("Deployment", "helm-controller").MustHave(".spec.template.spec.serviceAccountName", "helm-controller")
	r.MustBeQuiet()
}

// publish serves an edited manifest, and returns its checksum.
func (r *runtimeTest) publish(before, after string) string {
	manifest := strings.ReplaceAll(fluxtest.Manifest, before, after)
	r.mirror.Replace(manifest)
	return bootstrap.Checksum([]byte(manifest))
}

// meet moves to a cluster that cannot have the guard which the state shows.
func (r *runtimeTest) meet(other *cluster.Cluster) {
	there, proxy := kube.New(r.t, other), faultproxy.New(r.t, other.Config())
	r.Write("provider.tf", "")
	r.ConnectAmbient(other.Config())
	r.ApplyFails("OTHER_CLUSTER")
	there.MustBeGone("Namespace", "kro-system")

	r.Connect(proxy.Config())
	proxy.Inject(refuseProbes(0))
	r.Apply("-refresh=false").MustSay("OTHER_CLUSTER", "0 added, 1 changed")
	there.In("kro-system").Get("HelmRelease", "kro")
	r.mustShow(map[string]any{"label_propagation_guard": "unavailable"})

	r.Connect(r.proxy.Config())
	r.proxy.Reset()
	r.Destroy().MustSay("OTHER_CLUSTER")
	r.mustHaveDeletedNothing()
	there.In("kro-system").Get("HelmRelease", "kro")
}
