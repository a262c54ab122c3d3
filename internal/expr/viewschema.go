package expr

import (
	"sync"

	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr/memo"
)

// viewSchema is the API server's CEL adapter for a schema, with a cache of the adapters of its parts. The original
// copies all properties of an object on each lookup.
type viewSchema struct {
	common.Schema
	properties func() map[string]common.Schema
	items      func() common.Schema
}

func cachingSchema(schema common.Schema) common.Schema {
	if schema == nil {
		return nil
	}
	return &viewSchema{
		Schema: schema,
		items:  sync.OnceValue(func() common.Schema { return cachingSchema(schema.Items()) }),
		properties: sync.OnceValue(func() map[string]common.Schema {
			properties := schema.Properties()
			for name, property := range properties {
				properties[name] = cachingSchema(property)
			}
			return properties
		}),
	}
}

func (s *viewSchema) Properties() map[string]common.Schema { return s.properties() }
func (s *viewSchema) Items() common.Schema                 { return s.items() }

var viewSchemas memo.Table[spec.Schema, common.Schema]

// viewSchemaOf returns the one adapter of a schema, which must never change.
func viewSchemaOf(schema *spec.Schema) common.Schema {
	// The adapter gets a copy, so that it does not keep its own key alive.
	return viewSchemas.Get(schema, func() common.Schema { return cachingSchema(&openapi.Schema{Schema: new(*schema)}) })
}
