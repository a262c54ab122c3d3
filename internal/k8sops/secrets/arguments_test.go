package secrets

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestArgumentsBesideASecretWithLiteralAndGeneratedData(t *testing.T) {
	for name, test := range map[string]struct {
		chart          *policy.ChartMember
		data, withheld string
	}{
		"a template's copy of a value": {nil, "the-password", "[spec.password]"},
		"a template's constant":        {nil, "a-constant", "[]"},
		"a chart's hash of a value":    {&policy.ChartMember{}, "5e884898da28", "[spec]"},
		"a chart's generated data":     {&policy.ChartMember{}, "", "[]"},
	} {
		secret := artifact.Resource{Intent: policy.Intent{
			Identity: policy.Identity{APIVersion: "v1", Kind: "Secret"}, Chart: test.chart,
			Desired: expr.Object(map[string]*expr.Value{"stringData": expr.Object(map[string]*expr.Value{
				"literal": expr.String(test.data), "generated": expr.Ident("pins").Select("data").Value(),
			})}),
		}}
		given := artifact.ArgumentsOf(map[string]any{"spec": map[string]any{"password": "the-password", "image": "web"}})
		stored := StorableArguments(&artifact.Plan{Resources: []artifact.Resource{secret}, Arguments: given})
		if got := fmt.Sprint(stored.Withheld); got != test.withheld {
			t.Errorf("%s: withheld %s, want %s", name, got, test.withheld)
		}
	}
}
