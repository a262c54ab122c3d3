package hclexpr

import "github.com/typekro/terraform-provider-typekro/internal/expr"

func base64decodeFunc(b *builder, args []value) value {
	encoded := b.toString(args[0]).term
	if encoded.IsCall("base64.encode") {
		// KRO decodes a Secret's data by itself.
		return computed(stringType, cel("string(A)", encoded.Args[0]))
	}
	b.preconditions.add(expr.Succeeds(expr.Terraform("base64decode", encoded)))
	return computed(stringType, cel("string(base64.decode(A))", encoded))
}

func jsondecodeFunc(b *builder, args []value) value {
	s := b.toString(args[0])
	b.preconditions.add(expr.Succeeds(expr.Terraform("jsondecode", s.term)))
	document := failIfMatches(s, `(^|[\[:,])\s*-?[0-9.]{16}`, "jsondecode() takes numbers of at most 15 digits")
	return computed(dynType, cel("json.unmarshal(A)", document))
}

func jsonencodeFunc(b *builder, args []value) value {
	if args[0].has(func(t typ) bool { return t.rounded }) {
		return b.refuseRounded()
	}
	encoded := computed(stringType, cel("json.marshal(A)", args[0].stored()))
	if args[0].has(func(t typ) bool { return t.kind == floatKind }) {
		encoded.term = failIfMatches(encoded, `(^|[\[:,])-?[0-9.]+e`, "jsonencode() takes numbers from 1e-6 to 1e21")
	}
	return encoded
}
