package chart

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// field is a scalar that differs between two renders.
type field struct {
	// object is an index into the objects of either.
	object int
	path   expr.Path
	// texts has its text in each, and scalar its type in both.
	texts  [2]string
	scalar scalar
}

// compare gives the scalars that differ between two renders, and refuses any other difference.
func compare(planned, other []object, chart diag.Place) (map[string]field, diag.List) {
	refuse := func(place diag.Place, what string) diag.List {
		return diag.List{diag.Errorf(diag.ChartSecret, "%s depends on a generated value, a sensitive input or live data, so a plan cannot show it", what).At(place).
			Fix("Only the value of a field may depend on those, and not its type: pass a live number through int(). Otherwise set a value of the chart that fixes this, or that makes it use a Secret that exists.")}
	}
	if len(planned) != len(other) {
		return nil, refuse(chart, "which objects the chart has")
	}
	fields := map[string]field{}
	for i, object := range planned {
		counterpart := other[i]
		if kind := object.text("kind"); object.hook != nil && (kind == "Job" || kind == "Pod") {
			// A hook has a random name so that it can run again. It keeps the first stand-in, and is replaced.
			counterpart.value = counterpart.value.WithPath(object.value.Get("metadata", "name"), "metadata", "name")
		}
		if object.key() != counterpart.key() {
			return nil, refuse(object.value.Place, "the name of a "+object.text("kind"))
		}
		obstacle := diff(object.value, counterpart.value, expr.Path{}, func(found field) {
			found.object = i
			fields["f"+shortDigest(object.key()+" "+byItemNames(object.value, found.path))] = found
		})
		if obstacle != nil {
			return nil, refuse(object.value.Place, fmt.Sprintf("the form of %q in the %s %q", obstacle, object.text("kind"), object.text("metadata", "name")))
		}
	}
	return fields, nil
}

// byItemNames spells a path with the names of list items, which outlast their positions.
func byItemNames(value *expr.Value, path expr.Path) string {
	var steps []string
	for _, step := range path {
		if step.Kind == expr.KeyStep {
			value, steps = value.Get(step.Key), append(steps, step.Key)
			continue
		}
		items := value.Items
		value = items[step.Index]
		name, _ := value.Get("name").Text()
		isNamesake := func(item *expr.Value) bool { return item != value && item.Get("name").Equal(value.Get("name")) }
		if name == "" || slices.ContainsFunc(items, isNamesake) {
			name = strconv.Itoa(step.Index)
		}
		steps = append(steps, name)
	}
	return fmt.Sprintf("%q", steps)
}

// diff passes on each scalar that differs. It returns the path of the first other difference, or nil.
func diff(a, b *expr.Value, path expr.Path, differs func(field)) expr.Path {
	typeA, textA := scalarOf(a.Literal)
	typeB, textB := scalarOf(b.Literal)
	if typeA == typeB && textA != textB {
		differs(field{path: path, texts: [2]string{textA, textB}, scalar: typeA})
		return nil
	}
	if a.Kind != b.Kind || a.Literal != b.Literal || len(a.Items) != len(b.Items) || !slices.Equal(a.Keys(), b.Keys()) {
		return path
	}
	for _, key := range a.Keys() {
		if obstacle := diff(a.Get(key), b.Get(key), path.Key(key), differs); obstacle != nil {
			return obstacle
		}
	}
	for i := range a.Items {
		if obstacle := diff(a.Items[i], b.Items[i], path.Index(i), differs); obstacle != nil {
			return obstacle
		}
	}
	return nil
}
