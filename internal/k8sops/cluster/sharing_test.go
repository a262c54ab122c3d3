package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// spread puts a ConfigMap with a label of the test's own in each of many namespaces.
func (f *fixture) spread() (refs []artifact.Ref, label string) {
	label = f.kube.Namespace
	for range namespacesBeforeWidening + 3 {
		k := kube.New(f.t, f.shared)
		k.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: config, labels: {%s: a}}, data: {value: %s}}", label, k.Namespace))
		refs = append(refs, artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: k.Namespace, Name: "config"})
	}
	return refs, label
}

func mustReadEach(t *testing.T, reader *Client, refs []artifact.Ref, label string) {
	t.Helper()
	for _, ref := range refs {
		if got := valueOf(must(reader.GetLabelled(t.Context(), ref, label))(t)); got != ref.Namespace {
			t.Errorf("%s has the value %s", ref, got)
		}
	}
}

func countRequests(proxy *faultproxy.Proxy, verb string) int {
	return len(slices.DeleteFunc(proxy.Requests(), func(r faultproxy.Request) bool { return r.Resource == "" || r.Verb != verb }))
}

func TestManyNamespacesShareOneListAndHideNoDrift(t *testing.T) {
	f := newFixture(t)
	refs, label := f.spread()
	mustReadEach(t, f.Client, refs, label)
	if gets, lists := countRequests(f.proxy, "get"), countRequests(f.proxy, "list"); gets != namespacesBeforeWidening || lists != 1 {
		t.Errorf("sent %v, want the first reads and one list", f.proxy.Requests())
	}
	f.kube.In(refs[0].Namespace).Patch("ConfigMap", "config", "data: {value: edited}")
	kube.Eventually(t, func() error {
		if got := valueOf(must(f.GetLabelled(t.Context(), refs[0], label))(t)); got != "edited" {
			return errors.New(got)
		}
		return nil
	})
}

func TestASelectionKeepsToItsNamespaceWhenAllAreWatched(t *testing.T) {
	f := newFixture(t)
	refs, label := f.spread()
	for _, ref := range refs {
		selection := Selection{APIVersion: "v1", Kind: "ConfigMap", Namespace: ref.Namespace, Labels: label}
		err := f.AwaitSelection(t.Context(), selection, func(objects []Object) (bool, error) {
			if len(objects) != 1 || artifact.RefOf(objects[0]) != ref {
				return false, fmt.Errorf("selected %v in %s", objects, ref.Namespace)
			}
			return true, nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestAUserWhoMayNotListAllNamespacesAsksOnce(t *testing.T) {
	f := newFixture(t)
	refs, label := f.spread()
	var grants []testcluster.Grant
	for _, ref := range refs {
		grants = append(grants, testcluster.Grant{Namespace: ref.Namespace})
	}
	proxy := faultproxy.New(t, f.shared.User(t, grants...).Config)
	mustReadEach(t, newTestClient(t, proxy.Config()), refs, label)
	if lists := countRequests(proxy, "list"); lists != 1 {
		t.Errorf("sent %v, want one list", proxy.Requests())
	}
}

func TestReadsOfSecretsBringNoOthers(t *testing.T) {
	f := newFixture(t)
	ref := f.ref("login")
	ref.Kind = "Secret"
	must(f.Create(t.Context(), objectFor(ref), WriteOptions{}))(t)
	for range readsBeforeSharing + 2 {
		if must(f.GetManaged(t.Context(), ref))(t) == nil {
			t.Error("the Secret was not found")
		}
	}
	if countRequests(f.proxy, "list") > 0 {
		t.Errorf("sent %v, want no list", f.proxy.Requests())
	}
}

func TestALargeListIsGivenUp(t *testing.T) {
	f := newFixture(t)
	f.pageSize, f.maxOptionalBytes = 2, 25_000
	for i := range 6 {
		f.put(fmt.Sprint("large-", i), strings.Repeat("x", 10_000))
	}
	f.put("alpha", "a")
	for range readsBeforeSharing + 2 {
		if got := valueOf(must(f.GetManaged(t.Context(), f.ref("alpha")))(t)); got != "a" {
			t.Errorf("the value is %s", got)
		}
	}
	if countRequests(f.proxy, "list") != 2 || countRequests(f.proxy, "watch") > 0 {
		t.Errorf("sent %v, want two of the four pages and no watch", f.proxy.Requests())
	}
}
