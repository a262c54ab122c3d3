package expr

import "testing"

func TestItemsOfAGenericCallHaveNoGuessedType(t *testing.T) {
	for _, list := range []string{"grid.flatten()", "grid[0].distinct()", "grid[0].reverse()", "grid[0].slice(0, 1)", "grid[0].sortBy(x, x)"} {
		e, err := Parse(list + ".filter(x, x > limit).map(x, x * limit)[0]")
		if err != nil {
			t.Fatal(err)
		}
		got, err := Computed(e).Eval(Scope{"grid": {Data: []any{[]any{int64(3)}}}, "limit": {Data: int64(2)}})
		if got != int64(6) {
			t.Errorf("%s gives %v, %v", e, got, err)
		}
	}
}
