package typecheck

import (
	"slices"

	"github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// To CEL a Secret's data is bytes, already decoded, and neither KRO nor we can
// write bytes into an object. KRO's type check lets them pass all the same.

// Encoded returns a checked value with each expression that gives bytes encoded as base64.
func (s *Scope) Encoded(value *expr.Value) *expr.Value {
	if len(s.encoded) == 0 {
		return value
	}
	return value.Map(func(leaf *expr.Value) *expr.Value {
		if encoded := s.encoded[leaf]; encoded != nil {
			return encoded
		}
		return leaf
	})
}

// fitBytes notes how a value that gives bytes is to be encoded, or refuses it.
// It returns false for any other value, and where the ordinary check has the answer.
func (s *Scope) fitBytes(site Site, value *expr.Value, got, want *cel.Type) bool {
	term, _ := value.Term()
	encoded, field := base64Of(term, got), want
	if want.Kind() == cel.MapKind {
		field = want.Parameters()[1]
	}
	if encoded == nil || s.Checker.Fit(got, want) != nil {
		return false
	}
	source := value.Quote()
	switch data := s.decodedTwice(site, term); {
	case data != nil:
		s.report(site, value, diag.Errorf(diag.ExpressionType, "%s decodes a Secret's data, which CEL has decoded already", source).
			Fix("Write ${%s} under a Secret's data, or ${string(%[1]s)} where text belongs.", data))
	case field.Kind() == cel.BytesKind:
		s.encoded[value] = expr.Dyn(encoded).Value().At(value.Place)
	default:
		s.report(site, value, diag.Errorf(diag.ExpressionType, "%s gives bytes, which an object cannot hold", source).
			Fix("For text, convert them with string(). For base64, write ${%s}.", encoded))
	}
	return true
}

// base64Of returns t with the bytes that it gives encoded, or nil if it gives none.
// A map that is read whole from an object is left alone: it is copied as it is stored.
func base64Of(t *expr.Term, got *cel.Type) *expr.Term {
	key, item := expr.Ident("key_"), expr.Ident("value_")
	isComputedMap := t.Op == expr.MapOp || t.Op == expr.MethodOp && slices.Contains([]string{"merge", "transformMap", "transformMapEntry"}, t.Name)
	switch {
	case got.Kind() == cel.BytesKind:
		return expr.Call("base64.encode", t)
	case isOptional(got) && got.Parameters()[0].Kind() == cel.BytesKind:
		return t.Method("optMap", item, expr.Call("base64.encode", item))
	case got.Kind() == cel.MapKind && got.Parameters()[1].Kind() == cel.BytesKind && isComputedMap:
		return t.Method("transformMap", key, item, expr.Call("base64.encode", item))
	default:
		return nil
	}
}

// decodedTwice returns DATA if t has base64.decode(string(DATA)) of a field that is bytes already.
func (s *Scope) decodedTwice(site Site, t *expr.Term) *expr.Term {
	if t.IsCall("base64.decode") && len(t.Args) == 1 && t.Args[0].IsCall("string") && len(t.Args[0].Args) == 1 {
		data := t.Args[0].Args[0].Value()
		if _, plain := data.AsReference(); plain {
			got, err := s.Checker.TypeOf(data.Expression, s.typesAt(site, data.Expression, false))
			if err == nil && got.Kind() == cel.BytesKind {
				return data.Expression.Term()
			}
		}
	}
	for _, arg := range t.Args {
		if data := s.decodedTwice(site, arg); data != nil {
			return data
		}
	}
	return nil
}

// warnOfDecodingTwice is no error, as the data may itself be base64.
func (s *Scope) warnOfDecodingTwice(site Site, value *expr.Value) {
	term, _ := value.Term()
	if data := s.decodedTwice(site, term); data != nil && !value.HasHCLRules() {
		s.report(site, value, diag.Warningf(diag.DecodedTwice, "CEL has decoded %s already, so base64.decode fails unless the secret itself is base64", data).
			Fix("Write string(%s). If the secret is base64 itself, write base64.decode(string(dyn(%[1]s))).", data))
	}
}
