package hclexpr

import (
	"maps"
	"math"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// lowering lowers a call whose arguments are not all constant.
type lowering func(b *builder, args []value) value

type function struct {
	minArgs, maxArgs int
	lower            lowering
}

const unlimited = math.MaxInt

// inCEL holds the functions that CEL can express, at least for the usual arguments.
var inCEL = map[string]function{
	"abs":             {1, 1, absFunc},
	"alltrue":         {1, 1, boolListFunction("A.all(x, x == true)")},
	"anytrue":         {1, 1, boolListFunction("A.exists(x, x == true)")},
	"base64decode":    {1, 1, base64decodeFunc},
	"base64encode":    {1, 1, stringFunction(asciiType, "base64.encode(bytes(A))")},
	"base64sha256":    {1, 1, stringFunction(asciiType, "base64.encode(hash.sha256(A))")},
	"ceil":            {1, 1, rounding("int(A) + (A > double(int(A)) ? 1 : 0)")},
	"chomp":           {1, 1, stringFunction(stringType, `A.substring(0, size(A) - size(A.find("[\r\n]*$")))`)},
	"chunklist":       {2, 2, chunklistFunc},
	"coalesce":        {1, unlimited, coalesceFunc},
	"coalescelist":    {1, unlimited, coalescelistFunc},
	"compact":         {1, 1, compactFunc},
	"concat":          {1, unlimited, concatFunc},
	"contains":        {2, 2, containsFunc},
	"distinct":        {1, 1, distinctFunc},
	"element":         {2, 2, elementFunc},
	"endswith":        {2, 2, stringFunction(boolType, "A.endsWith(B)")},
	"flatten":         {1, 1, flattenFunc},
	"floor":           {1, 1, rounding("int(A) - (A < double(int(A)) ? 1 : 0)")},
	"format":          {1, unlimited, formatFunc},
	"formatlist":      {1, unlimited, formatlistFunc},
	"indent":          {2, 2, indentFunc},
	"index":           {2, 2, indexFunc},
	"join":            {2, unlimited, joinFunc},
	"jsondecode":      {1, 1, jsondecodeFunc},
	"jsonencode":      {1, 1, jsonencodeFunc},
	"keys":            {1, 1, keysFunc},
	"length":          {1, 1, lengthFunc},
	"lookup":          {2, 3, lookupFunc},
	"lower":           {1, 1, changingCase("lower")},
	"matchkeys":       {3, 3, matchkeysFunc},
	"max":             {1, unlimited, func(b *builder, args []value) value { return minOrMax(b, "max", tuple(args)) }},
	"md5":             {1, 1, stringFunction(asciiType, `"%x".format([hash.md5(A)])`)},
	"merge":           {0, unlimited, mergeFunc},
	"min":             {1, unlimited, func(b *builder, args []value) value { return minOrMax(b, "min", tuple(args)) }},
	"one":             {1, 1, oneFunc},
	"range":           {1, 3, rangeFunc},
	"regex":           {2, 2, regexFunc},
	"regexall":        {2, 2, regexallFunc},
	"replace":         {3, 3, replaceFunc},
	"reverse":         {1, 1, reverseFunc},
	"setintersection": {1, unlimited, filteringSet("A.filter(x, x in B)")},
	"setproduct":      {2, unlimited, setproductFunc},
	"setsubtract":     {2, 2, filteringSet("A.filter(x, !(x in B))")},
	"setunion":        {1, unlimited, setunionFunc},
	"sha256":          {1, 1, stringFunction(asciiType, `"%x".format([hash.sha256(A)])`)},
	"signum":          {1, 1, signumFunc},
	"slice":           {3, 3, sliceFunc},
	"sort":            {1, 1, sortFunc},
	"split":           {2, 2, stringFunction(listOf(stringType), "B.split(A)")},
	"startswith":      {2, 2, stringFunction(boolType, "A.startsWith(B)")},
	"strcontains":     {2, 2, stringFunction(boolType, "A.contains(B)")},
	"strrev":          {1, 1, asciiFunction("strrev", `A.split("").reverse().join()`)},
	"substr":          {3, 3, substrFunc},
	"sum":             {1, 1, sumFunc},
	"title":           {1, 1, asciiFunction("title", `A.split("").transformList(i, c, i > 0 && A.charAt(i - 1).matches("\\w") ? c : c.upperAscii()).join()`)},
	"tobool":          {1, 1, converting((*builder).toBool)},
	"tolist":          {1, 1, converting((*builder).toUniformList)},
	"tomap":           {1, 1, converting((*builder).toUniformMap)},
	"tonumber":        {1, 1, converting((*builder).toNumber)},
	"toset":           {1, 1, converting((*builder).toSet)},
	"tostring":        {1, 1, converting((*builder).toString)},
	"transpose":       {1, 1, transposeFunc},
	"trim":            {2, 2, stringFunction(stringType, trimPattern)},
	"trimprefix":      {2, 2, stringFunction(stringType, "A.startsWith(B) ? A.substring(size(B)) : A")},
	"trimspace":       {1, 1, stringFunction(stringType, "A.trim()")},
	"trimsuffix":      {2, 2, stringFunction(stringType, "A.endsWith(B) ? A.substring(0, size(A) - size(B)) : A")},
	"upper":           {1, 1, changingCase("upper")},
	"urlencode":       {1, 1, stringFunction(asciiType, urlencodePattern)},
	"values":          {1, 1, valuesFunc},
	"zipmap":          {2, 2, zipmapFunc},
}

// signature is that of a function which CEL cannot express.
type signature struct {
	minArgs, maxArgs int
	result           typ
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
	"cidrsubnets":      {1, unlimited, listOf(asciiType)},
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
		return function{s.minArgs, s.maxArgs, func(b *builder, args []value) value {
			if s.result.kind == stringKind && tuple(args).has(func(t typ) bool { return t.rounded }) {
				return b.refuseRounded()
			}
			return callTerraform(b, s.result, name, args...)
		}}, true
	}
	f, ok := inCEL[name]
	return f, ok
}

// Functions lists the functions that a file may call.
func Functions() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(tffunc.Functions)), "try", "can")))
}

// callTerraform returns a call of Terraform's own implementation of a function. Only the direct target can
// evaluate it.
func callTerraform(b *builder, result typ, name string, args ...value) value {
	return terraformResult(b, result, expr.Terraform(name, mapEach(args, value.stored)...))
}

// terraformResult gives such a call its type, and makes its success a precondition.
func terraformResult(b *builder, result typ, call *expr.Term) value {
	b.preconditions.add(expr.Succeeds(call))
	if result.kind == floatKind {
		call = expr.Call("double", call)
	}
	return computed(result, call)
}

// converting returns the lowering of a function such as tostring, which leaves null as it is.
func converting(convert func(*builder, value) value) lowering {
	return func(b *builder, args []value) value {
		return unlessNull(args[0], func(v value) value { return convert(b, v) })
	}
}
