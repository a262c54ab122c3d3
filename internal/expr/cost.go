package expr

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// CostLimit bounds one evaluation, so that a plan neither hangs nor runs out of memory. A byte of text costs 1. An
// item, or an iteration of a loop, costs itemCost.
//
// cel-go's own limit charges for a call only after it has returned, and makes long loops quadratic. So each
// program is rewritten to charge a meter before it does the work.
const CostLimit = 64 << 20

const (
	itemCost              = 8
	terraformArgumentCost = 64 * itemCost
)

var errTooCostly = fmt.Errorf("the expression is past the cost limit of %d million steps or %d MiB of text", CostLimit/itemCost>>20, CostLimit>>20)

// The names that a metered program has besides the author's.
const (
	meterVariable = "meter_"
	chargeValue   = "payForValue_"
	chargeLoop    = "payForLoop_"
	chargeCall    = "payForCall_"
)

// constantTime lists the calls whose work does not grow with their arguments.
var constantTime = []string{
	operators.Index, operators.OptIndex, operators.Conditional, operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot,
	optionalEntry, "has", "dyn", "size", "hasValue", "value", "or", "orValue", "optional.of", "first", "last",
}

// predictedCosts predicts the cost of the calls that can do far more than their arguments' size.
var predictedCosts = map[string]func(args []ref.Val) int64{
	"lists.range":         func(args []ref.Val) int64 { return saturatingProduct(integer(args[0]), itemCost) },
	"random.seededString": func(args []ref.Val) int64 { return integer(args[0]) },
	"distinct":            func(args []ref.Val) int64 { return saturatingProduct(length(args[0]), length(args[0])) / 2 },
	"join": func(args []ref.Val) int64 {
		return saturatingProduct(length(args[0]), sizeOf(args[len(args)-1], CostLimit)*int64(len(args)-1))
	},
	"replace": func(args []ref.Val) int64 {
		text, _ := args[0].(types.String)
		old, _ := args[1].(types.String)
		return saturatingProduct(int64(strings.Count(string(text), string(old))), sizeOf(args[2], CostLimit))
	},
}

// metered returns t with a charge to the meter before each loop and each call.
func metered(t *Term) *Term {
	meter := Ident(meterVariable)
	variables, body := t.boundVariables()
	rebuilt := *t
	rebuilt.Args = make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		rebuilt.Args[i] = metered(arg)
		if (t.Op == CallOp || t.Op == MethodOp) && variables == nil && arg.Op != ConstOp && !slices.Contains(constantTime, t.Name) {
			rebuilt.Args[i] = Call(chargeValue, meter, rebuilt.Args[i])
		}
	}
	switch {
	case t.isTerraformCall() && len(t.Args) == 2:
		// These are far slower than CEL's own calls, and their results may be far larger than their arguments.
		rebuilt.Args[1] = Call(chargeLoop, meter, Const(int64(terraformArgumentCost)), rebuilt.Args[1])
		return Call(chargeValue, meter, &rebuilt)
	case variables != nil && t.Op == MethodOp:
		rebuilt.Args[0] = Call(chargeLoop, meter, Const(staticCost(t.Args[body:])), rebuilt.Args[0])
	case predictedCosts[t.Name] != nil && (t.Op == CallOp || t.Op == MethodOp):
		arguments := Ident("arguments_")
		charged := Call(chargeCall, meter, Const(t.Name), ListOf(slices.Clone(rebuilt.Args)...))
		for i := range rebuilt.Args {
			rebuilt.Args[i] = Call(operators.Index, arguments, Const(int64(i)))
		}
		return Call("cel.bind", arguments, charged, &rebuilt)
	}
	return &rebuilt
}

// staticCost is the cost of evaluating terms once, without the charges that metered adds to them.
func staticCost(terms []*Term) int64 {
	total := int64(0)
	for _, t := range terms {
		total += itemCost + staticCost(t.Args)
		if text, ok := t.Const.(string); ok {
			total += int64(len(text))
		}
	}
	return total
}

func meterDeclarations() []cel.EnvOption {
	// Each function charges its first argument, the meter, and returns its last argument.
	declare := func(name string, between []*cel.Type, cost func(args []ref.Val) int64) cel.EnvOption {
		value := cel.TypeParamType("T")
		return cel.Function(name, cel.Overload(name, slices.Concat([]*cel.Type{meterType}, between, []*cel.Type{value}), value,
			cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				if m, ok := args[0].(*meter); ok && !m.spend(cost(args[1:])) {
					// Unlike an error value, this cannot be absorbed by || or &&.
					panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
				}
				if name == chargeLoop {
					return inKeyOrder(args[len(args)-1])
				}
				return args[len(args)-1]
			})))
	}
	return []cel.EnvOption{
		cel.Variable(meterVariable, meterType),
		declare(chargeValue, nil, func(args []ref.Val) int64 { return sizeOf(args[0], CostLimit) }),
		declare(chargeLoop, []*cel.Type{cel.IntType}, func(args []ref.Val) int64 { return saturatingProduct(integer(args[0]), length(args[1])) }),
		declare(chargeCall, []*cel.Type{cel.StringType}, func(args []ref.Val) int64 {
			return predictedCosts[fmt.Sprint(args[0].Value())](slices.Collect(itemsOf(args[1])))
		}),
	}
}

var meterType = cel.OpaqueType("meter")

// meter adds up the cost of one evaluation. It is a CEL value, so that a program can pass it to the charging
// functions.
type meter struct{ spent int64 }

func (m *meter) spend(cost int64) (affordable bool) {
	m.spent += min(max(cost, 0), CostLimit+1)
	return m.spent <= CostLimit
}

func (m *meter) ConvertToNative(reflect.Type) (any, error) { return m, nil }
func (m *meter) ConvertToType(ref.Type) ref.Val            { return m }
func (m *meter) Equal(ref.Val) ref.Val                     { return types.False }
func (m *meter) Type() ref.Type                            { return meterType }
func (m *meter) Value() any                                { return m }

// sizeOf returns the cost of traversing a value. It stops counting past budget, as lists that share their items
// can be huge although they were cheap to build.
func sizeOf(value ref.Val, budget int64) int64 {
	switch value := value.(type) {
	case types.String:
		return int64(len(value))
	case types.Bytes:
		return int64(len(value))
	case *types.Optional:
		if value.HasValue() {
			return sizeOf(value.GetValue(), budget)
		}
	}
	var size int64
	for item := range itemsOf(value) {
		size += itemCost + sizeOf(item, budget-size)
		if entries, isMap := value.(traits.Mapper); isMap {
			size += sizeOf(entries.Get(item), budget-size)
		}
		if size > budget {
			break
		}
	}
	return size
}

// itemsOf yields the items of a list or the keys of a map, and nothing of any other value.
func itemsOf(value ref.Val) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		container, ok := value.(traits.Iterable)
		if !ok {
			return
		}
		for items := container.Iterator(); items.HasNext() == types.True; {
			if !yield(items.Next()) {
				return
			}
		}
	}
}

func integer(value ref.Val) int64 {
	n, _ := value.(types.Int)
	return int64(n)
}

func length(value ref.Val) int64 {
	if sized, ok := value.(traits.Sizer); ok {
		return integer(sized.Size())
	}
	return 1
}

// saturatingProduct multiplies two costs without overflow.
func saturatingProduct(a, b int64) int64 { return min(a, 1<<31) * min(b, 1<<31) }
