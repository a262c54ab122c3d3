package rgd

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// renamesOf finds a name for each id and iterator with an underscore, which KRO
// refuses. web_app becomes webApp or, if that is taken or reserved, webApp2.
func renamesOf(nodes []plan.Node) artifact.Renamed {
	taken := map[string]bool{artifact.SecretsVariable: true}
	for _, node := range nodes {
		taken[node.ID] = true
		for _, iterator := range node.Iteration {
			taken[iterator.Name] = true
		}
	}
	renamed := artifact.Renamed{}
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		if strings.Contains(name, "_") {
			renamed[name] = plan.FreeID(name, taken)
		}
	}
	return renamed
}

// renameVariables renames the variables that a value reads.
func renameVariables(value *expr.Value, r artifact.Renamed) *expr.Value {
	if len(r) == 0 {
		return value
	}
	return value.Map(func(leaf *expr.Value) *expr.Value {
		with := expr.Substitution{}
		for _, root := range leaf.Roots() {
			if renamed, ok := r[root]; ok {
				with[root] = expr.Ident(renamed).Value()
			}
		}
		return leaf.Substitute(with)
	})
}
