package hclexpr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// grammar lists the forms of each type, the first few of which need no other.
// Decimals are sums of powers of two, and divisors constant, so that the rounding
// of Terraform's 512 bits never shows.
var grammar = map[string]struct{ leaves, forms string }{
	"INT": {`s.n ¦ s.m ¦ s.count ¦ 0 ¦ 1 ¦ 3 ¦ -4 ¦ s.limits.cpu ¦ try(s.optN, 5) ¦ coalesce(s.optN, 2)`,
		`(INT + INT) ¦ (INT - INT) ¦ (INT * INT) ¦ (INT % INT) ¦ (-(INT)) ¦ (BOOL ? INT : INT) ¦ length(TEXT) ¦ length(TEXTS) ¦ length(MAP) ¦
		floor(NUMBER) ¦ ceil(NUMBER) ¦ floor(INT / 3) ¦ abs(INT) ¦ min(INT, INT) ¦ max(INT, INTS...) ¦ try((INTS)[INT], INT) ¦ lookup(s.limits, TEXT, INT)`},
	"NUMBER": {`s.ratio ¦ 0.5 ¦ 2.25 ¦ s.n ¦ s.free.port`,
		`INT ¦ (NUMBER + NUMBER) ¦ (NUMBER - NUMBER) ¦ (NUMBER * INT) ¦ (NUMBER / 4) ¦ (-(NUMBER)) ¦ (BOOL ? NUMBER : NUMBER) ¦ max(NUMBER, NUMBER) ¦
		abs(NUMBER) ¦ tonumber(tostring(NUMBER))`},
	"BOOL": {`s.on ¦ true ¦ false ¦ (s.optText == null) ¦ (try(s.optText, "") != "") ¦ (coalesce(s.optText, "a") == "a") ¦ can(s.optPort.protocol) ¦ s.free.yes`,
		`(!BOOL) ¦ (BOOL && BOOL) ¦ (BOOL || BOOL) ¦ (NUMBER < NUMBER) ¦ (INT >= NUMBER) ¦ (INT == NUMBER) ¦ (TEXT == TEXT) ¦ (MAYBE != MAYBE) ¦
		(MAYBE == null) ¦ startswith(TEXT, TEXT) ¦ endswith(TEXT, TEXT) ¦ strcontains(TEXT, TEXT) ¦ contains(TEXTS, TEXT) ¦ contains(INTS, NUMBER) ¦
		can((MAP)[TEXT]) ¦ tobool(tostring(BOOL))`},
	"TEXT": {`s.text ¦ s.word ¦ schema.metadata.name ¦ "" ¦ "a" ¦ "app" ¦ "é <b>" ¦ s.labels.app ¦ s.free.host ¦ try(s.optText, "none")`,
		`"${TEXT}-${TEXT}" ¦ "${NUMBER + 0} ${BOOL}" ¦ "%{ if BOOL }${TEXT}%{ endif }." ¦ "%{ for k, v in MAP }${k}=${v},%{ endfor }" ¦ upper(TEXT) ¦ lower(TEXT) ¦
		trimspace(TEXT) ¦ trimprefix(TEXT, TEXT) ¦ trimsuffix(TEXT, TEXT) ¦ substr(TEXT, INT, INT) ¦ replace(TEXT, TEXT, TEXT) ¦ join(TEXT, TEXTS) ¦
		format("%s/%d/%03d/%q", TEXT, INT, INT, TEXT) ¦ (BOOL ? TEXT : TEXT) ¦ (BOOL ? INT + 0 : "many") ¦ coalesce(MAYBE, TEXT, "z") ¦ lookup(MAP, TEXT, TEXT) ¦
		try((TEXTS)[INT], TEXT) ¦ jsonencode([TEXTS, MAP, MAYBE]) ¦ jsondecode(jsonencode(TEXT)) ¦ base64encode(TEXT) ¦ md5(TEXT) ¦ sha256(TEXT)`},
	"MAYBE": {`s.optText ¦ null ¦ s.ports[0].protocol`, `TEXT ¦ (BOOL ? TEXT : null) ¦ (BOOL ? MAYBE : MAYBE) ¦ tostring(s.optN)`},
	"TEXTS": {`s.names ¦ s.tags ¦ [] ¦ ["b", "a"] ¦ s.ports[*].name ¦ coalesce(s.optNames, s.tags) ¦ s.optText[*]`,
		`[TEXT, TEXT] ¦ split(TEXT, TEXT) ¦ concat(TEXTS, TEXTS) ¦ flatten([TEXTS, [TEXT]]) ¦ distinct(TEXTS) ¦ sort(TEXTS) ¦ compact([MAYBE, TEXT]) ¦ keys(MAP) ¦
		values(MAP) ¦ (BOOL ? TEXTS : TEXTS) ¦ [for x in TEXTS : "${x}${TEXT}" if x != TEXT] ¦ [for i, x in TEXTS : "${i}:${x}"] ¦ [for k, v in MAP : "${k}${v}" if BOOL]`},
	"INTS": {`s.sizes ¦ [1, 2] ¦ flatten(s.grid) ¦ values(s.limits)`,
		`[INT, INT] ¦ range(INT % 5) ¦ range(INT % 5, INT % 5) ¦ concat(INTS, INTS) ¦ distinct(INTS) ¦ [for x in INTS : x * INT if x > INT] ¦ [for x in TEXTS : length(x)]`},
	"MAP": {`s.labels ¦ {} ¦ { app = "x" } ¦ try(s.optLabels, {})`,
		`{ a = TEXT, (TEXT) = TEXT } ¦ merge(MAP, MAP) ¦ merge(s.optLabels, MAP) ¦ (BOOL ? MAP : MAP) ¦ { for x in distinct(TEXTS) : x => TEXT } ¦
		{ for k, v in MAP : "${k}." => "${v}${TEXT}" if v != TEXT }`},
	"ANY": {`INT`, `INT ¦ NUMBER ¦ BOOL ¦ TEXT ¦ TEXT ¦ MAYBE ¦ TEXTS ¦ INTS ¦ MAP ¦ { a = MAYBE, b = [NUMBER, MAP] } ¦ [for x in INTS : { n = x, t = MAYBE }] ¦ { for x in TEXTS : x => INT... }`},
}

