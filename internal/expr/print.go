package expr

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
)

// Binding strengths, as cel-go counts them: the lower, the tighter.
const (
	primary     = 1
	unary       = 2
	conditional = 8
)

// String writes t as CEL on one line, in the one spelling that digests see.
// Strings get double quotes, the only ones that KRO's scanner knows.
func (t *Term) String() string {
	switch t.Op {
	case ConstOp:
		return printConstant(t.Const)
	case IdentOp:
		return t.Name
	case SelectOp:
		if t.Optional {
			return t.Args[0].within(primary) + ".?" + t.Name
		}
		return t.Args[0].within(primary) + "." + t.Name
	case MethodOp:
		return t.Args[0].within(primary) + "." + t.Name + "(" + printAll(t.Args[1:]) + ")"
	case ListOp:
		return "[" + printAll(t.Args) + "]"
	case MapOp:
		var entries []string
		for i := 0; i < len(t.Args); i += 2 {
			entries = append(entries, t.Args[i].String()+": "+t.Args[i+1].String())
		}
		return "{" + strings.Join(entries, ", ") + "}"
	default:
		return t.printCall()
	}
}

func (t *Term) printCall() string {
	switch t.Name {
	case optionalEntry:
		return "?" + t.Args[0].within(conditional-1)
	case operators.Index:
		return t.Args[0].within(primary) + "[" + t.Args[1].String() + "]"
	case operators.OptIndex:
		return t.Args[0].within(primary) + "[?" + t.Args[1].String() + "]"
	case operators.LogicalNot:
		return "!" + t.Args[0].within(primary)
	case operators.Negate:
		return "-" + t.Args[0].within(primary)
	case operators.Conditional:
		return t.Args[0].within(conditional-1) + " ? " + t.Args[1].within(conditional-1) + " : " + t.Args[2].String()
	}
	symbol, binary := operators.FindReverseBinaryOperator(t.Name)
	if !binary {
		return t.Name + "(" + printAll(t.Args) + ")"
	}
	left, right := t.strength(), t.strength()-1
	if t.Name == operators.LogicalAnd || t.Name == operators.LogicalOr {
		// The parser rebalances these, so their grouping must not show.
		right = left
	}
	return t.Args[0].within(left) + " " + symbol + " " + t.Args[1].within(right)
}

func (t *Term) strength() int {
	switch t.Const.(type) {
	case int64, uint64, float64:
		// Without parentheses, 1.size() and --1 would parse differently.
		return unary
	}
	if t.Op != CallOp {
		return primary
	}
	return max(primary, operators.Precedence(t.Name))
}

// within prints t, in parentheses if its precedence is looser than its position allows.
func (t *Term) within(loosest int) string {
	if t.strength() > loosest {
		return "(" + t.String() + ")"
	}
	return t.String()
}

func printAll(terms []*Term) string {
	printed := make([]string, len(terms))
	for i, term := range terms {
		printed[i] = term.String()
	}
	return strings.Join(printed, ", ")
}

func printConstant(constant any) string {
	switch constant := constant.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(constant)
	case uint64:
		return fmt.Sprintf("%du", constant)
	case float64:
		text := strconv.FormatFloat(constant, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	case []byte:
		var escaped strings.Builder
		for _, b := range constant {
			if b >= ' ' && b <= '~' && b != '"' && b != '\\' {
				escaped.WriteByte(b)
			} else {
				fmt.Fprintf(&escaped, `\x%02x`, b)
			}
		}
		return `b"` + escaped.String() + `"`
	default:
		return fmt.Sprint(constant)
	}
}
