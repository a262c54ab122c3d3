package expr

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// The variables that are not nodes.
const (
	// InstanceRoot is the instance: its spec and metadata.
	InstanceRoot = "schema"
	// InputsRoot holds the declared inputs.
	InputsRoot = "inputs"
	// EachRoot is the item of a collection, in its ready_when.
	EachRoot = "each"
	// EachKey starts the name of the iterator that HCL's each.key stands for.
	EachKey = "eachKey"
)

// Depth says how much of a field an expression reads.
type Depth int

// The depths, from the deepest.
const (
	// Whole is the field and everything in it.
	Whole Depth = iota
	// Shape is its length or its keys, as size() and iteration read.
	Shape
	// Presence is only whether it is set, as has() reads.
	Presence
)

// Reference is a field that an expression may read, found from syntax alone.
// A step that is computed, and a variable of a comprehension, become [*].
type Reference struct {
	Root  string
	Path  Path
	Depth Depth
}

// String writes the reference as its root followed by its path.
func (r Reference) String() string { return Keys(r.Root).Join(r.Path...).String() }

// References lists what e may read, in a fixed order.
func (e *Expression) References() []Reference { return e.references }

// References lists what the expressions in v may read, in a fixed order.
func (v *Value) References() []Reference {
	var references []Reference
	for _, e := range v.Expressions() {
		references = append(references, e.references...)
	}
	return references
}

// Expressions lists the expressions in v, those of its templates too.
func (v *Value) Expressions() []*Expression { return v.appendExpressions(nil) }

// appendExpressions keeps the order of Leaves, without the cost of its paths.
func (v *Value) appendExpressions(expressions []*Expression) []*Expression {
	switch {
	case v.Is(ExpressionKind):
		return append(expressions, v.Expression)
	case v.Is(ObjectKind):
		for _, key := range v.Keys() {
			expressions = v.Fields[key].appendExpressions(expressions)
		}
	case v.Is(ListKind), v.Is(TemplateKind):
		for _, item := range v.Items {
			expressions = item.appendExpressions(expressions)
		}
	}
	return expressions
}

// Roots lists the variables that v names, in order and without repeats.
func (v *Value) Roots() []string { return rootsOf(v.References()) }

func rootsOf(references []Reference) []string {
	roots := make([]string, len(references))
	for i, reference := range references {
		roots[i] = reference.Root
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// AsReference returns the field that v stands for, if v is nothing but a plain path.
func (v *Value) AsReference() (Reference, bool) {
	if !v.Is(ExpressionKind) || v.Expression.unknown {
		return Reference{}, false
	}
	for t := v.Expression.term; t.Op != IdentOp; t = t.Args[0] {
		if step, ok := stepOf(t); !ok || step.Kind == EachStep || t.Optional || t.IsCall(operators.OptIndex) {
			return Reference{}, false
		}
	}
	return v.Expression.references[0], true
}

// stepOf returns the step that t takes into its first argument, if it takes one.
func stepOf(t *Term) (Step, bool) {
	if t.Op == SelectOp {
		if key, ok := apiservercel.Unescape(t.Name); ok {
			return Step{Key: key}, true
		}
		return Step{Key: t.Name}, true
	}
	if !t.IsCall(operators.Index) && !t.IsCall(operators.OptIndex) {
		return Step{}, false
	}
	switch index := t.Args[1].Const.(type) {
	case string:
		return Step{Key: index}, true
	case int64:
		if index >= 0 {
			return Step{Kind: IndexStep, Index: int(index)}, true
		}
	}
	return Step{Kind: EachStep}, true
}

// aliases maps each bound variable to the field that it stands for. It maps to nil if the variable stands for a
// computed value, whose references are already recorded.
type aliases map[string]*Reference

type referenceFinder struct{ found []Reference }

func referencesOf(t *Term) []Reference {
	var finder referenceFinder
	finder.read(t, nil, Whole)
	order := func(a, b Reference) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Depth, b.Depth))
	}
	slices.SortFunc(finder.found, order)
	return slices.CompactFunc(finder.found, func(a, b Reference) bool { return a.String() == b.String() })
}

func (f *referenceFinder) read(t *Term, scope aliases, depth Depth) {
	f.record(f.follow(t, scope), depth)
}

func (f *referenceFinder) record(field *Reference, depth Depth) {
	if field != nil {
		f.found = append(f.found, Reference{field.Root, field.Path, depth})
	}
}

// follow returns the field that t stands for without recording it, or nil if t computes a new value. It records
// all other references in t.
func (f *referenceFinder) follow(t *Term, scope aliases) *Reference {
	if step, ok := stepOf(t); ok {
		f.readAll(t.Args[1:], scope)
		if reorders(t.Args[0]) {
			step = Step{Kind: EachStep}
		}
		return f.follow(t.Args[0], scope).below(step)
	}
	if variables, body := t.boundVariables(); variables != nil {
		return f.followMacro(t, variables, body, scope)
	}
	switch {
	case t.Op == IdentOp:
		if field, bound := scope[t.Name]; bound {
			return field
		}
		return &Reference{Root: t.Name}
	case t.isDyn():
		return f.follow(t.Args[0], scope)
	case len(t.Args) == 1 && (t.Name == "has" || t.Name == "hasValue"):
		f.read(t.Args[0], scope, Presence)
	case len(t.Args) == 1 && t.Name == "size":
		f.read(t.Args[0], scope, Shape)
	default:
		f.readAll(t.Args, scope)
	}
	return nil
}

func (f *referenceFinder) readAll(terms []*Term, scope aliases) {
	for _, t := range terms {
		f.read(t, scope, Whole)
	}
}

func (f *referenceFinder) followMacro(t *Term, variables []*Term, body int, scope aliases) *Reference {
	inner := aliases{}
	maps.Copy(inner, scope)
	for _, variable := range variables {
		inner[variable.Name] = nil
	}
	last := variables[len(variables)-1].Name
	var source *Reference
	switch t.Name {
	case "cel.bind":
		if reorders(t.Args[1]) {
			f.read(t.Args[1], scope, Whole)
			break
		}
		inner[last] = f.follow(t.Args[1], scope)
		f.record(inner[last], Presence)
	case "optMap", "optFlatMap":
		inner[last] = f.follow(t.Args[0], scope)
		f.record(inner[last], Presence)
	default:
		source = f.follow(t.Args[0], scope)
		f.record(source, Shape)
		inner[last] = source.below(Step{Kind: EachStep})
	}
	f.readAll(t.Args[body:], inner)
	if reorders(t) {
		return source
	}
	return nil
}

// reorders reports whether t gives some of its receiver's items, at other indices.
func reorders(t *Term) bool {
	if t.isDyn() {
		return reorders(t.Args[0])
	}
	return t.isMethod("filter", "sortBy")
}

func (r *Reference) below(step Step) *Reference {
	if r == nil {
		return nil
	}
	return &Reference{Root: r.Root, Path: r.Path.Join(step)}
}

// isPath reports whether t is a variable and constant steps into it.
func isPath(t *Term) bool {
	step, selects := stepOf(t)
	return t.Op == IdentOp || selects && step.Kind != EachStep && isPath(t.Args[0])
}
