package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// ExternalDigestKey marks a composition that stands for an RGD which another tool keeps in the cluster.
// It counts only on the value that an instance is given: what extends or nests that has an RGD of its own.
const ExternalDigestKey = "external_rgd_digest"

// revisionLength is how much of the digest stands in for a revision, which an RGD lacks.
const revisionLength = 12

// ExternalRGD returns the arguments that stand for such an RGD, from its name, its spec and that spec's digest.
func ExternalRGD(name string, spec *expr.Value, digest string) *expr.Value {
	// KRO owns these two, so they are no part of the status that an instance shows.
	for _, key := range []string{"conditions", "state"} {
		if spec.Get("schema", "status", key) != nil {
			spec = spec.WithPath(nil, "schema", "status", key)
		}
	}
	return expr.Object(map[string]*expr.Value{
		"source_yaml":      graphDefinitionText(expr.Object(nil).With("name", expr.String(name)), spec),
		"schema":           spec.Get("schema", "spec"),
		"types":            spec.Get("schema", "types"),
		"revision":         expr.String(digest[:revisionLength]),
		"target":           expr.String(string(policy.KRO)),
		"hoist_namespaces": expr.Bool(false),
		ExternalDigestKey:  expr.String(digest),
	})
}

// externalDigest reads ExternalDigestKey, and refuses the arguments that the plan would show and KRO would never see.
func externalDigest(a argument) string {
	digest := a.get(ExternalDigestKey).word()
	if digest == "" {
		return ""
	}
	edits := a.among("resources", "status", "status_modes", "inputs", "aspects", "prerequisites")
	if a.get("hoist_namespaces").boolean(true) {
		edits = append(edits, "hoist_namespaces")
	}
	if len(edits) > 0 {
		a.report(a.errorf("is a %s that another tool manages, so %s cannot change it", rgdKind, diag.Quoted(edits)).
			Fix("Pass the data source as it is. To make a variant, use extends in a typekro_composition with another name and kind."))
	}
	return digest
}
