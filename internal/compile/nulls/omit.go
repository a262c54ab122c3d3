package nulls

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// WithoutImplicitOmit rewrites a template so that it calls omit() only where its
// author did, and gives the same object. The call stays in the two places where
// nothing else leaves a field out: at the top of a custom resource, and in an
// object or a list that is too long for one expression.
func WithoutImplicitOmit(template *expr.Value, isBuiltIn bool, fits func(*expr.Value) bool) *expr.Value {
	r := omitRemover{isBuiltIn: isBuiltIn, fits: fits}
	return r.value(template, nil)
}

type omitRemover struct {
	expr.OmitRewriter
	isBuiltIn bool
	fits      func(*expr.Value) bool
}

func (r omitRemover) value(v *expr.Value, path expr.Path) *expr.Value {
	switch {
	case v.Is(expr.ExpressionKind):
		if term := r.Rewrite(v.Expression.Term()); term != v.Expression.Term() {
			return r.ifItFits(term, v)
		}
	case v.Is(expr.ListKind):
		return r.list(v, path)
	case v.Is(expr.ObjectKind):
		return r.object(v, path)
	}
	return v
}

func (r omitRemover) list(v *expr.Value, path expr.Path) *expr.Value {
	items := make([]*expr.Value, len(v.Items))
	for i, item := range v.Items {
		items[i] = r.value(item, path.Index(i))
	}
	list := expr.List(items...)
	if !slices.ContainsFunc(items, r.mayOmit) {
		return list
	}
	term, _ := list.Term()
	return r.ifItFits(expr.Dyn(r.WithOptionalEntries(term)), list)
}

func (r omitRemover) object(v *expr.Value, path expr.Path) *expr.Value {
	// KRO accepts no expression for the whole object or its metadata. To the server a null there is an absence, except in a custom resource's own field.
	isMetadata := slices.Equal(path, expr.Keys("metadata"))
	takesNull := isMetadata || len(path) == 0 && r.isBuiltIn
	fields := make(map[string]*expr.Value, len(v.Fields))
	omits := false
	for key, field := range v.Fields {
		field = r.value(field, path.Key(key))
		if takesNull && r.mayOmit(field) {
			field = expr.Dyn(r.AsNull(field.Expression.Term())).Value()
		}
		fields[key], omits = field, omits || r.mayOmit(field)
	}
	object := expr.Object(fields)
	if !omits || len(path) == 0 {
		return object
	}
	term, _ := object.Term()
	return r.ifItFits(artifact.Sparse(r.WithOptionalEntries(term)), object)
}

func (r omitRemover) mayOmit(v *expr.Value) bool {
	return v.Is(expr.ExpressionKind) && r.MayOmit(v.Expression.Term())
}

func (r omitRemover) ifItFits(term *expr.Term, otherwise *expr.Value) *expr.Value {
	if v := term.Value(); r.fits(v) {
		return v
	}
	return otherwise
}
