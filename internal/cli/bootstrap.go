package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// runtimeFlags are the arguments of the runtime bootstrap.
type runtimeFlags struct {
	arguments    map[string]*string
	manifestFile string
	limit        *timeLimit
}

func newRuntimeFlags(cmd *cobra.Command, limit time.Duration) *runtimeFlags {
	f, flags := &runtimeFlags{arguments: map[string]*string{}}, cmd.Flags()
	flags.SortFlags = false
	for _, argument := range [][2]string{
		{bootstrap.NamespaceArgument, "Flux's namespace. The default is " + bootstrap.DefaultNamespace},
		{bootstrap.KROVersionArgument, "The exact version of KRO's chart. The default is " + bootstrap.DefaultKROVersion},
		{bootstrap.RepositoryArgument, "A Helm repository with KRO's chart, such as a mirror. The default is " + bootstrap.DefaultRepository},
		{bootstrap.RBACArgument, "The RBAC permissions with which Flux applies objects: cluster-admin, the default, or scoped"},
		{bootstrap.ClusterRoleArgument, "A ClusterRole of your own to bind Flux to"},
		{bootstrap.InstallationArgument, "managed, the default, installs Flux, and external uses the one that is there"},
		{bootstrap.FluxVersionArgument, "The exact release of Flux. The default is " + bootstrap.DefaultFluxVersion},
		{bootstrap.URLArgument, "Where to download Flux's manifest from, instead of its release"},
		{bootstrap.ChecksumArgument, "The SHA-256 that Flux's manifest must have"},
	} {
		name, shorthand := argument[0], ""
		if name == bootstrap.NamespaceArgument {
			shorthand = "n"
		}
		f.arguments[name] = flags.StringP(input.FlagName(name), shorthand, "", argument[1])
	}
	flags.Var(single{&f.manifestFile}, input.FlagName(bootstrap.ManifestArgument), "Flux's install manifest, so that nothing is downloaded. Use - for standard input")
	f.limit = timeoutFlag(cmd, limit)
	return f
}

type (
	// guardSource gives the guard's API version, or "" for no guard.
	guardSource func(context.Context) (string, diag.List)
	// runtimeAction is what a command does with the runtime.
	runtimeAction func(context.Context, *bootstrap.Options, *engine.Bootstrap)
)

// runtimeCommand makes a command that prepares the runtime from its flags, and then acts.
func (a *app) runtimeCommand(cmd *cobra.Command, limit time.Duration, resolve guardSource, act runtimeAction) *cobra.Command {
	flags := newRuntimeFlags(cmd, limit)
	cmd.Args, cmd.ValidArgsFunction = noOperands, cobra.NoFileCompletions
	cmd.Run = func(cmd *cobra.Command, _ []string) {
		options := a.readRuntimeOptions(cmd, flags)
		if a.problems.HasErrors() {
			return
		}
		ctx, end := a.begin(cmd, flags.limit)
		defer end()
		guard, problems := resolve(ctx)
		if !a.check(problems) {
			return
		}
		prepared, problems := a.engine.Bootstrap(ctx, engine.BootstrapRequest{Options: options, Host: policy.Standalone, Guard: expr.String(guard)})
		if a.check(problems) {
			act(ctx, options, prepared)
		}
	}
	return cmd
}

func (a *app) readRuntimeOptions(cmd *cobra.Command, flags *runtimeFlags) *bootstrap.Options {
	given := map[string]*expr.Value{}
	for name, value := range flags.arguments {
		if cmd.Flags().Changed(input.FlagName(name)) {
			given[name] = expr.String(*value)
		}
	}
	var file string
	if flags.manifestFile != "" {
		name, content, problems := a.files.Source("--"+input.FlagName(bootstrap.ManifestArgument), flags.manifestFile)
		if !a.check(problems) {
			return nil
		}
		file, given[bootstrap.ManifestArgument] = name, expr.String(string(content))
	}
	options, problems := bootstrap.ReadOptions(expr.Object(given))
	if a.check(problems) {
		options.Origin.File = file
	}
	return options
}

func (a *app) guardOfCluster(ctx context.Context) (string, diag.List) {
	return a.connect().ResolveGuard(ctx, nil)
}

func (a *app) bootstrapCommand() *cobra.Command {
	var deploy deployer.Options
	cmd := a.runtimeCommand(&cobra.Command{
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
	}, changeTime, a.guardOfCluster, func(ctx context.Context, _ *bootstrap.Options, prepared *engine.Bootstrap) {
		a.deploy(ctx, deployer.Bundle{Instance: prepared.Deployment}, deploy)
	})
	cmd.Flags().BoolVar(&deploy.Wait, "wait", true, "Wait until Flux and KRO's release are ready")
	cmd.Flags().BoolVar(&deploy.Force, "force", false, "Change it although Terraform or OpenTofu manages it")
	cmd.AddCommand(a.bootstrapDiffCommand(), a.bootstrapRenderCommand())
	return cmd
}

func (a *app) bootstrapDiffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff", Short: "Show what bootstrap would change in the cluster, with the exit codes of diff"}
	return a.runtimeCommand(cmd, readTime, a.guardOfCluster, func(ctx context.Context, _ *bootstrap.Options, prepared *engine.Bootstrap) {
		a.diff(ctx, deployer.Bundle{Instance: prepared.Deployment})
	})
}

func (a *app) bootstrapRenderCommand() *cobra.Command {
	offline := func(context.Context) (string, diag.List) {
		version, pinned, problems := engine.PinnedGuard()
		if !pinned {
			problems.Add(engine.UnresolvedGuard())
		}
		return version, problems
	}
	cmd := &cobra.Command{Use: "render", Short: "Write the runtime as YAML. It has the label guard only if " + engine.PinGuardVariable + " is set"}
	return a.runtimeCommand(cmd, readTime, offline, func(_ context.Context, options *bootstrap.Options, prepared *engine.Bootstrap) {
		a.answerRendered(prepared.Composition, bootstrap.Instance(options), render.Options{})
	})
}
