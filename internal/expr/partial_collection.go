package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// entry is one entry of a map whose keys are known.
type entry struct {
	key   string
	value *Term
	// optional means that the value is a live optional, so the key may turn out absent.
	optional bool
}

func (e entry) isOptional() bool { return e.optional }

func mapOfEntries(entries []entry) *Term {
	var args []*Term
	for _, entry := range entries {
		key := Const(entry.key)
		if entry.optional {
			key = OptionalEntry(key)
		}
		args = append(args, key, entry.value)
	}
	return MapOf(args...)
}

// writtenItems returns the items of a list that is written out, if their number is known.
func (p *partial) writtenItems(t *Term) ([]*Term, bool) {
	if t.Op != ListOp {
		return nil, false
	}
	var items []*Term
	for _, item := range t.Args {
		known := true
		if item.IsCall(optionalEntry) {
			item, known = p.unwrapped(item.Args[0])
		}
		if !known {
			return nil, false
		}
		if item != nil {
			items = append(items, item)
		}
	}
	return items, true
}

// writtenEntries returns, by key, the entries of a map that is written out, if its keys are known.
func (p *partial) writtenEntries(t *Term) ([]entry, bool) {
	if t.Op != MapOp {
		return nil, false
	}
	var entries []entry
	for pair := range slices.Chunk(t.Args, 2) {
		key, value, optional := pair[0], pair[1], pair[0].IsCall(optionalEntry)
		if optional {
			key = key.Args[0]
			if unwrapped, known := p.unwrapped(value); known {
				value, optional = unwrapped, false
			}
		}
		computed, _ := p.value(key)
		name, isText := computed.(types.String)
		if !isText {
			return nil, false
		}
		if value != nil {
			entries = append(entries, entry{string(name), value, optional})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	distinct := slices.CompactFunc(slices.Clone(entries), func(a, b entry) bool { return a.key == b.key })
	return entries, len(distinct) == len(entries)
}

// lookUp returns a field or an item of a map or a list that is written out. It is nil if there is none.
func (p *partial) lookUp(holder, key *Term) (found *Term, known bool) {
	holder = withoutDyn(holder)
	if holder.Op != MapOp && holder.Op != ListOp {
		return nil, false
	}
	switch computed, _ := p.value(key); computed := computed.(type) {
	case types.String:
		entries, known := p.writtenEntries(holder)
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.key == string(computed) }); i >= 0 {
			return entries[i].value, known && !entries[i].optional
		}
		return nil, known
	case types.Int:
		if items, known := p.writtenItems(holder); known && computed >= 0 && int(computed) < len(items) {
			return items[computed], true
		}
	}
	return nil, false
}

// items returns a term for each item of any list whose length is known.
func (p *partial) items(t *Term) ([]*Term, bool) {
	if withoutDyn(t).Op == ListOp {
		return p.writtenItems(withoutDyn(t))
	}
	value, tree := p.collection(t)
	list, isList := tree.([]any)
	length := len(list)
	lister, isComputed := value.(traits.Lister)
	if isComputed {
		length = int(integer(lister.Size()))
	}
	p.work += length * ValueWeight
	if p.isOverLimit() {
		return nil, false
	}
	items := make([]*Term, length)
	for i := range items {
		items[i] = element(t, int64(i), lister)
	}
	return items, isList || isComputed
}

// entries returns, by key, those of any map whose keys are known.
func (p *partial) entries(t *Term) ([]entry, bool) {
	if withoutDyn(t).Op == MapOp {
		return p.writtenEntries(withoutDyn(t))
	}
	value, tree := p.collection(t)
	object, isObject := tree.(map[string]any)
	keys := slices.Collect(maps.Keys(object))
	mapper, isComputed := value.(traits.Mapper)
	if isComputed {
		for key := range itemsOf(mapper) {
			name, isText := key.(types.String)
			if !isText {
				return nil, false
			}
			keys = append(keys, string(name))
		}
	}
	slices.Sort(keys)
	entries := make([]entry, len(keys))
	for i, key := range keys {
		entries[i] = entry{key: key, value: element(t, key, mapper)}
	}
	return entries, isObject || isComputed
}

// collection returns the value of t or, if t is a plain reference to data with placeholders, that data. Both are
// nil if t is neither.
func (p *partial) collection(t *Term) (ref.Val, any) {
	e := p.expression(withoutDyn(t))
	reference, plain := Computed(e).AsReference()
	value, computed := p.value(t)
	switch {
	case computed && (plain || !p.readsObject(e) || holdsOnlyScalars(value)):
		return value, nil
	case plain && p.blocker(p.expression(Call("size", t))) == nil:
		tree, _ := reference.Path.Get(p.scope[reference.Root].Data)
		return nil, tree
	default:
		// A function's result would lose the information that more fields of the object may appear.
		return nil, nil
	}
}

func holdsOnlyScalars(collection ref.Val) bool {
	for item := range itemsOf(collection) {
		if entries, isMap := collection.(traits.Mapper); isMap {
			item = entries.Get(item)
		}
		if _, nests := item.(traits.Iterable); nests {
			return false
		}
	}
	return true
}

// element returns the term of one item or field: a constant if it can be, and else an index, which keeps its CEL type.
func element[K int64 | string](collection *Term, key K, value traits.Indexer) *Term {
	if value != nil {
		switch item := value.Get(types.DefaultTypeAdapter.NativeToValue(key)); item.(type) {
		case types.String, types.Int, types.Bool:
			return Const(item.Value())
		}
	}
	return Call(operators.Index, collection, Const(key))
}

func (p *partial) concatenated(left, right *Term) *Term {
	first, ok := p.items(left)
	if !ok {
		return nil
	}
	second, ok := p.items(right)
	if !ok {
		return nil
	}
	// On a field of the list type set or map, + merges by key.
	if withoutDyn(left).Op != ListOp {
		doubled, _ := p.value(Call("size", Call(operators.Add, left, left)))
		if doubled != types.Int(2*len(first)) {
			return nil
		}
	}
	return ListOf(slices.Concat(first, second)...)
}

func (p *partial) merged(base, over *Term) *Term {
	entries, ok := p.entries(base)
	if !ok {
		return nil
	}
	added, ok := p.entries(over)
	if !ok {
		return nil
	}
	for _, entry := range added {
		switch i := slices.IndexFunc(entries, entry.hasKeyOf); {
		case i < 0:
			entries = append(entries, entry)
		case entry.optional:
			return nil
		default:
			entries[i] = entry
		}
	}
	return mapOfEntries(entries)
}

func (e entry) hasKeyOf(other entry) bool { return e.key == other.key }

func (p *partial) flattened(list, depth *Term) *Term {
	levels, isInt := depth.Const.(int64)
	items, ok := p.items(list)
	if !ok || !isInt || levels < 0 {
		return nil
	}
	if levels == 0 {
		return ListOf(items...)
	}
	var flat []*Term
	for _, item := range items {
		switch inner := p.flattened(item, Const(levels-1)); {
		case inner != nil:
			flat = append(flat, inner.Args...)
		case p.isKnownNotList(item):
			flat = append(flat, item)
		default:
			return nil
		}
	}
	return ListOf(flat...)
}

func (p *partial) isKnownNotList(t *Term) bool {
	if withoutDyn(t).Op == MapOp {
		return true
	}
	value, computed := p.value(t)
	_, isList := value.(traits.Lister)
	return computed && !isList
}
