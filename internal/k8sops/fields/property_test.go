package fields_test

import (
	"encoding/json"
	"reflect"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// trees are made of few keys and values, so that two of them overlap.
func trees(depth int) *rapid.Generator[any] {
	scalars := rapid.SampledFrom([]any{"x", "y", "", int64(0), int64(9007199254740993), true})
	if depth == 0 {
		return scalars
	}
	return rapid.OneOf(scalars, objects(depth-1).AsAny(), rapid.SliceOfN(trees(depth-1), 0, 3).AsAny())
}

func objects(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), trees(depth), 0, 3)
}

var widgets = rapid.Map(objects(2), func(spec map[string]any) map[string]any {
	return map[string]any{"apiVersion": "example.test/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"}, "spec": spec}
})

func TestWhateverTheServerReturnedIsNoDriftAndNeedsNoWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		declared, returned := fields.Declare(widgets.Draw(t, "sent"), nil, nil), widgets.Draw(t, "returned")
		last := written(declared, returned)
		if drift := fields.Drift(last, returned, false); len(drift) > 0 {
			t.Fatalf("drift %v with the record %s", drift, last.Fields)
		}
		if changes := fields.Changes(returned, declared.Merge(returned, fields.Basis{Last: last})); len(changes) > 0 {
			t.Fatalf("changes %v with the record %s", changes, last.Fields)
		}
	})
}

func TestAnObjectThatOnlyWeWroteBecomesItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := widgets.Draw(t, "before"), widgets.Draw(t, "after")
		last := written(fields.Declare(before, nil, nil), before)
		if diff := cmp.Diff(after, fields.Declare(after, nil, nil).Merge(before, fields.Basis{Last: last})); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAnObjectBecomesItsDefinitionWhetherOrNotAnIntendedWriteCame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, intended, after := widgets.Draw(t, "before"), widgets.Draw(t, "intended"), widgets.Draw(t, "after")
		last, live := artifact.Written{Manager: "us"}, intended
		if rapid.Bool().Draw(t, "update") {
			last = written(fields.Declare(before, nil, nil), before)
			live = rapid.SampledFrom([]map[string]any{before, intended}).Draw(t, "live")
		}
		last.Fields = fields.Declare(intended, nil, nil).RecordIntent(last.Fields)
		if diff := cmp.Diff(after, fields.Declare(after, nil, nil).Merge(live, fields.Basis{Last: last})); diff != "" {
			t.Fatalf("with the record %s: %s", last.Fields, diff)
		}
	})
}

func TestAMergeRepairsAllDrift(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent, live := widgets.Draw(t, "sent"), widgets.Draw(t, "live")
		declared := fields.Declare(sent, nil, nil)
		last := written(declared, sent)
		merged := declared.Merge(live, fields.Basis{Last: last})
		if drift := fields.Drift(last, merged, false); len(drift) > 0 {
			t.Fatalf("%v remains in %v", drift, merged)
		}
		if drifted := len(fields.Drift(last, live, false)) > 0; drifted == reflect.DeepEqual(live, merged) {
			t.Fatalf("drift is %v, yet the merge gives %v", drifted, merged)
		}
	})
}

func TestARecordDoesNotDependOnASecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := widgets.Draw(t, "sent")
		var leaves []expr.Path
		for path := range expr.FromJSON(sent["spec"]).Leaves() {
			leaves = append(leaves, expr.Keys("spec").Join(path...))
		}
		path := rapid.SampledFrom(append(leaves, expr.Keys("spec"))).Draw(t, "path")
		record := func(secret string) string {
			object, _ := path.Replace(sent, func(any) (any, bool) { return secret, true }).(map[string]any)
			return fields.Declare(object, []expr.Path{path}, nil).Record(object, "us", fields.Basis{})
		}
		if one, other := record("one"), record("other"); one != other {
			t.Fatalf("%s differs from %s", one, other)
		}
	})
}

func TestAMergePatchGivesItsTarget(t *testing.T) {
	encode := func(tree any) []byte {
		data, _ := json.Marshal(tree)
		return data
	}
	rapid.Check(t, func(t *rapid.T) {
		before, after := widgets.Draw(t, "before"), widgets.Draw(t, "after")
		patched, err := jsonpatch.MergePatch(encode(before), encode(fields.MergePatch(before, after)))
		if err != nil || !jsonpatch.Equal(patched, encode(after)) {
			t.Fatalf("got %s, %v", patched, err)
		}
	})
}
