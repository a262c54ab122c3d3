package cluster

import (
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

// fixture is a client behind a fault proxy, with a namespace of its own.
type fixture struct {
	*Client
	t      *testing.T
	shared *testcluster.Cluster
	kube   *kube.Client
	proxy  *faultproxy.Proxy
}

// newFixture connects as the administrator or, given grants in the test's namespace, as a user.
func newFixture(t *testing.T, grants ...testcluster.Grant) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, shared: testcluster.Shared(t)}
	f.kube = kube.New(t, f.shared)
	config := f.shared.Config()
	for i := range grants {
		grants[i].Namespace = f.kube.Namespace
	}
	if len(grants) > 0 {
		config = f.shared.User(t, grants...).Config
	}
	f.proxy = faultproxy.New(t, config)
	f.Client = newTestClient(t, f.proxy.Config())
	return f
}

// newTestClient makes a client with short pauses, which gives up after the first attempts.
func newTestClient(t *testing.T, config *rest.Config) *Client {
	client := ForConfig(config)
	client.timing.FirstPause, client.timing.MaxPause, client.timing.MaxOutage = 5*time.Millisecond, 100*time.Millisecond, time.Millisecond
	t.Cleanup(client.Close)
	return client
}

func (f *fixture) ref(name string) artifact.Ref {
	return artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: f.kube.Namespace, Name: name}
}

func (f *fixture) configMaps() Selection {
	return Selection{APIVersion: "v1", Kind: "ConfigMap", Namespace: f.kube.Namespace, Labels: ownership.ManagedLabel}
}

func objectFor(ref artifact.Ref) Object {
	return Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{
		"namespace": ref.Namespace, "name": ref.Name, "labels": map[string]any{ownership.ManagedLabel: "true"},
	}}
}

func (f *fixture) configMap(name, value string) Object {
	object := objectFor(f.ref(name))
	object["data"] = map[string]any{"value": value}
	return object
}

func (f *fixture) put(name, value string) Object {
	f.t.Helper()
	return must(f.Apply(f.t.Context(), f.configMap(name, value), WriteOptions{Force: true}))(f.t).Object
}

// valueOf gives the value of a ConfigMap, or "absent".
func valueOf(object Object) string {
	if object == nil {
		return "absent"
	}
	data, _ := object["data"].(map[string]any)
	value, _ := data["value"].(string)
	return value
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func mustFail(t *testing.T, err error, reason Reason, phrases ...string) {
	t.Helper()
	if !Is(err, reason) {
		t.Fatalf("got %#v, want the reason %s", err, reason)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}
