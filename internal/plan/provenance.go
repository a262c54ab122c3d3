package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Provenance names what, besides the author, has shaped the nodes.
type Provenance struct {
	Canonicalizers []Canonicalizer `json:"canonicalizers"`
}

// Canonicalizer identifies a desired canonicalizer that was applied.
type Canonicalizer struct {
	ID       string `json:"id"`
	Revision string `json:"revision"`
	Stage    string `json:"stage"`
}

// canonicalize returns an object in the form that the API server keeps, and records the canonicalizer that it took.
func (p *Provenance) canonicalize(object *expr.Value) *expr.Value {
	object = kinds.WithoutNullItems(typeOf(object), object.WithoutNulls())
	canonicalizer, ok := kinds.DesiredCanonicalizer(typeOf(object))
	if !ok || object.Get("spec") == nil {
		return object
	}
	applied := Canonicalizer{canonicalizer.ID, canonicalizer.Revision, "desired"}
	if !slices.Contains(p.Canonicalizers, applied) {
		p.Canonicalizers = append(p.Canonicalizers, applied)
	}
	return canonicalizer.Apply(object)
}
