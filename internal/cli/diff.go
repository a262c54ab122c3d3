package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

type diffCommand struct {
	app     *app
	request *request
	timeout time.Duration
}

func newDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff -f COMPOSITION -i INSTANCE", Short: "Show what deploy would change in the cluster",
		Long: `Show what deploy would change in the cluster. It writes nothing, and runs no hook.

The exit code is 0 if nothing would change, 1 if something would, and more after an error.`,
		Example: `  # Compare an instance with the cluster
  typekro diff -f web.yaml -i shop.yaml

  # See what another image would change
  typekro diff -f web.yaml -i shop.yaml --set image=nginx:1.28`,
		Annotations: map[string]string{diffExitCodes: ""},
	}
	c := &diffCommand{app: a, request: addBundleFlags(cmd)}
	addTimeoutFlag(cmd, &c.timeout, readTimeout)
	addApplyFlags(cmd, &c.request.instance)
	cmd.Run = a.action(c.run)
	return cmd
}

func (c *diffCommand) run(ctx context.Context, _ []string) diag.List {
	bundle, problems := c.request.loadBundle(c.app)
	if problems.HasErrors() {
		return problems
	}
	return append(problems, c.app.withTimeout(ctx, c.timeout, func(ctx context.Context) diag.List { return diff(ctx, c.app, bundle) })...)
}

// diff prints what deploy would change.
func diff(ctx context.Context, a *app, bundle deployer.Bundle) diag.List {
	found, problems := deployer.Diff(ctx, a.connector.cluster(), bundle)
	differences := make([]view.Difference, len(found))
	for i, change := range found {
		differences[i] = view.Difference{Change: change, Effect: changes.EffectOf(change.Live, change.Planned, change.Action == report.Recreated)}
	}
	a.printer.result(view.Changes(differences), jsonFields{"changes": differences})
	a.outcome.differs = len(differences) > 0
	return problems
}
