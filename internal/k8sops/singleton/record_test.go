package singleton

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func specWith(t *testing.T, target policy.Target, size, image string, inlineSecret bool) Spec {
	t.Helper()
	plan := &artifact.Plan{Compiler: artifact.Compiler{Target: target}, Digests: artifact.Digests{SemanticContent: size + image}}
	plan.Bindings.Instance = expr.FromJSON(map[string]any{"spec": map[string]any{"disk": map[string]any{"size": size}, "zone": "north"}})
	plan.Resources = []artifact.Resource{{ID: "store", Intent: policy.Intent{Desired: expr.String(size + image)}}, {ID: "service"}}
	spec, err := SpecOf(plan, inlineSecret)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestDifferencesNameTheFirstCause(t *testing.T) {
	made := specWith(t, policy.Direct, "small", "v1", false)
	for want, other := range map[string]Spec{
		"target":          specWith(t, policy.KRO, "small", "v1", false),
		"spec.disk.size":  specWith(t, policy.Direct, "large", "v2", false),
		"resources.store": specWith(t, policy.Direct, "small", "v2", false),
	} {
		if diff := cmp.Diff([]string{want}, other.Differences(made)); diff != "" || other.Digest == made.Digest {
			t.Errorf("%s: digests %s and %s\n%s", want, made.Digest, other.Digest, diff)
		}
	}
}

func TestSpecWithAnInlineSecretHaveNoQuickDigest(t *testing.T) {
	plain, secret := specWith(t, policy.Direct, "small", "v1", false), specWith(t, policy.Direct, "small", "v1", true)
	if len(secret.Fields)+len(secret.Resources) > 0 || secret.Digest == plain.Digest {
		t.Errorf("the spec are %+v", secret)
	}
}

func TestOnlyTheCreatorChangesTheSpecUntilItHasLeft(t *testing.T) {
	small, large := specWith(t, policy.Direct, "small", "v1", false), specWith(t, policy.Direct, "large", "v1", false)
	var r Record
	join := func(id, composition string, spec Spec, admitted bool) {
		t.Helper()
		if differences := r.Join(id, ownership.Holder{Composition: composition, Token: "token"}, spec); (differences == nil) != admitted {
			t.Fatalf("%s joins with the differences %v, in %+v", id, differences, r)
		}
	}
	join("west", "shop", small, true)
	join("news", "blog", large, false)
	join("news", "blog", small, true)
	join("east", "shop", large, true)
	join("news", "blog", small, false)
	r.Holders = r.Holders.Without("west", "token")
	r.Holders = r.Holders.Without("east", "an earlier token")
	join("news", "blog", small, false)
	r.Holders = r.Holders.Without("east", "token")
	join("news", "blog", small, true)
	r.Holders = r.Holders.Without("news", "token")
	if !r.Closed() {
		t.Errorf("the record is still open: %+v", r)
	}
}

func TestARecordThatCannotBeReadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "consumers": []}`: "format version 2",
		`{"version": 1}`:                  "is damaged",
		`not JSON`:                        "is damaged",
	} {
		stored := &inventory.Stored{ConfigMap: cluster.Object{"metadata": map[string]any{"annotations": map[string]any{Annotation: text}}}}
		if _, err := RecordOf(stored); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
