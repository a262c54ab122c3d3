package kinds

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestImmutableChangesGoByStateAndGroup(t *testing.T) {
	for _, test := range []struct {
		kind                schema.GroupKind
		live, desired, want string
	}{
		{CRD, "spec: {scope: Namespaced}", "spec: {scope: Cluster}", "[spec.scope]"},
		{RGD, "spec: {schema: {kind: Web, group: kro.run}}", "spec: {schema: {kind: Site}}", "[spec.schema.kind]"},
		{Deployment, "spec: {selector: {matchLabels: {a: b, c: d}}}", "spec: {selector: {matchLabels: {a: b}}}", "[spec.selector]"},
		{schema.GroupKind{Group: "example.test", Kind: "Deployment"}, "spec: {selector: a}", "spec: {selector: b}", "[]"},
		{Job, "spec: {completionMode: Indexed, completions: 1}", "spec: {completions: 2}", "[]"},
		{Pod, "spec: {containers: [{name: proxy}, {name: main}]}", "spec: {containers: [{name: main}]}", "[]"},
		{Service, "spec: {type: ExternalName}", "spec: {clusterIP: None}", "[]"},
		{Service, "spec: {type: LoadBalancer}", "spec: {type: LoadBalancer, loadBalancerClass: a}", "[spec.loadBalancerClass]"},
		{StatefulSet, "", "spec: 3", "[]"},
	} {
		if got := fmt.Sprint(ImmutableChanges(test.kind, object(t, test.live), object(t, test.desired))); got != test.want {
			t.Errorf("%s from %q to %q: got %s, want %s", test.kind, test.live, test.desired, got, test.want)
		}
	}
}
