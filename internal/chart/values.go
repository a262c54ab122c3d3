package chart

import (
	"bytes"
	"encoding/json"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// mergeValues reads each item as helm reads a file of -f, so that its numbers and nulls mean the same.
func mergeValues(request plan.ChartRequest, inputs map[string]string) (map[string]any, diag.List) {
	merged := map[string]any{}
	for items := slices.Clone(request.Values.Items); len(items) > 0; items = items[1:] {
		item := items[0]
		place := item.Place.Or(request.Place)
		place.Source = ""
		var data []byte
		switch text, isText := item.Text(); {
		case item.IsNull():
		case item.Is(expr.ListKind):
			items = slices.Insert(items, 1, item.Items...)
		case isText:
			clean, problems := document.Text([]byte(text), place)
			if problems.HasErrors() {
				return nil, problems
			}
			data = []byte(clean)
		case item.Is(expr.ObjectKind):
			data, _ = json.Marshal(item.Map(func(leaf *expr.Value) *expr.Value { // Literals always encode.
				if leaf.IsComputed() {
					return typeOfInput(leaf).parse(inputs[inputKey(leaf)])
				}
				return leaf
			}).JSON())
		default:
			return nil, diag.List{diag.Errorf(diag.InvalidArgument, "an item of values must be an object or a YAML text that the plan knows, not %s", item.TypeName()).
				At(place).Fix("Give a secret or live data as one field of an object, as in { auth = { password = ... } }.")}
		}
		values, err := loader.LoadValues(bytes.NewReader(data))
		if err != nil {
			return nil, diag.List{diag.Errorf(diag.InvalidText, "an item of values is not a YAML object: %s", err).At(place).Fix("For a file, give file(PATH).")}
		}
		merged = loader.MergeMaps(merged, values)
	}
	return merged, nil
}
