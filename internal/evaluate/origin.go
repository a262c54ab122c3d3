package evaluate

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Origin gives all that the configuration says of a computed value: its expression, the external references and
// the bindings that it reads, and the versions of its secrets. A digest of that stands in for a value that cannot be shown.
func Origin(bindings artifact.Bindings, value *expr.Value, resourceOf func(id string) *artifact.Resource) []*expr.Value {
	origin, references := []*expr.Value{value}, value.References()
	for _, reference := range references {
		switch producer := resourceOf(reference.Root); {
		case producer != nil && producer.Operation == artifact.Read:
			origin = append(origin, producer.Desired)
		case producer == nil && reference.Root == expr.InputsRoot:
			origin = append(origin, versionsOf(bindings.Secrets, reference.Path)...)
		}
	}
	read := bindings.Only(references)
	return append(origin, read.Instance, read.Artifacts)
}

// versionsOf gives the versions of the sensitive inputs that a path into inputs may read.
func versionsOf(secrets []artifact.SecretBinding, path expr.Path) []*expr.Value {
	var versions []*expr.Value
	for _, secret := range secrets {
		if path.Overlaps(expr.Keys(secret.Name)) {
			versions = append(versions, expr.String(secret.Version))
		}
	}
	return versions
}
