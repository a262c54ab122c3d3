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
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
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
	return definition, d.problems.Distinct()
}

func (d *decoder) composition(a argument) *plan.Definition {
	if !a.given() {
		d.report(a.errorf("is null").Fix("Give a typekro_composition, or an object with its arguments."))
	}
	d.draftTypes(a)
	definition := d.definition(d.expand(a, 0))
	if d.nesting == 0 && definition.Target == policy.KRO {
		definition.KRO.ExternalDigest = externalDigest(a)
	}
	return definition
}

// nested reads a composition within this one. Its gaps are this one's too, but not the reverse.
func (d *decoder) nested(a argument) *plan.Definition {
	inner := &decoder{files: d.files, nesting: d.nesting + 1, drafting: d.drafting, publishing: d.publishing, budget: d.budget}
	if inner.nesting > plan.MaxNesting {
		d.report(nestedTooDeeply(a))
		return nil
	}
	a.decoder = inner
	definition := inner.composition(a)
	d.problems.Add(inner.problems...)
	d.gaps, d.budget = d.gaps+inner.gaps, inner.budget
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
		Name:               a.get("name").word(),
		Kind:               a.get("kind").word(),
		APIVersion:         cmp.Or(a.get("api_version").word(), plan.DefaultAPIVersion),
		Scope:              cmp.Or(a.get("scope").scope(), policy.Namespaced),
		Revision:           a.get("revision").word(),
		Target:             cmp.Or(enum[policy.Target](a.get("target")), policy.Direct),
		Schema:             schemaOf(a.get("schema"), l),
		Types:              schemaOf(a.get("types"), l),
		Status:             a.get("status").object(),
		StatusModes:        statusModes(a.get("status_modes")),
		Entries:            entries(a.get("resources"), l.incomplete),
		Inputs:             inputs(a.get("inputs")),
		Prerequisites:      prerequisites(a.get("prerequisites")),
		CRDs:               crds(a.get("crds")),
		AllowInlineSecrets: a.get("allow_inline_secrets").boolean(false),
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
	definition.Partial = d.gaps > 0
	return definition
}

// schemaOf reads schema or types. It is unknown while fields may yet be added
// to it, so that no reference to one of those is taken for a mistake.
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

func prerequisites(a argument) []*expr.Value {
	var objects []*expr.Value
	for _, item := range a.items() {
		objects = append(objects, literalObjects(item)...)
	}
	return objects
}

// literalObjects reads the Kubernetes objects of a text, or of a value.
func literalObjects(a argument) []*expr.Value {
	var found []*expr.Value
	var problems diag.List
	if text, isText := a.value.Text(); isText {
		found, _ = a.readObjects(text, a.place)
	} else if a.is(a.value.Is(expr.ObjectKind) || a.value.Is(expr.ListKind), "YAML or JSON text, or an object") {
		found, problems = document.Objects(a.data())
	}
	a.report(problems...)
	objects := []*expr.Value{}
	for _, object := range found {
		if object.IsUnknown() {
			a.gaps++
		} else {
			objects = append(objects, object)
		}
	}
	return objects
}
