// Package engine runs the pipeline, from arguments through source, plan and
// compile to the cluster, with one function for each operation. It knows no
// host: the provider and the standalone CLI are both built on it.
//
// Any argument may hold unknown values. What cannot be computed yet comes back
// nil or empty, without an error, and all that can be checked is checked.
package engine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/files"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// Engine loads compositions, each of them once, so a later edit to one of its
// files goes unseen. The zero Engine is ready, and safe for concurrent use.
type Engine struct {
	mu     sync.Mutex
	loaded map[[sha256.Size]byte]func() (*Composition, diag.List)
}

// Composition is a checked composition. It is immutable, and may be shared.
type Composition struct {
	*plan.Composition
	// Files are those that it was read from.
	Files files.Digests
	// toPublish is the definition that it was captured from. It is nil unless publish is set.
	toPublish *plan.Definition
}

// Load reads and checks a composition's arguments. It gives nil if they have
// errors, or if their structure, and not just a value in it, is unknown.
func (e *Engine) Load(arguments *expr.Value) (*Composition, diag.List) {
	hash := sha256.New()
	writeCacheKey(hash, arguments)
	key := [sha256.Size]byte(hash.Sum(nil))

	e.mu.Lock()
	load, ok := e.loaded[key]
	if !ok {
		load = sync.OnceValues(func() (*Composition, diag.List) { return capture(arguments) })
		if e.loaded == nil {
			e.loaded = map[[sha256.Size]byte]func() (*Composition, diag.List){}
		}
		e.loaded[key] = load
	}
	e.mu.Unlock()

	composition, problems := load()
	return composition, slices.Clone(problems)
}

func capture(arguments *expr.Value) (*Composition, diag.List) {
	var reader files.Reader
	definition, problems := source.CompositionWithFiles(arguments, &reader)
	captured, found := plan.Capture(definition)
	problems.Add(found...)
	if captured == nil || problems.HasErrors() {
		return nil, problems
	}
	loaded := &Composition{Composition: captured, Files: reader.Digests()}
	if definition.Publish {
		loaded.toPublish = definition
	}
	return loaded, problems
}

// writeCacheKey writes a value with its places, because the cached diagnostics hold those.
func writeCacheKey(w io.Writer, v *expr.Value) {
	if v == nil {
		return
	}
	place := v.Place
	fmt.Fprintf(w, "(%s %T %#v %q %q %d %d", v.Kind, v.Literal, v.Literal, place.Argument, place.File, place.Line, place.Column)
	if v.Expression != nil {
		fmt.Fprintf(w, "%q", v.Expression)
	}
	for _, key := range v.Keys() {
		fmt.Fprintf(w, "%q", key)
		writeCacheKey(w, v.Fields[key])
	}
	for _, item := range v.Items {
		writeCacheKey(w, item)
	}
	fmt.Fprint(w, ")")
}
