package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestConvertGivesACompositionThatRenders(t *testing.T) {
	const manifests = "\ufeff# saved on Windows\r\n---\r\napiVersion: v1\r\nkind: Secret\r\nmetadata: {name: db}\r\nstringData: {password: " + canary + "}\r\n---\r\n"
	code, hcl, stderr := execute(t, manifests, "convert", "-f", "-", "--name", "my-shop")
	if code != 0 || stderr != "" || strings.Contains(hcl, canary) || !strings.Contains(hcl, `"MyShop"`) {
		t.Fatalf("exit code %d:\n%s%s", code, hcl, stderr)
	}
	code, rendered, stderr := execute(t, hcl, "render", "-f", "-", "--name", "one", "--secret-env", "dbPassword=PASSWORD", "--allow-plaintext-secrets")
	if code != 0 || !strings.Contains(rendered, "password: "+canary) {
		t.Errorf("exit code %d:\n%s%s", code, rendered, stderr)
	}

	_, stdout, _ := execute(t, manifests, "convert", "-f", "-", "--name", "my-shop", "-o", "json")
	var answer struct {
		HCL    string
		Inputs []struct{ Name, Secret, Key string }
	}
	if err := json.Unmarshal([]byte(stdout), &answer); err != nil || answer.HCL != hcl || len(answer.Inputs) != 1 || answer.Inputs[0].Key != "password" {
		t.Errorf("%v in %s", err, stdout)
	}
}

func TestConvertWritesNothingAfterAnError(t *testing.T) {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	for _, test := range []struct{ stdin, flags, want string }{
		{"", "", "USAGE"},
		{"", "-f -", "INVALID_ARGUMENT"},
		{"# only a comment", "-f -", "INVALID_ARGUMENT"},
		{"a: [", "-f -", "INVALID_TEXT"},
		{"replicas: 3", "-f -", "INVALID_TEXT"},
		{object, "-f - -f absent.yaml", "UNREADABLE_FILE"},
		{object, "-f - --name My_Shop", "INVALID_ARGUMENT"},
	} {
		code, stdout, stderr := execute(t, test.stdin, strings.Fields("convert "+test.flags)...)
		if code != 1 || stdout != "" || !strings.Contains(stderr, test.want) {
			t.Errorf("%q with %q: exit code %d, want %s in %s%s", test.stdin, test.flags, code, test.want, stdout, stderr)
		}
	}
}
