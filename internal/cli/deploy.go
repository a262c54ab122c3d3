package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/hook"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// The default time limits. That of a change is the provider's.
const (
	changeTime = 10 * time.Minute
	readTime   = 2 * time.Minute
)

func (a *app) deployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "deploy -f COMPOSITION -i INSTANCE", Short: "Apply a composition's shared objects, and then an instance",
		SuggestFor: []string{"apply", "create", "install", "upgrade"},
		Long: `Apply a composition's shared objects, and then an instance, and wait until it is ready.

Objects that the instance no longer has are deleted. Ctrl-C stops the run and
keeps what was done; the next deploy goes on from there.`,
		Example: `  # Deploy an instance, or bring it up to date
  typekro deploy -f web.yaml -i shop.yaml

  # Deploy without a manifest
  typekro deploy -f web.yaml --name shop --set image=nginx:1.27 --set replicas=3

  # Hand an RGD and its instance to KRO
  typekro deploy -f rgd.yaml -i shop.yaml --target kro --revision 1

  # Rotate a password, which the variable DB_PASSWORD holds
  typekro deploy -f app.yaml -i shop.yaml --secret-env password=DB_PASSWORD --secret-version password=2`,
	}
	r, flags := a.bundleFlags(cmd), cmd.Flags()
	var options deployer.Options
	flags.BoolVar(&options.Wait, "wait", true, "Wait until everything is ready")
	limit := timeoutFlag(cmd, changeTime)
	flags.BoolVar(&options.Rollback, "rollback", false, "After a failure, delete the objects that this run created for the instance or composition that failed")
	flags.BoolVar(&options.Restore, "restore", false, "Like --rollback, and also put back the objects of the instance that this run updated")
	allowHooks := flags.Bool("allow-hooks", false, "Let the composition's hooks run their commands on this machine")
	flags.BoolVar(&options.Force, "force", false, "Change it although Terraform or OpenTofu manages it")
	r.applyFlags(flags)

	cmd.Run = func(cmd *cobra.Command, _ []string) {
		bundle, ok := a.loadBundle(r)
		if !ok {
			return
		}
		ctx, end := a.begin(cmd, limit)
		defer end()
		if *allowHooks {
			options.Hooks = &hook.Runner{Environment: a.hookEnvironment(r)}
		}
		a.deploy(ctx, bundle, options)
	}
	return cmd
}

func (a *app) deploy(ctx context.Context, bundle deployer.Bundle, options deployer.Options) {
	// A credential plugin may ask the user something, and progress would draw over that.
	if _, problems := a.connect().Locate(ctx); !a.check(problems) {
		return
	}
	progress := a.progress()
	if options.Progress = progress.Event; options.Hooks != nil {
		options.Hooks.Output = progress.Output
	}
	outcomes, problems := deployer.Deploy(ctx, a.connect(), bundle, options)
	a.answerDeployed(outcomes, progress.Finish(a.check(problems)))
}

func (a *app) answerDeployed(outcomes []deployer.Outcome, steps []view.Step) {
	var lines []terminal.Line
	fields := map[string]any{"steps": steps}
	for _, outcome := range outcomes {
		lines = append(lines, view.Outcome(outcome)...)
		if outcome.Owner.IsDefinition() {
			fields["definition"] = outcome
		} else {
			fields["instance"] = outcome
		}
	}
	a.answer(lines, fields)
}

// hookEnvironment is our own without the secrets, which a hook's output would
// show unmasked, and with what a hook needs to reach the same cluster.
func (a *app) hookEnvironment(r *request) []string {
	withheld := r.secrets.VariableNames()
	environment := slices.DeleteFunc(slices.Clone(a.Environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(withheld, name)
	})
	if path := a.connection.settings.ConfigPath; path != "" {
		environment = append(environment, "KUBECONFIG="+path)
	}
	return append(environment, "TYPEKRO_CONTEXT="+a.connection.settings.ConfigContext)
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff -f COMPOSITION -i INSTANCE", Short: "Show what deploy would change in the cluster",
		Long: `Show what deploy would change in the cluster. It writes nothing, and runs no hook.

The exit code is 0 if nothing would change, 1 if something would, and more after an error.`,
		Example: `  # Compare an instance with the cluster
  typekro diff -f web.yaml -i shop.yaml

  # See what another image would change
  typekro diff -f web.yaml -i shop.yaml --set image=nginx:1.28`,
	}
	r := a.bundleFlags(cmd)
	limit := timeoutFlag(cmd, readTime)
	r.applyFlags(cmd.Flags())
	cmd.Run = func(cmd *cobra.Command, _ []string) {
		bundle, ok := a.loadBundle(r)
		if !ok {
			return
		}
		ctx, end := a.begin(cmd, limit)
		defer end()
		a.diff(ctx, bundle)
	}
	return cmd
}

func (a *app) diff(ctx context.Context, bundle deployer.Bundle) {
	found, problems := deployer.Diff(ctx, a.connect(), bundle)
	a.check(problems)
	a.differs = len(found) > 0
	differences := make([]view.Difference, len(found))
	for i, change := range found {
		differences[i] = view.Difference{Change: change, Effect: changes.EffectOf(change.Live, change.Planned, change.Action == report.Recreated)}
	}
	a.answer(view.Changes(differences), map[string]any{"changes": differences})
}
