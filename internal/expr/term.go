package expr

import (
	"slices"

	apiservercel "k8s.io/apiserver/pkg/cel"
)

// Op is the form of a Term.
type Op int

// The forms of term.
const (
	ConstOp  Op = iota // Const
	IdentOp            // Name
	SelectOp           // Args[0].Name
	CallOp             // Name(Args...), or an operator under its CEL name, such as _+_
	MethodOp           // Args[0].Name(Args[1:]...)
	ListOp             // [Args...]
	MapOp              // {Args[0]: Args[1], ...}
)

// Term is the syntax tree of an expression: CEL, with its macros left as the
// calls that they look like. Terms are shared, and never modified.
type Term struct {
	Op   Op
	Name string
	// Const is nil, a bool, an int64, a uint64, a float64, a string or a []byte.
	Const any
	Args  []*Term
	// Optional marks a selection written x.?f.
	Optional bool
	// Implicit marks the call that ImplicitOmit returns. It survives printing and parsing only inside hclMark.
	Implicit bool
	// HCLRules marks a term that was written in HCL and has no Spelling, as it was read from a published composition.
	HCLRules bool
	// Spelling is nil for a term that was written in CEL.
	Spelling *Spelling
}

// optionalEntry is the pseudo-function around a list item or map key written ?x.
const optionalEntry = "?_"

// Const returns a constant.
func Const(constant any) *Term { return &Term{Op: ConstOp, Const: constant} }

// Ident returns a variable.
func Ident(name string) *Term { return &Term{Op: IdentOp, Name: name} }

// Call returns a call of a function, or of an operator of cel-go's package operators.
func Call(function string, args ...*Term) *Term { return &Term{Op: CallOp, Name: function, Args: args} }

// Dyn returns t with its static type erased.
func Dyn(t *Term) *Term {
	if t.IsCall("dyn") {
		return t
	}
	return Call("dyn", t)
}

// ListOf returns a list.
func ListOf(items ...*Term) *Term { return &Term{Op: ListOp, Args: items} }

// MapOf returns a map from alternating keys and values.
func MapOf(keysAndValues ...*Term) *Term { return &Term{Op: MapOp, Args: keysAndValues} }

// OptionalEntry marks a list item, or a map entry by its key, as present only
// if the item or the entry's value, an optional, has a value.
func OptionalEntry(t *Term) *Term { return Call(optionalEntry, t) }

// Select returns t.field, for each field in turn. Fields are identifiers.
func (t *Term) Select(fields ...string) *Term {
	for _, field := range fields {
		t = &Term{Op: SelectOp, Name: field, Args: []*Term{t}}
	}
	return t
}

// SelectOptional returns t.?field.
func (t *Term) SelectOptional(field string) *Term {
	return &Term{Op: SelectOp, Name: field, Args: []*Term{t}, Optional: true}
}

// Method returns t.name(args...).
func (t *Term) Method(name string, args ...*Term) *Term {
	return &Term{Op: MethodOp, Name: name, Args: append([]*Term{t}, args...)}
}

// Calls reports whether the function is called anywhere in t.
func (t *Term) Calls(function string) bool {
	return t.IsCall(function) || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Calls(function) })
}

// IsCall reports whether t itself is a call of the function.
func (t *Term) IsCall(function string) bool { return t.Op == CallOp && t.Name == function }

// boundVariables returns the variables that a macro binds, and the index of the first
// argument in which they are visible.
func (t *Term) boundVariables() (variables []*Term, body int) {
	count := 0
	switch {
	case t.isBind() && t.Args[0].Op == IdentOp:
		return t.Args[:1], 2
	case t.Op != MethodOp || len(t.Args) < 3:
		return nil, 0
	case slices.Contains([]string{"map", "filter", "sortBy", "optMap", "optFlatMap"}, t.Name):
		count = 1
	case slices.Contains([]string{"all", "exists", "exists_one", "existsOne"}, t.Name):
		count = len(t.Args) - 2
	case slices.Contains([]string{"transformList", "transformMap", "transformMapEntry"}, t.Name):
		count = 2
	}
	variables = t.Args[1 : 1+count]
	if count == 0 || slices.ContainsFunc(variables, func(v *Term) bool { return v.Op != IdentOp }) {
		return nil, 0
	}
	return variables, 1 + count
}

// EscapeField spells an object's key as a selection takes it, with Kubernetes'
// escapes for dashes, dots and slashes.
func EscapeField(key string) string {
	if escaped, ok := apiservercel.Escape(key); ok && escaped != "__"+key+"__" {
		return escaped
	}
	return key
}

// WithArgs returns a copy of t with other arguments.
func (t *Term) WithArgs(args ...*Term) *Term {
	changed := *t
	changed.Args = args
	return &changed
}

// Mentions counts the identifiers in t that have the name, whether they are free or bound.
func (t *Term) Mentions(variable string) int {
	count := 0
	if t.Op == IdentOp && t.Name == variable {
		count++
	}
	for _, arg := range t.Args {
		count += arg.Mentions(variable)
	}
	return count
}

func (t *Term) isMethod(names ...string) bool {
	return t.Op == MethodOp && slices.Contains(names, t.Name)
}

// withoutDyn returns t without any dyn() around it.
func withoutDyn(t *Term) *Term {
	for t.isDyn() {
		t = t.Args[0]
	}
	return t
}

// MapArgs returns a copy of t with each argument put through change.
func (t *Term) MapArgs(change func(*Term) *Term) *Term { return t.mapArgsFrom(0, change) }

func (t *Term) mapArgsFrom(first int, change func(*Term) *Term) *Term {
	args := slices.Clone(t.Args)
	for i := first; i < len(args); i++ {
		args[i] = change(args[i])
	}
	return t.WithArgs(args...)
}

// A term is not type-checked when it is parsed, so these also check the number of arguments.

func (t *Term) isDyn() bool { return t.IsCall("dyn") && len(t.Args) == 1 }

func (t *Term) isBind() bool { return t.IsCall("cel.bind") && len(t.Args) == 3 }

func (t *Term) isHas() bool { return t.IsCall("has") && len(t.Args) == 1 && t.Args[0].Op == SelectOp }

func (t *Term) isOrValue() bool { return t.isMethod("orValue") && len(t.Args) == 2 }
