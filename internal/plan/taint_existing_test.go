package plan_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestTheAnnotationsOfASecretThatMayExistAlreadyAreSensitive(t *testing.T) {
	const (
		annotations = `status: {x: "${login.metadata.annotations}"}`
		patch       = `apply: {existing_resource: patch}`
	)
	for name, test := range map[string]struct {
		rest, instance string
		refused        bool
	}{
		"default policy":      {annotations, ``, false},
		"patch":               {annotations, patch, true},
		"replace":             {annotations, `apply: {existing_resource: replace}`, true},
		"warn":                {annotations, `apply: {existing_resource: warn}`, true},
		"override":            {annotations, `apply_overrides: {login: {existing_resource: patch}}`, true},
		"override of another": {annotations, `apply_overrides: {copy: {existing_resource: patch}}`, false},
		"override to fail":    {annotations, `{` + patch + `, apply_overrides: {login: {existing_resource: fail}}}`, false},
		"through a copy":      {`status: {x: "${copy.data}"}`, patch, true},
		"another annotation":  {`status: {x: "${login.metadata.annotations.team}"}`, patch, false},
	} {
		composition := sketch.Composition(t, `{resources: {
			login: {template: {<<Secret login>>}},
			copy: {template: {<<ConfigMap copy>>, data: "${login.metadata.annotations}"}}}, `+test.rest+`}`)
		if _, problems := composition.Plan(sketch.Instance(t, test.instance)); problems.Has(diag.SensitiveValue) != test.refused || problems.HasErrors() != test.refused {
			t.Errorf("%s: got %v, want refused = %t", name, problems, test.refused)
		}
	}
}
