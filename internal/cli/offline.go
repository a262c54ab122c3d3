package cli

import (
	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect -f COMPOSITION", Short: "Check a composition, and show what it takes, makes and gives",
		Example: `  # See the fields of the spec, the inputs and the nodes
  typekro inspect -f web.yaml

  # Get the document that provider::typekro::inspect gives
  typekro inspect -f web.yaml -o json`,
	}
	r := a.compositionFlags(cmd)
	cmd.Run = func(*cobra.Command, []string) {
		c := a.loadComposition(r)
		if document, problems := engine.Inspect(c); a.check(problems) {
			a.answerWithDocument(view.Composition(c.Composition), document)
		}
	}
	return cmd
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan -f COMPOSITION -i INSTANCE", Short: "Check an instance, and show its desired state for any target",
		Long: "Check an instance, and show its desired state for any target. To compare it with a cluster, use diff.",
		Example: `  # See the spec with its defaults, and the digests
  typekro plan -f web.yaml -i shop.yaml

  # Get the document that provider::typekro::plan gives
  typekro plan -f web.yaml --name shop --set image=nginx:1.27 -o json`,
	}
	r := a.instanceFlags(cmd)
	cmd.Run = func(*cobra.Command, []string) { showDocument(a, r, engine.Plan, plan.DecodePlan, view.Plan) }
	return cmd
}

func (a *app) compileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "compile -f COMPOSITION -i INSTANCE", Short: "Show the steps that deploy an instance on its target",
		Example: `  # See the steps for KRO
  typekro compile -f web.yaml -i shop.yaml --target kro

  # Get the document that provider::typekro::compile gives
  typekro compile -f web.yaml -i shop.yaml -o json`,
	}
	r := a.artifactFlags(cmd)
	r.applyFlags(cmd.Flags())
	cmd.Run = func(*cobra.Command, []string) {
		showDocument(a, r, engine.Compile, artifact.DecodePlan, view.Artifacts)
	}
	return cmd
}

// showDocument answers with one of the engine's documents of an instance, or with a view of it.
func showDocument[T any](
	a *app, r *request, produce func(*engine.Composition, *expr.Value) (string, diag.List),
	decode func([]byte) (T, error), show func(T) []terminal.Line,
) {
	c := a.loadComposition(r)
	arguments := a.loadInstance(r, c)
	if arguments == nil {
		return
	}
	document, problems := produce(c, arguments)
	if !a.check(problems) {
		return
	}
	if decoded, err := decode([]byte(document)); a.check(diag.From(err, diag.InvalidDocument)) {
		a.answerWithDocument(show(decoded), document)
	}
}

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "render -f COMPOSITION [-i INSTANCE]", Short: "Write YAML for kubectl or GitOps",
		Example: `  # Write the objects themselves
  typekro render -f web.yaml -i shop.yaml

  # Write only the ResourceGraphDefinition, for KRO
  typekro render -f web.yaml --target kro --side definition`,
	}
	r := a.bundleFlags(cmd)
	plaintext := cmd.Flags().Bool("allow-plaintext-secrets", false, "Write the values of the sensitive inputs into the YAML")
	cmd.Run = func(*cobra.Command, []string) { a.render(r, *plaintext) }
	return cmd
}

func (a *app) render(r *request, plaintext bool) {
	if r.secrets.Given() && !plaintext {
		a.problems.Add(diag.Errorf(diag.Usage, "secrets are given, but may not be written").Fix("Leave them out, or give --allow-plaintext-secrets."))
		return
	}
	c := a.loadComposition(r)
	options := render.Options{Side: render.Side(r.side), AllowPlaintextSecrets: plaintext}
	var arguments *expr.Value
	if c != nil && options.Side != render.DefinitionSide {
		arguments, options.Secrets = a.loadInstance(r, c), a.loadSecrets(r, c)
	}
	if !a.problems.HasErrors() {
		a.answerRendered(c, arguments, options)
	}
}

func (a *app) answerRendered(c *engine.Composition, arguments *expr.Value, options render.Options) {
	if text, _, problems := engine.Render(c, arguments, options); a.check(problems) {
		a.answerWithText(text, map[string]any{"yaml": text})
	}
}

func (a *app) graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "graph -f COMPOSITION", Short: "Write a Mermaid diagram of a composition's nodes and edges",
		Example: `  typekro graph -f web.yaml`,
	}
	r := a.compositionFlags(cmd)
	cmd.Run = func(*cobra.Command, []string) {
		if c := a.loadComposition(r); c != nil {
			text := engine.Graph(c)
			a.answer(terminal.Paragraph("", text), map[string]any{"mermaid": text})
		}
	}
	return cmd
}
