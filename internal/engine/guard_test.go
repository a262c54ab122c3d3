//go:build !unit

package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/guard"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func isProbe(r faultproxy.Request) bool {
	return strings.Contains(r.URI, "/apis/admissionregistration.k8s.io/")
}

func mustResolve(t *testing.T, c *Cluster, want string, codes ...diag.Code) {
	t.Helper()
	if got, problems := c.ResolveGuard(t.Context(), nil); got != want || !slices.Equal(codesOf(problems), codes) || problems.HasErrors() {
		t.Fatalf("got %q and %v, want %q and %v", got, problems, want, codes)
	}
}

func testProbe(t *testing.T, server *testcluster.Cluster) {
	proxy := faultproxy.New(t, server.Config())
	c := clusterAt(t, proxy.Config())

	t.Setenv(PinGuardVariable, "admissionregistration.k8s.io/v1")
	mustResolve(t, c, "admissionregistration.k8s.io/v1")
	t.Setenv(DisableGuardVariable, "1")
	mustResolve(t, c, "")
	if requests := proxy.Requests(); len(requests) > 0 {
		t.Errorf("the environment decides, yet the cluster was asked: %v", requests)
	}
	t.Setenv(DisableGuardVariable, "0")
	t.Setenv(PinGuardVariable, "")

	// The server has v1 without the kind, which says nothing of v1beta1.
	proxy.Inject(faultproxy.Rule{Match: func(r faultproxy.Request) bool { return strings.Contains(r.URI, betaGuard) }, Fault: faultproxy.Forbidden})
	mustResolve(t, c, "", diag.GuardDiscoveryFailed)
	proxy.Reset()
	mustResolve(t, c, betaGuard)

	proxy.Reset()
	t.Setenv(PinGuardVariable, "v1")
	mustResolve(t, c, betaGuard, diag.GuardPinIgnored)
	if probes := proxy.Requests(isProbe); len(probes) > 0 {
		t.Errorf("the answer was not kept: %v", probes)
	}
	c.guard.expires = time.Now()
	mustResolve(t, c, betaGuard, diag.GuardPinIgnored)
	if len(proxy.Requests(isProbe)) == 0 {
		t.Error("the answer was kept past its time")
	}
}

func testFailedProbeKeepsTheGuard(t *testing.T, server *testcluster.Cluster) {
	proxy := faultproxy.New(t, server.Config())
	proxy.Inject(faultproxy.Rule{Match: isProbe, Fault: faultproxy.Forbidden})
	mustResolve(t, clusterAt(t, proxy.Config()), betaGuard, diag.GuardDiscoveryFailed)
}

// guarded has a manifest of each guarded kind. LABELS stands where the guard
// looks, and SELECTOR where it looks too, but where nothing can be added later.
var guarded = map[string]string{
	"ConfigMap":             "v1",
	"Secret":                "v1",
	"PersistentVolumeClaim": "v1, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
	"Service":               "v1, spec: {selector: LABELS, ports: [{port: 80}]}",
	"PodDisruptionBudget":   "policy/v1, spec: {maxUnavailable: 1, selector: {matchLabels: LABELS}}",
	"Deployment":            "apps/v1, spec: {" + guardedPods + "}",
	"StatefulSet":           "apps/v1, spec: {" + guardedPods + "}",
}

const guardedPods = "selector: {matchLabels: SELECTOR}, template: {metadata: {labels: LABELS}, spec: {containers: [{name: main, image: app}]}}"

func labelsOf(keys []string) string {
	return "{" + strings.Join(append([]string{"app"}, keys...), ": copied, ") + ": copied}"
}

func testGuard(t *testing.T, server *testcluster.Cluster) {
	k := kube.New(t, server)
	// KRO's chart would grant this.
	k.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: kro},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: kro, namespace: kro-system}]}`)
	asKRO := server.Config()
	asKRO.Impersonate.UserName = "system:serviceaccount:kro-system:kro"
	operator, kro := clusterAt(t, server.Config()).client, clusterAt(t, asKRO).client
	all := guard.OwnershipLabels()

	// write returns the ownership labels that the server kept, and fails if they are not the same everywhere.
	write := func(client *cluster.Client, kind, name string, labels, selector []string) ([]string, error) {
		manifest := fmt.Sprintf("{kind: %s, metadata: {name: %s, namespace: %s, labels: LABELS}, apiVersion: %s}", kind, name, k.Namespace, guarded[kind])
		var object cluster.Object
		if err := yaml.Unmarshal([]byte(strings.NewReplacer("LABELS", labelsOf(labels), "SELECTOR", labelsOf(selector)).Replace(manifest)), &object); err != nil {
			return nil, err
		}
		result, err := client.Apply(t.Context(), object, cluster.WriteOptions{})
		if err != nil {
			return nil, err
		}
		cluster.Meta(result.Object).SetManagedFields(nil)
		stored, err := canon.MarshalTree(result.Object)
		places := strings.Count(manifest, "LABELS") + strings.Count(manifest, "SELECTOR")
		kept := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !strings.Contains(string(stored), key) })
		for _, key := range append([]string{"app"}, kept...) {
			if strings.Count(string(stored), `"`+key+`":`) != places {
				err = errors.Join(err, fmt.Errorf("%s is not in all %d places of %s", key, places, stored))
			}
		}
		return kept, err
	}

	// The server takes a moment to load a policy, and to honour a binding.
	kube.Eventually(t, func() error {
		kept, err := write(operator, "ConfigMap", testcluster.Unique("probe"), all, nil)
		if len(kept) > 0 {
			return errors.New("the guard is not in force yet")
		}
		_, refused := write(kro, "ConfigMap", "probe", nil, nil)
		return errors.Join(err, refused)
	})
	for kind := range guarded {
		for _, step := range []struct {
			what                   string
			client                 *cluster.Client
			name                   string
			labels, selector, want []string
		}{
			{"an operator's create", operator, "copy", all, all, nil},
			{"an operator's update", operator, "copy", all, all, nil},
			{"KRO's create", kro, "original", all, all, all},
			{"an update of what KRO made", operator, "original", all, all, all},
			{"KRO's create with some", kro, "partial", all[:2], all[:2], all[:2]},
			{"an update that adds the rest", operator, "partial", all, all[:2], all[:2]},
		} {
			if kept, err := write(step.client, kind, step.name, step.labels, step.selector); err != nil || !slices.Equal(kept, step.want) {
				t.Errorf("%s, %s: kept %v, want %v: %v", kind, step.what, kept, step.want, err)
			}
		}
	}
}
