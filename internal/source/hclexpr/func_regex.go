package hclexpr

import (
	"regexp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// matchType returns the type of one match of a regular expression, and whether that is known.
// It is a string unless the expression has groups, which KRO's CEL cannot capture.
func matchType(r *reporter, pattern value) (_ typ, known bool) {
	literal, known := pattern.text()
	if !known {
		return dynType, false
	}
	compiled, err := regexp.Compile(literal)
	group := typ{kind: stringKind, nullable: true}
	switch {
	case err != nil:
		return r.fail("the regular expression is not valid: %s", err).typ, false
	case compiled.NumSubexp() == 0:
		return stringType, true
	case slices.Contains(compiled.SubexpNames()[1:], ""):
		return listOf(group), true
	default:
		return mapOf(group), true
	}
}

func regexFunc(b *builder, args []value) value {
	pattern, s := b.toString(args[0]), b.toString(args[1])
	match, known := matchType(b.reporter, pattern)
	if !known {
		return callTerraform(b, match, "regex", pattern, s)
	}
	// This test is all that can(regex(...)) needs, so that works on KRO with groups too.
	matches := cel("A.matches(B)", s.term, pattern.term)
	if match.kind == stringKind {
		return computed(match, failUnless(b, matches, match, cel("A.find(B)", s.term, pattern.term), "regex() finds no match"))
	}
	b.preconditions.add(matches)
	return computed(match, expr.Terraform("regex", pattern.term, s.term))
}

func regexallFunc(b *builder, args []value) value {
	pattern, s := b.toString(args[0]), b.toString(args[1])
	match, _ := matchType(b.reporter, pattern)
	if match.kind == stringKind {
		return computed(listOf(match), cel("A.findAll(B)", s.term, pattern.term))
	}
	return callTerraform(b, listOf(match), "regexall", pattern, s)
}
