package redact

import "testing"

func TestOnlyCausesOfFailuresOnSecretsAreMasked(t *testing.T) {
	var r Redactor
	r.Variable("login")
	for message, want := range map[string]string{
		`node "c": eval "m[string(typekroSecrets.data.p).reverse()]": no such key: yranac`: `node "c": eval "m[string(typekroSecrets.data.p).reverse()]": <sensitive>`,
		"eval \"m[\\\"a\\\" + login.data.p]\": no such key: ayranac\nnext line":            "eval \"m[\\\"a\\\" + login.data.p]\": <sensitive>\nnext line",
		`eval "logins.status.x": no such key: status`:                                      `eval "logins.status.x": no such key: status`,
	} {
		if got := r.Text(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
