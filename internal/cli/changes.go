package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

const (
	// markdownOutput is a value of --output that only changes takes.
	markdownOutput = "markdown"
	// restart is, to --fail-on and in the summary, one more action.
	restart = "restart"
)

// plannedChange is one change in the JSON document.
type plannedChange struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"`
	changes.Change
}

func (a *app) changesCommand() *cobra.Command {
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
	}
	actions := append(policy.Names[changes.Action](), restart)
	failOn := &choices{allowed: actions}
	cmd.Flags().VarP(choiceOf(&a.output, textOutput, markdownOutput, jsonOutput), "output", "o", "Output format: text, markdown or json")
	cmd.Flags().Var(failOn, "fail-on", "Exit with 1 if the plan will or may take this `ACTION` on any object: "+strings.Join(actions, ", "))
	complete(cmd, "fail-on", cobra.FixedCompletions(actions, cobra.ShellCompDirectiveNoFileComp))
	cmd.Run = func(_ *cobra.Command, operands []string) { a.changes(operands[0], failOn.values) }
	return cmd
}

func (a *app) changes(file string, failOn []string) {
	resources, problems := a.files.Plan(file)
	if !a.check(problems) {
		return
	}
	var review view.Review
	all, summary := []plannedChange{}, map[string]int{restart: 0}
	for _, action := range policy.Names[changes.Action]() {
		summary[action] = 0
	}
	for _, resource := range resources {
		for _, change := range resource.Changes {
			review, all = append(review, view.Planned{Address: resource.Address, Change: change}), append(all, plannedChange{resource.Address, resource.ID, change})
			if summary[string(change.Action)]++; change.RestartsPods != changes.No {
				summary[restart]++
			}
		}
	}
	if a.answer(review.Text(), map[string]any{"changes": all, "summary": summary}); a.output == markdownOutput {
		a.out.Document(review.Markdown())
	}
	if found := slices.DeleteFunc(failOn, func(action string) bool { return summary[action] == 0 }); len(found) > 0 {
		a.differs = true
		a.errOut.Print(terminal.Line{terminal.Red.Of("The plan has what --fail-on lists: " + strings.Join(found, ", "))})
	}
}

// choices is a flag that takes several values of a closed set, repeated or between commas.
type choices struct{ values, allowed []string }

func (c *choices) String() string { return strings.Join(c.values, ",") }
func (c *choices) Type() string   { return "strings" }

func (c *choices) Set(text string) error {
	for value := range strings.SplitSeq(text, ",") {
		if err := choiceOf(new(string), c.allowed...).Set(value); err != nil {
			return err
		}
		if !slices.Contains(c.values, value) {
			c.values = append(c.values, value)
		}
	}
	return nil
}
