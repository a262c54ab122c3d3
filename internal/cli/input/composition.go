package input

import (
	"cmp"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// Composition is the flags that give a composition.
type Composition struct {
	// Files has the composition, and then the files that extend it, in turn.
	Files            []string
	Target, Revision string
	// Apply overrides the apply policy of the composition's shared objects.
	Apply Apply
}

// Arguments returns the composition's arguments, or nil after an error.
func (c Composition) Arguments(files *Files) (*expr.Value, diag.List) {
	if len(c.Files) == 0 {
		return nil, diag.List{diag.Errorf(diag.Usage, "no composition is given").Fix("Name its file with -f, or use -f - for standard input.")}
	}
	var arguments *expr.Value
	var problems diag.List
	for _, path := range c.Files {
		var found diag.List
		arguments, found = extend(arguments, files, path)
		problems.Add(found...)
		if problems.HasErrors() {
			return nil, problems
		}
	}
	arguments = withFlag(arguments, "--target", c.Target, "target")
	arguments = withFlag(arguments, "--revision", c.Revision, "revision")
	return c.Apply.setIn(arguments), problems
}

// GivesTarget reports whether a composition's arguments name the target, or those that they extend do.
func GivesTarget(arguments *expr.Value) bool {
	return arguments != nil && (arguments.Get("target") != nil || GivesTarget(arguments.Get("extends")))
}

// extend reads a file, and makes base, if there is one, its starting point.
func extend(base *expr.Value, files *Files, path string) (*expr.Value, diag.List) {
	name, data, problems := files.Source("-f", path)
	if problems.HasErrors() {
		return nil, problems
	}
	arguments, problems := source.CompositionFile(name, data)
	if base == nil || problems.HasErrors() {
		return arguments, problems
	}
	if cmp.Or(arguments.Get("source_file"), arguments.Get("source_yaml"), arguments.Get("source_hcl"), arguments.Get("extends")) != nil {
		problems.Add(badFlag("-f", "%s cannot extend the file before it", name).
			Fix("A later -f holds arguments as YAML or JSON, such as aspects, and no starting point. Give an instance with -i."))
	}
	return arguments.With("extends", base), problems
}

// Apply holds the flags of an apply policy, by the key that each sets.
type Apply map[string]*string

// FlagName returns the flag for an argument's key.
func FlagName(key string) string { return strings.ReplaceAll(key, "_", "-") }

func (a Apply) setIn(arguments *expr.Value) *expr.Value {
	for key, value := range a {
		arguments = withFlag(arguments, "--"+FlagName(key), *value, "apply", key)
	}
	return arguments
}

// withFlag sets an argument to the value of a flag, if that was given.
func withFlag(arguments *expr.Value, flag, value string, keys ...string) *expr.Value {
	if value == "" {
		return arguments
	}
	return arguments.WithPath(expr.String(value).At(flagPlace(flag)), keys...)
}
