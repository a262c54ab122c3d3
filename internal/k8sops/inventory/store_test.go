package inventory

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

type fixture struct {
	Store
	t     *testing.T
	kube  *kube.Client
	proxy *faultproxy.Proxy
	owner artifact.Owner
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	shared := testcluster.Shared(t)
	f := &fixture{t: t, kube: kube.New(t, shared), proxy: faultproxy.New(t, shared.Config())}
	f.Store = NewStore(cluster.ForConfig(f.proxy.Config()))
	t.Cleanup(f.client.Close)
	f.owner = artifact.Owner{Composition: "web", APIVersion: "kro.run/v1alpha1", Kind: "Web", Namespace: f.kube.Namespace, Name: "shop"}
	return f
}

func (f *fixture) inventory(entries int) artifact.Inventory {
	inventory := artifact.Inventory{Version: artifact.InventoryVersion, Owner: f.owner, Target: policy.Direct, Token: "token"}
	for i := range entries {
		ref := artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: fmt.Sprint("config-", i)}
		inventory.Entries = append(inventory.Entries, artifact.Entry{Ref: ref, Node: "config", Role: artifact.RoleApplication, Lifecycle: policy.Owned()})
	}
	return inventory
}

func (f *fixture) must(stored *Stored, err error) *Stored {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
	return stored
}

func (f *fixture) mustHold(want artifact.Inventory) {
	f.t.Helper()
	if diff := cmp.Diff(want, f.must(f.Read(f.t.Context(), f.owner)).Inventory); diff != "" {
		f.t.Fatal(diff)
	}
}

func (f *fixture) mustFail(err error, code diag.Code, phrase string) {
	f.t.Helper()
	if !diag.From(err, "").Has(code) || !strings.Contains(err.Error(), phrase) {
		f.t.Errorf("got %v, want %s with %q", err, code, phrase)
	}
}

const name = "typekro-web-shop"

func TestAnInventoryIsReadableWhenSmallAndCompressedWhenLarge(t *testing.T) {
	f := newFixture(t)
	if f.must(f.Read(t.Context(), f.owner)) != nil {
		t.Fatal("found an inventory before there was one")
	}
	stored := f.must(f.Create(t.Context(), f.inventory(1), nil))
	for _, entries := range []int{10_000, 2} {
		stored = f.must(f.Update(t.Context(), stored, f.inventory(entries)))
		f.mustHold(f.inventory(entries))
		configMap := f.kube.Get("ConfigMap", name)
		readable := strings.Contains(configMap.Field(`.data.inventory\.json`), `"name": "config-0"`)
		if compressed := configMap.Field(".binaryData") != ""; readable != (entries == 2) || compressed == readable {
			t.Errorf("with %d entries: readable %v, compressed %v", entries, readable, compressed)
		}
	}

	f.proxy.Reset()
	f.must(f.Update(t.Context(), stored, f.inventory(2)))
	huge := f.inventory(1)
	for range 100_000 {
		huge.Entries[0].DeleteAfter = append(huge.Entries[0].DeleteAfter, rand.Text())
	}
	_, err := f.Update(t.Context(), stored, huge)
	f.mustFail(err, diag.LimitExceeded, "1024 KiB")
	if requests := f.proxy.Requests(faultproxy.Writes); len(requests) > 0 {
		t.Errorf("an unchanged and an oversized inventory caused %v", requests)
	}
}

func TestEveryWriteSurvivesALostReply(t *testing.T) {
	f := newFixture(t)
	for _, verb := range []string{"create", "update", "delete"} {
		injection := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb(verb), Times: 1, Fault: faultproxy.LostReply})
		defer func() {
			if injection.Hits() != 1 {
				t.Errorf("no reply to %s was lost", verb)
			}
		}()
	}
	stored := f.must(f.Create(t.Context(), f.inventory(1), nil))
	stored = f.must(f.Update(t.Context(), stored, f.inventory(2)))
	f.must(f.Update(t.Context(), stored, f.inventory(3)))
	f.mustHold(f.inventory(3))
	if gone, err := f.deleteWith("token"); !gone || err != nil {
		t.Fatal(gone, err)
	}
	f.kube.MustBeGone("ConfigMap", name)
}

func TestAnotherRunsWriteIsNotOverwritten(t *testing.T) {
	f := newFixture(t)
	first := f.must(f.Create(t.Context(), f.inventory(1), nil))
	if _, err := f.Create(t.Context(), f.inventory(1), nil); !IsChanged(err) {
		t.Errorf("a second create gave %v", err)
	}
	f.kube.Patch("ConfigMap", name, "metadata: {labels: {backup: daily}}")
	second := f.must(f.Update(t.Context(), first, f.inventory(2)))
	f.kube.Get("ConfigMap", name).MustHave(".metadata.labels.backup", "daily")
	if _, err := f.Update(t.Context(), first, f.inventory(3)); !IsChanged(err) {
		t.Errorf("a stale update gave %v", err)
	}
	if gone, err := f.deleteWith("other"); gone || err != nil {
		t.Errorf("a delete with another token gave %v, %v", gone, err)
	}
	f.mustHold(f.inventory(2))

	f.kube.Delete("ConfigMap", name)
	if _, err := f.Update(t.Context(), second, f.inventory(3)); !IsChanged(err) {
		t.Errorf("an update of a deleted inventory gave %v", err)
	}
}

