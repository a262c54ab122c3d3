package typecheck

import (
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

const newerCluster = "Check the spelling. If your cluster is newer and has the field, nothing is wrong."

func (s *Scope) checkReference(site Site, value *expr.Value, reference expr.Reference) {
	root := reference.Root
	shape, declared := s.variables[root]
	_, local := site.Locals[root]
	switch {
	case site.Only != "" && root != site.Only:
		s.report(site, value, diag.Errorf(diag.UnknownReference, "%s may read only %q, not %q", site.Path, site.Only, root).
			Fix("Compare fields of the object with each other, such as its status with its spec."))
	case local:
	case declared:
		s.checkPath(site, value, shape, reference)
	case s.Unreadable[root] != "":
		s.report(site, value, diag.Errorf(diag.UnknownReference, "an expression cannot read %q", root).Fix("%s", s.Unreadable[root]))
	case s.incomplete:
	case len(s.Problems) >= MaxSuggestions:
		s.report(site, value, diag.Errorf(diag.UnknownReference, "there is no resource with the id %q", root))
	default:
		names := slices.Concat(sortedKeys(s.variables), sortedKeys(site.Locals))
		problem := diag.Errorf(diag.UnknownReference, "there is no resource with the id %q", root).Suggest(root, names)
		if _, near := diag.Nearest(root, names); !near && root == strings.ToUpper(root) {
			problem = problem.Fix(`If ${%s} is meant for a shell, keep it as text with the function literal(), or write ${"${%[1]s}"}.`, root)
		}
		s.report(site, value, problem)
	}
}

func (s *Scope) checkPath(site Site, value *expr.Value, shape Shape, reference expr.Reference) {
	schema := shape.Schema
	if shape.List && schema != nil {
		schema = spec.ArrayProperty(schema)
	}
	for i, step := range reference.Path {
		if !kinds.Lacks(schema, step) {
			schema = kinds.Below(schema, step)
			continue
		}
		parent := expr.Reference{Root: reference.Root, Path: reference.Path[:i]}
		problem := diag.Errorf(diag.UnknownReference, "%s has no field %q", parent, step.Key)
		if shape.IsKind {
			problem = diag.Warningf(diag.UnknownField, "%s, of a %s, has no field %q", parent, shape.Name, step.Key).Fix(newerCluster)
		}
		s.report(site, value, problem.Suggest(step.Key, sortedKeys(schema.Properties)))
		return
	}
}

// isUntypedField reports whether e reads a field of that name which a CRD declares with no type. CEL's types leave it out.
func (s *Scope) isUntypedField(e *expr.Expression, name string) bool {
	for _, reference := range e.References() {
		schema := s.variables[reference.Root].Schema
		for _, step := range reference.Path {
			schema = kinds.Below(schema, step)
			if schema != nil && step.Key == name && len(schema.Type) == 0 {
				return true
			}
		}
	}
	return false
}
