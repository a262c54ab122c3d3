package expr

import (
	"errors"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
)

// compile checks e with every variable untyped, so that one program serves
// whatever schemas the variables have.
func compile(e *Expression) (cel.Program, error) {
	env, err := baseEnvironment()
	if err != nil {
		return nil, err
	}
	var variables []cel.EnvOption
	for _, root := range rootsOf(e.references) {
		variables = append(variables, cel.Variable(root, cel.DynType))
	}
	env, err = env.Extend(variables...)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(metered(withGenericResultsAsDyn(e.term)).String())
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	return env.Program(checked)
}

// genericFunctions lists the functions whose result type depends on the type of a collection.
var genericFunctions = []string{
	"distinct", "first", "flatten", "last", "merge", "reverse", "slice", "sortBy", "unwrapOpt", "optional.unwrap",
	"lists.insertAtIndex", "lists.removeAtIndex", "lists.setAtIndex",
}

// withGenericResultsAsDyn wraps each call of genericFunctions in dyn(). For an untyped collection, the checker
// would otherwise infer the result type from its first use.
func withGenericResultsAsDyn(t *Term) *Term {
	t = t.MapArgs(withGenericResultsAsDyn)
	if (t.Op == CallOp || t.Op == MethodOp) && slices.Contains(genericFunctions, t.Name) {
		return Dyn(t)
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
