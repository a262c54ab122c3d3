package kinds

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// A typed client's getter takes a namespace exactly when its kind is namespaced.
func TestScopeMatchesTypedClients(t *testing.T) {
	checked := 0
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for getter := range group.Type.Out(0).Methods() {
			if getter.Type.NumOut() != 1 || getter.Type.Out(0).Kind() != reflect.Interface {
				continue
			}
			create, ok := getter.Type.Out(0).MethodByName("Create")
			if !ok {
				continue
			}
			gvks, _, err := scheme.Scheme.ObjectKinds(reflect.New(create.Type.Out(0).Elem()).Interface().(runtime.Object))
			if err != nil {
				t.Fatal(err)
			}
			want := policy.Cluster
			if getter.Type.NumIn() == 1 {
				want = policy.Namespaced
			}
			if got, ok := Scope(gvks[0].GroupKind()); !ok || got != want {
				t.Errorf("Scope(%s) = %v, %v; want %v", gvks[0], got, ok, want)
			}
			checked++
		}
	}
	if checked < 100 {
		t.Errorf("found only %d typed clients", checked)
	}
}

func TestScopeGoesByGroupAndKind(t *testing.T) {
	for _, gk := range []schema.GroupKind{{Group: "serving.knative.dev", Kind: "Service"}, {Group: "kro.run", Kind: "Web"}, {}} {
		if scope, ok := Scope(gk); ok {
			t.Errorf("Scope(%s) = %v, want none", gk, scope)
		}
	}
}
