package roster

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func termsWith(t *testing.T, target policy.Target, size, image string, inlineSecret bool) Terms {
	t.Helper()
	plan := &artifact.Plan{Compiler: artifact.Compiler{Target: target}, Digests: artifact.Digests{SemanticContent: size + image}}
	plan.Bindings.Instance = expr.FromJSON(map[string]any{"spec": map[string]any{"disk": map[string]any{"size": size}, "zone": "north"}})
	plan.Resources = []artifact.Resource{{ID: "store", Intent: policy.Intent{Desired: expr.String(size + image)}}, {ID: "service"}}
	terms, err := TermsOf(plan, inlineSecret)
	if err != nil {
		t.Fatal(err)
	}
	return terms
}

func TestDifferencesNameTheFirstCause(t *testing.T) {
	made := termsWith(t, policy.Direct, "small", "v1", false)
	for want, other := range map[string]Terms{
		"target":          termsWith(t, policy.KRO, "small", "v1", false),
		"spec.disk.size":  termsWith(t, policy.Direct, "large", "v2", false),
		"resources.store": termsWith(t, policy.Direct, "small", "v2", false),
	} {
		if diff := cmp.Diff([]string{want}, other.Differences(made)); diff != "" || other.Digest == made.Digest {
			t.Errorf("%s: digests %s and %s\n%s", want, made.Digest, other.Digest, diff)
		}
	}
}

func TestTermsWithAnInlineSecretHaveNoQuickDigest(t *testing.T) {
	plain, secret := termsWith(t, policy.Direct, "small", "v1", false), termsWith(t, policy.Direct, "small", "v1", true)
	if len(secret.Spec)+len(secret.Resources) > 0 || secret.Digest == plain.Digest {
		t.Errorf("the terms are %+v", secret)
	}
}

func TestOnlyTheMakerChangesTheTermsUntilItHasLeft(t *testing.T) {
	small, large := termsWith(t, policy.Direct, "small", "v1", false), termsWith(t, policy.Direct, "large", "v1", false)
	var r Roster
	join := func(id, composition string, terms Terms, admitted bool) {
		t.Helper()
		if differences := r.Join(id, Consumer{Composition: composition, Token: "token"}, terms); (differences == nil) != admitted {
			t.Fatalf("%s joins with the differences %v, in %+v", id, differences, r)
		}
	}
	join("west", "shop", small, true)
	join("news", "blog", large, false)
	join("news", "blog", small, true)
	join("east", "shop", large, true)
	join("news", "blog", small, false)
	r.Leave("west", "token")
	r.Leave("east", "an earlier token")
	join("news", "blog", small, false)
	r.Leave("east", "token")
	join("news", "blog", small, true)
	if r.Leave("news", "token"); !r.Closed() {
		t.Errorf("the roster is still open: %+v", r)
	}
}

func TestARosterThatCannotBeReadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "consumers": []}`: "format version 2",
		`{"version": 1}`:                  "is damaged",
		`not JSON`:                        "is damaged",
	} {
		stored := &ledger.Stored{ConfigMap: cluster.Object{"metadata": map[string]any{"annotations": map[string]any{Annotation: text}}}}
		if _, err := Of(stored); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
