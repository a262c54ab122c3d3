// Package rgd writes a graph as a KRO ResourceGraphDefinition. It never sees
// an instance, so one RGD serves every spec.
package rgd

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/kubernetes-sigs/kro/api/v1alpha1"
	krometadata "github.com/kubernetes-sigs/kro/pkg/metadata"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// MaxSize is the largest RGD that is written, in bytes of JSON. KRO copies it
// into a revision, and etcd takes little more.
const MaxSize = 1 << 20

// Source is what an RGD is made from.
type Source struct {
	Identity plan.CompositionIdentity
	*plan.Graph
	// Nodes are the graph's, with owned_by written into them.
	Nodes []plan.Node
	// Outside holds the nodes that KRO does not write, but may read.
	Outside              map[string]bool
	Inputs               []plan.Input
	AllowBreakingChanges bool

	index
}

// Graph is a finished RGD.
type Graph struct {
	// Object is literal: its expressions are text for KRO.
	Object *expr.Value
	// Digest identifies the RGD's spec. It is empty while a value is unknown.
	Digest string
	// SensitivePaths are the inline secrets.
	SensitivePaths []expr.Path
	// ReadsMetadata says that the spec has artifact.MetadataField.
	ReadsMetadata bool
}

// CRDName returns the name of the CRD that KRO makes for a kind.
func CRDName(kind schema.GroupVersionKind) string {
	return krometadata.GetResourceGraphDefinitionInstanceGVR(kind.Group, kind.Version, kind.Kind).GroupResource().String()
}

// Build writes the RGD, and refuses what KRO could not keep.
func Build(source Source) (Graph, diag.List) {
	source, problems := source.indexed().withTerraformFolded()
	problems.Add(source.refusals()...)
	// The spec holds its own digest, which is therefore taken without it. Some children
	// carry the digest, so it does not depend on how an implicit omit() is written.
	draft := newWriter(source, expr.String(""))
	draft.keepsOmit = true
	digest, err := canon.Digest("graph", draft.spec())
	stamp := expr.String(digest)
	if errors.Is(err, expr.ErrUnknown) {
		stamp = expr.UnknownValue()
	} else {
		problems.Add(diag.From(err, diag.InvalidArgument)...)
	}
	w := newWriter(source, stamp)
	object := expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(v1alpha1.GroupVersion.String()), "kind": expr.String(kinds.RGD.Kind),
		"metadata": w.metadata(), "spec": w.spec(),
	})
	if encoded, err := canon.MarshalTree(object.JSON()); err == nil && len(encoded) > MaxSize {
		problems.Add(diag.Errorf(diag.LimitExceeded, "the ResourceGraphDefinition has %d bytes, and the limit is %d", len(encoded), MaxSize).
			Fix("Move large literal objects to prerequisites, split the composition, or use %s.", policy.Direct.Setting()))
	}
	return Graph{object, digest, w.sensitive, source.readsMetadata()}, append(problems, w.warnings...)
}

type writer struct {
	Source
	digest *expr.Value
	// bindings says where KRO finds what is not in its own graph.
	bindings   expr.Substitution
	hasSecrets bool
	// keepsOmit leaves each implicit omit() as it is.
	keepsOmit bool
	sensitive []expr.Path
	warnings  diag.List
	// stamps has a key for each child that carries the pass, and for each the children that it is computed from.
	stamps map[string][]string
}

func newWriter(source Source, digest *expr.Value) *writer {
	w := &writer{Source: source, digest: digest, bindings: expr.Substitution{}, stamps: source.stampedNodes()}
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
	for _, inputs := range w.Requirements(policy.KRO, plan.PresentationRequirement) {
		return inputs.Get(part)
	}
	return nil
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

func withPath(object *expr.Value, path expr.Path, field *expr.Value) *expr.Value {
	return object.WithPath(field, keysOf(path)...)
}

func keysOf(path expr.Path) []string {
	keys := make([]string, len(path))
	for i, step := range path {
		keys[i] = step.Key
	}
	return keys
}
