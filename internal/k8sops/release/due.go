package release

import (
	"cmp"
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// decideAction reads the stored record, and says which hooks are due. The action
// is empty if the chart's result is the one for which the hooks have run.
func (c *chart) decideAction(ctx context.Context) (Action, error) {
	record, err := readRecord(ctx, c.Walker.Client, c.Walker.Graph.Plan.Owner, artifact.RefOf(c.recordSecret()))
	if err != nil {
		return "", err
	}
	if record == nil {
		return c.actionWithoutRecord(ctx)
	}
	c.earlier = *record
	digest, err := c.digest()
	return record.ActionFor(digest), err
}

func (c *chart) actionWithoutRecord(ctx context.Context) (Action, error) {
	helm, err := c.helmRelease(ctx)
	switch {
	case err != nil:
		return "", err
	case helm != nil && helm.Deployed:
		if !c.takeover.changes {
			return "", nil
		}
		return Upgrade, nil
	case c.wasInstalled():
		return Upgrade, nil
	}
	return Install, nil
}

// recordSecret gives the record's Secret without its data. It holds no expression.
func (c *chart) recordSecret() cluster.Object {
	secret, _ := c.record.Desired.JSON().(cluster.Object)
	return secret
}

func (c *chart) newRecord() Record {
	isObject := map[string]bool{}
	for _, n := range c.objects {
		isObject[n.ID] = true
	}
	var refs []artifact.Ref
	for _, entry := range c.Tracker.Intended() {
		if isObject[entry.Node] {
			refs = append(refs, entry.Ref)
		}
	}
	return NewRecord(c.Walker.Graph.Plan.Owner, refs, c.preparedHooks())
}

// secretsVersion is chart_secrets_version, or the one in the stored record if none is given.
func (c *chart) secretsVersion() string {
	var version string
	if c.secrets != nil {
		version, _ = c.secrets.Desired.Get("metadata", "annotations", policy.ChartSecretsVersionAnnotation).Text()
	}
	return cmp.Or(version, c.earlier.SecretsVersion)
}

// hookOf describes a hook, without its object. When the generated values are replaced, an
// install hook that stores some of them runs again, or they would differ from the other objects'.
func (c *chart) hookOf(n *walk.Node) Hook {
	hook := Hook{Node: n.ID, HelmHook: *n.Chart.Hook, Sensitive: n.SensitivePaths}
	rotates := c.earlier.Version != 0 && c.secretsVersion() != c.earlier.SecretsVersion
	kind := n.Identity.GroupKind()
	if rotates && (kind == kinds.Secret || kind == kinds.ConfigMap) && slices.Contains(n.Desired.Roots(), c.secrets.ID) &&
		!slices.ContainsFunc(hook.Events, policy.HookEvent.IsUpgrade) && !slices.ContainsFunc(hook.Events, policy.HookEvent.IsDelete) {
		hook.Events = append(slices.Clone(hook.Events), policy.PreUpgrade)
	}
	return hook
}

// preparedHooks gives the hooks whose objects have been computed.
func (c *chart) preparedHooks() []Hook {
	var hooks []Hook
	for _, n := range c.hooks {
		for _, object := range n.Objects() {
			hook := c.hookOf(n)
			hook.Object = object
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// digest covers the chart's result: its objects and hooks, and the data of its Secret.
func (c *chart) digest() (string, error) {
	// Nodes are in the order of their ids, which a rename of the entry may change.
	var digests []string
	for _, n := range slices.Concat(c.objects, c.hooks) {
		digest, err := canon.Digest("chart-object", n.Desired.Map(func(leaf *expr.Value) *expr.Value {
			if c.secrets != nil && slices.Contains(leaf.Roots(), c.secrets.ID) {
				return expr.Null()
			}
			return leaf
		}))
		if err != nil {
			return "", err
		}
		digests = append(digests, digest)
	}
	slices.Sort(digests)
	var late any
	if c.secrets != nil && len(c.secrets.Objects()) > 0 {
		late = c.secrets.Objects()[0]["data"]
	}
	return canon.Digest("chart", []any{digests, late})
}
