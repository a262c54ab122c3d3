package hclexpr

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// LocalRoot is the name under which locals are read.
const LocalRoot = "local"

// loweredLocal is the result of lowering a local. It is inlined wherever the local is read.
type loweredLocal struct {
	// done is false while the local is being lowered. Reading it then is a cycle.
	done          bool
	value         value
	preconditions preconditions
	problems      diag.List
}

// localKey names a local, and the facts that it was lowered under.
type localKey struct{ name, facts string }

func (w *walker) local(name string) value {
	definition := w.scope.Locals[name]
	if definition == nil {
		return w.report(diag.Errorf(diag.UnknownReference, "there is no local called %q", name).Suggest(name, slices.Collect(maps.Keys(w.scope.Locals))))
	}
	lower := func(inner *walker) value { return inner.lower(definition) }
	lowered := w.lowerOnce(name, nil, lower)
	if !lowered.done {
		return w.report(diag.Errorf(diag.DependencyCycle, "local.%s is computed from itself", name))
	}
	if len(lowered.problems) == 0 && len(w.build.facts) > 0 && holdsNull(lowered.value.stored()) {
		// The conditions around this reference may rule out some of its nulls.
		lowered = w.lowerOnce(name, w.build.facts.forLocal(&w.build.names), lower)
	}
	w.problems.Add(lowered.problems...)
	w.build.preconditions.addAll(lowered.preconditions, func(condition *expr.Term) *expr.Term { return condition })
	return lowered.value
}

// lowerOnce calls lower with a new walker, once for each name and set of facts. The
// problems are kept in the result, and it is up to the caller to report them.
func (f *file) lowerOnce(name string, known facts, lower func(*walker) value) *loweredLocal {
	key := localKey{name, expr.ListOf(mapEach(known, func(f fact) *expr.Term { return f.test })...).String()}
	if lowered := f.locals[key]; lowered != nil {
		return lowered
	}
	lowered := &loweredLocal{}
	f.locals[key] = lowered
	inner, reported := newWalker(f, known), len(f.problems)
	lowered.value = lower(inner)
	lowered.done, lowered.preconditions, lowered.problems = true, inner.build.preconditions, f.problems[reported:].Distinct()
	f.problems = f.problems[:reported]
	return lowered
}
