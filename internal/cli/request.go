package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// request holds the flags that say what to plan, render or deploy.
type request struct {
	composition input.Composition
	instance    input.Instance
	secrets     input.Secrets
	side        render.Side
	flags       *pflag.FlagSet
}

func addCompositionFlags(cmd *cobra.Command) *request {
	r, flags := &request{side: render.Bundle, flags: cmd.Flags()}, cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&r.composition.Files, "filename", "f", nil,
		"The composition's `FILE`: an RGD, HCL, or its arguments as YAML or JSON. Use - for standard input. A further one extends it")
	flags.Var(choiceOf(&r.composition.Target, policy.Names[policy.Target]()...), "target", "Who applies the objects: direct or kro. The default is the file's, or else direct. A deploy with the other one moves the instance in place")
	flags.Var(nonEmpty{&r.composition.Revision}, "revision", "The composition's revision, your `LABEL` for this version. An RGD has none of its own")
	complete(cmd, "filename", completeFiles("yaml", "yml", "json", "hcl"))
	return r
}

func addManifestFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().VarP(singleFile{file}, "instance", "i", "The instance: a manifest as KRO takes it. Use - for standard input")
	complete(cmd, "instance", completeFiles("yaml", "yml", "json"))
}

// addInstanceFlags adds those of addCompositionFlags, and the flags that an instance's plan depends on.
func addInstanceFlags(cmd *cobra.Command) *request {
	r, flags := addCompositionFlags(cmd), cmd.Flags()
	in := &r.instance
	addManifestFlag(cmd, &in.File)
	flags.Var(nonEmpty{&in.Name}, "name", "The instance's `NAME`. With it, no manifest is needed")
	flags.StringArrayVar(&in.Set, "set", nil, "Set a spec field, as `PATH=VALUE`. The schema gives the value its type")
	flags.StringArrayVar(&in.SetFile, "set-file", nil, "Set a spec field to the content of a file, as `PATH=FILE`")
	flags.StringVar(&in.ChartSecretsVersion, "chart-secrets-version", "", "A new `VERSION` replaces the passwords and certificates that charts generate")
	flags.StringArrayVar(&in.SecretVersions, "secret-version", nil, "The version of a sensitive input, as `NAME=VERSION`. Its value changes only with its version")
	complete(cmd, "name", cobra.NoFileCompletions)
	complete(cmd, "set", completeKeys(r, specPaths))
	complete(cmd, "secret-version", completeKeys(r, sensitiveInputs))
	return r
}

// addArtifactFlags adds those of addInstanceFlags, and the flag that a compiler needs too.
func addArtifactFlags(cmd *cobra.Command) *request {
	r := addInstanceFlags(cmd)
	cmd.Flags().StringArrayVar(&r.instance.Artifacts, "artifact", nil, "An output of an artifact input, as `INPUT.OUTPUT=VALUE`")
	complete(cmd, "artifact", completeKeys(r, artifactOutputs))
	return r
}

// addBundleFlags adds those of addArtifactFlags, and the flags that it takes to produce objects.
func addBundleFlags(cmd *cobra.Command) *request {
	r, flags := addArtifactFlags(cmd), cmd.Flags()
	flags.StringArrayVar(&r.secrets.Files, "secret-file", nil, "Read a sensitive input from a file, as `NAME=FILE`. Use NAME=- for standard input")
	flags.StringArrayVar(&r.secrets.Variables, "secret-env", nil, "Read a sensitive input from the environment, as `NAME=VARIABLE`")
	flags.Var(choiceOf((*string)(&r.side), policy.Names[render.Side]()...), "side", "Which side: definition (prerequisites and the RGD), instance, or bundle for both")
	complete(cmd, "secret-file", completeKeys(r, sensitiveInputs))
	complete(cmd, "secret-env", completeKeys(r, sensitiveInputs))
	return r
}

// instanceFlagsGiven lists the flags on the command line that concern only the instance.
func (r *request) instanceFlagsGiven() []string {
	var given []string
	for _, name := range []string{"instance", "name", "set", "set-file", "secret-version", "chart-secrets-version", "artifact", "secret-file", "secret-env", "apply-override"} {
		if r.flags.Changed(name) {
			given = append(given, "--"+name)
		}
	}
	return given
}

func addApplyFlags(cmd *cobra.Command, instance *input.Instance) {
	flags := cmd.Flags()
	instance.Apply = input.Apply{}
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
		instance.Apply[option.key] = value
		flags.Var(choiceOf(value, option.values...), input.FlagName(option.key), option.usage+": "+strings.Join(option.values, ", "))
	}
	manager := new(string)
	instance.Apply["field_manager"] = manager
	flags.Var(nonEmpty{manager}, "field-manager", "The `NAME` under which fields are written. The default is "+policy.DefaultFieldManager)
	flags.StringArrayVar(&instance.ApplyOverrides, "apply-override", nil, "An apply option for one resource, as `ID.KEY=VALUE`: job.immutable_field_policy=recreate")
}
