package hclexpr

import (
	"cmp"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// forLoop lowers one for expression.
type forLoop struct {
	walker *walker
	build  *builder
	syntax *hclsyntax.ForExpr
}

// iteration is the body of a for expression, lowered for one key and item.
type iteration struct {
	// test is the if clause.
	test *expr.Term
	// key is only set in a loop that makes an object.
	key, result value
}

func (w *walker) loop(e *hclsyntax.ForExpr) value {
	collection := w.build.required(w.lower(e.CollExpr))
	f := &forLoop{walker: w, build: w.build, syntax: e}
	if collection.written {
		v, unrolled := f.unroll(collection)
		if unrolled {
			return v
		}
	}
	switch {
	case collection.kind == listKind, collection.objects != nil:
		return f.overItems(collection)
	case collection.kind == dynKind:
		w.build.preconditions.untyped = true
		return f.overKeys(collection, dynType, "type(A) == type([]) ? dyn(lists.range(size(A))) : dyn(A.map(k, k).sort())")
	default:
		return f.overKeys(w.build.toMap(collection).forReading(), stringType, sortedKeys)
	}
}

func (f *forLoop) iterate(key, item value) iteration {
	outer := f.walker.variables
	defer func() { f.walker.variables = outer }()
	if f.syntax.KeyVar != "" {
		f.walker.variables = with(f.walker.variables, f.syntax.KeyVar, key)
	}
	f.walker.variables = with(f.walker.variables, f.syntax.ValVar, item)
	it := iteration{test: always}
	if f.syntax.CondExpr != nil {
		it.test = f.build.toBool(f.walker.lower(f.syntax.CondExpr)).term
	}
	if it.test.Const == false {
		return iteration{test: never, key: text(""), result: invalid}
	}
	if f.syntax.KeyExpr != nil {
		it.key = f.build.toString(f.walker.branch(it.test, f.syntax.KeyExpr))
	}
	it.result = f.walker.branch(it.test, f.syntax.ValExpr)
	return it
}

// unroll lowers a loop over a collection that is written out, one iteration at a time. It returns false if the if
// clause or a key is only known at run time.
func (f *forLoop) unroll(collection value) (value, bool) {
	keys, items := mapEach(collection.keys(), text), collection.values()
	for i, item := range collection.items {
		keys = append(keys, collection.keyOf(integer(int64(i)), item))
	}
	var iterations []iteration
	before := f.build.preconditions
	for i, item := range items {
		it := f.iterate(keys[i], item)
		if it.test.Op != expr.ConstOp || f.syntax.KeyExpr != nil && it.key.constant == nil {
			f.build.preconditions = before
			return invalid, false
		}
		if it.test.Const == true {
			iterations = append(iterations, it)
		}
	}
	if f.syntax.KeyExpr == nil {
		return tuple(mapEach(iterations, func(it iteration) value { return it.result })), true
	}
	return objectOfIterations(f.walker.reporter, iterations, f.syntax.Group), true
}

// keyOf returns the value of a loop's first variable for one item: its position in a list, the item itself in a
// set, or its each.key among an entry's objects.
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

func objectOfIterations(r *reporter, iterations []iteration, grouped bool) value {
	groups := map[string][]value{}
	for _, it := range iterations {
		key, _ := it.key.text()
		groups[key] = append(groups[key], it.result)
		if len(groups[key]) > 1 && !grouped {
			return r.report(diag.Errorf(diag.ExpressionFailed, "two items give the key %q", key).Fix("To gather their values in a list, put ... after the value."))
		}
	}
	entries := map[string]value{}
	for key, group := range groups {
		entries[key] = group[0]
		if grouped {
			entries[key] = tuple(group)
		}
	}
	return object(entries)
}

func (f *forLoop) overItems(collection value) value {
	list := *cmp.Or(collection.objects, &collection)
	item, release := f.build.names.newVariable(f.syntax.ValVar)
	defer release()
	c, position := comprehension{list: list.term, item: item}, invalid
	if f.syntax.KeyVar != "" && !list.set {
		c.position, _ = f.build.names.newVariable(f.syntax.KeyVar)
		position = computed(nonNegativeType, c.position)
	}
	element := root(list.element(), item.Name)
	return f.comprehend(c, collection.keyOf(position, element), element)
}

func (f *forLoop) overKeys(collection value, keyType typ, keys string) value {
	return f.build.bindOnce(collection.term, "source", func(source *expr.Term) value {
		key, release := f.build.names.newVariable(cmp.Or(f.syntax.KeyVar, "key"))
		defer release()
		c := comprehension{list: cel(keys, source), item: key}
		return f.comprehend(c, computed(keyType, key), load(collection.element(), cel("A[B]", source, key)))
	})
}

func (f *forLoop) comprehend(c comprehension, key, item value) value {
	var it iteration
	_, found := f.build.isolate(func() value {
		it = f.iterate(key, item)
		return it.result
	})
	f.build.preconditions.addAll(found, func(needed *expr.Term) *expr.Term { return c.macro("all", needed) })
	result, elem := it.result.stored(), it.result.storedType()
	switch {
	case f.syntax.KeyExpr == nil:
		return computed(listOf(elem), c.collect(it.test, result))
	case f.syntax.Group:
		return computed(mapOf(listOf(elem)), cel(groupedPairs, c.collect(it.test, expr.ListOf(expr.Dyn(it.key.term), result))))
	}
	keys := c.collect(it.test, it.key.term)
	f.build.preconditions.add(cel("size(A.distinct()) == size(A)", keys))
	if c.position == nil {
		c.position, _ = f.build.names.newVariable("_")
	}
	body := []*expr.Term{it.test, expr.MapOf(it.key.term, result)}
	if it.test.Const == true {
		body = body[1:]
	}
	m := computed(mapOf(elem), c.macro("transformMapEntry", body...))
	m.keyList = new(computed(listOf(stringType), cel("A.sort()", keys)))
	return m
}
