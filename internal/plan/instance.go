package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DefaultNamespace is that of an instance that names none.
const DefaultNamespace = "default"

// suspendAnnotation is the one key of KRO's that its users set themselves.
const suspendAnnotation = "kro.run/reconcile"

// Plan binds an instance to the composition, defaulting and validating its
// spec. It gives no Plan if there are errors. While any value is unknown the
// plan has no digests, and there is none if a chart needs that value.
func (c *Composition) Plan(in Instance) (*Plan, diag.List) {
	identity, problems := c.identify(in)
	spec, faults := c.schema.Admit(c.schema.Convert(in.Spec))
	problems.Add(faults...)
	inputs, versionsKnown, faults := c.versionInputs(in.SecretVersions)
	problems.Add(faults...)
	problems.Add(c.checkExistingSecrets(in)...)
	if problems.HasErrors() {
		return nil, problems
	}
	p := &Plan{
		Version: PlanVersion, Composition: c.Identity, Instance: identity, Spec: spec, Graph: c.Graph,
		Inputs: inputs, Durability: c.durability(), Diagnostics: c.notes, Options: c.CompilerOptions,
	}
	scope, err := p.scope()
	problems.Add(diag.From(err, diag.InvalidSchema)...)
	p.RequiredCapabilities = c.requiredCapabilities(c.Capabilities, scope)
	for _, nested := range c.nestedSpecs {
		if !anyIsFalse(nested.activation, scope) {
			problems.Add(nested.admit(nested.spec.Fold(scope))...)
		}
	}
	if c.Digest != "" && versionsKnown && !p.Object().HasUnknown() {
		p.Digests, err = p.digests(c.Digest)
		problems.Add(diag.From(err, diag.InvalidSpec)...)
	}
	if problems.HasErrors() {
		return nil, problems
	}
	if c.hasPendingCharts() {
		return c.planWithCharts(p, in)
	}
	return p, problems
}

func (c *Composition) durability() Durability {
	reasons := withoutPlaces(c.RequireRevision())
	for i := range reasons {
		reasons[i].Severity = diag.SeverityWarning
	}
	return Durability{CacheEligible: len(reasons) == 0, ProvenanceEligible: len(reasons) == 0, Reasons: reasons}
}

func (c *Composition) identify(in Instance) (InstanceIdentity, diag.List) {
	var problems diag.List
	check := func(value *expr.Value, argument, what string, validate func(string) []string) {
		text, isText := value.Text()
		faults := validate(text)
		if !isText {
			faults = []string{"it must be a string, and is " + value.TypeName()}
		}
		if len(faults) > 0 && !value.IsUnknown() {
			problems.Add(diag.Errorf(diag.InvalidInstance, "%s is not valid: %s", what, strings.Join(faults, "; ")).At(value.Where().Or(diag.Argument(argument))))
		}
	}
	identity := InstanceIdentity{Name: in.Name, Namespace: in.Namespace, Labels: orEmptyObject(in.Labels), Annotations: orEmptyObject(in.Annotations)}
	check(in.Name, "name", "the instance's name", validInstanceName)
	switch {
	case c.Identity.Scope == policy.Cluster:
		identity.Namespace = nil
		if text, given := in.Namespace.Text(); given && text != DefaultNamespace {
			problems.Add(diag.Errorf(diag.InvalidInstance, "a %s is cluster-scoped, and has no namespace", c.Identity.Kind).At(in.Namespace.Place).Fix("Remove namespace."))
		}
	case in.Namespace.IsNull():
		identity.Namespace = expr.String(DefaultNamespace)
	default:
		check(in.Namespace, "namespace", "the namespace", validation.IsDNS1123Label)
	}
	for _, field := range []struct {
		name     string
		entries  *expr.Value
		validate func(string) []string
	}{
		{"labels", identity.Labels, validation.IsValidLabelValue},
		{"annotations", identity.Annotations, func(string) []string { return nil }},
	} {
		for _, key := range field.entries.Keys() {
			value := field.entries.Get(key)
			check(expr.String(key).At(value.Place), field.name, "the key "+key, validation.IsQualifiedName)
			check(value, field.name, "the value of "+key, field.validate)
			if isReservedKey(key) && key != suspendAnnotation {
				problems.Add(reservedKey(diag.InvalidInstance, key).At(value.Place))
			}
		}
	}
	return identity, problems
}

// validInstanceName also keeps the name short enough for a label, where KRO puts it.
func validInstanceName(name string) []string {
	if len(name) > MaxIDLength {
		return []string{validation.MaxLenError(MaxIDLength)}
	}
	return validation.IsDNS1123Subdomain(name)
}

func orEmptyObject(value *expr.Value) *expr.Value {
	if value.IsNull() {
		return expr.Object(nil)
	}
	return value.WithoutNulls()
}

func (c *Composition) versionInputs(versions *expr.Value) (inputs []Input, known bool, problems diag.List) {
	sensitive := InputNames(c.Inputs, SensitiveInput)
	for _, name := range versions.Keys() {
		if !slices.Contains(sensitive, name) {
			problems.Add(diag.Errorf(diag.UnknownReference, "the composition has no sensitive input %q", name).
				At(versions.Get(name).Place).Fix("Remove the version, or declare the input.").Suggest(name, sensitive))
		}
	}
	inputs = slices.Clone(c.Inputs)
	for i, input := range inputs {
		if input.Kind != SensitiveInput {
			continue
		}
		inputs[i].Binding = input.Name
		if version := versions.Get(input.Name); !version.IsNull() && !version.HasUnknown() {
			inputs[i].Version = versionText(version)
		}
	}
	return inputs, !versions.HasUnknown(), problems
}

// versionText writes a version that is no string, such as a number, as CEL does.
func versionText(version *expr.Value) string {
	if text, isText := version.Text(); isText {
		return text
	}
	term, _ := version.Term()
	return term.String()
}
