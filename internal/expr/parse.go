package expr

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// macroFreeParser leaves macros as calls, so that terms print as they were written.
var macroFreeParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.EnableOptionalSyntax(true), parser.MaxRecursionDepth(250))
})

// Parse reads CEL, without the ${ } around it. Its error is a diag.Diagnostic.
func Parse(source string) (*Expression, error) {
	p, err := macroFreeParser()
	if err != nil {
		return nil, err
	}
	parsed, issues := p.Parse(common.NewTextSource(source))
	if problems := issues.GetErrors(); len(problems) > 0 {
		return nil, syntaxError(source, problems[0])
	}
	term, err := termOf(parsed.Expr())
	if err != nil {
		return nil, err
	}
	e := NewExpression(term)
	if e.unknown {
		return nil, diag.Errorf(diag.UnknownReference, "there is no resource with the id %q", unknownRoot)
	}
	return e, nil
}

func syntaxError(source string, problem *common.Error) diag.Diagnostic {
	message := strings.TrimPrefix(problem.Message, "Syntax error: ")
	if strings.Contains(message, "exceed") {
		return diag.Errorf(diag.LimitExceeded, "the expression is too large: %s", message).Fix("Split it into smaller ones.")
	}
	// The list of every token that could have followed helps nobody.
	message, _, _ = strings.Cut(message, " expecting {")
	return diag.Errorf(diag.ExpressionSyntax, "%s, at character %d of ${%s}", message, problem.Location.Column()+1, Abbreviate(source)).
		Fix(`Expressions are CEL. For a literal "${", use the function literal(), or write ${"${"}.`)
}

func termOf(e ast.Expr) (*Term, error) {
	switch e.Kind() {
	case ast.LiteralKind:
		if e.AsLiteral() == types.NullValue {
			return Const(nil), nil
		}
		return Const(e.AsLiteral().Value()), nil
	case ast.IdentKind:
		return Ident(strings.TrimPrefix(e.AsIdent(), ".")), nil
	case ast.SelectKind:
		args, err := termsOf(e.AsSelect().Operand())
		return &Term{Op: SelectOp, Name: e.AsSelect().FieldName(), Args: args}, err
	case ast.CallKind:
		return callOf(e.AsCall())
	case ast.ListKind:
		items, err := termsOf(e.AsList().Elements()...)
		for _, i := range e.AsList().OptionalIndices() {
			items[i] = OptionalEntry(items[i])
		}
		return ListOf(items...), err
	case ast.MapKind:
		return mapOf(e.AsMap())
	default:
		return nil, diag.Errorf(diag.ExpressionSyntax, "an expression cannot construct a message").Fix(`Write a map: {"key": value}.`)
	}
}

func termsOf(exprs ...ast.Expr) ([]*Term, error) {
	terms := make([]*Term, len(exprs))
	for i, e := range exprs {
		var err error
		if terms[i], err = termOf(e); err != nil {
			return terms, err
		}
	}
	return terms, nil
}

func mapOf(m ast.MapExpr) (*Term, error) {
	var keysAndValues []*Term
	for _, entry := range m.Entries() {
		pair, err := termsOf(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		if err != nil {
			return nil, err
		}
		if entry.AsMapEntry().IsOptional() {
			pair[0] = OptionalEntry(pair[0])
		}
		keysAndValues = append(keysAndValues, pair...)
	}
	return MapOf(keysAndValues...), nil
}

func callOf(call ast.CallExpr) (*Term, error) {
	args, err := termsOf(call.Args()...)
	if err != nil {
		return nil, err
	}
	name := call.FunctionName()
	if name == operators.OptSelect {
		return args[0].SelectOptional(fmt.Sprint(args[1].Const)), nil
	}
	if !call.IsMemberFunction() {
		if name == hclMark && len(args) == 1 {
			return args[0].withHCLRules(), nil
		}
		return Call(name, args...), nil
	}
	receiver, err := termOf(call.Target())
	if err != nil {
		return nil, err
	}
	if qualified := receiver.Name + "." + name; receiver.Op == IdentOp && isQualifiedFunction(qualified) {
		return Call(qualified, args...), nil
	}
	return receiver.Method(name, args...), nil
}
