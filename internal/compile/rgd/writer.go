package rgd

import (
	"encoding/json"
	"strings"

	"github.com/kubernetes-sigs/kro/api/v1alpha1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// writer writes the RGD once, with a given digest.
type writer struct {
	indexed
	digest *expr.Value
	// bindings says where KRO finds what is not in its own graph.
	bindings   expr.Substitution
	hasSecrets bool
	// keepsOmit leaves each implicit omit() as it is.
	keepsOmit bool
	sensitive []expr.Path
	warnings  diag.List
	// stamps is as stampedNodes gives it.
	stamps map[string][]string
}

func newWriter(source indexed, digest *expr.Value) *writer {
	w := &writer{indexed: source, digest: digest, bindings: expr.Substitution{}, stamps: source.stampedNodes()}
	for _, node := range source.Nodes {
		if inlined := inlinedSingleton(node); inlined != nil {
			w.bindings[node.ID] = inlined
		}
	}
	for _, input := range source.Inputs {
		var bound *expr.Term
		switch input.Kind {
		case plan.SensitiveInput:
			bound, w.hasSecrets = expr.Call("string", expr.Ident(artifact.SecretsVariable).Select("data", input.Name)), true
		case plan.ArtifactInput:
			bound = expr.Ident(expr.InstanceRoot).Select("spec", artifact.ReservedField, input.Name)
		case plan.OrdinaryInput:
			continue
		}
		w.bindings[expr.InputsRoot] = w.bindings[expr.InputsRoot].With(input.Name, bound.Value())
	}
	return w
}

// bound returns a value with each variable as KRO knows it.
func (w *writer) bound(value *expr.Value) *expr.Value {
	return renameVariables(value.Substitute(w.bindings), w.renamed)
}

// text writes a value as KRO reads it.
func (w *writer) text(value *expr.Value) *expr.Value {
	return w.bound(value).Map(leafText)
}

// expression writes a value as one expression, even if it is a constant or a list.
func (w *writer) expression(value *expr.Value) *expr.Value {
	term, known := w.bound(value).Term()
	if !known {
		return expr.UnknownValue()
	}
	return expr.String("${" + term.String() + "}")
}

func (w *writer) presentation(part string) *expr.Value {
	inputs := w.Requirements(policy.KRO, plan.PresentationRequirement)
	if len(inputs) == 0 {
		return nil
	}
	return inputs[0].Get(part)
}

func (w *writer) metadata() *expr.Value {
	metadata := w.presentation("metadata").With("name", expr.String(w.Identity.Name)).WithPath(w.digest, "annotations", artifact.GraphAnnotation)
	var hoisted []string
	for _, node := range w.Nodes {
		if w.Outside[node.ID] && node.Kind == plan.ResourceNode {
			hoisted = append(hoisted, node.ID)
		}
	}
	if len(hoisted) > 0 {
		metadata = metadata.WithPath(expr.String(strings.Join(hoisted, ",")), "annotations", artifact.HoistedAnnotation)
	}
	if len(w.renamed) > 0 {
		renamed, _ := json.Marshal(w.renamed) // a map of strings always encodes
		metadata = metadata.WithPath(expr.String(string(renamed)), "annotations", artifact.RenamedAnnotation)
	}
	if w.AllowBreakingChanges {
		metadata = metadata.WithPath(expr.String("true"), "annotations", v1alpha1.AllowBreakingChangesAnnotation)
	}
	return metadata
}

func (w *writer) spec() *expr.Value {
	kind := w.Identity.GroupVersionKind()
	scope := string(w.Identity.Scope)
	fields := w.Schemas.Spec.SimpleSchema
	for _, input := range w.Inputs {
		if input.Kind != plan.ArtifactInput {
			continue
		}
		for _, output := range input.Requirement.Outputs {
			fields = fields.WithPath(expr.String("string"), artifact.ReservedField, input.Name, output)
		}
	}
	if w.readsMetadata() {
		fields = fields.WithPath(expr.String("string"), artifact.ReservedField, artifact.MetadataField)
	}
	definition := w.presentation("schema").
		With("group", expr.String(kind.Group)).With("apiVersion", expr.String(kind.Version)).With("kind", expr.String(kind.Kind)).
		With("scope", expr.String(strings.ToUpper(scope[:1])+scope[1:])).
		With("spec", fields).With("types", w.Schemas.Spec.Types).With("status", w.status())
	spec := expr.Object(map[string]*expr.Value{"schema": definition})
	if resources := w.resources(); len(resources) > 0 {
		spec = spec.With("resources", expr.List(resources...))
	}
	return spec
}
