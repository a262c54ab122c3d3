package source

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestTheReferenceHasEveryTable(t *testing.T) {
	reference, err := os.ReadFile("../../docs/guides/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	// The composition's keys are on its resource's page, and a test of the provider's schema compares those.
	for _, table := range Tables()[1:] {
		var want strings.Builder
		fmt.Fprintf(&want, "\n| Key of `%s` | Meaning |\n|---|---|\n", table.Path)
		for _, key := range table.Keys {
			fmt.Fprintf(&want, "| `%s` | %s |\n", key.Name, key.Description)
		}
		if !strings.Contains(string(reference)+"\n", want.String()+"\n") {
			t.Errorf("docs/guides/reference.md lacks this table:\n%s", &want)
		}
	}
}

func TestDescriptionsNameEveryChoice(t *testing.T) {
	choices := map[string][]string{
		"target":                 policy.Names[policy.Target](),
		"creation":               policy.Names[policy.Creation](),
		"management":             policy.Names[policy.Management](),
		"deletion":               policy.Names[policy.Deletion](),
		"unused_evidence":        policy.Names[policy.Evidence](),
		"expect":                 policy.Names[aspect.Cardinality](),
		"strategy":               policy.Names[policy.ApplyStrategy](),
		"patch_type":             policy.Names[policy.PatchType](),
		"existing_resource":      policy.Names[policy.ExistingResource](),
		"immutable_field_policy": policy.Names[policy.ImmutableFieldPolicy](),
		"field_conflict_policy":  policy.Names[policy.FieldConflictPolicy](),
	}
	for _, table := range Tables() {
		for _, key := range table.Keys {
			for _, choice := range choices[key.Name] {
				if !strings.Contains(key.Description, "`"+choice+"`") {
					t.Errorf("the description of %s does not name %s", key.Name, choice)
				}
			}
			delete(choices, key.Name)
		}
	}
	if len(choices) > 0 {
		t.Errorf("no table has %v", choices)
	}
}
