package input

import (
	"cmp"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// Instance is the flags that give an instance.
type Instance struct {
	File, Name, Namespace string
	// DefaultNamespace is for a namespaced instance that is given none.
	DefaultNamespace    string
	ChartSecretsVersion string
	// These hold one KEY=VALUE for each use of their flag.
	Set, SetFile, SecretVersions, Artifacts, ApplyOverrides []string
	Apply                                                   Apply
}

// Arguments returns the arguments of an instance of c, or nil after an error.
func (in Instance) Arguments(files *Files, c *plan.Composition) (*expr.Value, diag.List) {
	arguments, declared, problems := in.manifest(files)
	if problems.HasErrors() {
		return nil, problems
	}
	if id := c.Identity; in.File != "" && (declared.APIVersion != id.APIVersion || declared.Kind != id.Kind) {
		return nil, append(problems, diag.Errorf(diag.InvalidInstance, "the instance is a %s of %s, and the composition defines %s of %s",
			declared.Kind, declared.APIVersion, id.Kind, id.APIVersion).At(declared.Place).Fix("Correct apiVersion and kind, or give the composition that defines them."))
	}
	if c.Identity.Scope == policy.Namespaced && arguments.Get("namespace").IsNull() {
		arguments = withFlag(arguments, "--namespace", cmp.Or(in.Namespace, in.DefaultNamespace), "namespace")
	}
	spec, found := in.spec(files, c.Schemas.Spec.OpenAPI, arguments.Get("spec"))
	problems.Add(found...)
	arguments = in.Apply.setIn(arguments.With("spec", spec))
	arguments = withFlag(arguments, "--chart-secrets-version", in.ChartSecretsVersion, "chart_secrets_version")
	for _, p := range []keyValueFlag{
		{"--secret-version", "NAME=VERSION", "secret_versions", in.SecretVersions},
		{"--artifact", "INPUT.OUTPUT=VALUE", "artifacts", in.Artifacts},
		{"--apply-override", "ID.KEY=VALUE", "apply_overrides", in.ApplyOverrides},
	} {
		arguments, found = p.setIn(arguments)
		problems.Add(found...)
	}
	if problems.HasErrors() {
		return nil, problems
	}
	return arguments, problems
}

// Owner returns the identity that the manifest and the flags give. Its namespace may be empty.
func (in Instance) Owner(files *Files) (artifact.Owner, diag.List) {
	arguments, declared, problems := in.manifest(files)
	name, isText := arguments.Get("name").Text()
	if !problems.HasErrors() && (!isText || name == "") {
		problems.Add(diag.Errorf(diag.InvalidInstance, "the instance's name must be a string that is not empty").At(arguments.Get("name").Where()))
	}
	namespace, isText := arguments.Get("namespace").Text()
	if !isText && !arguments.Get("namespace").IsNull() {
		problems.Add(diag.Errorf(diag.InvalidInstance, "the namespace must be a string").At(arguments.Get("namespace").Where()))
	}
	return artifact.Owner{APIVersion: declared.APIVersion, Kind: declared.Kind, Namespace: namespace, Name: name}, problems
}

// manifest reads the instance's file, if it has one, and gives it its name.
func (in Instance) manifest(files *Files) (*expr.Value, source.TypeMeta, diag.List) {
	if in.File == "" && in.Name == "" {
		return nil, source.TypeMeta{}, diag.List{diag.Errorf(diag.Usage, "no instance is given").Fix("Name its manifest with -i, or give --name and --set.")}
	}
	if in.File == "" {
		return withFlag(nil, "--name", in.Name, "name"), source.TypeMeta{}, nil
	}
	name, data, problems := files.Source("-i", in.File)
	if problems.HasErrors() {
		return nil, source.TypeMeta{}, problems
	}
	arguments, declared, problems := source.InstanceFile(name, data)
	switch own, isText := arguments.Get("namespace").Text(); {
	case isText && own == "":
		arguments = arguments.With("namespace", nil)
	case own != "" && in.Namespace != "" && own != in.Namespace:
		problems.Add(diag.Errorf(diag.InvalidInstance, "the manifest's namespace is %q, and --namespace is %q", own, in.Namespace).
			At(arguments.Get("namespace").Place).Fix("Remove one of them."))
	}
	return withFlag(arguments, "--name", in.Name, "name"), declared, problems
}

// keyValueFlag is a repeatable flag that sets strings inside one argument. Its form,
// such as ID.KEY=VALUE, shows whether a key has one part or two.
type keyValueFlag struct {
	flag, form, argument string
	given                []string
}

func (p keyValueFlag) setIn(arguments *expr.Value) (*expr.Value, diag.List) {
	var problems diag.List
	for _, pair := range p.given {
		key, value, _ := strings.Cut(pair, "=")
		first, second, hasTwo := strings.Cut(key, ".")
		if value == "" || first == "" || hasTwo != strings.Contains(p.form, ".") {
			problems.Add(badFlag(p.flag, "%q is not %s", pair, p.form).Fix("Give every part, with a value that is not empty."))
			continue
		}
		keys := []string{p.argument, first}
		if hasTwo {
			keys = append(keys, second)
		}
		// The parent objects get a place too, for diagnostics about the key's first part.
		for depth := 1; depth < len(keys); depth++ {
			arguments = arguments.WithPath(orObject(arguments.Get(keys[:depth]...), flagPlace(p.flag)), keys[:depth]...)
		}
		arguments = withFlag(arguments, p.flag+" "+key, value, keys...)
	}
	return arguments, problems
}

func orObject(value *expr.Value, place diag.Place) *expr.Value {
	if value.IsNull() {
		return expr.Object(nil).At(place)
	}
	return value
}
