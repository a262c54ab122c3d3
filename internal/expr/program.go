package expr

import (
	"errors"
	"slices"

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
	if env, err = env.Extend(variables...); err != nil {
		return nil, err
	}
	checked, issues := env.Compile(metered(unguessed(e.term)).String())
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	return env.Program(checked)
}

// generic lists the functions whose result takes its type from a collection.
var generic = []string{
	"distinct", "first", "flatten", "last", "merge", "reverse", "slice", "sortBy", "unwrapOpt", "optional.unwrap",
	"lists.insertAtIndex", "lists.removeAtIndex", "lists.setAtIndex",
}

// unguessed returns t with the result of each generic call marked as dyn. Given
// an untyped collection, the checker would guess that type from its first use.
func unguessed(t *Term) *Term {
	rebuilt := *t
	rebuilt.Args = make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		rebuilt.Args[i] = unguessed(arg)
	}
	if (t.Op == CallOp || t.Op == MethodOp) && slices.Contains(generic, t.Name) {
		return Dyn(&rebuilt)
	}
	return &rebuilt
}
