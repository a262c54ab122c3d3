package artifact

import (
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// RGDRef names a ResourceGraphDefinition.
func RGDRef(name string) Ref {
	return Ref{APIVersion: "kro.run/v1alpha1", Kind: "ResourceGraphDefinition", Name: name}
}

// ExternalGraphDigest identifies the graph of a live RGD that another tool wrote.
func ExternalGraphDigest(rgd map[string]any) string {
	digest, _ := canon.Digest("external-graph", rgd["spec"]) // what came as JSON always encodes
	return digest
}

// RunsOn reports whether a live RGD is the one that the plan was made for.
func (p *Plan) RunsOn(rgd map[string]any) bool {
	if p.ExternalGraph {
		return ExternalGraphDigest(rgd) == p.GraphDigest
	}
	return p.GraphDigest != "" && GraphDigestOf(rgd) == p.GraphDigest
}
