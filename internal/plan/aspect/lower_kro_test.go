//go:build !unit

package aspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestKROEvaluatesLoweredOperationsAsWeDo(t *testing.T) {
	template, problems := edited(t, loweredAspects, loweredTemplate)
	want, spec := object(t, loweredResult), object(t, loweredSpec).JSON()
	ours, err := template.Eval(expr.Scope{"schema": {Data: map[string]any{"spec": spec}}})
	if len(problems) > 0 || err != nil || shown(ours) != shown(want.JSON()) {
		t.Fatalf("we get %s, %v, %v", shown(ours), err, problems)
	}

	k, kind := kube.New(t, cluster.Shared(t)), cluster.Unique("Lowered")
	name := strings.ToLower(kind)
	interpolated := template.Map(func(leaf *expr.Value) *expr.Value {
		if leaf.IsComputed() {
			return expr.String(leaf.Interpolation())
		}
		return leaf
	})
	k.Apply(fmt.Sprintf(`
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: %s}
spec:
  schema: {apiVersion: v1, kind: %s, spec: %s, types: %s}
  resources: [{id: web, template: %s}]`, name, kind, shown(object(t, loweredSchema).JSON()), loweredTypes, shown(interpolated.JSON())))
	k.AwaitCondition("ResourceGraphDefinition", name, "Ready")
	k.Apply(fmt.Sprintf("apiVersion: kro.run/v1\nkind: %s\nmetadata: {name: web}\nspec: %s", kind, shown(spec)))

	live := k.Await("PodTemplate", "web").Object
	for path, leaf := range want.Leaves() {
		if got, _ := path.Get(live); got != leaf.Literal {
			t.Errorf("at %s KRO wrote %v, want %v", path, got, leaf.Literal)
		}
	}
	for _, text := range []string{"metadata.labels.gone", "template.spec.containers[2]", "template.spec.initContainers[1]", "template.spec.containers[0].env[0].value"} {
		path, _ := expr.ParsePath(text)
		if got, present := path.Get(live); present {
			t.Errorf("at %s KRO wrote %v, want nothing", path, got)
		}
	}
}
