package release

import (
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestHooksAreDueUntilTheyHaveSucceededForTheResult(t *testing.T) {
	for _, test := range []struct {
		record Record
		want   Action
	}{
		{Record{Digest: "this"}, ""},
		{Record{Digest: "other"}, Upgrade},
		{Record{Pending: Install}, Install},
		{Record{Pending: Upgrade, Digest: "this"}, Upgrade},
	} {
		if got := test.record.ActionFor("this"); got != test.want {
			t.Errorf("%+v gives %q, want %q", test.record, got, test.want)
		}
	}
}

func TestADeletePolicyNeverRecreatesWhatHoldsData(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind string
		policies         []string
		when             string
		want             bool
	}{
		{"batch/v1", "Job", nil, beforeCreation, true},
		{"batch/v1", "Job", nil, onSuccess, false},
		{"v1", "Secret", []string{onSuccess}, beforeCreation, false},
		{"v1", "PersistentVolumeClaim", nil, beforeCreation, false},
		{"v1", "PersistentVolumeClaim", []string{onSuccess}, onSuccess, true},
		{"v1", "Namespace", []string{beforeCreation}, beforeCreation, false},
		{"apiextensions.k8s.io/v1", "CustomResourceDefinition", []string{onFailure}, onFailure, false},
	} {
		hook := Hook{HelmHook: policy.HelmHook{DeletePolicies: test.policies}, Object: cluster.Object{"apiVersion": test.apiVersion, "kind": test.kind}}
		if got := hook.deletes(test.when); got != test.want {
			t.Errorf("%+v gives %t", test, got)
		}
	}
}

func TestACertificateDrawsAWarningInItsLastThirtyDays(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	secret := cluster.Object{"apiVersion": "v1", "kind": "Secret"}
	for expiry, want := range map[time.Time]bool{{}: false, now.AddDate(0, 0, 31): false, now.AddDate(0, 0, 29): true, now.AddDate(0, 0, -1): true} {
		if got := CheckExpiry(withExpiry(secret, expiry), now).Has(diag.ChartSecret); got != want {
			t.Errorf("for %s the warning is %t", expiry, got)
		}
	}
}
