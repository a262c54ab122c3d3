package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// These commands print the documents that the provider's functions of the same names return.

func newInspectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect -f COMPOSITION", Short: "Check a composition, and show what it takes, makes and gives",
		Example: `  # See the fields of the spec, the inputs and the nodes
  typekro inspect -f web.yaml

  # Get the document that provider::typekro::inspect gives
  typekro inspect -f web.yaml -o json`,
	}
	r := addCompositionFlags(cmd)
	cmd.Run = a.action(func(context.Context, []string) diag.List {
		c, problems := r.loadComposition(a.files)
		document, found := engine.Inspect(c)
		problems.Add(found...)
		if !problems.HasErrors() {
			a.printer.documentResult(view.Composition(c.Composition), document)
		}
		return problems
	})
	return cmd
}

func newGraphCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "graph -f COMPOSITION", Short: "Write a Mermaid diagram of a composition's nodes and edges",
		Example: `  typekro graph -f web.yaml`,
	}
	r := addCompositionFlags(cmd)
	cmd.Run = a.action(func(context.Context, []string) diag.List {
		c, problems := r.loadComposition(a.files)
		if !problems.HasErrors() {
			text := engine.Graph(c)
			a.printer.result(terminal.Paragraph("", text), jsonFields{"mermaid": text})
		}
		return problems
	})
	return cmd
}

func newPlanCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan -f COMPOSITION -i INSTANCE", Short: "Check an instance, and show its desired state for any target",
		Long: "Check an instance, and show its desired state for any target. To compare it with a cluster, use diff.",
		Example: `  # See the spec with its defaults, and the digests
  typekro plan -f web.yaml -i shop.yaml

  # Get the document that provider::typekro::plan gives
  typekro plan -f web.yaml --name shop --set image=nginx:1.27 -o json`,
	}
	c := documentCommand[*plan.Plan]{app: a, request: addInstanceFlags(cmd), produce: engine.Plan, decode: plan.DecodePlan, show: view.Plan}
	cmd.Run = a.action(c.run)
	return cmd
}

func newCompileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "compile -f COMPOSITION -i INSTANCE", Short: "Show the steps that deploy an instance on its target",
		Example: `  # See the steps for KRO
  typekro compile -f web.yaml -i shop.yaml --target kro

  # Get the document that provider::typekro::compile gives
  typekro compile -f web.yaml -i shop.yaml -o json`,
	}
	c := documentCommand[*artifact.Plan]{app: a, request: addArtifactFlags(cmd), produce: engine.Compile, decode: artifact.DecodePlan, show: view.Artifacts}
	addApplyFlags(cmd, &c.request.instance)
	cmd.Run = a.action(c.run)
	return cmd
}

// documentCommand prints a JSON document of an instance, or a view of the T that it decodes to.
type documentCommand[T any] struct {
	app     *app
	request *request
	produce func(*engine.Composition, *expr.Value) (string, diag.List)
	decode  func([]byte) (T, error)
	show    func(T) []terminal.Line
}

func (c documentCommand[T]) run(context.Context, []string) diag.List {
	composition, problems := c.request.loadComposition(c.app.files)
	if problems.HasErrors() {
		return problems
	}
	arguments, found := c.request.instanceArguments(c.app, composition, "")
	problems.Add(found...)
	if problems.HasErrors() {
		return problems
	}
	document, found := c.produce(composition, arguments)
	problems.Add(found...)
	if problems.HasErrors() {
		return problems
	}
	decoded, err := c.decode([]byte(document))
	if err != nil {
		return append(problems, diag.From(err, diag.InvalidDocument)...)
	}
	c.app.printer.documentResult(c.show(decoded), document)
	return problems
}
