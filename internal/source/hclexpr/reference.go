package hclexpr

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// terraformRoots are names that only a Terraform module has.
var terraformRoots = []string{"var", "module", "data", "path", "terraform", "count"}

func (w *walker) reference(traversal hcl.Traversal) value {
	name, steps := traversal.RootName(), traversal[1:]
	if v, ok := w.variables[name]; ok {
		return traverse(w.build, v, steps)
	}
	if it, ok := w.build.names.iterators[name]; ok {
		return traverse(w.build, root(it.typ, name), steps)
	}
	if name == LocalRoot {
		if len(steps) > 0 {
			if step, ok := steps[0].(hcl.TraverseAttr); ok {
				return traverse(w.build, w.local(step.Name), steps[1:])
			}
		}
		return w.report(diag.Errorf(diag.UnknownReference, "a local is read as local.NAME"))
	}
	if declaredType := w.scope.Types[name]; declaredType != nil || w.scope.Open {
		return traverse(w.build, withKeys(w, name, root(w.build.names.declaredType(declaredType, name), name)), steps)
	}
	return unknownName(w, name)
}

func unknownName(w *walker, name string) value {
	problem := diag.Errorf(diag.UnknownReference, "nothing here is called %q", name)
	switch {
	case slices.Contains(terraformRoots, name):
		return w.report(problem.Fix("A composition cannot see the module around it. Declare the value in inputs, and read it as inputs.NAME."))
	case name == expr.EachRoot:
		return w.report(problem.Fix("each.key and each.value are for the template of a resource with for_each. In ready_when and failed_when, each is the object."))
	case w.scope.Locals[name] != nil:
		return w.report(problem.Fix("Did you mean local.%s?", name))
	}
	known := slices.Concat(slices.Collect(maps.Keys(w.scope.Types)), slices.Collect(maps.Keys(w.variables)), slices.Collect(maps.Keys(w.build.names.iterators)))
	return w.report(problem.Suggest(name, append(known, LocalRoot)))
}

// root returns the value of a CEL variable.
func root(t typ, name string) value {
	v := load(t, expr.Ident(name))
	if isShort(v.term) {
		v.optional = v.term
	}
	return v
}
