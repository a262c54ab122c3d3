package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// identityHelp says how status and delete are told what they are about.
const identityHelp = `

It needs no composition. Name an instance as KIND/NAME or KIND.GROUP/NAME, by its
import id, or by its manifest. Name a composition as composition/NAME.`

// subject is the instance or composition that a command is about.
type subject struct {
	manifest input.Instance
	// owner is as the user has named it.
	owner artifact.Owner
}

func (a *app) subjectFlags(cmd *cobra.Command) *subject {
	s := &subject{}
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(2), a.completeOwners
	manifestFlag(cmd, &s.manifest.File)
	return s
}

func (a *app) readSubject(s *subject, operands []string) bool {
	var problems diag.List
	switch given := a.connection.namespace; {
	case (s.manifest.File == "") == (len(operands) == 0):
		problems.Add(diag.Errorf(diag.Usage, "name one instance or composition").Fix("Write KIND/NAME or composition/NAME, or else give a manifest with -i."))
	case s.manifest.File != "":
		s.manifest.Namespace = given
		s.owner, problems = s.manifest.Owner(&a.files)
	default:
		if s.owner, problems = input.Owner(operands); given != "" && s.owner.Namespace != "" && given != s.owner.Namespace {
			problems.Add(diag.Errorf(diag.Usage, "the id's namespace is %q, and --namespace is %q", s.owner.Namespace, given).Fix("Leave out --namespace."))
		}
	}
	return a.check(problems)
}

// find looks the subject up. It is not Found after an error.
func (a *app) find(ctx context.Context, s *subject) k8sops.State {
	namespace := a.namespace()
	if a.problems.HasErrors() {
		return k8sops.State{}
	}
	state, problems := lookUp(ctx, a.connect(), s.owner, namespace)
	a.check(problems)
	s.owner = state.Owner
	return state
}

func (a *app) notFound(owner artifact.Owner) {
	listing := "list --all-namespaces"
	if owner.IsDefinition() {
		listing = "list --compositions"
	}
	if !a.problems.HasErrors() {
		a.problems.Add(diag.Errorf(diag.InstanceNotFound, "%s is not deployed", owner).Fix("See what is with '%s %s'.", a.name, listing))
	}
}

// listed is a State in JSON, with the id by which Terraform imports it.
type listed struct {
	ID string `json:"id"`
	k8sops.State
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status KIND/NAME", Short: "Show an instance's objects, drift and status", SuggestFor: []string{"describe", "show"},
		Long: "Show an instance's objects, drift and status, whichever host manages it." + identityHelp,
		Example: `  # Show an instance
  typekro status web/shop

  # Get the status of the instance of a manifest, as JSON
  typekro status -i shop.yaml -o json`,
	}
	s, limit := a.subjectFlags(cmd), timeoutFlag(cmd, readTime)
	cmd.Run = func(cmd *cobra.Command, operands []string) {
		if !a.readSubject(s, operands) {
			return
		}
		ctx, end := a.begin(cmd, limit)
		defer end()
		state := a.find(ctx, s)
		if state.Found {
			var problems diag.List
			state, problems = a.connect().Refresh(ctx, s.owner, k8sops.Caller{Host: policy.Standalone})
			a.check(problems)
		}
		if !state.Found {
			a.notFound(s.owner)
			return
		}
		a.answer(view.State(state), map[string]any{"item": listed{state.Owner.ID(), state}})
	}
	return cmd
}

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [KIND]", Aliases: []string{"ls"}, Short: "List the instances of either host", SuggestFor: []string{"get"},
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Example: `  # List the instances in the current namespace
  typekro list

  # List the instances of one kind everywhere
  typekro list web --all-namespaces

  # List the definition sides
  typekro list --compositions`,
	}
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "List the instances in all namespaces, and those of cluster scope")
	compositions := cmd.Flags().Bool("compositions", false, "List the definition sides, and not the instances")
	limit := timeoutFlag(cmd, readTime)
	cmd.Run = func(cmd *cobra.Command, operands []string) {
		var filter k8sops.Filter
		var group string
		if len(operands) > 0 {
			if strings.Contains(operands[0], "/") {
				a.problems.Add(diag.Errorf(diag.Usage, "list takes a kind, and no name").Fix("Write KIND or KIND.GROUP. To see one instance, use status."))
				return
			}
			filter.Kind, group, _ = strings.Cut(operands[0], ".")
		}
		if !*everywhere && !*compositions {
			filter.Namespace = a.namespace()
		}
		if !a.problems.HasErrors() {
			ctx, end := a.begin(cmd, limit)
			defer end()
			a.list(ctx, filter, group, *compositions)
		}
	}
	return cmd
}

func (a *app) list(ctx context.Context, filter k8sops.Filter, group string, compositions bool) {
	var states []k8sops.State
	var problems diag.List
	show, none := view.Instances, "No instances found"
	if compositions {
		states, problems = a.listCompositions(ctx)
		show, none = view.Definitions, "No compositions found"
	} else {
		states, problems = a.connect().List(ctx, filter)
	}
	if !a.check(problems) {
		return
	}
	states = slices.DeleteFunc(states, func(s k8sops.State) bool {
		return filter.Kind != "" && !strings.EqualFold(filter.Kind, s.Owner.Kind) || group != "" && group != s.Owner.Ref().GroupKind().Group
	})
	items := make([]listed, len(states))
	for i, state := range states {
		items[i] = listed{state.Owner.ID(), state}
	}
	if filter.Namespace != "" {
		none += " in the namespace " + filter.Namespace
	}
	if len(states) == 0 && a.output == textOutput {
		a.errOut.Print(terminal.Text(none + "."))
		return
	}
	a.answer(show(states), map[string]any{"items": items})
}

func (a *app) deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete KIND/NAME", Short: "Delete an instance, or a composition's shared objects", SuggestFor: []string{"destroy", "remove", "uninstall"},
		Long: "Delete an instance, or a composition's shared objects, and wait until it is gone.\n" +
			"It succeeds only if the deletion is complete, and can always be run again." + identityHelp,
		Example: `  # Delete an instance
  typekro delete web/shop

  # Delete the RGD and the prerequisites, once no instance is left
  typekro delete composition/web`,
	}
	s, limit := a.subjectFlags(cmd), timeoutFlag(cmd, changeTime)
	force := cmd.Flags().Bool("force", false, "Delete it although Terraform or OpenTofu manages it")
	optional := cmd.Flags().Bool("ignore-not-found", false, "Succeed if it is not there")
	cmd.Run = func(cmd *cobra.Command, operands []string) {
		if !a.readSubject(s, operands) {
			return
		}
		ctx, end := a.begin(cmd, limit)
		defer end()
		switch state := a.find(ctx, s); {
		case state.Found:
			a.delete(ctx, state, *force)
		case *optional:
			a.answer(nil, map[string]any{"deletion": nil})
		default:
			a.notFound(s.owner)
		}
	}
	return cmd
}

func (a *app) delete(ctx context.Context, state k8sops.State, force bool) {
	progress := a.progress()
	progress.Expect(state.Objects)
	caller := k8sops.Caller{Host: policy.Standalone, Override: force}
	result, problems := a.connect().Delete(ctx, state.Owner, k8sops.DeleteOptions{Caller: caller, Progress: progress.Event})
	progress.Finish(a.check(problems))
	a.answer(view.Deletion(result), map[string]any{"deletion": result})
}
