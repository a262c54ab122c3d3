package evaluate

import (
	"slices"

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
			origin = append(origin, SecretVersions(bindings.Secrets, reference.Path)...)
		}
	}
	read := bindings.Only(references)
	return append(origin, read.Instance, read.Artifacts)
}

// SecretVersions gives the versions of the sensitive inputs that a path into inputs may read.
func SecretVersions(secrets []artifact.SecretBinding, path expr.Path) []*expr.Value {
	var versions []*expr.Value
	for _, secret := range secrets {
		if path.Overlaps(expr.Keys(secret.Name)) {
			versions = append(versions, expr.String(secret.Version))
		}
	}
	return versions
}

// WithIterators adds to a value the lists of the collection, if it reads an item of one.
func WithIterators(resource *artifact.Resource, value *expr.Value) *expr.Value {
	values := []*expr.Value{value}
	if slices.ContainsFunc(value.Roots(), resource.IsIterator) {
		for _, iterator := range resource.Iteration {
			values = append(values, iterator.List)
		}
	}
	return expr.List(values...)
}
