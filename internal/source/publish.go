package source

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// publishedBodies are the only bodies that an entry from a cluster may have. None of
// them makes the reader open a file, contact a repository or run a command.
var publishedBodies = []string{"template", "external_ref", "manifests", "composition"}

// inlinedBodies are published as manifests, with the objects that were read from them.
var inlinedBodies = []string{"manifests", "files", "kustomization"}

// Publish returns self-contained arguments for a definition: starting points are merged, files are inlined, and
// expressions are CEL text. Any leaf may be unknown.
func Publish(definition *plan.Definition) (*expr.Value, diag.List) {
	p := publisher{usedKinds: map[string]bool{}}
	p.noteKinds(definition)
	return p.composition(definition), p.problems
}

type publisher struct {
	// usedKinds holds the kinds that the composition names. The CRDs of others are left out.
	usedKinds map[string]bool
	problems  diag.List
}

func (p *publisher) noteKinds(definition *plan.Definition) {
	objects := slices.Clone(definition.Prerequisites)
	for _, entry := range definition.Entries {
		objects = append(append(objects, entry.Template, entry.ExternalRef), entry.Manifests...)
		if entry.Nested != nil {
			p.noteKinds(entry.Nested.Definition)
		}
	}
	for _, object := range objects {
		kind, _ := object.Get("kind").Text()
		p.usedKinds[kind] = true
	}
}

func (p *publisher) composition(definition *plan.Definition) *expr.Value {
	arguments := edit(expressionsAsText).inArguments(definition.Arguments)
	resources := map[string]*expr.Value{}
	for _, entry := range definition.Entries {
		resources[entry.ID] = p.entry(entry, arguments.Get("resources", entry.ID))
	}
	crds := slices.DeleteFunc(slices.Clone(definition.CRDs), func(crd *expr.Value) bool {
		kind, _, _ := plan.DefinedKind(crd)
		return !p.usedKinds[kind.Kind]
	})
	arguments = arguments.With("publish", nil).With("resources", expr.Object(resources)).
		With("prerequisites", objectTexts(definition.Prerequisites)).With("crds", objectTexts(crds)).
		With("api_version", expr.String(definition.APIVersion)).With("source_yaml", presentationText(definition.KRO))
	return withoutNullKeys(arguments)
}

func (p *publisher) entry(entry plan.Entry, written *expr.Value) *expr.Value {
	written = withoutNullKeys(written)
	for _, body := range bodyKeys {
		switch {
		case written.Get(body) == nil:
		case slices.Contains(inlinedBodies, body):
			return written.With(body, nil).With("manifests", objectTexts(entry.Manifests))
		case body == "composition":
			return written.With(body, p.composition(entry.Nested.Definition))
		case !slices.Contains(publishedBodies, body):
			p.problems.Add(diag.Errorf(diag.NotPublishable, "a composition with a %s cannot be published, as what is read from a cluster may not name a command, a file or a repository", body).
				On(entry.ID, "").At(entry.Place).Fix("Move the entry to a composition that is not published, or set publish = false."))
		}
	}
	return written
}

// expressionsAsText is the inverse of scan: it writes each expression as ${...}, and escapes each literal ${.
func expressionsAsText(v *expr.Value) *expr.Value {
	return v.Map(func(leaf *expr.Value) *expr.Value {
		switch _, isText := leaf.Text(); {
		case leaf.HasUnknown():
			return expr.UnknownValue()
		case isText || leaf.IsComputed():
			return expr.String(leaf.WithHCLMarked().Interpolation())
		default:
			return leaf
		}
	})
}

// withoutNullKeys drops the arguments that are not set. A null further down may mean something, as in an aspect.
func withoutNullKeys(object *expr.Value) *expr.Value {
	return eachField(func(field *expr.Value) *expr.Value {
		if field.IsNull() {
			return nil
		}
		return field
	})(object)
}

// objectTexts writes each object as JSON, which Terraform handles far faster than a nested value.
func objectTexts(objects []*expr.Value) *expr.Value {
	texts := expr.List()
	for _, object := range objects {
		texts.Items = append(texts.Items, JSONText(object))
	}
	return texts
}

// JSONText returns a tree without expressions as canonical JSON. The text is unknown if any part is.
func JSONText(tree *expr.Value) *expr.Value {
	if tree.HasUnknown() {
		return expr.UnknownValue()
	}
	text, _ := canon.MarshalTree(tree.JSON()) // known values always encode
	return expr.String(string(text))
}

// presentationText returns an RGD with just the parts that have no argument, or nil if there are none.
func presentationText(options plan.KROOptions) *expr.Value {
	if options.Metadata == nil && options.Presentation == nil {
		return nil
	}
	// The version is required, and api_version wins over it.
	return graphDefinitionText(options.Metadata, expr.Object(nil).With("schema", options.Presentation.With("apiVersion", expr.String("v1alpha1"))))
}

func graphDefinitionText(metadata, spec *expr.Value) *expr.Value {
	return JSONText(expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(rgdAPIVersion), "kind": expr.String(rgdKind), "metadata": metadata, "spec": spec,
	}))
}
