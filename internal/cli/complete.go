package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
)

// completionTimeout is how long a shell may be kept waiting for the cluster.
const completionTimeout = 3 * time.Second

func complete(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, f); err != nil {
		panic(err) // The flag's name is a constant of ours.
	}
}

// addCompletionCommand adds cobra's, changed to fail if no shell is named. Cobra's own would succeed, and write its help in place of the script.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"})
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		return errors.New("name one of these shells: bash, zsh, fish, powershell")
	}
}

func completeFiles(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func completeChoices(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(*choice); ok {
			complete(cmd, flag.Name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

// matching returns the words that start as typed, without any that is not safe to show.
func matching(words []string, typed string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) || terminal.Safe(word) != word })
}

// completeKeys completes the KEY= of a flag from the composition that -f names.
func completeKeys(r *request, keys func(*plan.Composition) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		if strings.Contains(typed, "=") || slices.Contains(r.composition.Files, "-") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		var words []string
		c, _ := r.loadComposition(&input.Files{}) // A completion cannot show errors.
		if c != nil {
			for _, key := range keys(c.Composition) {
				words = append(words, key+"=")
			}
		}
		return matching(words, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

func specPaths(c *plan.Composition) []string {
	var paths []string
	specschema.Walk(c.Schemas.Spec.OpenAPI, func(path expr.Path, _ *extv1.JSONSchemaProps) {
		if len(path) > 0 && !slices.Contains(path, expr.Step{Kind: expr.EachStep}) {
			paths = append(paths, path.String())
		}
	})
	return paths
}

func sensitiveInputs(c *plan.Composition) []string {
	return plan.InputNames(c.Inputs, plan.SensitiveInput)
}

func artifactOutputs(c *plan.Composition) []string {
	var keys []string
	for _, in := range c.Inputs {
		if in.Requirement != nil {
			for _, output := range in.Requirement.Outputs {
				keys = append(keys, in.Name+"."+output)
			}
		}
	}
	return keys
}

// completeOwners completes KIND/NAME from the cluster.
func completeOwners(c *connector) cobra.CompletionFunc {
	return func(cmd *cobra.Command, operands []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(operands) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		// A completion cannot show errors.
		namespace, _ := c.namespace()
		instances, _ := instancesVisibleFrom(ctx, c.cluster(), namespace)
		compositions, _ := listCompositions(ctx, c)
		var words []string
		for _, instance := range instances {
			words = append(words, strings.ToLower(instance.Owner.Kind)+"/"+instance.Owner.Name)
		}
		for _, composition := range compositions {
			words = append(words, "composition/"+composition.Owner.Composition)
		}
		return matching(words, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeContexts(c *connector) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath, rules.MigrationRules = c.settings.ConfigPath, nil
		config, err := rules.Load()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return matching(slices.Sorted(maps.Keys(config.Contexts)), typed), cobra.ShellCompDirectiveNoFileComp
	}
}
