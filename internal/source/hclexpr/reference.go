package hclexpr

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// terraformRoots are names that only a Terraform module has.
var terraformRoots = []string{"var", "module", "data", "path", "terraform", "count"}

func (l *Lowerer) reference(traversal hcl.Traversal) value {
	name, steps := traversal.RootName(), traversal[1:]
	if v, ok := l.variables[name]; ok {
		return l.traverse(v, steps)
	}
	if it, ok := l.iterators[name]; ok {
		return l.traverse(root(it.typ, name), steps)
	}
	if name == LocalRoot {
		if len(steps) > 0 {
			if step, ok := steps[0].(hcl.TraverseAttr); ok {
				return l.traverse(l.local(step.Name), steps[1:])
			}
		}
		return l.report(diag.Errorf(diag.UnknownReference, "a local is read as local.NAME"))
	}
	if declaredType := l.scope.Types[name]; declaredType != nil || l.scope.Open {
		return l.traverse(withKeys(l, name, root(l.typeOf(declaredType, name), name)), steps)
	}
	return l.unknownName(name)
}

func (l *Lowerer) unknownName(name string) value {
	problem := diag.Errorf(diag.UnknownReference, "nothing here is called %q", name)
	switch {
	case slices.Contains(terraformRoots, name):
		return l.report(problem.Fix("A composition cannot see the module around it. Declare the value in inputs, and read it as inputs.NAME."))
	case name == expr.EachRoot:
		return l.report(problem.Fix("each.key and each.value are for the template of a resource with for_each. In ready_when and failed_when, each is the object."))
	case l.scope.Locals[name] != nil:
		return l.report(problem.Fix("Did you mean local.%s?", name))
	}
	known := slices.Concat(slices.Collect(maps.Keys(l.scope.Types)), slices.Collect(maps.Keys(l.variables)), slices.Collect(maps.Keys(l.iterators)))
	return l.report(problem.Suggest(name, append(known, LocalRoot)))
}

func root(t typ, name string) value {
	v := load(t, expr.Ident(name))
	if isShort(v.term) {
		v.optional = v.term
	}
	return v
}

// typeOf returns the type of the variable name, which the checker knows as t.
func (l *Lowerer) typeOf(t *celgo.Type, name string) typ {
	switch {
	case t == nil || l.scope.Checker == nil:
		return typ{live: true}
	case t.Kind() == celgo.ListKind:
		return listOf(l.typeOf(t.Parameters()[0], name+"[*]"))
	default:
		return declared(l.scope.Checker.Declared(t), name, name != expr.InstanceRoot)
	}
}

func (l *Lowerer) traverse(v value, steps hcl.Traversal) value {
	for _, step := range steps {
		back := l.moveTo(step.SourceRange())
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = l.field(v, step.Name, true)
		case hcl.TraverseIndex:
			v = l.index(v, l.folded(step.Key, nil))
		}
		back()
	}
	return v
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func isIdentifier(name string) bool {
	return identifier.MatchString(name) && !strings.Contains(name, "__") && !slices.Contains([]string{"true", "false", "null", "in"}, name)
}

// step is one step into a collection: a selection if it has a name, or else an index.
type step struct {
	name string
	key  *expr.Term
}

func (s step) from(t *expr.Term) *expr.Term {
	if s.name != "" {
		return t.Select(s.name)
	}
	return expr.Call(operators.Index, t, s.key)
}

// optionallyFrom continues the optional form of v, if it has one.
func (s step) optionallyFrom(v value) *expr.Term {
	switch {
	case v.optional == nil:
		return nil
	case s.name != "":
		return v.optional.SelectOptional(s.name)
	case s.key.Op == expr.ConstOp:
		return expr.Call(operators.OptIndex, v.optional, s.key)
	default:
		return nil
	}
}

func (s step) isIn(t *expr.Term) *expr.Term {
	if s.name != "" {
		return expr.Call("has", t.Select(s.name))
	}
	return expr.Call(operators.In, s.key, t)
}

