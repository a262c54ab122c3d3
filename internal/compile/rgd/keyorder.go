package rgd

import (
	"slices"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// inKeyOrder makes KRO go through maps in the order of their keys, as the
// preview does. Otherwise each pass would write a list in another order.
func (s indexed) inKeyOrder(value *expr.Value, iterators []expr.Iterator) *expr.Value {
	return value.WithSortedKeys(func(reference expr.Reference) bool { return s.isMap(reference, iterators) })
}

// isMap is false where no schema tells, as for most fields of a custom resource.
func (s indexed) isMap(reference expr.Reference, iterators []expr.Iterator) bool {
	for _, iterator := range iterators {
		if iterator.Name != reference.Root {
			continue
		}
		if list, plain := iterator.List.AsReference(); plain {
			return s.isMap(expr.Reference{Root: list.Root, Path: list.Path.Each().Join(reference.Path...)}, nil)
		}
		return slices.ContainsFunc(expr.Path{}.Each().Join(reference.Path...).Find(iterator.List.JSON()), func(field expr.Field) bool {
			_, isObject := field.Value.(map[string]any)
			return isObject
		})
	}
	schema := s.instanceSchema
	if reference.Root != expr.InstanceRoot {
		schema = schemaOf(s.byID[reference.Root])
	}
	schema = kinds.SchemaAt(schema, reference.Path)
	return schema != nil && schema.Type.Contains("object")
}

func schemaOf(node *plan.Node) *spec.Schema {
	if node == nil {
		return nil
	}
	schema := kinds.Schema(node.Identity.GroupVersionKind())
	if schema == nil {
		texts := *spec.MapProperty(spec.StringProperty())
		schema = expr.ObjectSchema(map[string]spec.Schema{"metadata": *expr.ObjectSchema(map[string]spec.Schema{"labels": texts, "annotations": texts})})
	}
	if node.IsCollection() {
		return spec.ArrayProperty(schema)
	}
	return schema
}
