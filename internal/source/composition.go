// Package source reads compositions and instances from Terraform's arguments
// and from files, keeping the place of everything. It alone looks for ${ in strings.
//
// A composition goes through three steps. Its starting point, if it has one,
// becomes a tree of arguments; the other arguments are merged over that; and
// the merged tree is decoded.
package source

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Composition reads the arguments of a composition: a tree of literals and
// unknown values, in which a null counts as absent. The Definition is never
// nil, and is worth capturing even after errors, to find the other problems.
func Composition(arguments *expr.Value) (*plan.Definition, diag.List) {
	return CompositionWithFiles(arguments, noFiles{})
}

// CompositionWithFiles is Composition, for arguments that may name files.
func CompositionWithFiles(arguments *expr.Value, files Files) (*plan.Definition, diag.List) {
	d := decoder{files: files}
	definition := d.composition(d.argument("the composition", arguments))
	definition.SecretLines = d.secretLines
	return definition, d.problems.WithoutLines(d.secretLines).Distinct()
}

func (d *decoder) composition(a argument) *plan.Definition {
	if !a.given() {
		d.report(a.errorf("is null").Fix("Give a typekro_composition, or an object with its arguments."))
	}
	d.findHCLTypes(a)
	definition := d.definition(d.expand(a, 0))
	if d.nesting == 0 && definition.Target == policy.KRO {
		definition.KRO.ExternalDigest = externalDigest(a)
	}
	return definition
}

// nested reads a composition within this one. What it skips also counts as skipped here.
func (d *decoder) nested(a argument) *plan.Definition {
	inner := &decoder{files: d.files, nesting: d.nesting + 1, findingTypes: d.findingTypes, publishing: d.publishing, budget: d.budget}
	if inner.nesting > plan.MaxNesting {
		d.report(nestedTooDeeply(a))
		return nil
	}
	a.decoder = inner
	definition := inner.composition(a)
	d.problems.Add(inner.problems...)
	d.secretLines = append(d.secretLines, inner.secretLines...)
	d.skipped, d.budget = d.skipped+inner.skipped, inner.budget
	return definition
}

func nestedTooDeeply(a argument) diag.Diagnostic {
	return diag.Errorf(diag.LimitExceeded, "compositions nest or extend each other deeper than the limit of %d", plan.MaxNesting).
		At(a.place).Fix("Join some of them into one.")
}

// definition decodes a merged tree, in which expressions are already parsed.
func (d *decoder) definition(l layer) *plan.Definition {
	a := d.argument("the composition", l.arguments)
	if a.hasKeys(compositionKeys.Names()) && !l.incomplete {
		a.require("name", "kind")
	}
	publish := a.get("publish").boolean(false)
	d.publishing = d.publishing || publish
	definition := &plan.Definition{
		Name:               a.get("name").nonEmptyText(),
		Kind:               a.get("kind").nonEmptyText(),
		APIVersion:         cmp.Or(a.get("api_version").nonEmptyText(), plan.DefaultAPIVersion),
		Scope:              cmp.Or(a.get("scope").scope(), policy.Namespaced),
		Revision:           a.get("revision").nonEmptyText(),
		Target:             cmp.Or(enum[policy.Target](a.get("target")), policy.Direct),
		Schema:             schemaOf(a.get("schema"), l),
		Types:              schemaOf(a.get("types"), l),
		Status:             a.get("status").object(),
		StatusModes:        statusModes(a.get("status_modes")),
		Entries:            entries(a.get("resources"), l.incomplete),
		Inputs:             inputs(a.get("inputs")),
		Prerequisites:      literalObjectList(a.get("prerequisites")),
		CRDs:               crds(a.get("crds")),
		AllowInlineSecrets: a.get(InlineSecretsKey).boolean(false),
		KRO:                kroOptions(a, l),
		Apply:              applyPolicy(a.get("apply"), &policy.Apply{}),
		Publish:            publish,
		Places:             map[string]diag.Place{},
	}
	definition.Aspects, definition.AspectOptions = aspects(a.get("aspects"))
	for _, key := range compositionKeys.Names() {
		definition.Places[key] = a.get(key).place
	}
	if d.publishing {
		definition.Arguments = l.arguments
	}
	definition.Partial = d.skipped > 0
	return definition
}

// schemaOf reads schema or types. The result is unknown if the starting point may add fields, so that a reference
// to one of those is not reported as a mistake.
func schemaOf(a argument, l layer) *expr.Value {
	fields := a.object()
	if a.value.IsUnknown() || l.incomplete {
		return expr.UnknownValue()
	}
	return fields
}

func kroOptions(a argument, l layer) plan.KROOptions {
	defaults := plan.DefaultKROOptions()
	return plan.KROOptions{
		HoistNamespaces:      a.get("hoist_namespaces").boolean(defaults.HoistNamespaces),
		AllowBreakingChanges: a.get("allow_breaking_changes").boolean(defaults.AllowBreakingChanges),
		GeneratedCRD:         cmp.Or(oneOf(a.get("generated_crd"), policy.Retain, policy.DeleteWhenUnused), defaults.GeneratedCRD),
		Metadata:             l.metadata,
		Presentation:         l.presentation,
	}
}

func statusModes(a argument) []plan.StatusMode {
	var modes []plan.StatusMode
	for _, field := range a.fields() {
		mode := plan.StatusMode{Path: field.pathOf(field.name), Mode: enum[plan.ProjectionMode](field), Place: field.place}
		if mode.Path != nil && mode.Mode != "" {
			modes = append(modes, mode)
		}
	}
	return modes
}
