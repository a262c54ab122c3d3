package source

import (
	"strings"
	"testing"
)

func TestHCLQuotesNoLineOfASecret(t *testing.T) {
	const secret = `template = { apiVersion = "v1", kind = "Secret", metadata = { name = "s" }` + "\n"
	for name, body := range map[string]string{
		"beside a fault":   secret + `stringData = { a = "canary", b = local.nothing } }`,
		"misspelt key":     secret + `stringdata = { a = "canary", b = local.nothing } }`,
		"quoted key":       secret + `"data" = { a = "canary", b = local.nothing } }`,
		"syntax error":     secret + `stringData = { a = "canary" b } }`,
		"in manifest text": "manifests = <<EOT\nkind: Secret\nstringData: {a: canary, b: ${local.nothing}}\nEOT",
	} {
		_, problems := Composition(withHCL(t, hclHeader+"resource \"s\" {\n"+body+"\n}\n", `{}`))
		if !problems.HasErrors() {
			t.Errorf("%s: want an error", name)
		}
		for _, problem := range problems {
			if strings.Contains(problem.Detail(), "canary") {
				t.Errorf("%s: %s", name, problem.Detail())
			}
		}
	}
}
