package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// hookHandler carries out the operation Run.
type hookHandler struct {
	reporter *report.Reporter
	// run is ApplyOptions.RunHook.
	run func(ctx context.Context, node string, hook policy.Hook) error
}

// check refuses a plan with hooks that cannot be run.
func (h hookHandler) check(plan *artifact.Plan) error {
	var problems diag.List
	for _, resource := range plan.Resources {
		if resource.Operation == artifact.Run && h.run == nil && !resource.Hook.SatisfiedExternally {
			problems.Add(diag.Errorf(diag.HookFailed, "hooks are disabled").On(resource.ID, "").
				Fix("Deploy with the typekro command and --allow-hooks, or do the hook's work elsewhere and set satisfied_externally = true."))
		}
	}
	return problems.Err()
}

func (h hookHandler) handle(ctx context.Context, n *walk.Node) error {
	if h.run == nil {
		h.reporter.Emit(report.Event{Node: n.ID, Action: report.Skipped})
		return nil
	}
	h.reporter.Emit(report.Event{Node: n.ID, Action: report.Running})
	switch err := h.run(ctx, n.ID, *n.Hook); {
	case ctx.Err() != nil:
		return &walk.WaitError{Node: n.ID, Message: "the hook has not finished", Cause: ctx.Err()}
	case err != nil:
		return diag.From(err, diag.HookFailed).Err()
	}
	h.reporter.Emit(report.Event{Node: n.ID, Action: report.Ran})
	return nil
}
