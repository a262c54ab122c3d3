// Package rgd writes a graph as a KRO ResourceGraphDefinition. It never sees
// an instance, so one RGD serves every spec.
package rgd

import (
	"errors"

	"github.com/kubernetes-sigs/kro/api/v1alpha1"
	krometadata "github.com/kubernetes-sigs/kro/pkg/metadata"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	// Graph has owned_by written into its nodes.
	plan.Graph
	// Outside holds the nodes that KRO does not write, but may read.
	Outside              map[string]bool
	Inputs               []plan.Input
	AllowBreakingChanges bool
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
func Build(from Source) (Graph, diag.List) {
	source, problems := index(from).withTerraformFolded()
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
