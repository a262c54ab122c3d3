package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// choice is a flag with a closed set of values.
type choice struct {
	value   *string
	allowed []string
}

func choiceOf(value *string, allowed ...string) *choice { return &choice{value, allowed} }

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of: %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// word is a flag whose text may not be empty. An unset variable of the shell must not pass for no flag at all.
type word struct{ value *string }

func (w word) String() string { return *w.value }
func (w word) Type() string   { return "string" }

func (w word) Set(value string) error {
	if value == "" {
		return errors.New("it is empty")
	}
	*w.value = value
	return nil
}

// single is a flag that names one file. A second is refused, and not left to replace the first unseen.
type single struct{ value *string }

func (s single) String() string { return *s.value }
func (s single) Type() string   { return "FILE" }

func (s single) Set(value string) error {
	if *s.value != "" {
		return fmt.Errorf("it takes one file, and has %q", *s.value)
	}
	return word(s).Set(value)
}

// noOperands does not quote them, as one may be a misplaced secret.
func noOperands(cmd *cobra.Command, operands []string) error {
	if len(operands) > 0 {
		return fmt.Errorf("%s takes only flags, and no operand", cmd.Name())
	}
	return nil
}

// request is the flags that say what to plan, render or deploy.
type request struct {
	// targetGiven is set once the composition is read, if a flag or a file names the target.
	targetGiven bool
	composition input.Composition
	instance    input.Instance
	secrets     input.Secrets
	side        string
	flags       *pflag.FlagSet
}

func (a *app) compositionFlags(cmd *cobra.Command) *request {
	r, flags := &request{side: string(render.Bundle), flags: cmd.Flags()}, cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&r.composition.Files, "filename", "f", nil,
		"The composition's `FILE`: an RGD, HCL, or its arguments as YAML or JSON. Use - for standard input. A further one extends it")
	flags.Var(choiceOf(&r.composition.Target, policy.Names[policy.Target]()...), "target", "Who applies the objects: direct or kro. The default is the file's, or else direct. A deploy with the other one moves the instance in place")
	flags.Var(word{&r.composition.Revision}, "revision", "The composition's revision, your `LABEL` for this version. An RGD has none of its own")
	complete(cmd, "filename", completeFiles("yaml", "yml", "json", "hcl"))
	return r
}

func manifestFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().VarP(single{file}, "instance", "i", "The instance: a manifest as KRO takes it. Use - for standard input")
	complete(cmd, "instance", completeFiles("yaml", "yml", "json"))
}

// instanceFlags adds the flags that shape an instance's plan.
func (a *app) instanceFlags(cmd *cobra.Command) *request {
	r, flags := a.compositionFlags(cmd), cmd.Flags()
	in := &r.instance
	manifestFlag(cmd, &in.File)
	flags.Var(word{&in.Name}, "name", "The instance's `NAME`. With it, no manifest is needed")
	flags.StringArrayVar(&in.Set, "set", nil, "Set a spec field, as `PATH=VALUE`. The schema gives the value its type")
	flags.StringArrayVar(&in.SetFile, "set-file", nil, "Set a spec field to the content of a file, as `PATH=FILE`")
	flags.StringVar(&in.ChartSecretsVersion, "chart-secrets-version", "", "A new `VERSION` replaces the passwords and certificates that charts generate")
	flags.StringArrayVar(&in.SecretVersions, "secret-version", nil, "The version of a sensitive input, as `NAME=VERSION`. Its value changes only with its version")
	complete(cmd, "name", cobra.NoFileCompletions)
	complete(cmd, "set", a.completeInput(r, specPaths))
	complete(cmd, "secret-version", a.completeInput(r, sensitiveInputs))
	return r
}

// artifactFlags adds to instanceFlags those that a compiler reads.
func (a *app) artifactFlags(cmd *cobra.Command) *request {
	r := a.instanceFlags(cmd)
	cmd.Flags().StringArrayVar(&r.instance.Artifacts, "artifact", nil, "An output of an artifact input, as `INPUT.OUTPUT=VALUE`")
	complete(cmd, "artifact", a.completeInput(r, artifactOutputs))
	return r
}

// bundleFlags adds to artifactFlags those that it takes to produce objects.
func (a *app) bundleFlags(cmd *cobra.Command) *request {
	r, flags := a.artifactFlags(cmd), cmd.Flags()
	flags.StringArrayVar(&r.secrets.Files, "secret-file", nil, "Read a sensitive input from a file, as `NAME=FILE`. Use NAME=- for standard input")
	flags.StringArrayVar(&r.secrets.Variables, "secret-env", nil, "Read a sensitive input from the environment, as `NAME=VARIABLE`")
	flags.Var(choiceOf(&r.side, policy.Names[render.Side]()...), "side", "Which side: definition (prerequisites and the RGD), instance, or bundle for both")
	complete(cmd, "secret-file", a.completeInput(r, sensitiveInputs))
	complete(cmd, "secret-env", a.completeInput(r, sensitiveInputs))
	return r
}

// idleFlags lists the flags that were given for an instance, if only the composition's shared objects are asked for.
func (r *request) idleFlags() []string {
	var idle []string
	for _, name := range []string{"instance", "name", "set", "set-file", "secret-version", "chart-secrets-version", "artifact", "secret-file", "secret-env", "apply-override"} {
		if r.side == string(render.DefinitionSide) && r.flags.Changed(name) {
			idle = append(idle, "--"+name)
		}
	}
	return idle
}

func (r *request) applyFlags(flags *pflag.FlagSet) {
	r.instance.Apply = input.Apply{}
	for _, option := range []struct {
		key, usage string
		values     []string
	}{
		{"strategy", "How objects are written", policy.Names[policy.ApplyStrategy]()},
		{"patch_type", "The patch that create-or-patch sends", policy.Names[policy.PatchType]()},
		{"existing_resource", "What to do about an object that exists and is not managed from here", policy.Names[policy.ExistingResource]()},
		{"immutable_field_policy", "What to do when a field cannot change in place", policy.Names[policy.ImmutableFieldPolicy]()},
		{"field_conflict_policy", "What server-side-apply does about another manager's field", policy.Names[policy.FieldConflictPolicy]()},
	} {
		value := new(string)
		r.instance.Apply[option.key] = value
		flags.Var(choiceOf(value, option.values...), input.FlagName(option.key), option.usage+": "+strings.Join(option.values, ", "))
	}
	manager := new(string)
	r.instance.Apply["field_manager"] = manager
	flags.Var(word{manager}, "field-manager", "The `NAME` under which fields are written. The default is "+policy.DefaultFieldManager)
	flags.StringArrayVar(&r.instance.ApplyOverrides, "apply-override", nil, "An apply option for one resource, as `ID.KEY=VALUE`: job.immutable_field_policy=recreate")
}
