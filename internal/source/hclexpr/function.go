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
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// library lowers the calls of Terraform's functions.
type library struct{ *Lowerer }

// lowering lowers a call whose arguments are not all constant.
type lowering func(l library, args []value) value

type function struct {
	fewest, most int
	lower        lowering
}

const many = math.MaxInt

// inCEL holds the functions that CEL can express, at least for the usual arguments.
var inCEL = map[string]function{
	"abs":             {1, 1, library.abs},
	"alltrue":         {1, 1, ofBools("A.all(x, x == true)")},
	"anytrue":         {1, 1, ofBools("A.exists(x, x == true)")},
	"base64decode":    {1, 1, library.base64decode},
	"base64encode":    {1, 1, ofTexts(asciiType, "base64.encode(bytes(A))")},
	"base64sha256":    {1, 1, ofTexts(asciiType, "base64.encode(hash.sha256(A))")},
	"ceil":            {1, 1, rounding("int(A) + (A > double(int(A)) ? 1 : 0)")},
	"chomp":           {1, 1, ofTexts(stringType, `A.substring(0, size(A) - size(A.find("[\r\n]*$")))`)},
	"chunklist":       {2, 2, library.chunklist},
	"coalesce":        {1, many, library.coalesce},
	"coalescelist":    {1, many, library.coalescelist},
	"compact":         {1, 1, library.compact},
	"concat":          {1, many, library.concat},
	"contains":        {2, 2, library.contains},
	"distinct":        {1, 1, library.distinct},
	"element":         {2, 2, library.element},
	"endswith":        {2, 2, ofTexts(boolType, "A.endsWith(B)")},
	"flatten":         {1, 1, library.flatten},
	"floor":           {1, 1, rounding("int(A) - (A < double(int(A)) ? 1 : 0)")},
	"format":          {1, many, library.format},
	"formatlist":      {1, many, library.formatlist},
	"indent":          {2, 2, library.indent},
	"index":           {2, 2, library.position},
	"join":            {2, many, library.join},
	"jsondecode":      {1, 1, library.jsondecode},
	"jsonencode":      {1, 1, library.jsonencode},
	"keys":            {1, 1, library.keys},
	"length":          {1, 1, library.length},
	"lookup":          {2, 3, library.lookup},
	"lower":           {1, 1, changingCase("lower")},
	"matchkeys":       {3, 3, library.matchkeys},
	"max":             {1, many, func(l library, args []value) value { return l.extreme("max", tuple(args)) }},
	"md5":             {1, 1, ofTexts(asciiType, `"%x".format([hash.md5(A)])`)},
	"merge":           {0, many, library.merge},
	"min":             {1, many, func(l library, args []value) value { return l.extreme("min", tuple(args)) }},
	"one":             {1, 1, library.one},
	"range":           {1, 3, library.sequence},
	"regex":           {2, 2, library.regex},
	"regexall":        {2, 2, library.regexall},
	"replace":         {3, 3, library.replace},
	"reverse":         {1, 1, library.reverse},
	"setintersection": {1, many, filteringSet("A.filter(x, x in B)")},
	"setproduct":      {2, many, library.setproduct},
	"setsubtract":     {2, 2, filteringSet("A.filter(x, !(x in B))")},
	"setunion":        {1, many, library.setunion},
	"sha256":          {1, 1, ofTexts(asciiType, `"%x".format([hash.sha256(A)])`)},
	"signum":          {1, 1, library.signum},
	"slice":           {3, 3, library.slice},
	"sort":            {1, 1, library.sort},
	"split":           {2, 2, ofTexts(listOf(stringType), "B.split(A)")},
	"startswith":      {2, 2, ofTexts(boolType, "A.startsWith(B)")},
	"strcontains":     {2, 2, ofTexts(boolType, "A.contains(B)")},
	"strrev":          {1, 1, ofASCII("strrev", `A.split("").reverse().join()`)},
	"substr":          {3, 3, library.substr},
	"sum":             {1, 1, library.sum},
	"title":           {1, 1, ofASCII("title", `A.split("").transformList(i, c, i > 0 && A.charAt(i - 1).matches("\\w") ? c : c.upperAscii()).join()`)},
	"tobool":          {1, 1, converting((*Lowerer).toBool)},
	"tolist":          {1, 1, converting((*Lowerer).toUniformList)},
	"tomap":           {1, 1, converting((*Lowerer).toUniformMap)},
	"tonumber":        {1, 1, converting((*Lowerer).toNumber)},
	"toset":           {1, 1, converting((*Lowerer).toSet)},
	"tostring":        {1, 1, converting((*Lowerer).toString)},
	"transpose":       {1, 1, library.transpose},
	"trim":            {2, 2, ofTexts(stringType, trimPattern)},
	"trimprefix":      {2, 2, ofTexts(stringType, "A.startsWith(B) ? A.substring(size(B)) : A")},
	"trimspace":       {1, 1, ofTexts(stringType, "A.trim()")},
	"trimsuffix":      {2, 2, ofTexts(stringType, "A.endsWith(B) ? A.substring(0, size(A) - size(B)) : A")},
	"upper":           {1, 1, changingCase("upper")},
	"urlencode":       {1, 1, ofTexts(asciiType, urlencodePattern)},
	"values":          {1, 1, library.values},
	"zipmap":          {2, 2, library.zipmap},
}

// signature is that of a function which CEL cannot express.
type signature struct {
	fewest, most int
	result       typ
}

