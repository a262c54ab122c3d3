package hclexpr

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// stringFunction returns the lowering of a function whose arguments are all strings.
func stringFunction(result typ, pattern string) lowering {
	return func(b *builder, args []value) value {
		return computed(result, cel(pattern, mapEach(args, func(arg value) *expr.Term { return b.toString(arg).term })...))
	}
}

// failIfMatches returns the term of s, which fails with the message if s matches the pattern.
func failIfMatches(s value, pattern, message string) *expr.Term {
	return cel("A.matches(B) ? C : A", s.term, expr.Const(pattern), failure(stringType, message))
}

func changingCase(function string) lowering {
	return func(b *builder, args []value) value {
		s := b.toString(args[0])
		if !s.ascii {
			s.term = failIfMatches(s, "[^[:ascii:]]", function+"() takes only ASCII")
		}
		return computed(typ{kind: stringKind, ascii: s.ascii}, s.term.Method(function+"Ascii"))
	}
}

// mayCombine matches any code point that may combine with a neighbour into one character. Terraform counts
// grapheme clusters, and CEL counts code points. The safe ranges are Latin, Greek and Cyrillic, punctuation and
// symbols, kana and Han, Hangul, and emoji.
const mayCombine = "\r\n|[^\x00-\u02ff\u0370-\u0482\u2010-\u2027\u20a0-\u20bf\u2100-\u2bff\u3041-\u3096\u30a1-\u9fff\uac00-\ud7a3\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"

// countableText returns the term of s, which fails unless each code point of s is one character.
func countableText(s value, function string) *expr.Term {
	if s.ascii {
		return s.term
	}
	return failIfMatches(s, mayCombine, function+"() cannot count characters that may combine")
}

func substrFunc(b *builder, args []value) value {
	s, offset, length := b.toString(args[0]), b.toInt(args[1]), b.toInt(args[2])
	start := "[B, size(A)].min()"
	if offset.term.Const == int64(0) {
		start = "0"
	} else if !offset.nonNegative {
		start = "(B < 0 ? [size(A) + B, 0].max() : " + start + ")"
	}
	end := "[" + strings.TrimPrefix(start+" + C", "0 + ") + ", size(A)].min()"
	if n, fixed := length.integer(); fixed && n < 0 {
		end = "size(A)"
	} else if n == 0 && (!length.nonNegative || !offset.nonNegative) {
		// After a negative offset, Terraform takes a length of 0 for all the rest too.
		end = "C < 0 || C == 0 && B < 0 ? size(A) : " + end
	}
	return computed(typ{kind: stringKind, ascii: s.ascii}, cel("A.substring("+start+", "+end+")", countableText(s, "substr"), offset.term, length.term))
}

func replaceFunc(b *builder, args []value) value {
	const reason = "replace() cannot take a /regular expression/, as KRO's CEL has no such replacement"
	s, search, replacement := b.toString(args[0]), b.toString(args[1]), b.toString(args[2])
	if literal, ok := search.text(); !ok {
		search.term = failIfMatches(search, "(?s)^/.*/$", reason)
	} else if tffunc.IsPattern(literal) {
		return callTerraform(b, stringType, "replace", s, search, replacement)
	}
	return computed(typ{kind: stringKind, ascii: s.ascii && replacement.ascii}, cel("A.replace(B, C)", s.term, search.term, replacement.term))
}

func joinFunc(b *builder, args []value) value {
	lists := mapEach(args[1:], func(list value) value { return b.mapped(list, b.toString) })
	return joinList(b, b.toString(args[0]), concatFunc(b, lists))
}

func indentFunc(b *builder, args []value) value {
	const widest = 1000
	count, s := b.toInt(args[0]), b.toString(args[1])
	if n, fixed := count.integer(); fixed && 0 <= n && n <= widest {
		return computed(stringType, cel(`A.replace("\n", B)`, s.term, expr.Const("\n"+strings.Repeat(" ", int(n)))))
	}
	spaces := failUnless(b, cel("A >= 0", count.term), intType, count.term, "the number of spaces of indent() is negative")
	return computed(stringType, cel(`A.replace("\n", "\n" + lists.range(B).map(i, " ").join())`, s.term, spaces))
}

const (
	trimPattern      = `cel.bind(kept, A.split("").transformList(i, c, !B.contains(c), i), size(kept) == 0 ? "" : A.substring(kept[0], kept[size(kept) - 1] + 1))`
	urlencodePattern = `A.split("").map(c, c.matches("[-\\w.~]") ? c : c == " " ? "+" : "%X".format([bytes(c)]).findAll("..").map(h, "%" + h).join()).join()`
)

// asciiFunction returns the lowering of a function of one string that CEL can express only for ASCII.
func asciiFunction(function, pattern string) lowering {
	return func(b *builder, args []value) value {
		s := b.toString(args[0])
		if !s.ascii {
			return callTerraform(b, stringType, function, s)
		}
		return computed(asciiType, cel(pattern, s.term))
	}
}
