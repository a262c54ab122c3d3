package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func newBootstrapCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "bootstrap", Short: "Install or update Flux, KRO and the label guard, which the target kro needs",
		Long: `Install or update Flux, KRO and the label guard, which the target kro needs.

The flags describe the whole runtime: one that is left out goes back to its default.
The commands status and delete know the runtime as ` + engine.BootstrapOwner().ID() + `.`,
		Example: `  # Install the runtime
  typekro bootstrap

  # Install it from a file, with narrower permissions for Flux
  typekro bootstrap --flux-manifest install.yaml --rbac scoped

  # See what another version of KRO would change
  typekro bootstrap diff --kro-version 0.9.3`,
	}
	var options deployer.Options
	c := &bootstrapCommand{app: a, use: func(ctx context.Context, _ *bootstrap.Options, prepared *engine.Bootstrap) diag.List {
		return deploy(ctx, a, deployer.Bundle{Instance: prepared.Deployment}, options)
	}}
	c.attach(cmd, writeTimeout)
	cmd.Flags().BoolVar(&options.Wait, "wait", true, "Wait until Flux and KRO's release are ready")
	cmd.Flags().BoolVar(&options.Force, "force", false, "Change it although Terraform or OpenTofu manages it")
	cmd.AddCommand(newBootstrapDiffCommand(a), newBootstrapRenderCommand(a))
	return cmd
}

func newBootstrapDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff", Short: "Show what bootstrap would change in the cluster, with the exit codes of diff",
		Annotations: map[string]string{diffExitCodes: ""},
	}
	c := &bootstrapCommand{app: a, use: func(ctx context.Context, _ *bootstrap.Options, prepared *engine.Bootstrap) diag.List {
		return diff(ctx, a, deployer.Bundle{Instance: prepared.Deployment})
	}}
	c.attach(cmd, readTimeout)
	return cmd
}

func newBootstrapRenderCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "render", Short: "Write the runtime as YAML. It has the label guard only if " + engine.PinGuardVariable + " is set"}
	c := &bootstrapCommand{app: a, offline: true, use: func(_ context.Context, options *bootstrap.Options, prepared *engine.Bootstrap) diag.List {
		return printYAML(a.printer, prepared.Composition, bootstrap.Instance(options), render.Options{})
	}}
	c.attach(cmd, readTimeout)
	return cmd
}

// bootstrapCommand is bootstrap or one of its subcommands. Each prepares the runtime from the same flags, and then uses it.
type bootstrapCommand struct {
	app *app
	// offline means that no cluster is asked for the label guard's API version.
	offline bool
	use     func(context.Context, *bootstrap.Options, *engine.Bootstrap) diag.List

	flags *pflag.FlagSet
	// arguments holds the value of each flag, by the name of the resource's argument.
	arguments    map[string]*string
	manifestFile string
	timeout      time.Duration
}

// attach gives cmd the flags, and makes it run c.
func (c *bootstrapCommand) attach(cmd *cobra.Command, defaultTimeout time.Duration) {
	c.flags, c.arguments = cmd.Flags(), map[string]*string{}
	c.flags.SortFlags = false
	for _, flag := range []struct{ argument, shorthand, usage string }{
		{bootstrap.NamespaceArgument, "n", "Flux's namespace. The default is " + bootstrap.DefaultNamespace},
		{bootstrap.KROVersionArgument, "", "The exact version of KRO's chart. The default is " + bootstrap.DefaultKROVersion},
		{bootstrap.RepositoryArgument, "", "A Helm repository with KRO's chart, such as a mirror. The default is " + bootstrap.DefaultRepository},
		{bootstrap.RBACArgument, "", "The RBAC permissions with which Flux applies objects: cluster-admin, the default, or scoped"},
		{bootstrap.ClusterRoleArgument, "", "A ClusterRole of your own to bind Flux to"},
		{bootstrap.InstallationArgument, "", "managed, the default, installs Flux, and external uses the one that is there"},
		{bootstrap.FluxVersionArgument, "", "The exact release of Flux. The default is " + bootstrap.DefaultFluxVersion},
		{bootstrap.URLArgument, "", "Where to download Flux's manifest from, instead of its release"},
		{bootstrap.ChecksumArgument, "", "The SHA-256 that Flux's manifest must have"},
	} {
		c.arguments[flag.argument] = c.flags.StringP(input.FlagName(flag.argument), flag.shorthand, "", flag.usage)
	}
	c.flags.Var(singleFile{&c.manifestFile}, input.FlagName(bootstrap.ManifestArgument), "Flux's install manifest, so that nothing is downloaded. Use - for standard input")
	addTimeoutFlag(cmd, &c.timeout, defaultTimeout)
	refuseOperands(cmd)
	cmd.Run = c.app.action(c.run)
}

func (c *bootstrapCommand) run(ctx context.Context, _ []string) diag.List {
	options, problems := c.options()
	if problems.HasErrors() {
		return problems
	}
	return append(problems, c.app.withTimeout(ctx, c.timeout, func(ctx context.Context) diag.List {
		guard, problems := c.guardVersion(ctx)
		if problems.HasErrors() {
			return problems
		}
		prepared, found := new(engine.Engine).Bootstrap(ctx, engine.BootstrapRequest{Options: options, Host: policy.Standalone, Guard: expr.String(guard)})
		problems.Add(found...)
		if problems.HasErrors() {
			return problems
		}
		return append(problems, c.use(ctx, options, prepared)...)
	})...)
}

func (c *bootstrapCommand) options() (*bootstrap.Options, diag.List) {
	given := map[string]*expr.Value{}
	for name, value := range c.arguments {
		if c.flags.Changed(input.FlagName(name)) {
			given[name] = expr.String(*value)
		}
	}
	var file string
	if c.manifestFile != "" {
		name, content, problems := c.app.files.Source("--"+input.FlagName(bootstrap.ManifestArgument), c.manifestFile)
		if problems.HasErrors() {
			return nil, problems
		}
		file, given[bootstrap.ManifestArgument] = name, expr.String(string(content))
	}
	options, problems := bootstrap.ReadOptions(expr.Object(given))
	if !problems.HasErrors() {
		options.Origin.File = file
	}
	return options, problems
}

// guardVersion returns the label guard's API version, or "" for no guard.
func (c *bootstrapCommand) guardVersion(ctx context.Context) (string, diag.List) {
	if !c.offline {
		return c.app.connector.cluster().ResolveGuard(ctx, nil)
	}
	version, pinned, problems := engine.PinnedGuard()
	if !pinned {
		problems.Add(engine.UnresolvedGuard())
	}
	return version, problems
}