// field reads a constant key, which was written after a dot if dotted is set.
func (l *Lowerer) field(v value, name string, dotted bool) value {
	v = l.required(v).forReading()
	if v.objects != nil {
		return objectWithKey(l, v, text(name))
	}
	s := step{key: expr.Const(name)}
	if dotted && isIdentifier(name) {
		s.name = name
	}
	switch v.kind {
	case recordKind:
		if _, ok := v.fields[name]; !ok {
			return l.report(diag.Errorf(diag.ExpressionFailed, "the object has no attribute %q", name).Suggest(name, slices.Collect(maps.Keys(v.fields))))
		}
		if v.written {
			return v.entries[name]
		}
		return load(v.fields[name], s.from(v.term))
	case objectKind:
		return l.declaredField(v, name)
	case mapKind:
		return l.item(v, s, s.isIn(v.term))
	case dynKind:
		return missable(v, s, dynType, lateField)
	default:
		return l.mismatch(v, "something with the attribute "+name)
	}
}

func (l *Lowerer) declaredField(v value, name string) value {
	s := step{name: expr.EscapeField(name)}
	property, known := v.schema.Properties[name]
	switch {
	case !known && !v.live && len(v.schema.Properties) > 0:
		return l.report(diag.Errorf(diag.UnknownReference, "%s has no field %q", v.path, name).Suggest(name, slices.Collect(maps.Keys(v.schema.Properties))))
	case !identifier.MatchString(s.name) || !known && len(v.schema.Properties) == 0:
		v.typ, v.term, v.optional = dynType, expr.Dyn(v.term), nil
		return l.field(v, name, true)
	case !known:
		// A newer cluster may have the field, so the plan only warns of it.
		return missable(v, s, dynType, lateField)
	}
	t := declared(&property, v.path+"."+name, v.live)
	switch {
	case v.path == expr.InputsRoot && t.has(func(part typ) bool { return part.kind == dynKind }):
		// Once it is inlined, CEL would know the types that are taken for unknown here.
		input := missable(v, s, t, lateField)
		input.term = expr.Dyn(input.term)
		return input
	case v.live:
		return missable(v, s, t, lateField)
	case !hasDefault(property) && !slices.Contains(v.schema.Required, name) && !isAlwaysSet(t.path):
		return missable(v, s, t, unsetField)
	}
	field := load(t, s.from(v.term))
	if v.optional != nil && isShort(field.term) {
		field.optional = s.from(v.optional)
	}
	return field
}

func isAlwaysSet(path string) bool {
	return isIdentity(path) || slices.Contains([]string{"schema.apiVersion", "schema.kind", "schema.metadata", "schema.spec"}, path)
}

// missable reads a field that is null if it is missing.
func missable(v value, s step, t typ, why absence) value {
	field := load(t, s.from(v.term))
	field.present, field.absence = s.isIn(v.term), why
	if isShort(field.term) {
		field.optional = s.optionallyFrom(v)
	}
	return field
}

// item reads an item that must exist.
func (l *Lowerer) item(v value, s step, exists *expr.Term) value {
	l.needs.add(exists)
	item := load(v.element(), s.from(v.term))
	if isShort(item.term) && item.present == nil {
		item.optional = s.optionallyFrom(v)
	}
	return item
}

func (l *Lowerer) index(v, key value) value {
	if allConstant(v, key) {
		return l.folded(hcl.Index(*v.constant, *key.constant, &l.at))
	}
	v, key = l.required(v), l.required(key)
	switch {
	case v.set:
		return l.report(diag.Errorf(diag.ExpressionFailed, "the items of a set have no index").Fix("Convert it with tolist() first."))
	case v.objects != nil:
		return objectWithKey(l, v, l.toString(key))
	case v.kind == listKind, v.kind == dynKind && key.isNumber():
		return l.listItem(v, l.toInt(key))
	case v.kind == dynKind && key.kind == dynKind:
		l.needs.cannotTell("an index whose type is not known")
		return computed(dynType, step{key: key.term}.from(v.term))
	case v.kind != dynKind && !v.hasKeys():
		return l.mismatch(v, "a list or a map")
	}
	key = l.toString(key)
	if name, ok := key.text(); ok {
		return l.field(v, name, false)
	}
	s := step{key: key.term}
	v = l.toMap(v).forReading()
	return l.item(v, s, s.isIn(v.term))
}

func (l *Lowerer) listItem(list, position value) value {
	if n, ok := position.integer(); ok && (n < 0 || list.written && n >= int64(len(list.items))) {
		return l.fail("the list has no item %d", n)
	} else if ok && list.written {
		return list.items[n]
	}
	exists := cel("A < size(B)", position.term, list.term)
	if !position.natural {
		exists = and(cel("A >= 0", position.term), exists)
	}
	return l.item(list, step{key: position.term}, exists)
}
