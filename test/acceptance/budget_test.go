package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/bench"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestBenchmarkWorkloadStaysWithinItsRequestsAndState(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	k, user := kube.New(t, c), c.User(t, cluster.Grant{})
	w := tfcli.New(t, tfcli.Tofu)
	w.Connect(user.Config)
	workload := bench.Workload{Kind: cluster.Unique("App"), Namespace: k.Namespace, Apps: bench.Apps, Spread: true}
	for _, name := range workload.Namespaces() {
		k.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}")
	}
	for name, text := range workload.Instances(policy.Direct) {
		w.Write(name, text)
	}
	w.Apply()
	if size := len(w.Read(tfcli.StateFile)); size > bench.MaxStateBytes {
		t.Errorf("the state has %d bytes, want at most %d", size, bench.MaxStateBytes)
	}

	requests := c.Requests(t, user.Name, func() { w.Run("plan", "-detailed-exitcode").MustSucceed() })
	if len(requests) == 0 || len(requests) > bench.MaxPlanRequests {
		t.Errorf("a plan without changes made %d requests, want 1 to %d: %v", len(requests), bench.MaxPlanRequests, requests)
	}
	for _, request := range requests {
		if request.IsWrite() {
			t.Errorf("a plan wrote: %s %s", request.Verb, request.URI)
		}
	}

	// Shared reads must hide no drift.
	k.In(workload.Namespaces()[31]).Patch("ConfigMap", "app-31", "data: {GREETING: edited}")
	k.In(workload.Namespaces()[47]).Delete("Service", "app-47")
	w.Plan().MustSay("0 to add, 2 to change", "typekro_instance.app[31] will be updated", "typekro_instance.app[47] will be updated")
}
