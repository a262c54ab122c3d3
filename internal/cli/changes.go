package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// restartAction stands for a restart of Pods. --fail-on and the summary treat it as one more action.
const restartAction = "restart"

// plannedChange is one change in the JSON document.
type plannedChange struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"`
	changes.Change
}

func newChangesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "changes FILE", Short: "Show what a plan of OpenTofu or Terraform does to each object",
		Long: `Show what a plan of OpenTofu or Terraform does to each object.

FILE holds the output of "show -json" for a saved plan. Use - for standard input.
The exit code is 0, or 1 if the plan has an action of --fail-on, or 2 after an error.`,
		Example: `  # Review a plan
  tofu show -json tfplan | typekro changes -

  # Write a comment for a pull request, and fail if anything may be deleted
  typekro changes plan.json -o markdown --fail-on delete,replace`,
		Args: func(_ *cobra.Command, operands []string) error {
			if len(operands) != 1 {
				return fmt.Errorf("changes takes one file, or - for standard input, and has %d", len(operands))
			}
			return nil
		},
		ValidArgsFunction: completeFiles("json"),
		Annotations:       map[string]string{diffExitCodes: ""},
	}
	actions := countedActions()
	failOn := &choices{allowed: actions}
	cmd.Flags().VarP(choiceOf(&a.printer.format, textOutput, markdownOutput, jsonOutput), "output", "o", "Output format: text, markdown or json")
	cmd.Flags().Var(failOn, "fail-on", "Exit with 1 if the plan will or may take this `ACTION` on any object: "+strings.Join(actions, ", "))
	complete(cmd, "fail-on", cobra.FixedCompletions(actions, cobra.ShellCompDirectiveNoFileComp))
	cmd.Run = a.action(func(_ context.Context, operands []string) diag.List {
		return showChanges(a, operands[0], failOn.values)
	})
	return cmd
}

func showChanges(a *app, file string, failOn []string) diag.List {
	resources, problems := a.files.Plan(file)
	if problems.HasErrors() {
		return problems
	}
	var review view.Review
	planned := []plannedChange{}
	for _, resource := range resources {
		for _, change := range resource.Changes {
			review = append(review, view.Planned{Address: resource.Address, Change: change})
			planned = append(planned, plannedChange{resource.Address, resource.ID, change})
		}
	}
	counts := countActions(planned)
	if a.printer.format == markdownOutput {
		a.printer.stdout.Document(review.Markdown())
	} else {
		a.printer.result(review.Text(), jsonFields{"changes": planned, "summary": counts})
	}
	found := slices.DeleteFunc(failOn, func(action string) bool { return counts[action] == 0 })
	if len(found) > 0 {
		a.outcome.differs = true
		a.printer.stderr.Print(terminal.Line{terminal.Red.Of("The plan has what --fail-on lists: " + strings.Join(found, ", "))})
	}
	return problems
}

func countedActions() []string { return append(policy.Names[changes.Action](), restartAction) }

// countActions has a count for every action, also for those that do not occur.
func countActions(planned []plannedChange) map[string]int {
	counts := map[string]int{}
	for _, action := range countedActions() {
		counts[action] = 0
	}
	for _, change := range planned {
		counts[string(change.Action)]++
		if change.RestartsPods != changes.No {
			counts[restartAction]++
		}
	}
	return counts
}
