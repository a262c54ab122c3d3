package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// stateWithID is a State in JSON, with the id by which Terraform imports it.
type stateWithID struct {
	ID string `json:"id"`
	k8sops.State
}

type statusCommand struct {
	app      *app
	selector *selector
}

func newStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "status KIND/NAME", Short: "Show an instance's objects, drift and status", SuggestFor: []string{"describe", "show"},
		Long: "Show an instance's objects, drift and status, whichever host manages it." + selectorHelp,
		Example: `  # Show an instance
  typekro status web/shop

  # Get the status of the instance of a manifest, as JSON
  typekro status -i shop.yaml -o json`,
	}
	c := &statusCommand{app: a, selector: newSelector(a, cmd, readTimeout)}
	cmd.Run = a.action(c.selector.run(c.show))
	return cmd
}

func (c *statusCommand) show(ctx context.Context, selected k8sops.State, problems diag.List) diag.List {
	if !selected.Found {
		return c.selector.notFound(selected.Owner, problems)
	}
	state, found := c.app.connector.cluster().Refresh(ctx, selected.Owner, k8sops.Caller{Host: policy.Standalone})
	problems.Add(found...)
	if !state.Found {
		return c.selector.notFound(selected.Owner, problems)
	}
	c.app.printer.result(view.State(state), jsonFields{"item": stateWithID{state.Owner.ID(), state}})
	return problems
}
