package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

type renderCommand struct {
	app            *app
	request        *request
	allowPlaintext bool
}

func newRenderCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "render -f COMPOSITION [-i INSTANCE]", Short: "Write YAML for kubectl or GitOps",
		Example: `  # Write the objects themselves
  typekro render -f web.yaml -i shop.yaml

  # Write only the ResourceGraphDefinition, for KRO
  typekro render -f web.yaml --target kro --side definition`,
	}
	c := &renderCommand{app: a, request: addBundleFlags(cmd)}
	cmd.Flags().BoolVar(&c.allowPlaintext, "allow-plaintext-secrets", false, "Write the values of the sensitive inputs into the YAML")
	cmd.Run = a.action(c.run)
	return cmd
}

func (c *renderCommand) run(context.Context, []string) diag.List {
	r := c.request
	if r.secrets.Given() && !c.allowPlaintext {
		return diag.List{diag.Errorf(diag.Usage, "secrets are given, but may not be written").Fix("Leave them out, or give --allow-plaintext-secrets.")}
	}
	composition, problems := r.loadComposition(c.app.files)
	if problems.HasErrors() {
		return problems
	}
	options := render.Options{Side: r.side, AllowPlaintextSecrets: c.allowPlaintext}
	var arguments *expr.Value
	if r.side != render.DefinitionSide {
		var found diag.List
		arguments, found = r.instanceArguments(c.app, composition, "")
		problems.Add(found...)
		options.Secrets, found = r.secretValues(c.app, composition)
		problems.Add(found...)
	}
	if problems.HasErrors() {
		return problems
	}
	return append(problems, printYAML(c.app.printer, composition, arguments, options)...)
}

func printYAML(p *printer, c *engine.Composition, arguments *expr.Value, options render.Options) diag.List {
	text, _, problems := engine.Render(c, arguments, options)
	if !problems.HasErrors() {
		p.rawResult(text, jsonFields{"yaml": text})
	}
	return problems
}
