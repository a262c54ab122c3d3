package hclexpr

import (
	"slices"
	"sync"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var (
	always = expr.Const(true)
	never  = expr.Const(false)
	// nullTerm is a null that CEL lets stand beside a value of any type.
	nullTerm = expr.Dyn(expr.Const(nil))
)

// patterns holds the parsed form of each pattern that cel was given.
var patterns sync.Map

// cel returns the term of a pattern, in which A, B, C... stand for args. An
// argument that the pattern repeats is computed once, unless it is short. The
// pattern's own variables are renamed where they would capture an argument's.
func cel(pattern string, args ...*expr.Term) *expr.Term {
	body := parsed(pattern)
	args = slices.Clone(args)
	var names, values []*expr.Term
	for i, arg := range args {
		if mentions(body, string(rune('A'+i))) > 1 && !isShort(arg) {
			args[i] = expr.Ident(unused(string(rune('a'+i)), args))
			names, values = append(names, args[i]), append(values, arg)
		}
	}
	term := instantiate(body, args)
	for i := range slices.Backward(names) {
		term = expr.Call("cel.bind", names[i], values[i], term)
	}
	return term
}

func parsed(pattern string) *expr.Term {
	cached, _ := patterns.Load(pattern)
	if term, ok := cached.(*expr.Term); ok {
		return term
	}
	expression, err := expr.Parse(pattern)
	if err != nil {
		panic("hclexpr: " + err.Error())
	}
	patterns.Store(pattern, expression.Term())
	return expression.Term()
}

func instantiate(t *expr.Term, args []*expr.Term) *expr.Term {
	switch {
	case t.Op != expr.IdentOp:
		return withArgs(t, each(t.Args, func(arg *expr.Term) *expr.Term { return instantiate(arg, args) }))
	case 'A' <= t.Name[0] && t.Name[0] <= 'Z':
		return args[t.Name[0]-'A']
	default:
		return expr.Ident(unused(t.Name, args))
	}
}

func withArgs(t *expr.Term, args []*expr.Term) *expr.Term {
	changed := *t
	changed.Args = args
	return &changed
}

// unused returns name, or a variant of it that none of the terms mentions.
func unused(name string, terms []*expr.Term) string {
	for mentions(expr.ListOf(terms...), name) > 0 {
		name += "_"
	}
	return name
}

func mentions(t *expr.Term, name string) int {
	count := 0
	if t.Op == expr.IdentOp && t.Name == name {
		count++
	}
	for _, arg := range t.Args {
		count += mentions(arg, name)
	}
	return count
}

// isShort reports whether t is a constant or a plain reference, and so reads
// better repeated than named.
func isShort(t *expr.Term) bool {
	if t.Op == expr.SelectOp || t.IsCall(operators.Index) || t.IsCall("dyn") || t.IsCall("size") {
		return !slices.ContainsFunc(t.Args, func(arg *expr.Term) bool { return !isShort(arg) })
	}
	return t.Op == expr.ConstOp || t.Op == expr.IdentOp
}

// share builds a term that uses t several times, and computes t once.
func (l *Lowerer) share(t *expr.Term, name string, build func(*expr.Term) value) value {
	if isShort(t) {
		return build(t)
	}
	variable, release := l.variable(name)
	defer release()
	bind := func(body *expr.Term) *expr.Term { return expr.Call("cel.bind", variable, t, body) }
	built, found := l.observe(func() value { return build(variable) })
	l.needs.addAll(found, bind)
	return computed(built.typ, bind(built.term))
}

func same(a, b *expr.Term) bool {
	return a == b || a.Op == b.Op && a.Name == b.Name && a.Const == b.Const && a.Optional == b.Optional && slices.EqualFunc(a.Args, b.Args, same)
}

var not, and, or = expr.Not, expr.And, expr.Or

// choice returns condition ? yes : no.
func choice(condition, yes, no *expr.Term) *expr.Term {
	switch condition.Const {
	case true:
		return yes
	case false:
		return no
	default:
		return expr.Call(operators.Conditional, condition, yes, no)
	}
}

// either is choice between two conditions, in its shortest form.
func either(condition, yes, no *expr.Term) *expr.Term {
	switch {
	case yes.Const == true && no.Const == true:
		return always
	case yes.Const == true:
		return or(condition, no)
	case yes.Const == false:
		return and(not(condition), no)
	case no.Const == true:
		return or(not(condition), yes)
	case no.Const == false:
		return and(condition, yes)
	default:
		return choice(condition, yes, no)
	}
}

// failure returns a term of type t that stops the evaluation with a message.
func failure(t typ, message string) *expr.Term {
	switch t.kind {
	case stringKind:
		return expr.Call("string", expr.Failure(message))
	case intKind:
		return expr.Call("int", expr.Failure(message))
	default:
		return expr.Dyn(expr.Failure(message))
	}
}

// generic returns the result of a function that takes its type from its receiver.
// From a dyn receiver CEL would leave that type open, and then guess it.
func generic(t typ, call *expr.Term) value {
	if !t.isPlain() || call.Args[0].Calls("dyn") {
		return computed(t, expr.Dyn(call))
	}
	return computed(t, call)
}

// compatible returns the terms of values so that CEL lets them meet in one operation.
func compatible(values ...value) []*expr.Term {
	common := noneType
	for _, v := range values {
		common = join(common, v.typ)
	}
	if common.isPlain() {
		return each(values, func(v value) *expr.Term { return v.term })
	}
	return each(values, func(v value) *expr.Term { return expr.Dyn(v.term) })
}
