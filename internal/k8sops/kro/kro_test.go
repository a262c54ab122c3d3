package kro

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// The texts have the form that those releases give them.
func TestTheRefusalsOfOtherReleasesAreRecognised(t *testing.T) {
	for text, want := range map[string]message{
		`status field "typekro.graph" expression "schema.metadata.name != \"\" ? \"a\" : \"\"": references unknown identifiers: [schema]`: tooOld,
		`id graphengine is a reserved keyword in KRO`:                             reservedLater,
		`resource "a": forEach iterator name "graphengine" is a reserved keyword`: reservedLater,
	} {
		if !want.matches(errors.New(text)) {
			t.Errorf("%s is not recognised", text)
		}
	}
}

func TestArgumentsLackWhatASecretReads(t *testing.T) {
	instance := cluster.Object{"spec": map[string]any{"password": "canary", "size": "small"}}
	for _, text := range []string{"${schema.spec.password}", "${'a' +\nschema.spec.password}", "${true&&schema.spec.password != ''}", "${\tschema.spec.password}"} {
		secret := cluster.Object{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"key": text}}
		rgd := cluster.Object{"spec": map[string]any{"resources": []any{map[string]any{"template": secret}}}}
		if got := fmt.Sprint(ArgumentsOf(instance, rgd).Values.JSON()); strings.Contains(got, "canary") || !strings.Contains(got, "small") {
			t.Errorf("with %q the arguments are %s", text, got)
		}
	}
}
