package hclexpr

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// round is one round of a for expression.
type round struct {
	test *expr.Term
	// key is only set in a loop that makes an object.
	key, result value
}

func (l *Lowerer) loop(e *hclsyntax.ForExpr) value {
	collection := l.required(l.lower(e.CollExpr))
	if collection.written {
		if v, ok := l.unroll(e, collection); ok {
			return v
		}
	}
	switch {
	case collection.kind == listKind, collection.objects != nil:
		return l.loopOverItems(e, collection)
	case collection.kind == dynKind:
		l.needs.untyped = true
		return l.loopOverKeys(e, collection, dynType, "type(A) == type([]) ? dyn(lists.range(size(A))) : dyn(A.map(k, k).sort())")
	default:
		return l.loopOverKeys(e, l.toMap(collection).forReading(), stringType, sortedKeys)
	}
}

// sortedKeys gives the keys of a map in Terraform's order. CEL's is random.
const sortedKeys = "A.map(k, k).sort()"

// groupedPairs makes a map of a list of pairs: from each first item to the list of the second ones.
const groupedPairs = "A.map(p, string(p[0])).distinct().transformMapEntry(_, k, {k: A.filter(p, p[0] == k).map(p, p[1])})"

func (l *Lowerer) round(e *hclsyntax.ForExpr, key, item value) round {
	outer := l.variables
	defer func() { l.variables = outer }()
	l.variables = with(with(outer, e.KeyVar, key), e.ValVar, item)
	r := round{test: always}
	if e.CondExpr != nil {
		r.test = l.toBool(l.lower(e.CondExpr)).term
	}
	if r.test.Const == false {
		return round{test: never, key: text(""), result: invalid}
	}
	if e.KeyExpr != nil {
		r.key = l.toString(l.branch(r.test, e.KeyExpr))
	}
	r.result = l.branch(r.test, e.ValExpr)
	return r
}

// unroll lowers a loop over a collection that is written out, round by round.
// It gives up if which items or keys result is only known at run time.
func (l *Lowerer) unroll(e *hclsyntax.ForExpr, collection value) (value, bool) {
	keys, items := each(collection.keys(), text), collection.values()
	for i, item := range collection.items {
		keys = append(keys, collection.keyOf(integer(int64(i)), item))
	}
	var rounds []round
	before := l.needs
	for i, item := range items {
		r := l.round(e, keys[i], item)
		if r.test.Op != expr.ConstOp || e.KeyExpr != nil && r.key.constant == nil {
			l.needs = before
			return invalid, false
		}
		if r.test.Const == true {
			rounds = append(rounds, r)
		}
	}
	if e.KeyExpr == nil {
		return tuple(each(rounds, func(r round) value { return r.result })), true
	}
	return l.gather(rounds, e.Group), true
}

// keyOf returns what the first variable of a loop is for an item of a list or a set, or an object of an entry.
func (v value) keyOf(position, item value) value {
	switch {
	case v.set:
		return item
	case v.objects != nil:
		return computed(stringType, cel("A[B]", v.keyList.term, position.term))
	default:
		return position
	}
}

// values returns the items of a written list, or the entries of an object in order.
func (v value) values() []value {
	if v.kind == listKind {
		return v.items
	}
	return each(v.keys(), func(key string) value { return v.entries[key] })
}

func (l *Lowerer) gather(rounds []round, grouped bool) value {
	groups := map[string][]value{}
	for _, r := range rounds {
		key, _ := r.key.text()
		if groups[key] = append(groups[key], r.result); len(groups[key]) > 1 && !grouped {
			return l.report(diag.Errorf(diag.ExpressionFailed, "two items give the key %q", key).Fix("To gather their values in a list, put ... after the value."))
		}
	}
	entries := map[string]value{}
	for key, group := range groups {
		if entries[key] = group[0]; grouped {
			entries[key] = tuple(group)
		}
	}
	return object(entries)
}

// comprehension is the head of a CEL macro: a list, and the variables for its
// items and, if they are read, their positions.
type comprehension struct{ list, position, item *expr.Term }

func (c comprehension) macro(name string, args ...*expr.Term) *expr.Term {
	if c.position == nil {
		return c.list.Method(name, append([]*expr.Term{c.item}, args...)...)
	}
	return c.list.Method(name, append([]*expr.Term{c.position, c.item}, args...)...)
}

// collect returns the list of the results of the rounds that pass the test.
func (c comprehension) collect(test, result *expr.Term) *expr.Term {
	switch {
	case c.position != nil && test.Const == true:
		return c.macro("transformList", result)
	case c.position != nil:
		return c.macro("transformList", test, result)
	case test.Const == true:
		return c.macro("map", result)
	}
	if c.list = c.macro("filter", test); same(result, c.item) {
		return c.list
	}
	return c.macro("map", result)
}

