package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// CEL goes through a map in Go's random order. Our evaluator sorts the keys as
// it runs. For KRO's, WithSortedKeys writes that into the expression.

// inKeyOrder returns a map that loops go through by key, and any other value as it is.
func inKeyOrder(value ref.Val) ref.Val {
	if entries, isMap := value.(traits.Mapper); isMap {
		return sortedMap{entries}
	}
	return value
}

type sortedMap struct{ traits.Mapper }

func (m sortedMap) Iterator() traits.Iterator {
	keys := slices.SortedFunc(itemsOf(m.Mapper), func(a, b ref.Val) int {
		if key, ok := a.(traits.Comparer); ok {
			if order, ok := key.Compare(b).(types.Int); ok {
				return int(order)
			}
		}
		return strings.Compare(a.Type().TypeName(), b.Type().TypeName())
	})
	return types.NewRefValList(types.DefaultTypeAdapter, keys).Iterator()
}

// WithSortedKeys rewrites each loop that builds a list from a map so that it goes through the keys in sorted
// order. isMap says which references are maps. A loop whose order cannot affect the result, such as one that is
// sorted afterwards, is not changed.
func (v *Value) WithSortedKeys(isMap func(Reference) bool) *Value {
	return v.Map(func(leaf *Value) *Value {
		if leaf.Is(TemplateKind) {
			return Template(List(leaf.Items...).WithSortedKeys(isMap).Items...).At(leaf.Place)
		}
		if !leaf.Is(ExpressionKind) {
			return leaf
		}
		return keySorter{isMap: isMap}.rewrite(leaf.Expression.term, true).Value().At(leaf.Place)
	})
}

type keySorter struct {
	isMap func(Reference) bool
	scope aliases
	// boundMaps holds the variables that cel.bind has given a map.
	boundMaps map[string]bool
}

var (
	listLoops = []string{"map", "filter", "transformList"}
	// orderIndependent are the methods whose result does not depend on the order of their receiver.
	orderIndependent = []string{"sort", "sortBy", "size", "all", "exists", "exists_one", "existsOne", "sum", "min", "max"}
)

func (s keySorter) rewrite(t *Term, ordered bool) *Term {
	variables, body := t.boundVariables()
	args := make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		if variables != nil && i >= body {
			args[i] = s.within(t, variables).rewrite(arg, ordered || !t.IsCall("cel.bind"))
		} else {
			args[i] = s.rewrite(arg, orderMatters(t, i, ordered))
		}
	}
	if !ordered || variables == nil || !slices.Contains(listLoops, t.Name) || !s.givesMap(t.Args[0]) {
		return t.WithArgs(args...)
	}
	key := variables[0]
	keysOf := func(source *Term) *Term { return source.Method("map", key, key).Method("sort") }
	if len(variables) == 1 {
		return keysOf(args[0]).Method(t.Name, args[1:]...)
	}
	source := Ident("map_")
	for t.Mentions(source.Name) > 0 {
		source = Ident(source.Name + "_")
	}
	loop := []*Term{key}
	for _, part := range args[body:] {
		loop = append(loop, Call("cel.bind", variables[1], Call(operators.Index, source, key), part))
	}
	return Call("cel.bind", source, args[0], keysOf(source).Method("map", loop...))
}

// orderMatters reports whether the order of the items in one argument of t can affect the result.
func orderMatters(t *Term, arg int, ordered bool) bool {
	variables, _ := t.boundVariables()
	switch {
	case t.IsCall("size"), t.IsCall(operators.In) && arg == 1:
		return false
	case t.IsCall("dyn"), t.IsCall(operators.Add), t.IsCall(operators.Conditional) && arg > 0:
		return ordered
	case t.Op != MethodOp || arg > 0:
		return true
	case slices.Contains(orderIndependent, t.Name):
		return false
	case t.Name == "transformMapEntry":
		return len(variables) == 0 || slices.ContainsFunc(t.Args[3:], func(part *Term) bool { return part.Mentions(variables[0].Name) > 0 })
	default:
		return ordered || !slices.Contains([]string{"map", "filter", "distinct", "flatten"}, t.Name)
	}
}

// within returns the sorter for the body of a macro.
func (s keySorter) within(macro *Term, variables []*Term) keySorter {
	inner := keySorter{s.isMap, aliases{}, map[string]bool{}}
	maps.Copy(inner.scope, s.scope)
	maps.Copy(inner.boundMaps, s.boundMaps)
	for _, variable := range variables {
		inner.scope[variable.Name], inner.boundMaps[variable.Name] = nil, false
	}
	switch last := variables[len(variables)-1].Name; {
	case macro.IsCall("cel.bind"):
		inner.scope[last], inner.boundMaps[last] = s.field(macro.Args[1]), s.givesMap(macro.Args[1])
	case macro.Name == "optMap", macro.Name == "optFlatMap":
		inner.scope[last] = s.field(macro.Args[0])
	case len(variables) == 2 || !s.givesMap(macro.Args[0]):
		inner.scope[last] = s.field(macro.Args[0]).below(Step{Kind: EachStep})
	}
	return inner
}

func (s keySorter) field(t *Term) *Reference { return new(referenceFinder).follow(t, s.scope) }

func (s keySorter) givesMap(t *Term) bool {
	t = withoutDyn(t)
	switch {
	case t.Op == MapOp, t.Op == IdentOp && s.boundMaps[t.Name]:
		return true
	case t.IsCall(operators.Conditional):
		return slices.ContainsFunc(t.Args[1:], s.givesMap)
	case t.isMethod("orValue", "value"):
		return slices.ContainsFunc(t.Args, s.givesMap)
	case t.Op == MethodOp:
		return slices.Contains([]string{"merge", "deepMerge", "transformMap", "transformMapEntry"}, t.Name)
	}
	field := s.field(t)
	return field != nil && s.isMap(*field)
}
