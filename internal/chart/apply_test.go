package chart

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// applied is a Secret's template after an apply: what is stored, and its stringData.
type applied struct {
	stored, fields map[string]string
	expiry         time.Time
	problems       diag.List
}

// apply renders a Secret with the stringData, whose values have the sensitive input key.
func apply(t *testing.T, file, stringData, key string, request policy.LateRequest, live map[string]any) applied {
	t.Helper()
	loaded, err := FromFiles([]File{
		{"Chart.yaml", []byte("{apiVersion: v2, name: demo, version: 1.0.0}")},
		{"templates/" + file, []byte("apiVersion: v1\nkind: Secret\nmetadata: {name: one}\nstringData:\n  " + stringData)},
	})
	if err != nil {
		t.Fatal(err)
	}
	input := expr.Ident(expr.InputsRoot).Select("key").Value()
	rendered, problems := loaded.Render(plan.ChartRequest{
		Release: policy.Release{Name: "shop", Namespace: "team"}, SecretsID: "app", Values: expr.List(expr.Object(map[string]*expr.Value{"key": input})),
	})
	if rendered == nil || rendered.Late == nil {
		t.Fatalf("no late fields: %v", problems)
	}
	request.Inputs = map[string]string{inputKey(input): key}
	request.Live = func(_, _, _, _ string) (map[string]any, error) { return map[string]any{"data": live}, nil }
	result := applied{fields: map[string]string{}}
	late, problems := rendered.Late.Renderer.Render(request)
	result.stored, result.expiry, result.problems = late.Data, late.Expiry, problems
	for key, field := range rendered.Late.Renderer.(*lateFields).fields {
		result.fields[field.path[1].Key] = result.stored[key]
	}
	return result
}

func TestAGeneratedValueFollowsItsFieldWhenTheChartChanges(t *testing.T) {
	first := apply(t, "a.yaml", "admin: x{{ randAlphaNum 9 }}", "", policy.LateRequest{}, nil)
	moved := apply(t, "b.yaml", "added: x{{ randAlphaNum 9 }}\n  admin: x{{ randAlphaNum 20 }}", "", policy.LateRequest{Stored: first.stored}, nil)
	shifted := apply(t, "a.yaml", "added: x{{ randAlphaNum 9 }}\n  admin: x{{ randAlphaNum 9 }}", "", policy.LateRequest{Stored: first.stored}, nil)
	for _, later := range []applied{moved, shifted} {
		if admin := first.fields["admin"]; len(admin) != 10 || later.fields["admin"] != admin || later.fields["added"] == admin {
			t.Errorf("%v became %v", first.fields, later.fields)
		}
	}
}

func TestEveryGeneratedValueIsPinnedUntilItsVersionOrItsArgumentsChange(t *testing.T) {
	const all = `a: "{{ uuidv4 }}{{ randNumeric 9 }}{{ randBytes 9 }}{{ randInt 0 99999 }}{{ shuffle "abcdefghijkl" }}"
  time: "{{ (now).UnixNano }}"
  hash: {{ htpasswd "me" .Values.key | quote }}
  key: {{ genPrivateKey "ecdsa" | quote }}`
	first := apply(t, "a.yaml", all, "one", policy.LateRequest{}, nil)
	again := apply(t, "a.yaml", all, "one", policy.LateRequest{Stored: first.stored}, nil)
	rotated := apply(t, "a.yaml", all, "one", policy.LateRequest{Stored: first.stored, Version: "2"}, nil)
	rekeyed := apply(t, "a.yaml", all, "two", policy.LateRequest{Stored: first.stored}, nil)
	if len(first.fields) != 4 || !maps.Equal(first.stored, again.stored) {
		t.Fatalf("%v became %v: %v", first.fields, again.fields, first.problems)
	}
	if unversioned := apply(t, "a.yaml", all, "one", policy.LateRequest{Stored: rotated.stored}, nil); !maps.Equal(unversioned.stored, rotated.stored) {
		t.Errorf("without a version, %v became %v", rotated.fields, unversioned.fields)
	}
	for key, text := range first.fields {
		if rotated.fields[key] == text || (rekeyed.fields[key] != text) != (key == "hash") {
			t.Errorf("%s was %q, is %q after a rotation and %q with another input", key, text, rotated.fields[key], rekeyed.fields[key])
		}
	}
}

func TestAGeneratedValueIsReadBackFromTheObjects(t *testing.T) {
	const url = "url: db://app:{{ $p := randAlphaNum 9 }}{{ $p }}@db\n  both: {{ $p }}-{{ .Values.key }}"
	kept := apply(t, "a.yaml", url, "new", policy.LateRequest{}, map[string]any{"url": encode("db://app:hunter2@db"), "both": encode("hunter2-old")})
	if want := map[string]string{"url": "db://app:hunter2@db", "both": "hunter2-new"}; !maps.Equal(kept.fields, want) {
		t.Errorf("got %v: %v", kept.fields, kept.problems)
	}
	refused := apply(t, "a.yaml", url, "new", policy.LateRequest{}, map[string]any{"url": encode("db://app:hunter2@elsewhere")})
	if !refused.problems.Has(diag.ChartSecret) || refused.stored != nil {
		t.Errorf("a value that cannot be read back was replaced: %v", refused.fields)
	}
}

func TestTheRealRenderMayDifferFromThePlanOnlyWhereThatWasMasked(t *testing.T) {
	const branching = `key: {{ .Values.key }}
  weak: "{{ eq .Values.key "admin" }}"{{ if eq .Values.key "swordfish" }}{{ fail (upper .Values.key) }}{{ end }}`
	if result := apply(t, "a.yaml", branching, "admin", policy.LateRequest{}, nil); !result.problems.Has(diag.ChartSecret) {
		t.Errorf("got %v", result)
	}
	failed := apply(t, "a.yaml", branching, "swordfish", policy.LateRequest{}, nil)
	if !failed.problems.Has(diag.ChartTemplate) || strings.Contains(failed.problems.Err().Error(), "SWORDFISH") {
		t.Errorf("got %v", failed.problems)
	}
}

func TestTheExpiryIsThatOfTheFirstCertificateThatAnObjectHolds(t *testing.T) {
	const certificates = `long: {{ (genCA "long" 900).Cert | quote }}
  short: {{ (genCA "short" 90).Cert | quote }}{{ $unused := genCA "unused" 1 }}`
	result := apply(t, "a.yaml", certificates, "", policy.LateRequest{}, nil)
	if days := time.Until(result.expiry).Round(24*time.Hour).Hours() / 24; days != 90 {
		t.Errorf("the expiry is in %v days: %v", days, result.problems)
	}
}
