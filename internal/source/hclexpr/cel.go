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

// cel builds a term from a pattern in CEL, in which A, B, C... stand for args. An argument that the pattern
// repeats is computed once, unless it is short. The pattern's own variables are renamed if an argument uses their
// names.
func cel(pattern string, args ...*expr.Term) *expr.Term {
	body := parsedPattern(pattern)
	args = slices.Clone(args)
	var names, values []*expr.Term
	for i, arg := range args {
		if body.Mentions(string(rune('A'+i))) > 1 && !isShort(arg) {
			args[i] = expr.Ident(unusedName(string(rune('a'+i)), args))
			names, values = append(names, args[i]), append(values, arg)
		}
	}
	term := instantiate(body, args)
	for i := range slices.Backward(names) {
		term = expr.Call("cel.bind", names[i], values[i], term)
	}
	return term
}

func parsedPattern(pattern string) *expr.Term {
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
		return t.MapArgs(func(arg *expr.Term) *expr.Term { return instantiate(arg, args) })
	case 'A' <= t.Name[0] && t.Name[0] <= 'Z':
		return args[t.Name[0]-'A']
	default:
		return expr.Ident(unusedName(t.Name, args))
	}
}

// unusedName returns name, or a variant of it that none of the terms mentions.
func unusedName(name string, terms []*expr.Term) string {
	for expr.ListOf(terms...).Mentions(name) > 0 {
		name += "_"
	}
	return name
}

// isShort reports whether t is a constant or a plain reference, which is easier to read repeated than bound to a
// variable.
func isShort(t *expr.Term) bool {
	if t.Op == expr.SelectOp || t.IsCall(operators.Index) || t.IsCall("dyn") || t.IsCall("size") {
		return !slices.ContainsFunc(t.Args, func(arg *expr.Term) bool { return !isShort(arg) })
	}
	return t.Op == expr.ConstOp || t.Op == expr.IdentOp
}

// same reports whether two terms have the same structure.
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

// boolChoice returns condition ? yes : no for boolean branches, in its shortest form.
func boolChoice(condition, yes, no *expr.Term) *expr.Term {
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

// genericResult returns the result of a method whose result type depends on its receiver. It is marked dyn if the
// receiver may be, as CEL would otherwise infer the type from its first use.
func genericResult(t typ, call *expr.Term) value {
	if !t.isPlain() || call.Args[0].Calls("dyn") {
		return computed(t, expr.Dyn(call))
	}
	return computed(t, call)
}

// compatible returns the terms of the values, as dyn if CEL would refuse to combine their types in one operation.
func compatible(values ...value) []*expr.Term {
	common := noneType
	for _, v := range values {
		common = join(common, v.typ)
	}
	if common.isPlain() {
		return mapEach(values, func(v value) *expr.Term { return v.term })
	}
	return mapEach(values, func(v value) *expr.Term { return expr.Dyn(v.term) })
}

func chain(terms []*expr.Term, link func(a, b *expr.Term) *expr.Term) *expr.Term {
	result := terms[0]
	for _, next := range terms[1:] {
		result = link(result, next)
	}
	return result
}

// sortedKeys gives the keys of a map in Terraform's order. CEL's is random.
const sortedKeys = "A.map(k, k).sort()"

// groupedPairs makes a map of a list of pairs: from each first item to the list of the second ones.
const groupedPairs = "A.map(p, string(p[0])).distinct().transformMapEntry(_, k, {k: A.filter(p, p[0] == k).map(p, p[1])})"
