package compile_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestTheKROTargetRefusesRerun(t *testing.T) {
	c, _ := sketch.Capture(sketch.Arguments(t, `{target: kro, resources: {a: {rerun: on-change, template: {apiVersion: batch/v1, kind: Job, metadata: {name: a}}}}}`))
	_, problems := compile.Definition(c)
	if !problems.HasErrors() || !problems.Has(diag.Unsupported) || problems[0].Remedy == "" {
		t.Errorf("got %v", problems)
	}
}
