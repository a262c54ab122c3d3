package expr_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var somePath = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]expr.Step{
	{Key: "a"}, {Key: "b"}, {Kind: expr.IndexStep}, {Kind: expr.IndexStep, Index: 1}, {Kind: expr.EachStep}, {Kind: expr.MatchStep, Key: "a", Match: "1"},
}), 0, 3), func(steps []expr.Step) expr.Path { return steps })

func TestAPathIndexFindsWhatOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		paths, sought := rapid.SliceOf(somePath).Draw(t, "paths"), somePath.Draw(t, "sought")
		var want []int
		for i, path := range paths {
			if sought.Overlaps(path) {
				want = append(want, i)
			}
		}
		if got := expr.IndexPaths(paths).Overlapping(sought); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestReplaceAllIsReplaceForEachPath(t *testing.T) {
	sample := func() any {
		return map[string]any{"a": []any{map[string]any{"a": int64(1), "b": "x"}, "y"}, "b": map[string]any{"a": []any{"z"}}}
	}
	wrap := func(field any) any { return [1]any{field} }
	rapid.Check(t, func(t *rapid.T) {
		paths, tree, want := rapid.SliceOf(somePath).Draw(t, "paths"), sample(), sample()
		for _, path := range paths {
			want = path.Replace(want, func(field any) (any, bool) { return wrap(field), true })
		}
		if diff := cmp.Diff(want, expr.ReplaceAll(tree, paths, wrap)) + cmp.Diff(sample(), tree); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestRemoveAllGoesByTheIndicesOfTheTreeAsGiven(t *testing.T) {
	t.Parallel()
	args := expr.Keys("args")
	tree := map[string]any{"args": []any{"a", "b", "c", "d"}}
	got := expr.RemoveAll(tree, []expr.Path{args.Index(0), args.Index(1), args.Index(1), args.Index(9)})
	if want := map[string]any{"args": []any{"c", "d"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
