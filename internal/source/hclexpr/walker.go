package hclexpr

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// maxDepth bounds the recursion through operators and locals.
const maxDepth = 500

// file is the state that all walkers of one file share.
type file struct {
	*reporter
	scope  Scope
	budget budget
	depth  int
	locals map[localKey]*loweredLocal
}

// walker lowers HCL's syntax to values. Each local is lowered by a new walker, as
// it cannot see the variables of the expression that reads it.
type walker struct {
	*file
	build *builder
	// variables holds the variables of the enclosing for expressions, and each.
	variables map[string]value
	// splatItems holds the current item of each enclosing splat expression.
	splatItems map[*hclsyntax.AnonSymbolExpr]value
	speller    speller
}

func newWalker(f *file, known facts) *walker {
	return &walker{
		file:    f,
		build:   &builder{reporter: f.reporter, names: celScope{checker: f.scope.Checker, types: f.scope.Types}, facts: known},
		speller: speller{source: f.source},
	}
}

// lower returns the value of an expression. After an error that is invalid or, for a
// list or an object that is written out, has invalid in place of the faulty parts.
func (w *walker) lower(e hclsyntax.Expression) value {
	defer w.moveTo(e.Range())()
	w.depth++
	defer func() { w.depth-- }()
	if w.budget.isExceeded() {
		return invalid
	}
	if w.depth > maxDepth {
		return w.report(diag.Errorf(diag.LimitExceeded, "operators and locals nest more than %d deep", maxDepth))
	}
	if w.depth == 1 {
		w.speller.mentions = nil
	}
	reported, mentioned := len(w.problems), len(w.speller.mentions)
	v := w.dispatch(e)
	switch e.(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		w.budget.charge(expr.ListOf(), w.at) // Its items have been charged, so it costs as much as an empty list.
	default:
		w.budget.charge(v.stored(), w.at)
	}
	if w.budget.isExceeded() || len(w.problems) > reported && !v.written {
		return invalid
	}
	v.at = w.at
	return w.speller.spell(e, w.build.facts.narrow(v), mentioned)
}

func (w *walker) dispatch(e hclsyntax.Expression) value {
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return w.folded(e.Val, nil)
	case *hclsyntax.ParenthesesExpr:
		return w.lower(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return w.lower(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return joinAsText(w.build, mapEach(e.Parts, w.lower))
	case *hclsyntax.TemplateJoinExpr:
		return joinList(w.build, text(""), w.lower(e.Tuple))
	case *hclsyntax.ScopeTraversalExpr:
		return w.reference(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(w.build, w.lower(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return readIndex(w.build, w.lower(e.Collection), w.lower(e.Key))
	case *hclsyntax.SplatExpr:
		return w.splat(e)
	case *hclsyntax.AnonSymbolExpr:
		return w.splatItems[e]
	case *hclsyntax.TupleConsExpr:
		return tuple(mapEach(e.Exprs, w.lower))
	case *hclsyntax.ObjectConsExpr:
		return w.constructObject(e)
	case *hclsyntax.ObjectConsKeyExpr:
		return w.objectKey(e)
	case *hclsyntax.UnaryOpExpr:
		return w.unary(e)
	case *hclsyntax.BinaryOpExpr:
		return w.binary(e)
	case *hclsyntax.ConditionalExpr:
		return w.conditional(e)
	case *hclsyntax.ForExpr:
		return w.loop(e)
	case *hclsyntax.FunctionCallExpr:
		return w.call(e)
	default:
		return w.report(diag.Errorf(diag.HCLSyntax, "this is not an expression"))
	}
}

func (w *walker) objectKey(e *hclsyntax.ObjectConsKeyExpr) value {
	if _, isReference := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); !e.ForceNonLiteral && (isReference || hcl.ExprAsKeyword(e.Wrapped) != "") {
		return w.folded(e.Value(nil))
	}
	return w.build.toString(w.lower(e.Wrapped))
}

// constructObject lowers { ... }, in which a later key wins over an earlier one.
func (w *walker) constructObject(e *hclsyntax.ObjectConsExpr) value {
	var pieces []value
	entries := map[string]value{}
	for _, item := range e.Items {
		key, entry := w.lower(item.KeyExpr), w.lower(item.ValueExpr)
		if name, ok := key.text(); ok {
			entries[name] = entry
			continue
		}
		pieces = append(pieces, object(entries), computed(mapOf(entry.storedType()), expr.MapOf(key.term, entry.stored())))
		entries = map[string]value{}
	}
	if len(pieces) == 0 {
		return object(entries)
	}
	return mergeFunc(w.build, append(pieces, object(entries)))
}

// with returns the map with one more entry, and leaves the original as it was.
func with[K comparable, V any](original map[K]V, key K, entry V) map[K]V {
	extended := make(map[K]V, len(original)+1)
	maps.Copy(extended, original)
	extended[key] = entry
	return extended
}
