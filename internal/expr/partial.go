package expr

import (
	"slices"
	"sync"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// partialMode is the entry of a Scope that turns partial evaluation on. No variable can have its name.
const partialMode = "@partial"

// Partially returns s for an evaluation that computes all it can of an
// expression that needs live data or a secret, so that only those leaves are
// placeholders. A Symbolic then quotes known values: s must hold no real secret.
func (s Scope) Partially() Scope { return s.With(partialMode, Variable{}) }

func (s Scope) isPartial() bool {
	_, partial := s[partialMode]
	return partial
}

// The work that one partial evaluation may do, in bytes of CEL that it looks at.
// Past that, what is left of the expression is shown as one leaf.
const (
	partialWorkLimit = 16 << 20
	workPerRun       = 4 << 10
)

// partial is the partial evaluation of one expression. It only rearranges terms:
// each value comes from the real evaluator, so it is the one that an apply gets.
type partial struct {
	scope    Scope
	programs *programCache
	work     int
	// metUnknown means that the result may come out otherwise once all is known.
	metUnknown bool
}

// partially computes an expression that cannot be computed as a whole.
func (e evaluation) partially(expression *Expression) any {
	p := &partial{scope: e.scope, programs: expression.parts}
	reduced := p.reduce(expression.term)
	// Showing the result has a limit of its own, as it must not be skipped.
	p.work = 0
	tree := p.tree(reduced)
	if p.metUnknown {
		return Unknown{}
	}
	if e.forVariable {
		return tree
	}
	cleared, err := withoutOmitted(tree)
	if err != nil {
		return Symbolic{Text: Computed(expression).Interpolation()}
	}
	return cleared
}

func (p *partial) isSpent() bool { return p.work > partialWorkLimit }

func (p *partial) expression(t *Term) *Expression {
	e := NewExpression(t)
	p.work += len(e.source)
	return e
}

// obstacle returns the placeholder, if any, that keeps e from being computed.
func (p *partial) obstacle(e *Expression) placeholder {
	var blocked placeholder
	for _, reference := range e.references {
		variable, bound := p.scope[reference.Root]
		if !bound {
			variable.Data = Symbolic{}
		}
		blocked = stronger(blocked, obstacle(variable.Data, reference.Path, reference.Depth, variable.Partial))
	}
	p.metUnknown = p.metUnknown || blocked == Unknown{}
	return blocked
}

// readsObject reports whether e reads an object, of which only a part is known.
func (p *partial) readsObject(e *Expression) bool {
	return slices.ContainsFunc(e.references, func(r Reference) bool { return p.scope[r.Root].Partial })
}

// value computes t, if all that it reads is at hand and it does not fail.
func (p *partial) value(t *Term) (ref.Val, bool) {
	if t.Op == ConstOp {
		return types.DefaultTypeAdapter.NativeToValue(t.Const), true
	}
	if p.isSpent() {
		return nil, false
	}
	e := p.expression(t)
	if p.obstacle(e) != nil {
		return nil, false
	}
	spent := &meter{}
	result, err := compute(p.programs.get(e), p.scope, spent)
	p.work += workPerRun + int(spent.spent)/itemCost
	return result, err == nil
}

// decide computes a condition.
func (p *partial) decide(t *Term) (holds, decided bool) {
	value, _ := p.value(t)
	result, decided := value.(types.Bool)
	return bool(result), decided
}

// tree returns the JSON of a reduced term, with a placeholder for each leaf that is not known.
func (p *partial) tree(t *Term) any {
	inner := bare(t)
	if inner.IsCall("optional.of") && len(inner.Args) == 1 {
		return p.tree(inner.Args[0])
	}
	if items, ok := p.writtenItems(inner); ok {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = p.tree(item)
		}
		return list
	}
	if entries, ok := p.writtenEntries(inner); ok {
		object := make(map[string]any, len(entries))
		for _, entry := range entries {
			object[entry.key] = p.tree(entry.value)
		}
		return object
	}
	if value, ok := p.value(t); ok {
		tree, err := jsonOf(value)
		if err == nil {
			return tree
		}
	}
	return p.leaf(t)
}

func (p *partial) leaf(t *Term) any {
	if copied, ok := p.copied(t); ok {
		return copied
	}
	if p.obstacle(p.expression(t)) == (Masked{}) {
		return Masked{}
	}
	if text, ok := p.joined(t); ok {
		return Symbolic{Text: text}
	}
	return Symbolic{Text: "${" + p.text(t) + "}"}
}

// copied returns what a plain reference leads to, if that holds placeholders or
// is one that says more than the reference does.
func (p *partial) copied(t *Term) (any, bool) {
	reference, plain := bare(t).Value().AsReference()
	if !plain {
		return nil, false
	}
	variable := p.scope[reference.Root]
	tree, _ := reference.Path.Get(variable.Data)
	if symbolic, ok := tree.(Symbolic); ok {
		return symbolic, symbolic.Text != "" && !variable.Partial
	}
	return cloned(tree), !IsConcrete(tree)
}

func cloned(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		object := make(map[string]any, len(tree))
		for key, field := range tree {
			object[key] = cloned(field)
		}
		return object
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			list[i] = cloned(item)
		}
		return list
	default:
		return tree
	}
}

// joined writes a sum with a known string in it as text with expressions.
func (p *partial) joined(t *Term) (text string, isText bool) {
	if inner := bare(t); inner.IsCall(operators.Add) {
		left, leftIsText := p.joined(inner.Args[0])
		right, rightIsText := p.joined(inner.Args[1])
		return left + right, leftIsText || rightIsText
	}
	value, _ := p.value(t)
	if known, ok := value.(types.String); ok {
		return string(known), true
	}
	return "${" + p.text(t) + "}", false
}

// bare returns t without any dyn() around it.
func bare(t *Term) *Term {
	for t.IsCall("dyn") && len(t.Args) == 1 {
		t = t.Args[0]
	}
	return t
}

// programCache keeps the compiled parts of an expression, which most instances
// and items have in common. The zero programCache is ready.
type programCache struct {
	mu       sync.Mutex
	bySource map[string]*Expression
}

const maxCachedPrograms = 64

func (c *programCache) get(e *Expression) *Expression {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.bySource[e.source]; cached != nil {
		return cached
	}
	if c.bySource == nil {
		c.bySource = map[string]*Expression{}
	}
	if len(c.bySource) < maxCachedPrograms {
		c.bySource[e.source] = e
	}
	return e
}
