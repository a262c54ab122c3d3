package tffunc

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func TestResultsAreBounded(t *testing.T) {
	const long = `format("%9999s", "")`
	for _, source := range []string{
		`replace(` + long + `, " ", ` + long + `)`,
		`replace(` + long + `, "/ /", ` + long + `)`,
		`join(` + long + `, split("", ` + long + `))`,
		`format("%.100000f", 1)`,
		`formatlist("%9999s", split("", ` + long + `))`,
		`indent(9999999, replace(` + long + `, " ", "\n"))`,
		`setproduct(range(100), range(100), range(100))`,
		`regexall("()()()()()()()()()()()", ` + long + `)`,
		`matchkeys(split("", ` + long + `), split("", ` + long + `), range(200))`,
		`yamldecode(join("\n", concat(["a0: &a0 [x]"], [for i in range(40) : "a${i + 1}: &a${i + 1} [*a${i}, *a${i}]"])))`,
	} {
		e, _ := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
		if _, problems := e.Value(&hcl.EvalContext{Functions: Functions}); !strings.Contains(problems.Error(), "limit") {
			t.Errorf("%s gives %v, want an error that names the limit", source, problems)
		}
	}
}
