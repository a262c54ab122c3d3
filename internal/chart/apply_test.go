package chart

import (
	"fmt"
	"maps"
	"slices"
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
	return applyTemplate(t, file, "apiVersion: v1\nkind: Secret\nmetadata: {name: one}\nstringData:\n  "+stringData, key, request, map[string]any{"data": live})
}

// sensitiveKey is what the value key of a test's chart reads.
var sensitiveKey = expr.Ident(expr.InputsRoot).Select("key").Value()

func planTemplate(t *testing.T, file, template string) (*plan.RenderedChart, diag.List) {
	t.Helper()
	loaded, err := FromFiles([]File{
		{"Chart.yaml", []byte("{apiVersion: v2, name: demo, version: 1.0.0}")},
		{"templates/" + file, []byte(template)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Render(plan.ChartRequest{
		Release: policy.Release{Name: "shop", Namespace: "team"}, SecretsID: "app", Values: expr.List(expr.Object(map[string]*expr.Value{"key": sensitiveKey})),
	})
}

// applyTemplate gives each field by its last key. Every object is live as the one given.
func applyTemplate(t *testing.T, file, template, key string, request policy.LateRequest, live map[string]any) applied {
	t.Helper()
	rendered, problems := planTemplate(t, file, template)
	if rendered == nil || rendered.Late == nil {
		t.Fatalf("no late fields: %v", problems)
	}
	request.Inputs = map[string]string{inputKey(sensitiveKey): key}
	request.Live = func(_, _, _, _ string) (map[string]any, error) { return live, nil }
	result := applied{fields: map[string]string{}}
	late, problems := rendered.Late.Renderer.Render(request)
	result.stored, result.expiry, result.problems = late.Data, late.Expiry, problems
	for key, field := range rendered.Late.Renderer.(*lateFields).fields {
		result.fields[field.path[len(field.path)-1].Key] = result.stored[key]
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

func TestADerivedPasswordStaysWhenItsCallsMove(t *testing.T) {
	const derived = `hashed: x{{ randAlphaNum 32 | sha256sum }}
  mixed: x{{ printf "%s%s" (randAlphaNum 12) (randNumeric 4) | shuffle }}`
	first := apply(t, "a.yaml", derived, "", policy.LateRequest{}, nil)
	for file, text := range map[string]string{"b.yaml": derived, "a.yaml": "added: x{{ randAlphaNum 32 | upper }}\n  " + derived} {
		later := apply(t, file, text, "", policy.LateRequest{Stored: first.stored}, nil)
		delete(later.fields, "added")
		if len(first.fields) != 2 || !maps.Equal(first.fields, later.fields) {
			t.Errorf("in %s, %v became %v", file, first.fields, later.fields)
		}
	}
}

func TestAGeneratedValueInAListFollowsItsItemsName(t *testing.T) {
	const list = "{apiVersion: v1, kind: Pod, metadata: {name: one}, env: [%s{name: a, a: x{{ randAlpha 9 }} }, {name: b, b: x{{ randAlpha 9 }} }]}"
	first := applyTemplate(t, "a.yaml", fmt.Sprintf(list, ""), "", policy.LateRequest{}, nil)
	later := applyTemplate(t, "a.yaml", fmt.Sprintf(list, "{name: new}, "), "", policy.LateRequest{Stored: first.stored}, nil)
	if len(first.fields) != 2 || !maps.Equal(first.fields, later.fields) {
		t.Errorf("%v became %v", first.fields, later.fields)
	}
}

func TestATakeoverKeepsEachFieldThatHasGeneratedValues(t *testing.T) {
	const template = `{apiVersion: v1, kind: Secret, metadata: {name: one}, stringData: {
  ini: "db = {{ .Values.key }}, key = {{ randAlphaNum 9 }}", login: {{ htpasswd "me" (randAlphaNum 9) | quote }} }}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: one}, spec: {template: {metadata: {annotations: {sum: x{{ randAlphaNum 9 | sha256sum | trunc 8 }} }}}}}`
	want := map[string]string{"ini": "db = same, key = hunter2", "login": "me:$2a$10$hash", "sum": "x0123abcd"}
	live := expr.Keys("spec", "template", "metadata", "annotations", "sum").
		Set(map[string]any{"data": map[string]any{"ini": encode(want["ini"]), "login": encode(want["login"])}}, want["sum"])
	taken := applyTemplate(t, "a.yaml", template, "same", policy.LateRequest{}, live)
	again := applyTemplate(t, "a.yaml", template, "same", policy.LateRequest{Stored: taken.stored}, nil)
	if !maps.Equal(taken.fields, want) || !maps.Equal(again.fields, want) {
		t.Errorf("got %v, and then %v: %v", taken.fields, again.fields, taken.problems)
	}
	if rekeyed := applyTemplate(t, "a.yaml", template, "new", policy.LateRequest{Stored: taken.stored}, nil); rekeyed.fields["ini"] != "db = new, key = hunter2" {
		t.Errorf("with another input: %v", rekeyed.fields)
	}

	// An upgrade that brings the first generated value has nothing to keep.
	upgraded := applyTemplate(t, "a.yaml", template, "other", policy.LateRequest{NoneGenerated: true}, live)
	if len(upgraded.problems) > 0 || upgraded.fields["sum"] == want["sum"] {
		t.Errorf("got %v: %v", upgraded.fields, upgraded.problems)
	}
}

func TestAChartThatOnlyBranchesOnASecretIsRenderedWithTheRealOne(t *testing.T) {
	for key, wantRefused := range map[string]bool{"ha": true, "single": false} {
		result := apply(t, "a.yaml", `replicated: "{{ eq .Values.key "ha" }}"`, key, policy.LateRequest{}, nil)
		if result.problems.Has(diag.ChartSecret) != wantRefused {
			t.Errorf("with %q: %v", key, result.problems)
		}
	}
}

func TestThePlanShowsThatAGeneratedValueIsMadeOfOtherArguments(t *testing.T) {
	digest := func(call string) string {
		rendered, problems := planTemplate(t, "a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: one}, stringData: {a: {{ "+call+" | quote }} }}")
		if rendered == nil {
			t.Fatal(problems)
		}
		return rendered.Late.Digest
	}
	for _, call := range []string{`(genSelfSignedCert "a" nil (list %q) 9).Cert`, `bcrypt %q`} {
		if first := digest(fmt.Sprintf(call, "one")); first == digest(fmt.Sprintf(call, "two")) || first != digest(fmt.Sprintf(call, "one")) {
			t.Errorf("the digest does not follow the argument of %s", call)
		}
	}
}

func TestAnAPIVersionThatAHelperTestsForIsAskedOfTheCluster(t *testing.T) {
	rendered, problems := planTemplate(t, "a.yaml", `{{ define "has" }}{{ .top.Capabilities.APIVersions.Has .version }}{{ end }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {a: "{{ include "has" (dict "top" . "version" "monitoring.coreos.com/v1") }}"}}`)
	if rendered == nil || !slices.Equal(rendered.Probe.Asks(), []string{"monitoring.coreos.com/v1"}) {
		t.Errorf("got %v: %v", rendered, problems)
	}
}
