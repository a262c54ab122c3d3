package typecheck

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Type checks a value as one expression, and returns its type, or nil after an error.
func (s *Scope) Type(site Site, value *expr.Value) *cel.Type {
	if value.Is(expr.TemplateKind) {
		return s.templateType(site, value)
	}
	term, _ := value.Term()
	e := value.Expression
	if e == nil {
		e = expr.NewExpression(term)
	}
	if !site.MayOmit && term.Calls("omit") {
		s.report(site, value, diag.Errorf(diag.ExpressionType, "omit() cannot be used here").
			Fix("It leaves out a field of a template, other than the object's name."))
		return nil
	}
	before := len(s.Problems)
	for _, reference := range e.References() {
		s.checkReference(site, value, reference)
	}
	if s.Problems[before:].HasErrors() {
		return nil
	}
	warned := len(s.Problems) > before
	result, err := s.Checker.TypeOf(e, s.typesAt(site, e, warned))
	if fault, ok := errors.AsType[*expr.TypeError](err); ok && fault.UndefinedField != "" {
		// The field is read in a way that references do not follow. If it is a Kubernetes kind's, the cluster may have it.
		result, err = s.Checker.TypeOf(e, s.typesAt(site, e, true))
		if err == nil && !s.isUntypedField(e, fault.UndefinedField) {
			s.report(site, value, diag.Warningf(diag.UnknownField, "%s reads the unknown field %q", expr.Computed(e).Quote(), fault.UndefinedField).Fix(newerCluster))
		}
	}
	if err != nil {
		s.report(site, value, s.typeProblem(e, err))
		return nil
	}
	return result
}

var undeclared = regexp.MustCompile(`^undeclared reference to '(.*)'$`)

func (s *Scope) typeProblem(e *expr.Expression, err error) diag.Diagnostic {
	if value := expr.Computed(e); value.IsTranslated() {
		// HCL is lowered to fit its types, but those within an input are only known once it is inlined.
		return diag.Errorf(diag.ExpressionType, "%s: %s", value.Quote(), expr.InHCLWords(err.Error())).
			Fix("Check the types of the inputs that it reads, or convert with tostring(), tonumber() or tobool().")
	}
	source := expr.Abbreviate(e.String())
	if match := undeclared.FindStringSubmatch(err.Error()); match != nil {
		return diag.Errorf(diag.ExpressionType, "${%s} calls the unknown function %q", source, match[1]).Suggest(match[1], s.Checker.Functions())
	}
	problem := diag.Errorf(diag.ExpressionType, "${%s}: %s", source, err)
	if strings.Contains(err.Error(), "no matching overload") {
		return problem.Fix("CEL converts nothing by itself: use string(), int() or double(), and orValue() on an optional.")
	}
	return problem
}

func (s *Scope) templateType(site Site, template *expr.Value) *cel.Type {
	site.MayOmit = false
	for _, part := range template.Items {
		if _, isText := part.Text(); isText || part.IsUnknown() {
			continue
		}
		partType := s.Type(site, part.At(template.Place))
		if partType == nil || partType.Kind() == cel.StringKind || partType.Kind() == cel.DynKind {
			continue
		}
		term, _ := part.Term()
		remedy := expr.Call("string", term)
		if isOptional(partType) {
			remedy = term.Method("orValue", expr.Const(""))
		}
		s.report(site, template, diag.Errorf(diag.ExpressionType, "%s gives %s, and text joins only strings", part.Quote(), expr.DescribeType(partType)).
			Fix("%s", part.Advice("Write ${"+remedy.String()+"}.", "Convert it with tostring().")))
	}
	return cel.StringType
}

func isOptional(t *cel.Type) bool {
	return t.Kind() == cel.OpaqueKind && t.TypeName() == "optional_type"
}

// Condition checks an item of include_when, ready_when or failed_when.
func (s *Scope) Condition(site Site, condition *expr.Value) {
	result := s.Type(site, condition)
	if result == nil {
		return
	}
	if isOptional(result) {
		result = result.Parameters()[0]
	}
	if result.Kind() != cel.BoolKind && !s.undecided(site, condition, result) {
		s.report(site, condition, diag.Errorf(diag.ExpressionType, "a condition is one expression of type bool, and %s gives %s",
			condition.Quote(), expr.DescribeType(result)).
			Fix("%s", condition.Advice("Compare it, as in ${... == true}, with nothing around the ${...}.", "Compare it, as in VALUE == true.")))
	}
}

// List checks a dimension of for_each, and returns the type of its items.
func (s *Scope) List(site Site, list *expr.Value) *cel.Type {
	result := s.Type(site, list)
	if result != nil && result.Kind() == cel.ListKind {
		return result.Parameters()[0]
	}
	if result != nil && !s.undecided(site, list, result) {
		s.report(site, list, diag.Errorf(diag.ExpressionType, "for_each takes one expression of a list type, and %s gives %s",
			list.Quote(), expr.DescribeType(result)).
			Fix("For the keys of a map, write %s.", list.Advice("${MAP.map(key, key).sort()}", "keys(MAP)")))
	}
	return cel.DynType
}

// undecided reports whether a type is dyn only for lack of knowledge that a cluster has.
func (s *Scope) undecided(site Site, value *expr.Value, result *cel.Type) bool {
	return result.Kind() == cel.DynKind && (value.HasUnknown() || slices.ContainsFunc(value.Roots(), func(root string) bool {
		if local, ok := site.Locals[root]; ok {
			return local.Kind() == cel.DynKind
		}
		shape := s.variables[root]
		return shape.Schema == nil || shape.IsKind || shape.Loose
	}))
}

// IsDynamic reports whether the static type of a value that reads no iterator is dyn. It reports no problem.
func (s *Scope) IsDynamic(value *expr.Value) bool {
	if !value.Is(expr.ExpressionKind) {
		return false
	}
	result, err := s.Checker.TypeOf(value.Expression, s.typesAt(Site{}, value.Expression, false))
	return err == nil && result.Kind() == cel.DynKind
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
