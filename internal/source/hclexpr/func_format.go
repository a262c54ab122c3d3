package hclexpr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// verb matches a verb of format: its flags and width, its argument's number, and its letter.
var verb = regexp.MustCompile(`%([-+# .\d]*)(?:\[(\d+)\])?(.?)`)

func formatFunc(b *builder, args []value) value {
	layout, ok := b.toString(args[0]).text()
	if !ok {
		return callTerraform(b, stringType, "format", args...)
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
			return b.fail("format() has no argument for %s", match[0])
		}
		parts = append(parts, formatVerb(b, match[1], match[3], args[next]))
		highest, next = max(highest, next), next+1
	}
	if highest < len(args)-1 {
		return b.fail("format() has more arguments than verbs")
	}
	return joinAsText(b, append(parts, text(layout[end:])))
}

var (
	zeroPadded = regexp.MustCompile(`^0[1-9]\d?$`)
	// fewDecimals matches the verbs that write no more of a quotient than a double knows.
	fewDecimals = regexp.MustCompile(`^[^.]*(\.[0-6]?)?[ef]$`)
)

func formatVerb(b *builder, flags, letter string, arg value) value {
	switch whole := flags + letter; {
	case arg.constant != nil:
		result, err := tffunc.Call("format", text("%"+whole).ctyValue(), arg.ctyValue())
		if err != nil {
			return b.fail("%s", err)
		}
		return b.folded(result, nil)
	case whole == "s", whole == "v" && slices.Contains([]kind{stringKind, boolKind}, arg.kind) && !arg.mayBeNull():
		return b.toString(arg)
	case whole == "d":
		return b.toString(b.toInt(arg))
	case whole == "t":
		return b.toString(b.toBool(arg))
	case whole == "q":
		return jsonencodeFunc(b, []value{b.toString(arg)})
	case whole == "v" && arg.kind == intKind && !arg.mayBeNull():
		return computed(asciiType, cel("-1000000 < A && A < 1000000 ? string(A) : B", arg.term, failure(stringType, "%v writes a million or more with an exponent: use %d")))
	case letter == "d" && zeroPadded.MatchString(flags):
		width, _ := strconv.Atoi(flags)
		return computed(asciiType, cel(`(A < 0 ? "-" : "") + B.substring([size(string(A)), size(B)].min()) + string(A).replace("-", "")`,
			b.toInt(arg).term, expr.Const(strings.Repeat("0", width))))
	case arg.has(func(t typ) bool { return t.rounded }) && !fewDecimals.MatchString(whole):
		return b.refuseRounded()
	default:
		return callTerraform(b, stringType, "format", text("%"+whole), arg)
	}
}

// formatlistFunc is a loop over format, if it is known that just one argument is a list.
func formatlistFunc(b *builder, args []value) value {
	mayBeList := func(arg value) bool { return arg.kind == listKind || arg.kind == dynKind }
	i := slices.IndexFunc(args, mayBeList)
	if i < 1 || args[i].kind == dynKind || slices.ContainsFunc(args[i+1:], mayBeList) {
		return callTerraform(b, listOf(stringType), "formatlist", args...)
	}
	return b.mapped(args[i], func(item value) value { return formatFunc(b, slices.Concat(args[:i], []value{item}, args[i+1:])) })
}
