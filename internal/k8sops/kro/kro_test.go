package kro

import (
	"errors"
	"testing"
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
