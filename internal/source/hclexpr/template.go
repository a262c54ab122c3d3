package hclexpr

import (
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// joinAsText joins values as text.
func joinAsText(b *builder, values []value) value {
	var parts []value
	var pending strings.Builder
	flush := func() {
		if pending.Len() > 0 {
			parts = append(parts, text(pending.String()))
			pending.Reset()
		}
	}
	for _, given := range values {
		v := b.toString(given)
		if !v.isInvalid() {
			v.term = v.term.Spelled(given.spelling)
		}
		if v.parts == nil {
			v.parts = []value{v}
		}
		for _, part := range v.parts {
			if literal, ok := part.text(); ok {
				pending.WriteString(literal)
				continue
			}
			flush()
			part.parts = nil
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return text(pending.String())
	}
	flush()
	joined := value{typ: parts[0].typ, term: parts[0].term, parts: parts}
	for _, part := range parts[1:] {
		joined.typ = typ{kind: stringKind, ascii: joined.ascii && part.ascii}
		joined.term = expr.Call(operators.Add, joined.term, part.term)
	}
	return joined
}

func joinList(b *builder, separator, list value) value {
	list = b.mapped(list, b.toString)
	if !list.written {
		return computed(typ{kind: stringKind, ascii: separator.ascii && list.element().ascii}, cel("A.join(B)", list.term, separator.term))
	}
	var parts []value
	for _, item := range list.items {
		parts = append(parts, separator, item)
	}
	return joinAsText(b, parts[min(1, len(parts)):])
}
