package prune

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

func (f *fixture) deletedNames() []string {
	var names []string
	for _, request := range f.proxy.Requests(faultproxy.Verb("delete")) {
		names = append(names, request.Name)
	}
	return names
}

func TestDeletesInOrderAndTheInventoryLast(t *testing.T) {
	f := newFixture(t)
	f.storeInventory()
	f.ownConfigMap("third").DeleteAfter = []string{"second", "no-such-node"}
	f.ownConfigMap("first")
	f.ownConfigMap("second").DeleteAfter = []string{"first"}
	var reported atomic.Int32
	f.OnGone = func(artifact.Entry) { reported.Add(1) }

	result := f.mustEnd(artifact.DeletionComplete)
	if diff := cmp.Diff([]string{"first", "second", "third", f.inventoryName()}, f.deletedNames()); diff != "" {
		t.Error(diff)
	}
	if len(result.Deleted) != 3 || reported.Load() != 3 {
		t.Errorf("deleted %v and reported %d, want three", result.Deleted, reported.Load())
	}
	f.MustBeGone("ConfigMap", f.inventoryName())
	f.mustEnd(artifact.DeletionComplete)
}

func TestLeavesWhatDoesNotHaveTheToken(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("newer", "annotations: {typekro.io/token: token-2}")
	f.ownConfigMap("taken", "annotations: {typekro.io/token: token-3, typekro.io/instance: kro.run/App/x/other}")
	f.enter(artifact.RefOf(f.Apply(configMap("unmarked")).Object), artifact.RoleApplication)
	f.ownConfigMap("read-only").Lifecycle = policy.External()

	f.mustKeepBy(artifact.RetainedSuperseded, "newer")
	f.mustKeep(diag.SeverityWarning, "taken", "kro.run/App/x/other")
	f.Token = ""
	f.mustKeep(diag.SeverityWarning, "unmarked")
	if writes := f.proxy.Requests(faultproxy.Writes); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestLeavesTheInventoryOfANewerCreate(t *testing.T) {
	f := newFixture(t)
	f.storeInventory()
	f.Token = "older"
	f.mustEnd(artifact.DeletionComplete)
	f.mustStand("ConfigMap", f.inventoryName())
}

func TestAnUnmanagedConfigMapInTheInventorysPlaceStays(t *testing.T) {
	f := newFixture(t)
	f.Inventory = inventory.NewStore(f.admin).Guard(f.Owner, nil)
	f.Apply(configMap(f.inventoryName()))
	f.mustEnd(artifact.DeletionComplete)
	f.mustStand("ConfigMap", f.inventoryName())
}

func TestChecksTheTokenAgainAfterAConflict(t *testing.T) {
	f := newFixture(t)
	for name, annotation := range map[string]string{"edited": "note: x", "restamped": "typekro.io/token: token-2"} {
		f.ownConfigMap(name)
		f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named(name)), Times: 1, Fault: faultproxy.Before(func() {
			f.Patch("ConfigMap", name, "metadata: {annotations: {"+annotation+"}}")
		})})
	}
	f.mustKeep(diag.SeverityInfo, "restamped")
	f.MustBeGone("ConfigMap", "edited")
	f.mustStand("ConfigMap", "restamped")
}

func TestSurvivesLostRepliesAndPassingFaults(t *testing.T) {
	f := newFixture(t)
	f.storeInventory()
	f.ownConfigMap("plain")
	f.ownConfigMap("kept").Lifecycle.Deletion = policy.Retain
	for _, name := range []string{"plain", "kept", f.inventoryName()} {
		f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named(name)), Times: 1, Fault: faultproxy.LostReply})
	}
	f.proxy.Inject(faultproxy.Rule{Times: 3, Fault: faultproxy.ServerError})
	f.mustKeep(diag.SeverityInfo, "kept")
	f.MustBeGone("ConfigMap", "plain")
	f.MustBeGone("ConfigMap", f.inventoryName())
}

func TestAFinalizerStopsItOnTimeAndIsNotStripped(t *testing.T) {
	f := newFixture(t)
	f.storeInventory()
	f.ownConfigMap("alpha", hold)
	f.ownConfigMap("later").DeleteAfter = []string{"alpha"}
	f.ownConfigMap("unrelated")

	result := f.mustTimeOut(diag.FinalizersRemain, "alpha", "example.test/hold")
	if diff := cmp.Diff(f.Entries[:2], result.Unfinished(f.Entries)); diff != "" {
		t.Error(diff)
	}
	f.Get("ConfigMap", "alpha").MustHave(".metadata.finalizers[0]", "example.test/hold")
	f.mustStand("ConfigMap", "later")
	f.mustStand("ConfigMap", f.inventoryName())
	f.MustBeGone("ConfigMap", "unrelated")

	f.Patch("ConfigMap", "alpha", "metadata: {finalizers: null}")
	f.mustEnd(artifact.DeletionComplete)
	f.MustBeGone("ConfigMap", "later")
}

