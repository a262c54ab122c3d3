package input

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Owner reads the operands that name an instance or a composition: KIND/NAME
// or KIND NAME, where the kind may be KIND.GROUP or "composition", or an import id.
// What they leave open is empty.
func Owner(operands []string) (artifact.Owner, diag.List) {
	id := strings.Join(operands, "/")
	parts := strings.Split(id, "/")
	switch {
	case slices.Contains(parts, ""):
	case len(parts) == 2 && strings.EqualFold(parts[0], "composition"):
		return artifact.Owner{Composition: parts[1]}, nil
	case len(parts) == 2:
		owner := artifact.Owner{Kind: parts[0], Name: parts[1]}
		if kind, group, qualified := strings.Cut(parts[0], "."); qualified {
			owner.Kind, owner.APIVersion = kind, group+"/"
		}
		if owner.Kind != "" {
			return owner, nil
		}
	case len(parts) > 2 && len(operands) == 1:
		if owner, err := artifact.ParseOwner(id); err == nil {
			return owner, nil
		}
	}
	return artifact.Owner{}, diag.List{diag.Errorf(diag.Usage, "%q does not name one instance or composition", strings.Join(operands, " ")).
		Fix("Write KIND/NAME, GROUP/KIND/NAMESPACE/NAME or composition/NAME, or give the instance's manifest with -i.")}
}