func TestWhatIsNotOurInventoryIsRefusedAndLeftAlone(t *testing.T) {
	for title, test := range map[string]struct {
		patch  string
		code   diag.Code
		phrase string
	}{
		"unmanaged":      {"metadata: {labels: null}", diag.InventoryTaken, "typekro.io/inventory"},
		"newer label":    {"{metadata: {labels: {typekro.io/inventory: '99'}}, data: null}", diag.InventoryUnreadable, "Upgrade"},
		"newer document": {`data: {inventory.json: '{"version": 99, "entries": 7}'}`, diag.InventoryUnreadable, "Upgrade"},
		"cut short":      {`data: {inventory.json: '{"version": 1, "ent'}`, diag.InventoryUnreadable, "damaged"},
		"emptied":        {`data: {inventory.json: '{}'}`, diag.InventoryUnreadable, "damaged"},
		"not gzip":       {"{data: null, binaryData: {inventory.json.gz: AAAA}}", diag.InventoryUnreadable, "damaged"},
		"a copy":         {`data: {inventory.json: '{"version": 1, "token": "t", "owner": {"kind": "Web", "namespace": "x", "name": "shop"}}'}`, diag.InventoryTaken, "a copy"},
	} {
		t.Run(title, func(t *testing.T) {
			f := newFixture(t)
			f.must(f.Create(t.Context(), f.inventory(1), nil))
			version := f.kube.Patch("ConfigMap", name, test.patch).GetResourceVersion()
			_, err := f.Read(t.Context(), f.owner)
			f.mustFail(err, test.code, test.phrase)
			_, err = f.Create(t.Context(), f.inventory(1), nil)
			f.mustFail(err, test.code, test.phrase)
			_, err = f.deleteWith("token")
			f.mustFail(err, test.code, test.phrase)
			f.kube.Get("ConfigMap", name).MustHave(".metadata.resourceVersion", version)
		})
	}
}

func TestTwoOwnersCannotShareAName(t *testing.T) {
	f := newFixture(t)
	f.must(f.Create(t.Context(), f.inventory(1), nil))
	f.owner.APIVersion = "kro.run/v2"
	f.must(f.Read(t.Context(), f.owner))
	f.owner.APIVersion = "other.example.test/v1"
	_, err := f.Create(t.Context(), f.inventory(1), nil)
	f.mustFail(err, diag.InventoryTaken, "kro.run/Web/")
}

func TestListWarnsOfWhatItCannotRead(t *testing.T) {
	f := newFixture(t)
	for _, f.owner.Name = range []string{"b", "shop", "a"} {
		f.must(f.Create(t.Context(), f.inventory(1), nil))
	}
	f.kube.Patch("ConfigMap", name, "data: null")
	found, warnings, err := f.List(t.Context(), f.kube.Namespace)
	if err != nil || len(found) != 2 || found[0].Owner.Name != "a" || len(warnings) != 1 || warnings.HasErrors() {
		t.Errorf("got %v, %v, %v", found, warnings, err)
	}
	if all, _, err := f.List(t.Context(), ""); err != nil || len(all) < 2 {
		t.Errorf("all namespaces hold %d inventories (%v)", len(all), err)
	}
}

func TestOnlyOurOwnNamespacesAreMadeOnDemand(t *testing.T) {
	f := newFixture(t)
	f.owner.Name = testcluster.Unique("shop")
	for _, f.owner.Namespace = range []string{"", policy.SingletonNamespace} {
		f.must(f.Create(t.Context(), f.inventory(1), nil))
		if gone, err := f.deleteWith("token"); !gone || err != nil {
			t.Error(gone, err)
		}
	}
	f.owner.Namespace = testcluster.Unique("absent")
	if _, err := f.Create(t.Context(), f.inventory(1), nil); !cluster.Is(err, cluster.NamespaceMissing) {
		t.Errorf("got %v, want a missing namespace", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"version": 1, "token": "t", "owner": {"kind": "Web", "namespace": "n", "name": "shop"}, "entries": [{"name": "a"}]}`)
	f.Add(`{"version": 1, "status": [{"path": 1, "value": null}]}`)
	f.Fuzz(func(t *testing.T, document string) {
		stored, err := decode(cluster.Object{
			"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{plainKey: document},
			"metadata": map[string]any{"namespace": "n", "name": name, "labels": map[string]any{FormatLabel: "1"}},
		})
		if err != nil {
			return
		}
		again, err := encode(stored.Inventory, nil)
		if err == nil {
			_, err = decode(again.ConfigMap)
		}
		if err != nil {
			t.Errorf("what was read cannot be written and read again: %v", err)
		}
	})
}

// deleteWith deletes the inventory as it now is, if it has the token.
func (f *fixture) deleteWith(token string) (bool, error) {
	stored, err := f.Read(f.t.Context(), f.owner)
	if err != nil {
		return false, err
	}
	return f.Guard(f.owner, stored).Delete(f.t.Context(), token)
}