func TestAnInterruptedRunIsNeverComplete(t *testing.T) {
	f := newFixture(t)
	f.storeInventory()
	f.ownConfigMap("alpha")
	ctx, cancel := context.WithCancel(t.Context())
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Fault: faultproxy.Instead(cancel)})
	f.mustBe(f.run(ctx), artifact.DeletionProgressing)
	f.mustBe(f.run(ctx), artifact.DeletionProgressing)
	f.mustStand("ConfigMap", f.inventoryName())
}

func TestWaitsForDescendants(t *testing.T) {
	f := newFixture(t)
	f.own("%s", deployment("web", 2, ""))
	f.own("%s", deployment("idle", 0, ""))
	f.own(job)
	f.AwaitCondition("Job", "migrate", "Complete")
	f.AwaitField("Deployment", "web", ".status.availableReplicas", "2")
	f.AwaitCondition("Deployment", "idle", "Progressing")

	f.mustEnd(artifact.DeletionComplete)
	if left := append(f.List("Pod"), f.List("ReplicaSet")...); len(left) > 0 {
		t.Errorf("%s %s is left", left[0].GetKind(), left[0].GetName())
	}
}

func TestWaitsForWhatAnOperatorMadeOfACustomResource(t *testing.T) {
	f := newFixture(t)
	widget := f.InstallWidget()
	f.own("{apiVersion: %s, kind: %s, metadata: {name: w1}}", widget.APIVersion, widget.Kind)
	f.Apply(strings.Replace(deployment("made", 0, ""), "{name: made}", "{name: made, "+hold+", "+f.ownedBy(widget.Kind, "w1")+"}", 1))
	f.OnGone = func(artifact.Entry) {
		if f.Find("Deployment", "made") != nil {
			t.Error("the owner counts as gone while its Deployment is there")
		}
	}
	done := make(chan artifact.DeletionResult)
	go func() { done <- f.run(t.Context()) }()

	// The garbage collector is slow to learn of a new kind, so the test plays its part.
	f.AwaitGone(widget.Kind, "w1")
	f.Delete("Deployment", "made")
	f.Patch("Deployment", "made", "metadata: {finalizers: null}")
	f.mustBe(<-done, artifact.DeletionComplete)
}

func TestWaitsForAWebhookToComeBack(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("data").Lifecycle.Deletion = policy.Retain
	webhook := f.Webhook("configmaps", func(*unstructured.Unstructured) error { return nil })
	webhook.SetDown(true)
	recovery := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Skip: 1, Fault: faultproxy.Before(func() { webhook.SetDown(false) })})
	f.mustKeep(diag.SeverityInfo, "data")
	if recovery.Hits() == 0 {
		t.Error("the webhook refused nothing")
	}
}

func TestARetryStillWaitsForAHeldPod(t *testing.T) {
	f := newFixture(t)
	f.own("%s", deployment("web", 1, hold))
	f.AwaitField("Deployment", "web", ".status.availableReplicas", "1")
	pod := f.List("Pod")[0].GetName()

	f.mustTimeOut(diag.FinalizersRemain, pod, "owned by ReplicaSet", "example.test/hold")
	f.mustTimeOut(diag.FinalizersRemain, pod)
	f.Patch("Pod", pod, "metadata: {finalizers: null}")
	f.mustEnd(artifact.DeletionComplete)
}

func TestNeedsOnlyGetAndDelete(t *testing.T) {
	f := newFixture(t)
	f.own("%s", deployment("web", 1, ""))
	f.AwaitField("Deployment", "web", ".status.availableReplicas", "1")
	user := testcluster.Shared(t).User(t, testcluster.Grant{Namespace: f.Namespace, Verbs: []string{"get"}, Resources: []string{"deployments"}})
	f.config = user.Config
	f.mustBlock(diag.CleanupError, "delete deployments.apps")

	user.Allow(t, testcluster.Grant{Namespace: f.Namespace, Verbs: []string{"delete"}, Resources: []string{"deployments"}})
	f.mustEnd(artifact.DeletionComplete)
	if pods := f.List("Pod"); len(pods) > 0 {
		t.Errorf("Pod %s is left", pods[0].GetName())
	}
}

func TestManyObjectsCostLittleMoreThanTheirDeletes(t *testing.T) {
	f := newFixture(t)
	const each = 15
	for i := range each {
		f.ownConfigMap(fmt.Sprint("config-", i))
		f.own("%s", deployment(fmt.Sprint("web-", i), 0, ""))
	}
	for i := range each {
		f.AwaitCondition("Deployment", fmt.Sprint("web-", i), "Progressing")
	}
	f.mustEnd(artifact.DeletionComplete)
	if reads := f.proxy.Requests(faultproxy.Verb("get", "list", "watch")); len(reads) >= 2*each {
		t.Errorf("%d reads for %d objects: %v", len(reads), 2*each, reads)
	}
}