var placeholder = regexp.MustCompile(`[A-Z]{3,}`)

func oneOf(random *rand.Rand, choices string) string {
	all := strings.Split(choices, "¦")
	return strings.TrimSpace(all[random.IntN(len(all))])
}

func generate(random *rand.Rand, typeName string, depth int) string {
	choices := grammar[typeName].forms
	if depth <= 0 || typeName != "ANY" && random.IntN(5) == 0 {
		choices = grammar[typeName].leaves
	}
	return placeholder.ReplaceAllStringFunc(oneOf(random, choices), func(part string) string { return generate(random, part, depth-1) })
}

func generateSpec(random *rand.Rand) string {
	return fmt.Sprintf(`"n": %d, "m": %d, "on": %s, "ratio": %s, "text": %s, "names": %s %s %s %s`,
		random.IntN(2000)-3, random.IntN(9)-4, oneOf(random, "true ¦ false"), oneOf(random, "0.25 ¦ -1.5 ¦ 3 ¦ 1500000.125"),
		oneOf(random, `"" ¦ " Padded\n" ¦ "a,b" ¦ "app" ¦ "日本🙂" ¦ "\"<&>\\" ¦ "${x}"`), oneOf(random, `[] ¦ ["a"] ¦ ["é", "Z", "app", "Z"]`),
		oneOf(random, `¦ , "optText": "" ¦ , "optText": "a"`), oneOf(random, `¦ , "optN": -3, "optNames": ["o"]`), oneOf(random, `¦ , "optLabels": {"app": "y", "k": ""}`))
}

// isStatedLimit reports whether err is a refusal, or the loud failure for a value that CEL cannot compute with.
func isStatedLimit(err error) bool {
	if failure, ok := errors.AsType[*expr.Error](err); ok {
		return regexp.MustCompile(`only ASCII|six decimals|too many digits|overflow`).MatchString(failure.Cause.Error())
	}
	return diag.From(err, "").Has(diag.HCLUnsupported)
}

// generatedAgrees reports whether the expression of a seed gave a value three ways.
func generatedAgrees(t *testing.T, seed uint64) bool {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	source, changes := generate(random, "ANY", 3+random.IntN(2)), generateSpec(random)
	data := instance(changes)
	want := byTerraform(t, source, data)
	v, problems := lowered(t, source)
	if want.err != nil {
		return false
	}
	got := outcome{err: problems.Err()}
	if got.err == nil {
		got = onBothTargets(t, source, v, data)
	}
	if !got.agrees(want) && !isStatedLimit(got.err) {
		t.Errorf("seed %d: %s\n  with %s\n  as %s\n  gives     %s\n  Terraform %s", seed, source, changes, shown(v), got, want)
	}
	return got.agrees(want)
}

func TestGeneratedExpressionsAgreeThreeWays(t *testing.T) {
	const count = 400
	agreed := 0
	for seed := range uint64(count) {
		if generatedAgrees(t, seed) {
			agreed++
		}
	}
	if agreed < count*9/10 {
		t.Errorf("only %d of %d expressions gave a value", agreed, count)
	}
}

func FuzzAgreement(f *testing.F) {
	f.Add(uint64(1 << 32))
	f.Fuzz(func(t *testing.T, seed uint64) { generatedAgrees(t, seed) })
}
