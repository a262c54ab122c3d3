package cli

import (
	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

func (a *app) healthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "health -f FILE", Short: "Judge objects as an apply would: ready, progressing or failed",
		Long: "Judge objects as an apply would: ready, progressing or failed. The exit code is 0 whatever the verdicts are.",
		Example: `  # See what an apply would wait for
  kubectl get certificates -o yaml | typekro health -f -

  # Get each object's health and reason as JSON
  typekro health -f objects.yaml -o json`,
	}
	files := cmd.Flags().StringArrayP("filename", "f", nil, "A `FILE` of objects with their status, as YAML or JSON. Use - for standard input. May be repeated")
	complete(cmd, "filename", completeFiles("yaml", "yml", "json"))
	cmd.Run = func(*cobra.Command, []string) {
		if objects, problems := a.files.LiveObjects("-f", *files); a.check(problems) {
			verdicts := engine.Judge(objects)
			a.answer(view.Verdicts(verdicts), map[string]any{"items": canon.OrEmpty(verdicts)})
		}
	}
	return cmd
}
