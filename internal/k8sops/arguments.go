package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// Arguments gives what an instance that was found has been given, and warns of what it cannot tell.
// They come from the inventory or, if that has none, from the custom resource.
func (e *Executor) Arguments(ctx context.Context, found State) (artifact.Arguments, diag.List) {
	arguments := found.Arguments
	for _, object := range found.Objects {
		if object.Role == artifact.RoleInstance && arguments.Values == nil {
			instance, err := e.client.Get(ctx, object.Ref)
			if err != nil {
				return arguments, report.Describe(err, "")
			}
			if instance != nil {
				rgd, _ := e.client.GetManaged(ctx, artifact.RGDRef(found.Owner.Composition)) // without it, all is withheld
				arguments = kro.ArgumentsOf(instance, rgd)
			}
		}
	}
	const remedy = "If you generate its configuration, add that by hand."
	switch {
	case arguments.Values == nil:
		return arguments, diag.List{diag.Warningf(diag.SpecUnrecorded, "the cluster has no record of the spec of %s, as its inventory is lost or from an earlier release", found.Owner).Fix(remedy)}
	case len(arguments.Withheld) > 0:
		return arguments, diag.List{diag.Warningf(diag.SpecUnrecorded, "%s of %s is left out, as a Secret may be made of it or it is too large", artifact.Enumerate(arguments.Withheld), found.Owner).Fix(remedy)}
	}
	return arguments, nil
}
