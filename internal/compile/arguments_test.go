package compile_test

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestArgumentsLackWhatASecretIsMadeOf(t *testing.T) {
	const composition = `
allow_inline_secrets: true
schema: {name: string, db: {user: string, password: string}, keys: "[]string", tier: string | default=web}
resources:
	login: {%s template: {apiVersion: v1, kind: Secret, metadata: {name: "${schema.spec.name}%s"}, stringData: {value: "%s"}}}`
	for _, test := range []struct{ options, suffix, value, withheld string }{
		{value: "fixed", withheld: "[]"},
		{value: "${schema.spec.tier}", withheld: "[]"},
		{value: "${base64.encode(bytes(schema.spec.db.password))}", withheld: "[spec.db.password]"},
		{value: "${json.marshal(schema.spec.db)}", withheld: "[spec.db]"},
		{value: "${schema.spec.keys[0]}", withheld: "[spec.keys]"},
		{value: "${schema.metadata.annotations.hint}", withheld: "[metadata.annotations.hint]"},
		{options: `for_each: [{key: "${schema.spec.keys}"}],`, suffix: "-${string(size(key))}", value: "${key}", withheld: "[spec.keys]"},
	} {
		c := sketch.Composition(t, fmt.Sprintf(composition, test.options, test.suffix, test.value))
		_, plan := sketch.Compile(t, c, sketch.Instance(t, "{annotations: {hint: h}, spec: {name: login, db: {user: u, password: p}, keys: [k]}}"))
		if got := fmt.Sprint(plan.Arguments.Withheld); got != test.withheld {
			t.Errorf("%s: withheld %s, want %s", test.value, got, test.withheld)
		}
		for _, path := range plan.Arguments.Withheld {
			if value := plan.Arguments.Get(path); value != nil {
				t.Errorf("%s: %s is still %v", test.value, path, value)
			}
		}
	}
}
