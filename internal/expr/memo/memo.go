// Package memo remembers what was derived from an immutable value, for as long
// as that value is in use.
package memo

import (
	"runtime"
	"sync"
	"weak"
)

// Table holds a result for each value, by its address. The zero Table is ready,
// and safe for concurrent use.
type Table[From, Result any] struct {
	// entries holds a func() Result by weak.Pointer[From].
	entries sync.Map
}

// Get returns the result for from, and calls derive only the first time. A result that points back to from is
// never freed.
func (t *Table[From, Result]) Get(from *From, derive func() Result) Result {
	key := weak.Make(from)
	entry, found := t.entries.Load(key)
	if !found {
		entry, found = t.entries.LoadOrStore(key, sync.OnceValue(derive))
		if !found {
			runtime.AddCleanup(from, func(key weak.Pointer[From]) { t.entries.Delete(key) }, key)
		}
	}
	result, _ := entry.(func() Result)
	return result()
}
