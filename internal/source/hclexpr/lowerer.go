// Package hclexpr lowers HCL expressions to values of package expr.
//
// The lowering follows static types. What it emits passes KRO's checks and gives
// Terraform's result. Where CEL can give that result only for some values, it
// fails for the others, and a form for which it cannot at all is refused.
package hclexpr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const (
	// maxDepth bounds the recursion through operators and locals.
	maxDepth = 500
	// A file may expand, through locals and loops, to baseBudget terms and
	// budgetPerByte more for each of its bytes.
	baseBudget    = 1_000_000
	budgetPerByte = 8
)

// Scope is what the expressions of a file may name.
type Scope struct {
	// Checker is nil while no type is known.
	Checker *expr.Checker
	// Types holds the type of schema, of inputs and of each id.
	Types expr.Types
	// Open means that any other name may be an id too.
	Open   bool
	Locals map[string]hclsyntax.Expression
	// ForEach holds, by id, each for_each that goes through a map or a set.
	ForEach map[string]hclsyntax.Expression
}

// Lowerer lowers the expressions of one file. It is not safe for concurrent use.
type Lowerer struct {
	// Problems holds what is wrong with the expressions lowered so far.
	Problems diag.List

	source Source
	scope  Scope
	locals map[localKey]*local
	// iterators are the variables of the entry at hand.
	iterators map[string]iterator
	frame
	at            hcl.Range
	depth, budget int
}

// frame is what an expression inherits from those around it. A local starts afresh.
type frame struct {
	variables map[string]value
	splatItem map[*hclsyntax.AnonSymbolExpr]value
	// bound lists the CEL variables in scope.
	bound []string
	// facts lists the conditions that hold here.
	facts []fact
	needs needs
	// mentions lists the references in the expressions that are being lowered.
	mentions []mention
}

// New returns a Lowerer for a file.
func New(source Source, scope Scope) *Lowerer {
	return &Lowerer{source: source, scope: scope, locals: map[localKey]*local{}, budget: baseBudget + budgetPerByte*len(source.text)}
}

func (l *Lowerer) report(d diag.Diagnostic) value {
	l.Problems.Add(d.At(l.source.Place(l.at)))
	return invalid
}

// fail reports an error that Terraform would report too, and that try can catch.
func (l *Lowerer) fail(format string, args ...any) value {
	return l.report(diag.Errorf(diag.ExpressionFailed, format, args...))
}

// refuse reports what Terraform would compute, and a composition cannot.
func (l *Lowerer) refuse(reason, remedy string) value {
	return l.report(diag.Errorf(diag.HCLUnsupported, "%s", reason).Fix("%s", remedy))
}

// mismatch reports that v is not what belongs in its place.
func (l *Lowerer) mismatch(v value, wanted string) value {
	code := diag.ExpressionType
	if v.constant != nil {
		code = diag.ExpressionFailed
	}
	if v.at.Start.Line > 0 {
		defer l.moveTo(v.at)()
	}
	return l.report(diag.Errorf(code, "this is %s, and %s belongs here", v.typ, wanted))
}

func (l *Lowerer) moveTo(at hcl.Range) (back func()) {
	previous := l.at
	l.at = at
	return func() { l.at = previous }
}

func (l *Lowerer) lower(e hclsyntax.Expression) value {
	defer l.moveTo(e.Range())()
	l.depth++
	defer func() { l.depth-- }()
	if l.budget < 0 {
		return invalid
	}
	if l.depth > maxDepth {
		return l.report(diag.Errorf(diag.LimitExceeded, "operators and locals nest more than %d deep", maxDepth))
	}
	if l.depth == 1 {
		l.mentions = nil
	}
	reported, mentioned := len(l.Problems), len(l.mentions)
	v := l.dispatch(e)
	l.charge(e, v)
	if l.budget < 0 || len(l.Problems) > reported && !v.written {
		return invalid
	}
	v.at = l.at
	return l.spelled(e, l.narrowed(v), mentioned)
}

