package prune

import (
	"net/http"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

func TestAnOwnedNamespaceGoesLastWithTheInventory(t *testing.T) {
	f := newFixture(t)
	f.ownInventoryNamespace()
	f.own("%s", deployment("web", 1, ""))
	f.own("{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}")
	role := f.Namespace + "-role"
	f.own("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s, %s}}", role, hold)
	f.AwaitField("Deployment", "web", ".status.availableReplicas", "1")

	f.mustTimeOut(diag.FinalizersRemain, role)
	f.mustStand("Namespace", f.Namespace)
	f.mustStand("ConfigMap", f.inventoryName())

	f.Patch("ClusterRole", role, "metadata: {finalizers: null}")
	if result := f.mustEnd(artifact.DeletionComplete); len(result.Retained) > 0 {
		t.Fatal(result.Diagnostics())
	}
	f.MustBeGone("Namespace", f.Namespace)
}

func TestANamespaceIsKeptWithAWarning(t *testing.T) {
	for name, test := range map[string]struct {
		policy  artifact.RetentionPolicy
		content string
		arrange func(*fixture)
	}{
		"adopted, by the inventory": {artifact.RetainedAdopted, "", func(f *fixture) { f.Entries[0].Adopted = true }},
		"adopted, by its annotation": {artifact.RetainedAdopted, "", func(f *fixture) {
			f.Patch("Namespace", f.Namespace, "metadata: {annotations: {"+ownership.AdoptedAnnotation+`: "true"}}`)
		}},
		"a PVC": {artifact.RetainedOccupied, "/data", func(f *fixture) {
			f.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
		}},
		"a retained object":       {artifact.RetainedOccupied, "/data", func(f *fixture) { f.ownConfigMap("data").Lifecycle.Deletion = policy.Retain }},
		"an unmanaged object":     {artifact.RetainedOccupied, "/theirs", func(f *fixture) { f.Apply(configMap("theirs")) }},
		"an object with an owner": {artifact.RetainedOccupied, "Namespace default", func(f *fixture) { f.Apply(configMap("theirs", f.ownedBy("Namespace", "default"))) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ownInventoryNamespace()
			test.arrange(f)
			f.mustKeepBy(test.policy, f.Namespace, test.content)
			f.mustStand("Namespace", f.Namespace).MustHave(`.metadata.annotations.typekro\.io/token`, "")
			f.MustBeGone("ConfigMap", f.inventoryName())
		})
	}
}

func TestAPrunedNamespaceIsKeptForTheInventoryInIt(t *testing.T) {
	f := newFixture(t)
	f.ownInventoryNamespace()
	f.deletesInventory = false
	f.mustKeep(diag.SeverityWarning, f.inventoryName())
	f.mustStand("ConfigMap", f.inventoryName())
}

func TestANamespaceBlocksAndKeepsTheInventory(t *testing.T) {
	inject := func(match faultproxy.Match, fault faultproxy.Fault) func(*fixture) {
		return func(f *fixture) { f.proxy.Inject(faultproxy.Rule{Match: match, Fault: fault}) }
	}
	batchAPI := func(r faultproxy.Request) bool { return strings.HasSuffix(r.URI, "/apis/batch/v1") }
	for name, test := range map[string]struct {
		arrange func(*fixture)
		code    diag.Code
		want    string
	}{
		"unknown origin": {func(f *fixture) {
			f.Apply(configMap("orphan", ownedByUnservedKind))
			f.t.Cleanup(func() { f.Delete("ConfigMap", "orphan") })
		}, diag.OwnershipUnproven, "orphan (owned by Ghost g"},
		"unreadable kind": {inject(faultproxy.Resource("secrets"), faultproxy.Forbidden), diag.ContentsUnknown, "cannot list secrets"},
		"dead API":        {inject(batchAPI, faultproxy.Status(http.StatusNotFound, "")), diag.ContentsUnknown, "batch/v1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ownInventoryNamespace()
			test.arrange(f)
			f.mustBlock(test.code, test.want)
			f.mustStand("Namespace", f.Namespace)
			f.mustStand("ConfigMap", f.inventoryName())
		})
	}
}

func TestANamespaceWaitsForADescendant(t *testing.T) {
	f := newFixture(t)
	f.ownInventoryNamespace()
	f.ownConfigMap("parent")
	f.Apply(configMap("child", f.ownedBy("ConfigMap", "parent"), hold))
	f.mustTimeOut(diag.FinalizersRemain, "Namespace "+f.Namespace, "child (owned by ConfigMap parent; finalizers: example.test/hold)")
	f.mustStand("Namespace", f.Namespace)
	f.mustStand("ConfigMap", f.inventoryName())
}
