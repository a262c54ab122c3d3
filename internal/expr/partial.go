package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// partialMode is the key in a Scope that turns partial evaluation on. It is not a valid name for a variable.
const partialMode = "@partial"

// Partially returns s with partial evaluation turned on. An expression that needs live data or a secret is then
// computed as far as possible, and only the leaves that need those become placeholders. The text of a Symbolic
// then quotes known values, so s must not hold a real secret.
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

// partial is the partial evaluation of one expression. It only rearranges terms. Every value comes from the
// ordinary evaluator, so the preview shows what an apply computes.
type partial struct {
	scope    Scope
	programs *programCache
	work     int
	// readUnknown means that an Unknown was read, so the result may differ at apply.
	readUnknown bool
}

// partially computes an expression that cannot be computed as a whole.
func (e evaluation) partially(expression *Expression) any {
	p := &partial{scope: e.scope, programs: expression.parts}
	reduced := p.reduce(expression.term)
	// Printing the result must not be skipped, so it starts with a fresh limit.
	p.work = 0
	tree := p.tree(reduced)
	if p.readUnknown {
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

func (p *partial) isOverLimit() bool { return p.work > partialWorkLimit }

func (p *partial) expression(t *Term) *Expression {
	e := NewExpression(t)
	p.work += len(e.source)
	return e
}

// blocker returns the placeholder, if any, that keeps e from being computed.
func (p *partial) blocker(e *Expression) placeholder {
	var blocked placeholder
	for _, reference := range e.references {
		variable, bound := p.scope[reference.Root]
		if !bound {
			variable.Data = Symbolic{}
		}
		blocked = dominant(blocked, blockingPlaceholder(variable.Data, reference.Path, reference.Depth, variable.Partial))
	}
	p.readUnknown = p.readUnknown || blocked == Unknown{}
	return blocked
}

// readsObject reports whether e reads an object that is only partly known.
func (p *partial) readsObject(e *Expression) bool {
	return slices.ContainsFunc(e.references, func(r Reference) bool { return p.scope[r.Root].Partial })
}

// value computes t. The second result is false if t reads a placeholder, or fails.
func (p *partial) value(t *Term) (ref.Val, bool) {
	if t.Op == ConstOp {
		return types.DefaultTypeAdapter.NativeToValue(t.Const), true
	}
	if p.isOverLimit() {
		return nil, false
	}
	e := p.expression(t)
	if p.blocker(e) != nil {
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
	inner := withoutDyn(t)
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
	if copied, ok := p.referencedTree(t); ok {
		return copied
	}
	if p.blocker(p.expression(t)) == (Masked{}) {
		return Masked{}
	}
	if text, ok := p.interpolated(t); ok {
		return Symbolic{Text: text}
	}
	return Symbolic{Text: "${" + p.text(t) + "}"}
}

// referencedTree returns the data that a plain reference points to, if that has placeholders in it or is a
// Symbolic with a text of its own.
func (p *partial) referencedTree(t *Term) (any, bool) {
	reference, plain := withoutDyn(t).Value().AsReference()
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

// interpolated writes a concatenation as "text${expression}". isText is false if none of its operands is a known
// string.
func (p *partial) interpolated(t *Term) (text string, isText bool) {
	if inner := withoutDyn(t); inner.IsCall(operators.Add) {
		left, leftIsText := p.interpolated(inner.Args[0])
		right, rightIsText := p.interpolated(inner.Args[1])
		return left + right, leftIsText || rightIsText
	}
	value, _ := p.value(t)
	if known, ok := value.(types.String); ok {
		return string(known), true
	}
	return "${" + p.text(t) + "}", false
}
