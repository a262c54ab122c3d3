package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
)

// selectorHelp says how status and delete are told what they are about.
const selectorHelp = `

It needs no composition. Name an instance as KIND/NAME or KIND.GROUP/NAME, by its
import id, or by its manifest. Name a composition as composition/NAME.`

// selector names the instance or composition that status and delete are about: by operands, or by a manifest.
type selector struct {
	app      *app
	manifest string
	timeout  time.Duration
}

func newSelector(a *app, cmd *cobra.Command, defaultTimeout time.Duration) *selector {
	s := &selector{app: a}
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(2), completeOwners(a.connector)
	addManifestFlag(cmd, &s.manifest)
	addTimeoutFlag(cmd, &s.timeout, defaultTimeout)
	return s
}

// run looks up what is named, and calls use with it and with the lookup's diagnostics.
// If the state is not Found, its Owner is what was looked for.
func (s *selector) run(use func(context.Context, k8sops.State, diag.List) diag.List) func(context.Context, []string) diag.List {
	return func(ctx context.Context, operands []string) diag.List {
		owner, problems := s.owner(operands)
		if problems.HasErrors() {
			return problems
		}
		return append(problems, s.app.withTimeout(ctx, s.timeout, func(ctx context.Context) diag.List {
			state, found := lookUp(ctx, s.app.connector, owner)
			return use(ctx, state, found)
		})...)
	}
}

// owner returns the identity as far as the user has given it.
func (s *selector) owner(operands []string) (artifact.Owner, diag.List) {
	namespace := s.app.connector.namespaceFlag
	switch {
	case (s.manifest == "") == (len(operands) == 0):
		return artifact.Owner{}, diag.List{diag.Errorf(diag.Usage, "name one instance or composition").
			Fix("Write KIND/NAME or composition/NAME, or else give a manifest with -i.")}
	case s.manifest != "":
		return input.Instance{File: s.manifest, Namespace: namespace}.Owner(s.app.files)
	}
	owner, problems := input.Owner(operands)
	if namespace != "" && owner.Namespace != "" && namespace != owner.Namespace {
		problems.Add(diag.Errorf(diag.Usage, "the id's namespace is %q, and --namespace is %q", owner.Namespace, namespace).Fix("Leave out --namespace."))
	}
	return owner, problems
}

// notFound adds the error NOT_FOUND, unless another one explains why nothing was found.
func (s *selector) notFound(owner artifact.Owner, problems diag.List) diag.List {
	if problems.HasErrors() {
		return problems
	}
	listing := "list --all-namespaces"
	if owner.IsDefinition() {
		listing = "list --compositions"
	}
	return append(problems, diag.Errorf(diag.InstanceNotFound, "%s is not deployed", owner).
		Fix("To see what is deployed, run '%s %s'.", s.app.process.programName(), listing))
}
