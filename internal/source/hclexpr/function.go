package hclexpr

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclfunc"
)

// lowering lowers a call whose arguments are not all constant.
type lowering func(l *Lowerer, args []value) value

type function struct {
	fewest, most int
	lower        lowering
}

const many = math.MaxInt

var functions = map[string]function{
	"abs":          {1, 1, (*Lowerer).abs},
	"base64decode": {1, 1, (*Lowerer).base64decode},
	"base64encode": {1, 1, ofTexts(asciiType, "base64.encode(bytes(A))")},
	"ceil":         {1, 1, rounding("int(A) + (A > double(int(A)) ? 1 : 0)")},
	"coalesce":     {1, many, (*Lowerer).coalesce},
	"compact":      {1, 1, (*Lowerer).compact},
	"concat":       {1, many, (*Lowerer).concat},
	"contains":     {2, 2, (*Lowerer).contains},
	"distinct":     {1, 1, (*Lowerer).distinct},
	"endswith":     {2, 2, ofTexts(boolType, "A.endsWith(B)")},
	"flatten":      {1, 1, (*Lowerer).flatten},
	"floor":        {1, 1, rounding("int(A) - (A < double(int(A)) ? 1 : 0)")},
	"format":       {1, many, (*Lowerer).format},
	"join":         {2, many, (*Lowerer).join},
	"jsondecode":   {1, 1, (*Lowerer).jsondecode},
	"jsonencode":   {1, 1, (*Lowerer).jsonencode},
	"keys":         {1, 1, (*Lowerer).keys},
	"length":       {1, 1, (*Lowerer).length},
	"lookup":       {2, 3, (*Lowerer).lookup},
	"lower":        {1, 1, changingCase("lower")},
	"max":          {1, many, func(l *Lowerer, args []value) value { return l.extreme("max", tuple(args)) }},
	"md5":          {1, 1, ofTexts(asciiType, `"%x".format([hash.md5(A)])`)},
	"merge":        {0, many, (*Lowerer).merge},
	"min":          {1, many, func(l *Lowerer, args []value) value { return l.extreme("min", tuple(args)) }},
	"range":        {1, 3, (*Lowerer).sequence},
	"replace":      {3, 3, (*Lowerer).replace},
	"sha256":       {1, 1, ofTexts(asciiType, `"%x".format([hash.sha256(A)])`)},
	"sort":         {1, 1, (*Lowerer).sort},
	"split":        {2, 2, ofTexts(listOf(stringType), "B.split(A)")},
	"startswith":   {2, 2, ofTexts(boolType, "A.startsWith(B)")},
	"strcontains":  {2, 2, ofTexts(boolType, "A.contains(B)")},
	"substr":       {3, 3, (*Lowerer).substr},
	"tobool":       {1, 1, converting((*Lowerer).toBool)},
	"tonumber":     {1, 1, converting((*Lowerer).toNumber)},
	"tostring":     {1, 1, converting((*Lowerer).toString)},
	"trimprefix":   {2, 2, ofTexts(stringType, "A.startsWith(B) ? A.substring(size(B)) : A")},
	"trimspace":    {1, 1, ofTexts(stringType, "A.trim()")},
	"trimsuffix":   {2, 2, ofTexts(stringType, "A.endsWith(B) ? A.substring(0, size(A) - size(B)) : A")},
	"upper":        {1, 1, changingCase("upper")},
	"values":       {1, 1, (*Lowerer).values},
}

// Functions lists the functions that a file may call.
func Functions() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(functions)), "try", "can")))
}

func converting(convert func(*Lowerer, value) value) lowering {
	return func(l *Lowerer, args []value) value {
		return unlessNull(args[0], func(v value) value { return convert(l, v) })
	}
}

func (l *Lowerer) call(e *hclsyntax.FunctionCallExpr) value {
	switch {
	case (e.Name == "try" || e.Name == "can") && e.ExpandFinal:
		return l.refuseExpansion(e.Name)
	case e.Name == "try":
		return l.try(e.Args)
	case e.Name == "can":
		return l.can(e.Args)
	}
	f, known := functions[e.Name]
	if !known {
		return l.unknownFunction(e.Name)
	}
	reported := len(l.Problems)
	args := each(e.Args, l.lower)
	if len(l.Problems) > reported {
		return invalid
	}
	if last := len(args) - 1; e.ExpandFinal {
		list := l.toList(args[last])
		if !list.written {
			return l.expanded(e.Name, args[:last], list)
		}
		args = append(args[:last], list.items...)
	}
	switch {
	case len(args) < f.fewest || len(args) > f.most:
		return l.wrongCount(e.Name, f.fewest, f.most)
	case !allConstant(args...):
		return f.lower(l, args)
	}
	folded := *e
	folded.Args, folded.ExpandFinal = each(args, l.literal), false
	return l.folded(folded.Value(&hcl.EvalContext{Functions: hclfunc.Functions}))
}

// expanded lowers f(args, list...), where the length of the list is not known.
func (l *Lowerer) expanded(name string, args []value, list value) value {
	all := l.concat([]value{tuple(args), list})
	switch name {
	case "min", "max":
		return l.extreme(name, all)
	case "concat":
		lists := l.mapped(all, l.toList)
		l.needs.add(cel("size(A) > 0", lists.term))
		return generic(listOf(lists.element().element()), cel("A.flatten()", lists.term))
	case "merge":
		all = l.mapped(all, l.mergeable)
		return computed(mapOf(all.element().element()),
			cel("A.map(m, m.map(k, k)).flatten(1).distinct().transformMapEntry(_, k, {k: dyn(A.filter(m, k in m).reverse())[0][k]})", all.term))
	default:
		return l.refuseExpansion(name)
	}
}

func (l *Lowerer) refuseExpansion(name string) value {
	return l.refuse(name+"() cannot take its arguments from a list whose length is only known at run time", "Write the arguments out. Only min, max, concat and merge expand such a list.")
}

func (l *Lowerer) wrongCount(name string, fewest, most int) value {
	count := fmt.Sprintf("%d to %d arguments", fewest, most)
	switch most {
	case many:
		count = fmt.Sprintf("%d or more arguments", fewest)
	case 1:
		count = "one argument"
	case fewest:
		count = fmt.Sprintf("%d arguments", fewest)
	}
	return l.report(diag.Errorf(diag.ExpressionType, "%s() takes %s", name, count))
}

func (l *Lowerer) unknownFunction(name string) value {
	const remedy = "Call it in the module, declare the result in inputs, and read it as inputs.NAME."
	switch {
	case slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt"}, name):
		return l.refuse(name+"() is impure: it gives another result each time, and a composition is evaluated again at each plan and each repair", remedy)
	case strings.HasPrefix(name, "file"), slices.Contains([]string{"templatefile", "abspath", "pathexpand"}, name):
		return l.refuse(name+"() is impure: it reads the machine that it runs on, and a composition may run in the cluster", remedy)
	}
	problem := diag.Errorf(diag.HCLUnsupported, "%s() is not among the functions of a composition", name)
	if nearest, ok := diag.Nearest(name, Functions()); ok {
		return l.report(problem.Fix("Did you mean %s()? If not: %s", nearest, remedy))
	}
	return l.report(problem.Fix("%s The functions here are: %s.", remedy, strings.Join(Functions(), ", ")))
}