// notInCEL holds the functions that only our own evaluator computes, and so not KRO.
var notInCEL = map[string]signature{
	"base64gunzip":     {1, 1, stringType},
	"base64gzip":       {1, 1, asciiType},
	"base64sha512":     {1, 1, asciiType},
	"basename":         {1, 1, stringType},
	"cidrcontains":     {2, 2, boolType},
	"cidrhost":         {2, 2, asciiType},
	"cidrnetmask":      {1, 1, asciiType},
	"cidrsubnet":       {3, 3, asciiType},
	"cidrsubnets":      {1, many, listOf(asciiType)},
	"csvdecode":        {1, 1, listOf(mapOf(stringType))},
	"dirname":          {1, 1, stringType},
	"formatdate":       {2, 2, stringType},
	"log":              {2, 2, floatType},
	"parseint":         {2, 2, intType},
	"pow":              {2, 2, floatType},
	"sha1":             {1, 1, asciiType},
	"sha512":           {1, 1, asciiType},
	"textdecodebase64": {2, 2, stringType},
	"textencodebase64": {2, 2, asciiType},
	"timeadd":          {2, 2, asciiType},
	"timecmp":          {2, 2, intType},
	"urldecode":        {1, 1, stringType},
	"uuidv5":           {2, 2, asciiType},
	"yamldecode":       {1, 1, dynType},
	"yamlencode":       {1, 1, stringType},
}

func functionCalled(name string) (function, bool) {
	if s, ok := notInCEL[name]; ok {
		return function{s.fewest, s.most, func(l library, args []value) value {
			if s.result.kind == stringKind && tuple(args).has(func(t typ) bool { return t.rounded }) {
				return l.refuseRounded()
			}
			return l.byTerraform(s.result, name, args...)
		}}, true
	}
	f, ok := inCEL[name]
	return f, ok
}

// Functions lists the functions that a file may call.
func Functions() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(tffunc.Functions)), "try", "can")))
}

// byTerraform leaves a call to Terraform's own function, which only the direct target has.
func (l *Lowerer) byTerraform(result typ, name string, args ...value) value {
	return l.resultOf(result, expr.Terraform(name, each(args, value.stored)...))
}

func (l *Lowerer) resultOf(result typ, call *expr.Term) value {
	l.needs.add(expr.Succeeds(call))
	if result.kind == floatKind {
		call = expr.Call("double", call)
	}
	return computed(result, call)
}

func converting(convert func(*Lowerer, value) value) lowering {
	return func(l library, args []value) value {
		return unlessNull(args[0], func(v value) value { return convert(l.Lowerer, v) })
	}
}

func (l library) call(e *hclsyntax.FunctionCallExpr) value {
	name := strings.TrimPrefix(e.Name, "core::")
	switch {
	case (name == "try" || name == "can") && e.ExpandFinal:
		return l.refuse(name+"() cannot take its arguments from a list", "Write the arguments out.")
	case name == "try":
		return l.try(e.Args)
	case name == "can":
		return l.can(e.Args)
	}
	f, known := functionCalled(name)
	if !known {
		return l.unknownFunction(name)
	}
	reported := len(l.Problems)
	args := each(e.Args, l.lower)
	if len(l.Problems) > reported {
		return invalid
	}
	if last := len(args) - 1; e.ExpandFinal {
		list := l.toList(args[last])
		if !list.written {
			return l.expanded(name, args[:last], list)
		}
		args = append(args[:last], list.items...)
	}
	switch {
	case len(args) < f.fewest || len(args) > f.most:
		return l.wrongCount(name, f.fewest, f.most)
	case !allConstant(args...):
		return f.lower(l, args)
	}
	folded := *e
	folded.Name, folded.Args, folded.ExpandFinal = name, each(args, l.literal), false
	return l.folded(folded.Value(&hcl.EvalContext{Functions: tffunc.Functions}))
}

// expanded lowers f(args, list...), where the length of the list is not known.
func (l library) expanded(name string, args []value, list value) value {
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
	case "setunion", "setintersection", "setsubtract":
		return l.resultOf(setOf(dynType), expr.TerraformExpanding(name, all.term))
	default:
		return l.resultOf(notInCEL[name].result, expr.TerraformExpanding(name, all.term))
	}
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

func (l library) unknownFunction(name string) value {
	const remedy = "Call it in the module, declare the result in inputs, and read it as inputs.NAME."
	switch {
	case slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt"}, name):
		return l.refuse(name+"() is impure: it gives another result each time, and a composition is evaluated again at each plan and each repair", remedy)
	case strings.HasPrefix(name, "file"), slices.Contains([]string{"templatefile", "abspath", "pathexpand"}, name):
		return l.refuse(name+"() is impure: it reads the machine that it runs on, and a composition may run in the cluster", remedy)
	case slices.Contains([]string{"sensitive", "nonsensitive", "issensitive", "ephemeralasnull"}, name):
		return l.refuse(name+"() works on Terraform's marks, which a provider cannot see", "Declare a secret in inputs with sensitive = true, and read it as inputs.NAME.")
	case name == "templatestring":
		return l.refuse("templatestring() would run a template that cannot be checked beforehand", "Write the template in place, as a string or a heredoc. Or: "+remedy)
	}
	problem := diag.Errorf(diag.HCLUnsupported, "%s() is not among the functions of a composition", name)
	if nearest, ok := diag.Nearest(name, Functions()); ok {
		return l.report(problem.Fix("Did you mean %s()? If not: %s", nearest, remedy))
	}
	return l.report(problem.Fix("%s", remedy))
}
