package hclexpr

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// LocalRoot is the name under which locals are read.
const LocalRoot = "local"

// local is a local that is lowered, or being lowered. It is inlined wherever it is read.
type local struct {
	done     bool
	value    value
	needs    needs
	problems diag.List
}

// localKey names a local, and the facts that it was lowered under.
type localKey struct{ name, facts string }

// CheckLocals reports the mistakes in locals that nothing has read.
func (l *Lowerer) CheckLocals() {
	for _, name := range slices.Sorted(maps.Keys(l.scope.Locals)) {
		l.local(name)
	}
}

func (l *Lowerer) local(name string) value {
	if l.scope.Locals[name] == nil {
		return l.report(diag.Errorf(diag.UnknownReference, "there is no local called %q", name).Suggest(name, slices.Collect(maps.Keys(l.scope.Locals))))
	}
	lower := func() value { return l.lower(l.scope.Locals[name]) }
	lowered := l.lowerOnce(name, nil, lower)
	if !lowered.done {
		return l.report(diag.Errorf(diag.DependencyCycle, "local.%s is computed from itself", name))
	}
	if len(lowered.problems) == 0 && len(l.facts) > 0 && holdsNull(lowered.value.stored()) {
		// Where it is read, some of its nulls may be ruled out.
		lowered = l.lowerOnce(name, l.factsForLocal(), lower)
	}
	l.Problems.Add(lowered.problems...)
	l.needs.addAll(lowered.needs, func(condition *expr.Term) *expr.Term { return condition })
	return lowered.value
}

// lowerOnce lowers what is read in many places once for each set of facts, and keeps its problems with it.
func (l *Lowerer) lowerOnce(name string, facts []fact, lower func() value) *local {
	key := localKey{name, expr.ListOf(each(facts, func(f fact) *expr.Term { return f.test })...).String()}
	if lowered := l.locals[key]; lowered != nil {
		return lowered
	}
	lowered := &local{}
	l.locals[key] = lowered
	outer, iterators, reported := l.frame, l.iterators, len(l.Problems)
	l.frame, l.iterators = frame{facts: facts}, nil
	lowered.value = lower()
	lowered.done, lowered.needs, lowered.problems = true, l.needs, l.Problems[reported:].Distinct()
	l.frame, l.iterators, l.Problems = outer, iterators, l.Problems[:reported]
	return lowered
}
