package aspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// ManifestEntry records an aspect in a plan, and so in its digests.
type ManifestEntry struct {
	ID            string      `json:"id"`
	Revision      string      `json:"revision"`
	Configuration *expr.Value `json:"configuration"`
	Order         int         `json:"order"`
}

// Manifest describes the aspect, which stands at order, from 0, in its list.
// Aspects that differ only in spelling, or in the order of their kinds or
// overrides, have the same entry.
func (a Aspect) Manifest(order int) ManifestEntry {
	var kindNames, surfaces []string
	for _, kind := range a.Where.Kinds {
		kindNames = append(kindNames, strings.ToLower(kind))
	}
	kindNames = slices.Compact(slices.Sorted(slices.Values(kindNames)))
	configuration := map[string]*expr.Value{
		"where":       a.Where.describe(kindNames),
		"expect":      expr.String(string(cmp.Or(a.Expect, OneOrMore))),
		"labels":      a.Labels.describe(),
		"annotations": a.Annotations.describe(),
	}
	if a.Labels != nil || a.Annotations != nil {
		surfaces = append(surfaces, "metadata")
	}
	if len(a.Overrides) > 0 {
		surfaces = append(surfaces, "override")
	}
	if a.Options != nil {
		surfaces, configuration["options"] = append(surfaces, "options"), a.Options
	}
	for _, override := range a.Overrides {
		configuration["override"] = configuration["override"].With(override.Path.String(), override.describe())
	}
	id := "typekro.aspect/" + cmp.Or(strings.Join(kindNames, "+"), "all") + "/" + strings.Join(surfaces, "+")
	return ManifestEntry{ID: id, Revision: Revision, Configuration: expr.Object(configuration), Order: order}
}

func (s Selector) describe(kindNames []string) *expr.Value {
	where := expr.Object(nil)
	for key, text := range map[string]string{"id": s.ID, "slot": s.Slot, "name": s.Name, "namespace": s.Namespace} {
		if text != "" {
			where = where.With(key, expr.String(text))
		}
	}
	for key, text := range s.Labels {
		where = where.WithPath(expr.String(text), "labels", key)
	}
	if len(kindNames) == 0 {
		return where
	}
	list := make([]*expr.Value, len(kindNames))
	for i, kind := range kindNames {
		list[i] = expr.String(kind)
	}
	return where.With("kinds", expr.List(list...))
}

func (o *Operation) describe() *expr.Value {
	if o == nil {
		return nil
	}
	return expr.Object(map[string]*expr.Value{string(o.Verb): cmp.Or(o.Operand, expr.Null())})
}
