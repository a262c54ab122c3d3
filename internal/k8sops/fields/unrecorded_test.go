package fields_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

func TestUnrecordedValuesAreThoseOfOursThatNoRecordExplains(t *testing.T) {
	pod := func(env, rest string) map[string]any {
		var object map[string]any
		if err := yaml.Unmarshal(fmt.Appendf(nil, `
apiVersion: v1
kind: Pod
metadata:
  name: app
  managedFields:
    - {manager: custom, operation: Update, fieldsV1: {"f:metadata": {"f:labels": {"f:typekro.io/managed": {}}}, "f:spec": {"f:dnsPolicy": {}, "f:containers": {
        'k:{"name":"main"}': {".": {}, "f:name": {}, "f:env": {'k:{"name":"A"}': {".": {}, "f:name": {}, "f:value": {}}, 'k:{"name":"B"}': {".": {}, "f:name": {}, "f:value": {}}}}}}}}
    - {manager: scheduler, operation: Update, fieldsV1: {"f:spec": {"f:nodeName": {}}}}
spec: {containers: [{name: main, env: [%s]}], %s}`, env, rest), &object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	const both = "{name: A, value: a}, {name: B, value: b}"
	live := pod(both, "dnsPolicy: ClusterFirst, nodeName: node")
	recordOf := func(env string) artifact.Written {
		written := pod(env, "")
		return artifact.Written{Manager: "custom", Fields: fields.Declare(written, nil, nil).Record(written, "custom", fields.Basis{})}
	}
	for name, test := range map[string]struct {
		last artifact.Written
		want []string
	}{
		"current record":        {recordOf(both), nil},
		"no record":             {artifact.Written{}, []string{"A", "B", "ClusterFirst", "a", "b", "main"}},
		"an item came later":    {recordOf("{name: A, value: a}"), []string{"B", "b"}},
		"a value changed since": {recordOf("{name: A, value: old}, {name: B, value: b}"), []string{"a"}},
	} {
		var got []string
		for _, value := range fields.Unrecorded(live, test.last) {
			got = append(got, fmt.Sprint(value))
		}
		slices.Sort(got)
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
