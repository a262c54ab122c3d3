//go:build !unit

package kinds

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	"k8s.io/client-go/discovery"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestScopeMatchesDiscovery(t *testing.T) {
	t.Parallel()
	// Other tests may break a group of their own; the rest is still listed.
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Shared(t).Config()).ServerPreferredResources()
	if len(lists) == 0 {
		t.Fatal(err)
	}
	for _, list := range lists {
		for _, served := range list.APIResources {
			gk := schema.FromAPIVersionAndKind(list.GroupVersion, served.Kind).GroupKind()
			scope, known := Scope(gk)
			if known && (scope == policy.Namespaced) != served.Namespaced {
				t.Errorf("%s has scope %s, but the server says namespaced=%v", gk, scope, served.Namespaced)
			}
			if !known && !mayBeCustomGroup(gk.Group) {
				t.Errorf("%s has no scope", gk)
			}
		}
	}
}

func TestSchemaMatchesTheServers(t *testing.T) {
	t.Parallel()
	server := resolver.ClientDiscoveryResolver{Discovery: discovery.NewDiscoveryClientForConfigOrDie(cluster.Shared(t).Config())}
	for _, gk := range []schema.GroupKind{Deployment, StatefulSet, DaemonSet, CronJob, Pod, Service, Secret, PVC, PV, NetworkPolicy, CRD} {
		served, err := server.ResolveSchema(gk.WithVersion("v1"))
		if err != nil {
			t.Fatal(err)
		}
		compareSchemas(t, gk.Kind, served, Schema(gk.WithVersion("v1")))
	}
}

// typing is what a schema's own level means to an expression.
func typing(s *spec.Schema) string {
	view := &openapi.Schema{Schema: s}
	switch {
	case IsQuantity(s):
		return "quantity"
	case view.IsXIntOrString():
		return "int-or-string"
	case view.XListType() == "atomic":
		return "array"
	}
	return strings.TrimSpace(strings.Join(append([]string{view.Type(), view.Format() + view.XListType()}, view.XListMapKeys()...), " "))
}

func compareSchemas(t *testing.T, path string, served, ours *spec.Schema) {
	t.Helper()
	if diff := cmp.Diff(typing(served), typing(ours)); diff != "" {
		t.Errorf("%s (-server +ours):\n%s", path, diff)
		return
	}
	switch {
	case (&openapi.Schema{Schema: ours}).IsXPreserveUnknownFields():
	case served.Items != nil:
		compareSchemas(t, path+"[]", served.Items.Schema, ours.Items.Schema)
	case served.AdditionalProperties != nil:
		compareSchemas(t, path+"[]", served.AdditionalProperties.Schema, ours.AdditionalProperties.Schema)
	default:
		for name, property := range served.Properties {
			if counterpart, ok := ours.Properties[name]; ok {
				compareSchemas(t, path+"."+name, &property, &counterpart)
			} else {
				t.Errorf("%s.%s is missing", path, name)
			}
		}
	}
}
