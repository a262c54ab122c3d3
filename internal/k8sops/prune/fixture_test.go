package prune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

// fixture is an owner in a namespace of its own, and the request that deletes it.
type fixture struct {
	*kube.Client
	Request

	t     *testing.T
	admin *cluster.Client
	// proxy carries the deletion's requests, unless config is replaced.
	proxy  *faultproxy.Proxy
	config *rest.Config
	// deletesInventory says that the instance itself is going.
	deletesInventory bool
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	shared := testcluster.Shared(t)
	f := &fixture{t: t, Client: kube.New(t, shared), admin: cluster.ForConfig(shared.Config()), proxy: faultproxy.New(t, shared.Config())}
	t.Cleanup(f.admin.Close)
	f.config = f.proxy.Config()
	f.Token = "token-1"
	f.Owner = artifact.Owner{Composition: "app", APIVersion: "kro.run/v1alpha1", Kind: "App", Namespace: f.Namespace, Name: "shop"}
	return f
}

// own writes an object with our annotations, and gives its entry, whose node is its name.
// The entry may be changed until the next call.
func (f *fixture) own(manifest string, args ...any) *artifact.Entry {
	f.t.Helper()
	var object cluster.Object
	f.check(yaml.Unmarshal(fmt.Appendf(nil, manifest, args...), &object))
	meta := cluster.Meta(object)
	meta.SetNamespace(f.Namespace)
	meta.SetLabels(labels.Merge(meta.GetLabels(), labels.Set{ownership.ManagedLabel: "true"}))
	meta.SetAnnotations(labels.Merge(labels.Set{
		ownership.VersionAnnotation: "1", ownership.InstanceAnnotation: f.Owner.ID(), ownership.TokenAnnotation: f.Token,
	}, meta.GetAnnotations()))
	result, err := f.admin.Apply(f.t.Context(), object, cluster.WriteOptions{})
	f.check(err)
	return f.enter(artifact.RefOf(result.Object), artifact.RoleApplication)
}

func (f *fixture) enter(ref artifact.Ref, role artifact.Role) *artifact.Entry {
	f.Entries = append(f.Entries, artifact.Entry{Ref: ref, Node: ref.Name, Role: role, Lifecycle: policy.Owned()})
	return &f.Entries[len(f.Entries)-1]
}

func (f *fixture) ownConfigMap(name string, metadata ...string) *artifact.Entry {
	f.t.Helper()
	return f.own("%s", configMap(name, metadata...))
}

// ownInventoryNamespace makes the owner's namespace an object of its own, with the inventory in it.
func (f *fixture) ownInventoryNamespace() *artifact.Entry {
	f.t.Helper()
	f.storeInventory()
	return f.own("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", f.Namespace)
}

func (f *fixture) storeInventory() {
	f.t.Helper()
	f.deletesInventory = true
	_, err := inventory.NewStore(f.admin).Create(f.t.Context(), artifact.Inventory{Owner: f.Owner, Token: f.Token}, nil)
	f.check(err)
}

func (f *fixture) inventoryName() string { return f.Owner.InventoryRef().Name }

func (f *fixture) ownedBy(kind, name string) string {
	f.t.Helper()
	owner := f.Get(kind, name)
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q}]", owner.GetAPIVersion(), kind, name, owner.GetUID())
}

const hold = "finalizers: [example.test/hold]"

func configMap(name string, metadata ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}}", strings.Join(append(metadata, "name: "+name), ", "))
}

func deployment(name string, replicas int, podMetadata string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}, %[3]s}, spec: {containers: [{name: main, image: app}]}}}}`, name, replicas, podMetadata)
}

const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}`

func (f *fixture) run(ctx context.Context) artifact.DeletionResult {
	client := cluster.ForConfig(f.config)
	defer client.Close()
	request := f.Request
	if f.deletesInventory {
		stored, err := inventory.NewStore(f.admin).Reread(f.t.Context(), f.Owner)
		f.check(err)
		request.Inventory = inventory.NewStore(client).Guard(f.Owner, stored)
	}
	return Run(ctx, client, request)
}

// mustEnd runs the deletion with time to spare.
func (f *fixture) mustEnd(status artifact.DeletionStatus) artifact.DeletionResult {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute)
	defer cancel()
	return f.mustBe(f.run(ctx), status)
}

// mustTimeOut runs the deletion briefly, until it gets as far as to name the phrases.
func (f *fixture) mustTimeOut(code diag.Code, phrases ...string) artifact.DeletionResult {
	f.t.Helper()
	var result artifact.DeletionResult
	kube.Eventually(f.t, func() error {
		ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Second)
		defer cancel()
		result = f.run(ctx)
		return reports(result, diag.SeverityError, code, phrases)
	})
	return f.mustBe(result, artifact.DeletionProgressing)
}

func (f *fixture) mustBe(result artifact.DeletionResult, status artifact.DeletionStatus) artifact.DeletionResult {
	f.t.Helper()
	if failed := result.Diagnostics().HasErrors(); result.Status != status || failed == (status == artifact.DeletionComplete) {
		f.t.Fatalf("the deletion is %s, want %s: %v", result.Status, status, result.Diagnostics())
	}
	return result
}

func (f *fixture) mustBlock(code diag.Code, phrases ...string) artifact.DeletionResult {
	f.t.Helper()
	result := f.mustEnd(artifact.DeletionBlocked)
	f.check(reports(result, diag.SeverityError, code, phrases))
	return result
}

// mustKeep requires a complete deletion that reports an object as kept.
func (f *fixture) mustKeep(severity diag.Severity, phrases ...string) {
	f.t.Helper()
	f.check(reports(f.mustEnd(artifact.DeletionComplete), severity, diag.ObjectRetained, phrases))
}

// mustKeepBy requires a complete deletion that keeps an object by a policy, for a reason that mentions the names.
func (f *fixture) mustKeepBy(policy artifact.RetentionPolicy, object string, names ...string) {
	f.t.Helper()
	retained := f.mustEnd(artifact.DeletionComplete).Retained
	if !slices.ContainsFunc(retained, func(kept artifact.Retention) bool {
		lacks := func(name string) bool { return !strings.Contains(kept.Reason, name) }
		return kept.Policy == policy && kept.Resource.Name == object && !slices.ContainsFunc(names, lacks)
	}) {
		f.t.Fatalf("want %s to be kept by %s, with %q, got %+v", object, policy, names, retained)
	}
}

func reports(result artifact.DeletionResult, severity diag.Severity, code diag.Code, phrases []string) error {
	for _, d := range result.Diagnostics() {
		matches := d.Severity == severity && d.Code == code
		for _, phrase := range phrases {
			matches = matches && strings.Contains(d.Detail(), phrase)
		}
		if matches {
			return nil
		}
	}
	return fmt.Errorf("no %s %s says %q in %v", severity, code, phrases, result.Diagnostics())
}

// mustStand requires an object that nobody has asked to delete.
func (f *fixture) mustStand(kind, name string) *kube.Object {
	f.t.Helper()
	return f.Get(kind, name).MustHave(".metadata.deletionTimestamp", "")
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