func (l *Lowerer) dispatch(e hclsyntax.Expression) value {
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return l.folded(e.Val, nil)
	case *hclsyntax.ParenthesesExpr:
		return l.lower(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return l.lower(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return l.template(each(e.Parts, l.lower))
	case *hclsyntax.TemplateJoinExpr:
		return l.joined(text(""), l.lower(e.Tuple))
	case *hclsyntax.ScopeTraversalExpr:
		return l.reference(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return l.traverse(l.lower(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return l.index(l.lower(e.Collection), l.lower(e.Key))
	case *hclsyntax.SplatExpr:
		return l.splat(e)
	case *hclsyntax.AnonSymbolExpr:
		return l.splatItem[e]
	case *hclsyntax.TupleConsExpr:
		return tuple(each(e.Exprs, l.lower))
	case *hclsyntax.ObjectConsExpr:
		return l.constructObject(e)
	case *hclsyntax.ObjectConsKeyExpr:
		return l.key(e)
	case *hclsyntax.UnaryOpExpr:
		return l.unary(e)
	case *hclsyntax.BinaryOpExpr:
		return l.binary(e)
	case *hclsyntax.ConditionalExpr:
		return l.conditional(e)
	case *hclsyntax.ForExpr:
		return l.loop(e)
	case *hclsyntax.FunctionCallExpr:
		return library{l}.call(e)
	default:
		return l.report(diag.Errorf(diag.HCLSyntax, "this is not an expression"))
	}
}

// charge takes the size of v from the budget, so that a short file cannot
// stand for a huge composition.
func (l *Lowerer) charge(e hclsyntax.Expression, v value) {
	if l.budget < 0 {
		return
	}
	switch e.(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		l.budget--
	default:
		l.spend(v.stored())
	}
	if l.budget < 0 {
		l.report(diag.Errorf(diag.LimitExceeded, "locals and loops expand the file past the limit of %d terms", baseBudget+budgetPerByte*len(l.source.text)).
			Fix("Make many similar objects with for_each."))
	}
}

func (l *Lowerer) spend(t *expr.Term) {
	const bytesPerTerm = 32
	literal, _ := t.Const.(string)
	l.budget -= 1 + len(literal)/bytesPerTerm
	for _, arg := range t.Args {
		if l.budget >= 0 {
			l.spend(arg)
		}
	}
}

// folded returns the result of HCL's own evaluation.
func (l *Lowerer) folded(result cty.Value, problems hcl.Diagnostics) value {
	if problems.HasErrors() {
		l.Problems.Add(l.source.Diagnostics(diag.ExpressionFailed, problems)...)
		return invalid
	}
	for path, part := range cty.DeepValues(result) {
		switch {
		case len(path) > expr.MaxDepth:
			return l.report(diag.Errorf(diag.LimitExceeded, "the value nests more than %d deep", expr.MaxDepth))
		case !part.IsKnown():
			return l.refuse("Terraform gives this no definite value", "Leave the null arguments out.")
		case part.Type() == cty.Number && !part.IsNull() && !fitsJSON(part):
			return l.refuse("the number does not fit in 64 bits", "Write it as a string.")
		}
	}
	return constant(result)
}

func fitsJSON(n cty.Value) bool {
	f := n.AsBigFloat()
	return isInRange(f) && (!f.IsInt() || !number(f).rounded)
}

// literal returns a constant as an expression for HCL to evaluate.
func (l *Lowerer) literal(v value) hclsyntax.Expression {
	if v.at.Start.Line == 0 {
		v.at = l.at
	}
	return &hclsyntax.LiteralValueExpr{Val: *v.constant, SrcRange: v.at}
}

// celWords are the names that mean something else to CEL.
var celWords = strings.Fields(`true false null in as break const continue else for function if import let loop package
	namespace return var void while base64 cel hash ip json lists optional random runtime strings
	bool bytes double dyn int list map string type uint`)

// variable returns a new CEL variable, as near to name as it can be without
// hiding another. It is in scope until release is called.
func (l *Lowerer) variable(name string) (variable *expr.Term, release func()) {
	if name = strings.ReplaceAll(name, "-", "_"); !isIdentifier(name) {
		name = "v"
	}
	free := name
	for n := 2; l.isTaken(free); n++ {
		free = fmt.Sprint(name, n)
	}
	outer := l.bound
	l.bound = append(slices.Clip(outer), free)
	return expr.Ident(free), func() { l.bound = outer }
}

func (l *Lowerer) isTaken(name string) bool {
	_, isIterator := l.iterators[name]
	return isIterator || l.scope.Types[name] != nil || slices.Contains(l.bound, name) || slices.Contains(celWords, name)
}

// with returns the map with one more entry, and leaves the original as it was.
func with[K comparable, V any](original map[K]V, key K, entry V) map[K]V {
	extended := make(map[K]V, len(original)+1)
	maps.Copy(extended, original)
	extended[key] = entry
	return extended
}
