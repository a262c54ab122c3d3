package source

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

func TestHCLQuotesNoLineOfASecret(t *testing.T) {
	const secret = `template = { apiVersion = "v1", kind = "Secret", metadata = { name = "s" }` + "\n"
	for name, body := range map[string]string{
		"beside a fault":   secret + `stringData = { a = "canary", b = local.nothing } }`,
		"misspelt key":     secret + `stringdata = { a = "canary", b = local.nothing } }`,
		"quoted key":       secret + `"data" = { a = "canary", b = local.nothing } }`,
		"syntax error":     secret + `stringData = { a = "canary" b } }`,
		"merged":           `template = merge({ apiVersion = "v1", kind = "Secret" },` + "\n" + `{ stringData = { a = "canary", b = local.nothing } })`,
		"merged data":      `template = merge({ apiVersion = "v1", kind = "Secret" },` + "\n" + `{ data = { a = "canary", b = local.nothing } })`,
		"kind elsewhere":   `template = { kind = local.kind, stringData = { a = "canary", b = local.nothing } }`,
		"syntax elsewhere": `template = { kind = local.kind, stringData = { a = "canary" b } }`,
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

func TestALineThatIsRefusedForItsSecretIsNeverQuoted(t *testing.T) {
	for name, text := range map[string]string{
		"repository.hcl":  hclHeader + `resource "c" { chart = { repository = "https://me:canary@charts.example", name = "c", typo = 1 } }`,
		"repository.yaml": "name: a\nkind: A\nresources:\n  c: {chart: {repository: 'https://me:canary@charts.example', name: c}}",
		"scheme.yaml":     "name: a\nkind: A\nresources:\n  c: {chart: {repository: charts.example/canary, name: c, version: 1.0.0}}",
		"schema.json":     `{"name": "a", "kind": "A", "schema": {"x": "strng"}, "inputs": {"token": {"sensitive": true, "value": "canary"}}}`,
		"input.hcl":       hclHeader + `composition { inputs = { token = { sensitive = true, value = "canary" } } }`,
		"input.yaml":      "name: a\nkind: A\ninputs:\n  token: {sensitive: true, value: canary}",
		"nested.yaml":     "name: a\nkind: A\nresources:\n  b: {typo: 1, composition: {name: b, kind: B, inputs: {token: {sensitive: true, value: canary}}}}",
	} {
		arguments, _ := CompositionFile(name, []byte(text))
		definition, problems := Composition(arguments)
		_, later := plan.Capture(definition)
		problems.Add(later...)
		if !problems.Has(diag.InvalidArgument) || strings.Contains(problems.Err().Error(), "canary") {
			t.Errorf("%s: %v", name, problems)
		}
	}
}

func TestHCLQuotesTheDataOfAConfigMapBesideASecret(t *testing.T) {
	_, problems := Composition(withHCL(t, hclHeader+`
resource "s" { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "s" } } }
resource "c" { template = { apiVersion = "v1", kind = "ConfigMap", data = { a = "plain", b = local.nothing } } }
`, `{}`))
	wantProblems(t, problems, `UNKNOWN_REFERENCE|a = "plain"`)
}