func (l *Lowerer) loopOverItems(e *hclsyntax.ForExpr, collection value) value {
	list := *cmp.Or(collection.objects, &collection)
	item, release := l.variable(e.ValVar)
	defer release()
	c, position := comprehension{list: list.term, item: item}, invalid
	if e.KeyVar != "" && !list.set {
		c.position, _ = l.variable(e.KeyVar)
		position = computed(naturalType, c.position)
	}
	element := root(list.element(), item.Name)
	return l.comprehend(e, c, collection.keyOf(position, element), element)
}

func (l *Lowerer) loopOverKeys(e *hclsyntax.ForExpr, collection value, keyType typ, keys string) value {
	return l.share(collection.term, "source", func(source *expr.Term) value {
		key, release := l.variable(cmp.Or(e.KeyVar, "key"))
		defer release()
		c := comprehension{list: cel(keys, source), item: key}
		return l.comprehend(e, c, computed(keyType, key), load(collection.element(), cel("A[B]", source, key)))
	})
}

func (l *Lowerer) comprehend(e *hclsyntax.ForExpr, c comprehension, key, item value) value {
	var r round
	_, found := l.observe(func() value {
		r = l.round(e, key, item)
		return r.result
	})
	l.needs.addAll(found, func(needed *expr.Term) *expr.Term { return c.macro("all", needed) })
	result, elem := r.result.stored(), r.result.storedType()
	switch {
	case e.KeyExpr == nil:
		return computed(listOf(elem), c.collect(r.test, result))
	case e.Group:
		return computed(mapOf(listOf(elem)), cel(groupedPairs, c.collect(r.test, expr.ListOf(expr.Dyn(r.key.term), result))))
	}
	keys := c.collect(r.test, r.key.term)
	l.needs.add(cel("size(A.distinct()) == size(A)", keys))
	if c.position == nil {
		c.position, _ = l.variable("_")
	}
	body := []*expr.Term{r.test, expr.MapOf(r.key.term, result)}
	if r.test.Const == true {
		body = body[1:]
	}
	m := computed(mapOf(elem), c.macro("transformMapEntry", body...))
	m.keyList = new(computed(listOf(stringType), cel("A.sort()", keys)))
	return m
}

// mapped returns the list with each item put through change.
func (l *Lowerer) mapped(list value, change func(value) value) value {
	if list = l.toList(list); list.written {
		return tuple(each(list.items, change))
	}
	item, release := l.variable("x")
	defer release()
	c := comprehension{list: list.term, item: item}
	changed, found := l.observe(func() value { return change(root(list.element(), item.Name)) })
	l.needs.addAll(found, func(needed *expr.Term) *expr.Term { return c.macro("all", needed) })
	if same(changed.stored(), item) {
		return list
	}
	return computed(listOf(changed.storedType()), c.collect(always, changed.stored()))
}

// splat lowers source[*].each, for which a value that is not a list is a
// list of one, or of none if it is null.
func (l *Lowerer) splat(e *hclsyntax.SplatExpr) value {
	source := l.lower(e.Source)
	source = *cmp.Or(source.objects, &source)
	if source.isNull() {
		return tuple(nil)
	}
	if source.kind == listKind {
		source = l.required(source)
	}
	list := source.notNull()
	if source.kind == dynKind {
		list = computed(listOf(source.element()), cel("type(A) == type([]) ? A : A == null ? [] : [A]", source.term))
	} else if source.kind != listKind {
		list = tuple([]value{list})
	}
	outer := l.splatItem
	defer func() { l.splatItem = outer }()
	result, found := l.observe(func() value {
		return l.mapped(list, func(item value) value {
			l.splatItem = with(outer, e.Item, item)
			return l.lower(e.Each)
		})
	})
	if source.present != nil && !source.mayBeNull() {
		l.needs.add(source.present)
	}
	l.needs.addAll(found, func(needed *expr.Term) *expr.Term { return or(not(source.isSet()), needed) })
	return pick(source.isSet(), result, tuple(nil))
}

func (l *Lowerer) key(e *hclsyntax.ObjectConsKeyExpr) value {
	if _, isReference := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); !e.ForceNonLiteral && (isReference || hcl.ExprAsKeyword(e.Wrapped) != "") {
		return l.folded(e.Value(nil))
	}
	return l.toString(l.lower(e.Wrapped))
}

// constructObject lowers { ... }, in which a later key wins over an earlier one.
func (l *Lowerer) constructObject(e *hclsyntax.ObjectConsExpr) value {
	var pieces []value
	entries := map[string]value{}
	for _, item := range e.Items {
		key, entry := l.lower(item.KeyExpr), l.lower(item.ValueExpr)
		if name, ok := key.text(); ok {
			entries[name] = entry
			continue
		}
		pieces = append(pieces, object(entries), computed(mapOf(entry.storedType()), expr.MapOf(key.term, entry.stored())))
		entries = map[string]value{}
	}
	if len(pieces) == 0 {
		return object(entries)
	}
	return library{l}.merge(append(pieces, object(entries)))
}
