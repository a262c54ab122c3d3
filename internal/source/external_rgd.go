package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// ExternalDigestKey marks a composition that stands for an RGD which another tool manages in the cluster. It
// counts only at the top level: a composition that extends or nests such a one gets an RGD of its own.
const ExternalDigestKey = "external_rgd_digest"

// revisionLength is how many characters of the digest are used as the revision, as an RGD has none.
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

// externalDigest reads ExternalDigestKey. It refuses arguments that would change the plan but not the RGD, which
// belongs to the other tool.
func externalDigest(a argument) string {
	digest := a.get(ExternalDigestKey).nonEmptyText()
	if digest == "" {
		return ""
	}
	edits := a.givenKeys("resources", "status", "status_modes", "inputs", "aspects", "prerequisites")
	if a.get("hoist_namespaces").boolean(true) {
		edits = append(edits, "hoist_namespaces")
	}
	if len(edits) > 0 {
		a.report(a.errorf("is a %s that another tool manages, so %s cannot change it", rgdKind, diag.Quoted(edits)).
			Fix("Pass the data source as it is. To make a variant, use extends in a typekro_composition with another name and kind."))
	}
	return digest
}
