package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
)

type listCommand struct {
	app                         *app
	allNamespaces, compositions bool
	timeout                     time.Duration
}

func newListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [KIND]", Aliases: []string{"ls"}, Short: "List the instances that Terraform, OpenTofu or this command has deployed", SuggestFor: []string{"get"},
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Example: `  # List the instances in the current namespace
  typekro list

  # List the instances of one kind everywhere
  typekro list web --all-namespaces

  # List the compositions that have shared objects
  typekro list --compositions`,
	}
	c := &listCommand{app: a}
	cmd.Flags().BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "List the instances in all namespaces, and those of cluster scope")
	cmd.Flags().BoolVar(&c.compositions, "compositions", false, "List the compositions that have shared objects, and not the instances")
	addTimeoutFlag(cmd, &c.timeout, readTimeout)
	cmd.Run = a.action(c.run)
	return cmd
}

func (c *listCommand) run(ctx context.Context, operands []string) diag.List {
	var kind schema.GroupKind
	if len(operands) > 0 {
		if strings.Contains(operands[0], "/") {
			return diag.List{diag.Errorf(diag.Usage, "list takes a kind, and no name").Fix("Write KIND or KIND.GROUP. To see one instance, use status.")}
		}
		kind = schema.ParseGroupKind(operands[0])
	}
	var namespace string
	if !c.allNamespaces && !c.compositions {
		var problems diag.List
		namespace, problems = c.app.connector.namespace()
		if problems.HasErrors() {
			return problems
		}
	}
	return c.app.withTimeout(ctx, c.timeout, func(ctx context.Context) diag.List {
		states, problems := c.find(ctx, kind, namespace)
		if !problems.HasErrors() {
			c.print(states, namespace)
		}
		return problems
	})
}

// find returns the instances or the compositions. Whatever is empty of the kind and the namespace matches all.
func (c *listCommand) find(ctx context.Context, kind schema.GroupKind, namespace string) (states []k8sops.State, problems diag.List) {
	if c.compositions {
		states, problems = listCompositions(ctx, c.app.connector)
	} else {
		states, problems = c.app.connector.cluster().List(ctx, k8sops.Filter{Kind: kind.Kind, Namespace: namespace})
	}
	return slices.DeleteFunc(states, func(s k8sops.State) bool {
		return kind.Kind != "" && !strings.EqualFold(kind.Kind, s.Owner.Kind) || kind.Group != "" && kind.Group != s.Owner.Ref().GroupKind().Group
	}), problems
}

func (c *listCommand) print(states []k8sops.State, namespace string) {
	table, none := view.Instances, "No instances found"
	if c.compositions {
		table, none = view.Compositions, "No compositions found"
	}
	if namespace != "" {
		none += " in the namespace " + namespace
	}
	if len(states) == 0 && c.app.printer.format == textOutput {
		c.app.printer.stderr.Print(terminal.Text(none + "."))
		return
	}
	items := make([]stateWithID, len(states))
	for i, state := range states {
		items[i] = stateWithID{state.Owner.ID(), state}
	}
	c.app.printer.result(table(states), jsonFields{"items": items})
}
