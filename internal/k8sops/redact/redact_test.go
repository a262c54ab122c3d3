package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestText(t *testing.T) {
	var r redact.Redactor
	r.Source("canary-7f3a-91bc")
	r.Source("line\n\"two\"")
	r.Source("pw")
	r.Source("")
	r.Derived(map[string]any{"url": encoded("db://shop-database/x"), "pin": []any{int64(914277)}})
	for message, want := range map[string]string{
		"nothing to hide":                        "nothing to hide",
		`Invalid value: "canary-7f3a-91bc": bad`: `Invalid value: "<sensitive>": bad`,
		"CANARY-7F3A-91BC!":                      "<sensitive>!",
		"no such key: 7f3a-91bc":                 "no such key: <sensitive>",
		"got " + encoded("canary-7f3a-91bc"):     "got <sensitive>",
		`value "line\n\"two\""`:                  `value "<sensitive>"`,
		"pw, but not upward":                     "<sensitive>, but not upward",
		"cannot reach db://shop-database/x":      "cannot reach <sensitive>",
		"Service shop-database is not ready":     "Service shop-database is not ready",
		"914277 is too large":                    "<sensitive> is too large",
	} {
		if got := r.Text(message); got != want {
			t.Errorf("Text(%q) = %q, want %q", message, got, want)
		}
	}
	want := map[string]any{"args": []any{"--key=<sensitive>", int64(1)}}
	if diff := cmp.Diff(want, r.Tree(map[string]any{"args": []any{"--key=canary-7f3a-91bc", int64(1)}})); diff != "" {
		t.Error(diff)
	}
	if !r.Covers("shop-database") || r.Covers("db") || r.Covers("elsewhere") {
		t.Error("Covers takes a longer part of a secret, and nothing else")
	}
}

func TestNoSpellingOfASecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Z0-9]{6}[ -~\né]{6,30}[A-Z]`).Draw(t, "secret")
		before, after := rapid.StringN(0, 9, -1).Draw(t, "before"), rapid.StringN(0, 9, -1).Draw(t, "after")
		var r redact.Redactor
		r.Source(secret)
		asJSON, _ := json.Marshal(secret)
		for _, spelling := range []string{secret, fmt.Sprintf("%q", secret), string(asJSON), encoded(secret), fmt.Sprintf("%x", secret), encoded(before + secret + after)} {
			if got := r.Text(before + spelling + after); strings.Contains(got, spelling) || strings.Contains(got, secret[:6]) {
				t.Fatalf("%q survives in %q", spelling, got)
			}
		}
	})
}
