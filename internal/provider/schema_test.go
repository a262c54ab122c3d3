package provider

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/typekro/terraform-provider-typekro/internal/source"
)

func servedSchemas(t *testing.T) *tfprotov6.GetProviderSchemaResponse {
	t.Helper()
	served, err := NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil || len(served.Diagnostics) > 0 {
		t.Fatal(err, served)
	}
	return served
}

func TestEveryAttributeIsDescribed(t *testing.T) {
	var check func(owner string, attributes []*tfprotov6.SchemaAttribute, blocks []*tfprotov6.SchemaNestedBlock)
	check = func(owner string, attributes []*tfprotov6.SchemaAttribute, blocks []*tfprotov6.SchemaNestedBlock) {
		for _, attribute := range attributes {
			if attribute.Description == "" {
				t.Errorf("%s.%s has no description", owner, attribute.Name)
			}
			if attribute.NestedType != nil {
				check(owner+"."+attribute.Name, attribute.NestedType.Attributes, nil)
			}
		}
		for _, block := range blocks {
			check(owner+"."+block.TypeName, block.Block.Attributes, block.Block.BlockTypes)
		}
	}
	served := servedSchemas(t)
	for _, schemas := range []map[string]*tfprotov6.Schema{{"provider": served.Provider}, served.ResourceSchemas, served.DataSourceSchemas} {
		for name, schema := range schemas {
			check(name, schema.Block.Attributes, schema.Block.BlockTypes)
		}
	}
}

// A computed argument would win over a starting point, and one that is missing
// would make the resource a lesser composition than a plain value.
func TestACompositionsArgumentsAreThoseOfAPlainValue(t *testing.T) {
	var arguments []string
	for _, attribute := range servedSchemas(t).ResourceSchemas["typekro_composition"].Block.Attributes {
		if !attribute.Computed {
			arguments = append(arguments, attribute.Name)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(source.Tables()[0].Names())), arguments); diff != "" {
		t.Error(diff)
	}
}
