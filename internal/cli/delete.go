package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

type deleteCommand struct {
	app                   *app
	selector              *selector
	force, ignoreNotFound bool
}

func newDeleteCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete KIND/NAME", Short: "Delete an instance, or a composition's shared objects", SuggestFor: []string{"destroy", "remove", "uninstall"},
		Long: "Delete an instance, or a composition's shared objects, and wait until it is gone.\n" +
			"It succeeds only if the deletion is complete, and can always be run again." + selectorHelp,
		Example: `  # Delete an instance
  typekro delete web/shop

  # Delete the RGD and the prerequisites, once no instance is left
  typekro delete composition/web`,
	}
	c := &deleteCommand{app: a, selector: newSelector(a, cmd, writeTimeout)}
	cmd.Flags().BoolVar(&c.force, "force", false, "Delete it although Terraform or OpenTofu manages it")
	cmd.Flags().BoolVar(&c.ignoreNotFound, "ignore-not-found", false, "Succeed if it is not there")
	cmd.Run = a.action(c.selector.run(c.delete))
	return cmd
}

func (c *deleteCommand) delete(ctx context.Context, selected k8sops.State, problems diag.List) diag.List {
	switch {
	case !selected.Found && c.ignoreNotFound:
		c.app.printer.result(nil, jsonFields{"deletion": nil})
		return problems
	case !selected.Found:
		return c.selector.notFound(selected.Owner, problems)
	}
	progress := c.app.printer.progress()
	progress.Expect(selected.Objects)
	caller := k8sops.Caller{Host: policy.Standalone, Override: c.force}
	result, found := c.app.connector.cluster().Delete(ctx, selected.Owner, k8sops.DeleteOptions{Caller: caller, Progress: progress.Event})
	problems.Add(found...)
	progress.Finish(!problems.HasErrors())
	c.app.printer.result(view.Deletion(result), jsonFields{"deletion": result})
	return problems
}
