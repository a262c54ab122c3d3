package release

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// recordVersion is the format version of a Record.
const recordVersion = 1

// recordKey is the key of the Secret's data that holds the Record.
const recordKey = "record"

// Action is an install or an upgrade.
type Action string

// The actions.
const (
	Install Action = "install"
	Upgrade Action = "upgrade"
)

// Before is the event that precedes the writes.
func (a Action) Before() policy.HookEvent { return policy.HookEvent("pre-" + a) }

// After is the event that follows them. No hook has that of the empty Action.
func (a Action) After() policy.HookEvent { return policy.HookEvent("post-" + a) }

// Record is what is kept of a chart with hooks. It is a Secret, as a hook may hold secrets.
type Record struct {
	Version int    `json:"version"`
	Owner   string `json:"owner"`
	// Pending is an action whose hooks have not all succeeded. Otherwise Digest is that of the result for which they have.
	Pending Action `json:"pending,omitempty"`
	Digest  string `json:"digest,omitempty"`
	// SecretsVersion is the chart_secrets_version for which they have.
	SecretsVersion string `json:"secretsVersion,omitempty"`
	// Objects are the chart's own, which go between the pre-delete and the post-delete hooks.
	Objects []artifact.Ref `json:"objects"`
	// DeleteHooks are here because a destroy has no configuration.
	DeleteHooks []Hook `json:"deleteHooks,omitempty"`
	// Leftovers are the objects that install and upgrade hooks may have left.
	Leftovers []artifact.Ref `json:"leftovers,omitempty"`
	// PreDeleteDone keeps a second try from running hooks whose ServiceAccount is gone by then.
	PreDeleteDone bool `json:"preDeleteDone,omitempty"`
}

// NewRecord describes a release. Its caller sets Pending or Digest.
func NewRecord(owner artifact.Owner, objects []artifact.Ref, hooks []Hook) Record {
	record := Record{Version: recordVersion, Owner: owner.ID(), Objects: objects}
	for _, hook := range hooks {
		if slices.ContainsFunc(hook.Events, policy.HookEvent.IsDelete) {
			record.DeleteHooks = append(record.DeleteHooks, hook)
		} else if !policy.IsKeptByHelm(cluster.Meta(hook.Object).GetAnnotations()[policy.HelmResourcePolicyAnnotation]) {
			record.Leftovers = append(record.Leftovers, hook.ref())
		}
	}
	return record
}

// AsPending returns the record of an action that has begun. It keeps what the end of that action needs of the earlier one.
func (r Record) AsPending(action Action, earlier Record) Record {
	r.Pending, r.SecretsVersion = action, earlier.SecretsVersion
	r.Leftovers = slices.Concat(r.Leftovers, r.dropped(earlier))
	return r
}

// dropped lists the leftovers of an earlier record that are no part of this one's chart.
func (r Record) dropped(earlier Record) []artifact.Ref {
	present := slices.Concat(r.Leftovers, r.Objects)
	return slices.DeleteFunc(slices.Clone(earlier.Leftovers), func(old artifact.Ref) bool {
		return slices.ContainsFunc(present, func(ref artifact.Ref) bool { return ref.Key() == old.Key() })
	})
}

// WithDeleteHooksOf returns the record with the delete hooks of another.
func (r Record) WithDeleteHooksOf(other Record) Record {
	r.DeleteHooks = other.DeleteHooks
	return r
}

// ActionFor says which hooks are due for a result of the chart. It is empty if none are.
func (r Record) ActionFor(digest string) Action {
	switch {
	case r.Pending != "":
		return r.Pending
	case r.Digest != digest:
		return Upgrade
	}
	return ""
}

// Data gives the Secret's stringData.
func (r Record) Data() map[string]any {
	encoded, _ := json.Marshal(r) // It holds only JSON.
	return map[string]any{recordKey: string(encoded)}
}

// IsRecord reports whether an object is the Secret of a Record.
func IsRecord(ref artifact.Ref) bool {
	return ref.APIVersion == "v1" && ref.Kind == "Secret" && strings.HasSuffix(ref.Name, policy.ChartRecordSuffix)
}

// readRecord gives nil if the instance has none there.
func readRecord(ctx context.Context, client *cluster.Client, owner artifact.Owner, ref artifact.Ref) (*Record, error) {
	secret, err := client.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return recordIn(secret, owner)
}

func recordIn(secret cluster.Object, owner artifact.Owner) (*Record, error) {
	text, exists := report.SecretData(secret)[recordKey]
	if !exists {
		return nil, nil
	}
	var record Record
	if kjson.Unmarshal([]byte(text), &record) != nil || record.Version != recordVersion {
		return nil, diag.Errorf(diag.InvalidDocument, "%s is damaged, or from a newer release", artifact.RefOf(secret)).Fix("Upgrade the provider, or delete that Secret to go on without the chart's delete hooks.")
	}
	if record.Owner != owner.ID() {
		return nil, nil
	}
	return &record, nil
}
