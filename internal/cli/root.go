package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use: a.process.programName(), Version: a.process.Version, SilenceErrors: true, SilenceUsage: true,
		Short: "Deploy typed Kubernetes compositions, directly or through KRO",
		Long: `Deploy typed Kubernetes compositions, directly or through KRO.

This is the typekro provider for OpenTofu and Terraform, run by itself. It gives
the same objects and digests as the provider, and keeps no state but the cluster.`,
		Example: `  # See what would change, deploy it, and delete it again
  typekro diff -f web.yaml -i shop.yaml
  typekro deploy -f web.yaml -i shop.yaml
  typekro delete web/shop`,
	}
	root.SetIn(a.process.Stdin)
	root.SetOut(a.process.Stdout)
	root.SetErr(a.process.Stderr)
	a.printer.addFlags(root.PersistentFlags())
	a.connector.addFlags(root)

	addGroup(root, "cluster", "Commands that use a cluster:",
		newDiffCommand(a), newDeployCommand(a), newStatusCommand(a), newListCommand(a), newDeleteCommand(a), newBootstrapCommand(a))
	addGroup(root, "offline", "Commands that need no cluster:",
		newInspectCommand(a), newPlanCommand(a), newCompileCommand(a), newRenderCommand(a), newGraphCommand(a),
		newHealthCommand(a), newChangesCommand(a), newConvertCommand(a))
	addCompletionCommand(root)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{.LocalFlags.FlagUsages", "{{.LocalFlags.FlagUsagesWrapped 110", 1))
	for _, cmd := range append(root.Commands(), root) {
		cmd.Example = strings.ReplaceAll(cmd.Example, " typekro ", " "+root.Name()+" ")
		completeChoices(cmd)
	}
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		if cmd.Args == nil {
			refuseOperands(cmd)
		}
		root.AddCommand(cmd)
	}
}

// refuseOperands is cobra.NoArgs without quoting the operand, which may be a misplaced secret.
func refuseOperands(cmd *cobra.Command) {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Args = func(cmd *cobra.Command, operands []string) error {
		if len(operands) > 0 {
			return fmt.Errorf("%s takes only flags, and no operand", cmd.Name())
		}
		return nil
	}
}
