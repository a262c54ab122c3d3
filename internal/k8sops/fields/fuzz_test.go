package fields_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// Anyone who may edit an inventory can damage a record.
func FuzzRecord(f *testing.F) {
	const text = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "labels": {"app": "a"}},
		"spec": {"containers": [{"name": "a", "image": "a", "args": ["x", "y"], "ports": [{"containerPort": "80"}]}]}}`
	pod := func() (object map[string]any) {
		_ = json.Unmarshal([]byte(text), &object) // the text is a constant
		return object
	}
	declared := fields.Declare(pod(), nil, nil)
	for _, record := range []string{
		declared.Record(pod(), "typekro", fields.Basis{}), declared.RecordImport(pod(), "typekro"), `{"version": 2, "fields": 1}`,
		``, `null`, `{"spec": {"containers": ["name", 1]}}`, `{"spec": ["", [], {}], "metadata": "a:b"}`,
	} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		last, live := artifact.Written{Fields: record}, pod()
		fields.Drift(last, live, true)
		declared.Mask(live, last)
		basis := fields.Basis{Last: last, Exclusive: len(record)%2 == 0}
		declared.WithOwnership(live, declared.Merge(live, basis), basis)
		declared.Check(live, live, basis)
		declared.Obstacles(live, basis)
		if difference := cmp.Diff(pod(), live); difference != "" {
			t.Errorf("the live object was modified: %s", difference)
		}
	})
}
