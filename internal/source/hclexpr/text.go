package hclexpr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// template joins values as text.
func (l *Lowerer) template(values []value) value {
	var parts []value
	var pending strings.Builder
	flush := func() {
		if pending.Len() > 0 {
			parts = append(parts, text(pending.String()))
			pending.Reset()
		}
	}
	for _, given := range values {
		v := l.toString(given)
		if v.term != invalid.term {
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

// ofTexts returns the lowering of a function of strings that CEL has too.
func ofTexts(result typ, pattern string) lowering {
	return func(l library, args []value) value {
		return computed(result, cel(pattern, each(args, func(arg value) *expr.Term { return l.toString(arg).term })...))
	}
}

// restricted returns s, or fails at run time if it matches the pattern.
func restricted(s value, pattern, message string) *expr.Term {
	return cel("A.matches(B) ? C : A", s.term, expr.Const(pattern), failure(stringType, message))
}

func changingCase(function string) lowering {
	return func(l library, args []value) value {
		s := l.toString(args[0])
		if !s.ascii {
			s.term = restricted(s, "[^[:ascii:]]", function+"() takes only ASCII")
		}
		return computed(typ{kind: stringKind, ascii: s.ascii}, s.term.Method(function+"Ascii"))
	}
}

// mayJoin matches any code point that is not known to be a character of its own.
// Terraform counts grapheme clusters, and CEL code points. The ranges are Latin,
// Greek and Cyrillic, punctuation and symbols, kana and Han, Hangul, and emoji.
const mayJoin = "\r\n|[^\x00-\u02ff\u0370-\u0482\u2010-\u2027\u20a0-\u20bf\u2100-\u2bff\u3041-\u3096\u30a1-\u9fff\uac00-\ud7a3\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"

// characters returns the term of a string in which each code point is a character.
func characters(s value, function string) *expr.Term {
	if s.ascii {
		return s.term
	}
	return restricted(s, mayJoin, function+"() cannot count characters that may combine")
}

func (l library) substr(args []value) value {
	s, offset, length := l.toString(args[0]), l.toInt(args[1]), l.toInt(args[2])
	start := "[B, size(A)].min()"
	if offset.term.Const == int64(0) {
		start = "0"
	} else if !offset.natural {
		start = "(B < 0 ? [size(A) + B, 0].max() : " + start + ")"
	}
	end := "[" + strings.TrimPrefix(start+" + C", "0 + ") + ", size(A)].min()"
	if n, fixed := length.integer(); fixed && n < 0 {
		end = "size(A)"
	} else if n == 0 && (!length.natural || !offset.natural) {
		// After a negative offset, Terraform takes a length of 0 for all the rest too.
		end = "C < 0 || C == 0 && B < 0 ? size(A) : " + end
	}
	return computed(typ{kind: stringKind, ascii: s.ascii}, cel("A.substring("+start+", "+end+")", characters(s, "substr"), offset.term, length.term))
}

func (l library) replace(args []value) value {
	const reason = "replace() cannot take a /regular expression/, as KRO's CEL has no such replacement"
	s, search, replacement := l.toString(args[0]), l.toString(args[1]), l.toString(args[2])
	if literal, ok := search.text(); !ok {
		search.term = restricted(search, "(?s)^/.*/$", reason)
	} else if tffunc.IsPattern(literal) {
		return l.byTerraform(stringType, "replace", s, search, replacement)
	}
	return computed(typ{kind: stringKind, ascii: s.ascii && replacement.ascii}, cel("A.replace(B, C)", s.term, search.term, replacement.term))
}

func (l library) join(args []value) value {
	lists := each(args[1:], func(list value) value { return l.mapped(list, l.toString) })
	return l.joined(l.toString(args[0]), l.concat(lists))
}

func (l *Lowerer) joined(separator, list value) value {
	list = l.mapped(list, l.toString)
	if !list.written {
		return computed(typ{kind: stringKind, ascii: separator.ascii && list.element().ascii}, cel("A.join(B)", list.term, separator.term))
	}
	var parts []value
	for _, item := range list.items {
		parts = append(parts, separator, item)
	}
	return l.template(parts[min(1, len(parts)):])
}

func (l library) base64decode(args []value) value {
	encoded := l.toString(args[0]).term
	if encoded.IsCall("base64.encode") {
		// KRO decodes a Secret's data by itself.
		return computed(stringType, cel("string(A)", encoded.Args[0]))
	}
	l.needs.add(expr.Succeeds(expr.Terraform("base64decode", encoded)))
	return computed(stringType, cel("string(base64.decode(A))", encoded))
}

func (l library) jsondecode(args []value) value {
	s := l.toString(args[0])
	l.needs.add(expr.Succeeds(expr.Terraform("jsondecode", s.term)))
	document := restricted(s, `(^|[\[:,])\s*-?[0-9.]{16}`, "jsondecode() takes numbers of at most 15 digits")
	return computed(dynType, cel("json.unmarshal(A)", document))
}

func (l library) jsonencode(args []value) value {
	if args[0].has(func(t typ) bool { return t.rounded }) {
		return l.refuseRounded()
	}
	encoded := computed(stringType, cel("json.marshal(A)", args[0].stored()))
	if args[0].has(func(t typ) bool { return t.kind == floatKind }) {
		encoded.term = restricted(encoded, `(^|[\[:,])-?[0-9.]+e`, "jsonencode() takes numbers from 1e-6 to 1e21")
	}
	return encoded
}

// verb matches a verb of format: its flags and width, its argument's number, and its letter.
var verb = regexp.MustCompile(`%([-+# .\d]*)(?:\[(\d+)\])?(.?)`)

func (l library) format(args []value) value {
	layout, ok := l.toString(args[0]).text()
	if !ok {
		return l.byTerraform(stringType, "format", args...)
	}
	var parts []value
	end, next, highest := 0, 1, 0
	for _, at := range verb.FindAllStringIndex(layout, -1) {
		match := verb.FindStringSubmatch(layout[at[0]:at[1]])
		parts, end = append(parts, text(layout[end:at[0]])), at[1]
		if match[0] == "%%" {
			parts = append(parts, text("%"))
			continue
		}
		if match[2] != "" {
			next, _ = strconv.Atoi(match[2])
		}
		if next < 1 || next >= len(args) {
			return l.fail("format() has no argument for %s", match[0])
		}
		parts = append(parts, l.formatted(match[1], match[3], args[next]))
		highest, next = max(highest, next), next+1
	}
	if highest < len(args)-1 {
		return l.fail("format() has more arguments than verbs")
	}
	return l.template(append(parts, text(layout[end:])))
}

var (
	zeroPadded = regexp.MustCompile(`^0[1-9]\d?$`)
	// fewDecimals matches the verbs that write no more of a quotient than a double knows.
	fewDecimals = regexp.MustCompile(`^[^.]*(\.[0-6]?)?[ef]$`)
)

func (l library) formatted(flags, letter string, arg value) value {
	switch whole := flags + letter; {
	case arg.constant != nil:
		result, err := tffunc.Call("format", text("%"+whole).cty(), arg.cty())
		if err != nil {
			return l.fail("%s", err)
		}
		return l.folded(result, nil)
	case whole == "s", whole == "v" && slices.Contains([]kind{stringKind, boolKind}, arg.kind) && !arg.mayBeNull():
		return l.toString(arg)
	case whole == "d":
		return l.toString(l.toInt(arg))
	case whole == "t":
		return l.toString(l.toBool(arg))
	case whole == "q":
		return l.jsonencode([]value{l.toString(arg)})
	case whole == "v" && arg.kind == intKind && !arg.mayBeNull():
		return computed(asciiType, cel("-1000000 < A && A < 1000000 ? string(A) : B", arg.term, failure(stringType, "%v writes a million or more with an exponent: use %d")))
	case letter == "d" && zeroPadded.MatchString(flags):
		width, _ := strconv.Atoi(flags)
		return computed(asciiType, cel(`(A < 0 ? "-" : "") + B.substring([size(string(A)), size(B)].min()) + string(A).replace("-", "")`,
			l.toInt(arg).term, expr.Const(strings.Repeat("0", width))))
	case arg.has(func(t typ) bool { return t.rounded }) && !fewDecimals.MatchString(whole):
		return l.refuseRounded()
	default:
		return l.byTerraform(stringType, "format", text("%"+whole), arg)
	}
}

// formatlist is a loop over format, if it is known that just one argument is a list.
func (l library) formatlist(args []value) value {
	mayBeList := func(arg value) bool { return arg.kind == listKind || arg.kind == dynKind }
	i := slices.IndexFunc(args, mayBeList)
	if i < 1 || args[i].kind == dynKind || slices.ContainsFunc(args[i+1:], mayBeList) {
		return l.byTerraform(listOf(stringType), "formatlist", args...)
	}
	return l.mapped(args[i], func(item value) value { return l.format(slices.Concat(args[:i], []value{item}, args[i+1:])) })
}

func (l library) indent(args []value) value {
	const widest = 1000
	count, s := l.toInt(args[0]), l.toString(args[1])
	if n, fixed := count.integer(); fixed && 0 <= n && n <= widest {
		return computed(stringType, cel(`A.replace("\n", B)`, s.term, expr.Const("\n"+strings.Repeat(" ", int(n)))))
	}
	spaces := l.requiring(cel("A >= 0", count.term), intType, count.term, "the number of spaces of indent() is negative")
	return computed(stringType, cel(`A.replace("\n", "\n" + lists.range(B).map(i, " ").join())`, s.term, spaces))
}

const (
	trimPattern      = `cel.bind(kept, A.split("").transformList(i, c, !B.contains(c), i), size(kept) == 0 ? "" : A.substring(kept[0], kept[size(kept) - 1] + 1))`
	urlencodePattern = `A.split("").map(c, c.matches("[-\\w.~]") ? c : c == " " ? "+" : "%X".format([bytes(c)]).findAll("..").map(h, "%" + h).join()).join()`
)

// ofASCII returns the lowering of a function of one string that CEL can express only for ASCII.
func ofASCII(function, pattern string) lowering {
	return func(l library, args []value) value {
		s := l.toString(args[0])
		if !s.ascii {
			return l.byTerraform(stringType, function, s)
		}
		return computed(asciiType, cel(pattern, s.term))
	}
}
