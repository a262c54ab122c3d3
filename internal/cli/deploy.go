package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/hook"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

type deployCommand struct {
	app        *app
	request    *request
	timeout    time.Duration
	options    deployer.Options
	allowHooks bool
}

func newDeployCommand(a *app) *cobra.Command {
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
	c, flags := &deployCommand{app: a, request: addBundleFlags(cmd)}, cmd.Flags()
	flags.BoolVar(&c.options.Wait, "wait", true, "Wait until everything is ready")
	addTimeoutFlag(cmd, &c.timeout, writeTimeout)
	flags.BoolVar(&c.options.Rollback, "rollback", false, "After a failure, delete the objects that this run created for the instance or composition that failed")
	flags.BoolVar(&c.options.Restore, "restore", false, "Like --rollback, and also put back the objects of the instance that this run updated")
	flags.BoolVar(&c.allowHooks, "allow-hooks", false, "Let the composition's hooks run their commands on this machine")
	flags.BoolVar(&c.options.Force, "force", false, "Change it although Terraform or OpenTofu manages it")
	addApplyFlags(cmd, &c.request.instance)
	cmd.Run = a.action(c.run)
	return cmd
}

func (c *deployCommand) run(ctx context.Context, _ []string) diag.List {
	bundle, problems := c.request.loadBundle(c.app)
	if problems.HasErrors() {
		return problems
	}
	options := c.options
	if c.allowHooks {
		options.Hooks = &hook.Runner{Environment: c.hookEnvironment()}
	}
	return append(problems, c.app.withTimeout(ctx, c.timeout, func(ctx context.Context) diag.List {
		return deploy(ctx, c.app, bundle, options)
	})...)
}

// hookEnvironment is our own without the secrets, which a hook's output would
// show unmasked, and with what a hook needs to reach the same cluster.
func (c *deployCommand) hookEnvironment() []string {
	secrets, settings := c.request.secrets.VariableNames(), c.app.connector.settings
	environment := slices.DeleteFunc(slices.Clone(c.app.process.Environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(secrets, name)
	})
	if settings.ConfigPath != "" {
		environment = append(environment, "KUBECONFIG="+settings.ConfigPath)
	}
	return append(environment, "TYPEKRO_CONTEXT="+settings.ConfigContext)
}

// deploy applies a bundle, and prints its progress and its outcome.
func deploy(ctx context.Context, a *app, bundle deployer.Bundle, options deployer.Options) diag.List {
	// Connect first: a credential plugin may prompt the user, and progress would draw over that.
	_, problems := a.connector.cluster().Locate(ctx)
	if problems.HasErrors() {
		return problems
	}
	progress := a.printer.progress()
	options.Progress = progress.Event
	if options.Hooks != nil {
		options.Hooks.Output = progress.Output
	}
	outcomes, problems := deployer.Deploy(ctx, a.connector.cluster(), bundle, options)

	var lines []terminal.Line
	fields := jsonFields{"steps": progress.Finish(!problems.HasErrors())}
	for _, outcome := range outcomes {
		lines = append(lines, view.Outcome(outcome)...)
		if outcome.Owner.IsDefinition() {
			fields["definition"] = outcome
		} else {
			fields["instance"] = outcome
		}
	}
	a.printer.result(lines, fields)
	return problems
}
