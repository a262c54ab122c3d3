package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/convert"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

func newConvertCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "convert -f FILE", Short: "Turn Kubernetes manifests into a composition in HCL",
		Long: `Turn Kubernetes manifests into a composition in HCL.

What the cluster has added to an object is left out. Each value of a Secret
becomes a sensitive input, and is not written.`,
		Example: `  # Start a composition from the manifests that you have
  typekro convert -f web.yaml > web.hcl

  # Start from what runs in a namespace
  kubectl get deployments,services,secrets -n shop -o yaml | typekro convert -f - --name shop > shop.hcl`,
	}
	var name string
	files := cmd.Flags().StringArrayP("filename", "f", nil, "A `FILE` of objects, as YAML or JSON. Use - for standard input. May be repeated")
	cmd.Flags().Var(nonEmpty{&name}, "name", "The composition's `NAME`. The default comes from the name of the first file")
	complete(cmd, "filename", completeFiles("yaml", "yml", "json"))
	complete(cmd, "name", cobra.NoFileCompletions)
	cmd.Run = a.action(func(context.Context, []string) diag.List {
		objects, problems := a.files.LiveObjects(*files)
		if problems.HasErrors() {
			return problems
		}
		result, found := convert.Composition(cmp.Or(name, convert.NameFor((*files)[0])), objects)
		if !found.HasErrors() {
			a.printer.rawResult(result.HCL, jsonFields{"hcl": result.HCL, "inputs": canon.OrEmpty(result.Inputs)})
		}
		return append(problems, found...)
	})
	return cmd
}
