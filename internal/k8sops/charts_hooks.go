package k8sops

import (
	"cmp"
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// beginRelease runs the pre-install or pre-upgrade hooks. The record is written ahead of
// them and of the objects, so that a destroy after a failure knows what there is to undo.
func (a *apply) beginRelease(ctx context.Context, c *chart) error {
	action, err := c.decideAction(ctx)
	if err != nil || action == "" {
		return err
	}
	c.action = action
	record := c.newRecord().AsPending(action, c.earlier)
	if hooks := release.For(action.Before(), c.preparedHooks()); len(hooks) > 0 {
		// The new delete hooks may need objects that are not written if one of these fails.
		_, err = a.writeRecord(ctx, c, record.WithDeleteHooksOf(c.earlier))
		if err != nil {
			return err
		}
		err = c.runner(a.journal.BeforeWrite).Run(ctx, action.Before(), hooks)
		if err != nil {
			return err
		}
	}
	_, err = a.writeRecord(ctx, c, record)
	return err
}

// finishRelease runs the post-install or post-upgrade hooks, and records for which result they have run.
func (a *apply) finishRelease(ctx context.Context, c *chart) ([]cluster.Object, error) {
	err := a.runPostHooks(ctx, c)
	if err != nil {
		return nil, err
	}
	record := c.newRecord()
	record.SecretsVersion = c.secretsVersion()
	record.Digest, err = c.digest()
	if err != nil {
		return nil, err
	}
	err = c.runner(a.journal.BeforeWrite).DeleteDroppedHooks(ctx, c.earlier, record)
	if err != nil {
		return nil, err
	}
	return a.writeRecord(ctx, c, record)
}

// runPostHooks first waits for the chart's objects, as helm --wait does.
func (a *apply) runPostHooks(ctx context.Context, c *chart) error {
	hooks := release.For(c.action.After(), c.preparedHooks())
	if len(hooks) == 0 {
		return nil
	}
	for _, n := range c.objects {
		if !a.wait || n.IsInactive() {
			continue
		}
		err := a.walker.Await(ctx, n, walk.Ready)
		if err != nil {
			return err
		}
	}
	return c.runner(a.journal.BeforeWrite).Run(ctx, c.action.After(), hooks)
}

func (a *apply) writeRecord(ctx context.Context, c *chart, record release.Record) ([]cluster.Object, error) {
	secret := c.recordSecret()
	err := a.intend(c.record, []cluster.Object{secret}, true)
	if err != nil {
		return nil, err
	}
	return a.writeChartState(ctx, c.record, expr.Keys("stringData").Set(secret, record.Data()))
}

// recordSecret gives the record's Secret without its data. It holds no expression.
func (c *chart) recordSecret() cluster.Object {
	secret, _ := c.record.Desired.JSON().(cluster.Object)
	return secret
}

func (c *chart) newRecord() release.Record {
	isObject := map[string]bool{}
	for _, n := range c.objects {
		isObject[n.ID] = true
	}
	var refs []artifact.Ref
	for _, entry := range c.op.tracker.Intended() {
		if isObject[entry.Node] {
			refs = append(refs, entry.Ref)
		}
	}
	return release.NewRecord(c.op.plan.Owner, refs, c.preparedHooks())
}

// decideAction reads the stored record, and says which hooks are due. The action
// is empty if the chart's result is the one for which the hooks have run.
func (c *chart) decideAction(ctx context.Context) (release.Action, error) {
	record, err := c.runner(nil).ReadRecord(ctx, artifact.RefOf(c.recordSecret()))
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

func (c *chart) actionWithoutRecord(ctx context.Context) (release.Action, error) {
	helm, err := c.helmRelease(ctx)
	switch {
	case err != nil:
		return "", err
	case helm != nil && helm.Deployed:
		if changed, _ := c.compareWithHelm(helm); !changed {
			return "", nil
		}
		return release.Upgrade, nil
	case c.wasInstalled():
		return release.Upgrade, nil
	}
	return release.Install, nil
}

// wasInstalled tells an install from the upgrade of a chart that had no hooks, or whose record
// is lost. An install with hooks writes its record before its first object.
func (c *chart) wasInstalled() bool {
	return slices.ContainsFunc(c.objects, func(n *walk.Node) bool { return n.Chart.Is(policy.ChartObject) && c.wasWritten(n) })
}

// wasWritten reports whether an earlier run has written a node's object.
func (c *chart) wasWritten(n *walk.Node) bool {
	return c.op.stored != nil && slices.ContainsFunc(c.op.stored.Entries, func(entry artifact.Entry) bool {
		return entry.Node == n.ID && entry.Written.UID != ""
	})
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
func (c *chart) hookOf(n *walk.Node) release.Hook {
	hook := release.Hook{Node: n.ID, HelmHook: *n.Chart.Hook}
	rotates := c.earlier.Version != 0 && c.secretsVersion() != c.earlier.SecretsVersion
	kind := n.Identity.GroupKind()
	if rotates && (kind == kinds.Secret || kind == kinds.ConfigMap) && slices.Contains(n.Desired.Roots(), c.secrets.ID) &&
		!slices.ContainsFunc(hook.Events, policy.HookEvent.IsUpgrade) && !slices.ContainsFunc(hook.Events, policy.HookEvent.IsDelete) {
		hook.Events = append(slices.Clone(hook.Events), policy.PreUpgrade)
	}
	return hook
}

// preparedHooks gives the hooks whose objects have been computed.
func (c *chart) preparedHooks() []release.Hook {
	var hooks []release.Hook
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
