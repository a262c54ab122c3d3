package release

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Handler carries out the nodes of a chart that are not plain objects.
type Handler struct {
	Charts Charts
	// Wait says that the post hooks wait for the chart's objects to be ready.
	Wait   bool
	Runner Runner
	// Prune deletes those of some objects that have left the plan, ahead of the others. A hook may have taken the place of one.
	Prune func(context.Context, []artifact.Ref) error
	// Write writes one of a chart's two Secrets, whose keys the plan does not have.
	Write func(context.Context, *walk.Node, cluster.Object) ([]cluster.Object, error)
}

// Handles reports whether a node is one for the Handler.
func Handles(n *walk.Node) bool {
	return n.Chart != nil && !n.Chart.Is(policy.ChartObject, policy.ChartCRD)
}

// Handle is a walk.Handler.
func (h Handler) Handle(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	c := h.Charts.of(n)
	switch n.Chart.Part {
	case policy.ChartHookObject:
		return desired, nil
	case policy.ChartPreHooks:
		return nil, h.beginRelease(ctx, c)
	case policy.ChartSecrets:
		secret, err := h.Charts.CompleteSecrets(ctx, n, desired[0])
		if err != nil {
			return nil, err
		}
		return h.Write(ctx, n, secret)
	default:
		return h.finishRelease(ctx, c)
	}
}

// beginRelease runs the pre-install or pre-upgrade hooks. The record is written ahead of
// them and of the objects, so that a destroy after a failure knows what there is to undo.
func (h Handler) beginRelease(ctx context.Context, c *chart) error {
	action, err := c.decideAction(ctx)
	if err != nil || action == "" {
		return err
	}
	c.action = action
	record := c.newRecord().AsPending(action, c.earlier)
	if hooks := For(action.Before(), c.preparedHooks()); len(hooks) > 0 {
		// The new delete hooks may need objects that are not written if one of these fails.
		_, err = h.writeRecord(ctx, c, record.WithDeleteHooksOf(c.earlier))
		if err != nil {
			return err
		}
		err = h.run(ctx, action.Before(), hooks)
		if err != nil {
			return err
		}
	}
	_, err = h.writeRecord(ctx, c, record)
	return err
}

// finishRelease runs the post-install or post-upgrade hooks, and records for which result they have run.
func (h Handler) finishRelease(ctx context.Context, c *chart) ([]cluster.Object, error) {
	err := h.runPostHooks(ctx, c)
	if err != nil {
		return nil, err
	}
	record := c.newRecord()
	record.SecretsVersion = c.secretsVersion()
	record.Digest, err = c.digest()
	if err != nil {
		return nil, err
	}
	err = h.Runner.deleteDroppedHooks(ctx, c.earlier, record)
	if err != nil {
		return nil, err
	}
	return h.writeRecord(ctx, c, record)
}

// runPostHooks first waits for the chart's objects, as helm --wait does.
func (h Handler) runPostHooks(ctx context.Context, c *chart) error {
	hooks := For(c.action.After(), c.preparedHooks())
	if len(hooks) == 0 {
		return nil
	}
	for _, n := range c.objects {
		if !h.Wait || n.IsInactive() {
			continue
		}
		err := c.Walker.Await(ctx, n, walk.Ready)
		if err != nil {
			return err
		}
	}
	return h.run(ctx, c.action.After(), hooks)
}

func (h Handler) run(ctx context.Context, event policy.HookEvent, hooks []Hook) error {
	if err := h.Prune(ctx, supplantedBy(hooks)); err != nil {
		return err
	}
	return h.Runner.Run(ctx, event, hooks)
}

func (h Handler) writeRecord(ctx context.Context, c *chart, record Record) ([]cluster.Object, error) {
	return h.Write(ctx, c.record, expr.Keys("stringData").Set(c.recordSecret(), record.Data()))
}
