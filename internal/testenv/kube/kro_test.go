package kube

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

func TestKROMakesAndRemovesAnInstancesChildren(t *testing.T) {
	t.Parallel()
	k := New(t, cluster.Shared(t))
	kind := cluster.Unique("Greeter")
	k.applyForTest(fmt.Sprintf(`
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: %s}
spec:
  schema: {apiVersion: v1alpha1, kind: %s, spec: {text: string}}
  resources:
    - id: config
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.metadata.name}"}
        data: {text: "${schema.spec.text}", extra: "${schema.spec.text == '' ? 'empty' : omit()}"}
`, k.Namespace, kind))
	k.AwaitCondition("ResourceGraphDefinition", k.Namespace, "Ready")
	k.Apply(fmt.Sprintf("{apiVersion: kro.run/v1alpha1, kind: %s, metadata: {name: a}, spec: {text: hello}}", kind))
	k.Await("ConfigMap", "a").MustHave(".data", `{"text":"hello"}`)
	k.Delete(kind, "a")
	k.AwaitGone("ConfigMap", "a")
	k.AwaitGone(kind, "a")
}
