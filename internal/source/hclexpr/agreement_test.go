package hclexpr

import (
	"os"
	"strings"
	"testing"
)

// specs are the changes to the usual spec with which each expression is evaluated.
var specs = []string{
	``,
	`"on": false, "optText": "x", "optN": 4, "optNames": ["n"], "optLabels": {"app": "other"}, "names": ["q", "r", "s", "t"], "grid": [[5]],
	 "optPort": {"name": "opt", "port": 1, "protocol": "SCTP"}, "ports": [{"name": "one", "port": 1, "protocol": "UDP"}], "ratio": 2.5`,
}

func agree(t *testing.T, source string) {
	t.Helper()
	v, problems := lowered(t, source)
	for _, changes := range specs {
		data := instance(changes)
		want, got := byTerraform(t, source, data), outcome{err: problems.Err()}
		if got.err == nil {
			got = onBothTargets(t, source, v, data)
		}
		if !got.agrees(want) {
			t.Errorf("%s\n  as %s\n  gives     %s\n  Terraform %s", source, shown(v), got, want)
		}
	}
}

func TestExpressionsAgreeThreeWays(t *testing.T) {
	table := string(must(os.ReadFile("testdata/expressions.txt")))
	for source := range strings.SplitSeq(table, "\n") {
		if source != "" && source[0] != '#' {
			t.Run(source, func(t *testing.T) { agree(t, source) })
		}
	}
	for _, function := range Functions() {
		if !strings.Contains(table, function+"(") {
			t.Errorf("no expression calls %s", function)
		}
	}
}

func TestHeredocsAgreeThreeWays(t *testing.T) {
	agree(t, "<<-EOT\n  upstream ${s.word} {\n  %{ for p in s.ports ~}\n    server ${p.name}:${p.port};\n  %{ endfor ~}\n  }\n  EOT\n")
}

func TestValuesThatCELCannotComputeFailLoudly(t *testing.T) {
	for _, test := range []struct{ source, changes, want string }{
		{`upper(s.text)`, `"text": "é"`, "upper() takes only ASCII"},
		{`lower(s.text)`, `"text": "Ж"`, "lower() takes only ASCII"},
		{`length(s.text)`, `"text": "q\u0301"`, "characters that may combine"},
		{`length(s.text)`, `"text": "🇩🇪"`, "characters that may combine"},
		{`substr(s.text, 0, 1)`, `"text": "\r\n"`, "characters that may combine"},
		{`"n=${s.n / 3}"`, ``, "more than six decimals"},
		{`s.ratio * 2`, `"ratio": 0.1234567`, "at most six decimals"},
		{`s.ratio * s.ratio`, `"ratio": 123.456789`, "too many digits"},
		{`s.n * s.n`, `"n": 4000000000`, "overflow"},
		{`s.n / s.m > 1`, `"m": 0`, "division by zero"},
		{`try(s.ratio % 2, 0)`, ``, "not whole"},
		{`tonumber(s.text)`, `"text": "9007199254740993"`, "at most 15 digits"},
		{`jsondecode(s.text)`, `"text": "[9007199254740993]"`, "at most 15 digits"},
		{`jsonencode([s.ratio])`, `"ratio": 1e-7`, "from 1e-6 to 1e21"},
		{`format("%v", s.n)`, `"n": 1000000`, "use %d"},
		{`replace(s.text, s.word, "")`, `"word": "/l+/"`, "regular expression"},
	} {
		data := instance(test.changes)
		if want := byTerraform(t, test.source, data); want.err != nil {
			t.Errorf("%s fails in Terraform too: %v", test.source, want.err)
		}
		v := mustLower(t, test.source)
		for _, got := range []outcome{byEvaluator(v, data), byKRO(t, v, data)} {
			if got.err == nil || !strings.Contains(got.err.Error(), test.want) {
				t.Errorf("%s gives %s, want an error with %q", test.source, got, test.want)
			}
		}
	}
}
