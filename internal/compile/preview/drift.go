package preview

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

const (
	// changedSuffix marks a summary, a mask or an expression that no longer stands for what is live.
	changedSuffix = " (changed in the cluster)"
	// driftKey holds a note on drift that has no field to show itself in.
	driftKey = "(drift)"
)

// Drifted writes what has changed in the cluster into the JSON of an entry, so
// that the next plan shows it being put back. With any drift the result differs
// from the preview. It returns false if the entry is one object, and that is gone.
func Drifted(entryJSON string, drifts []artifact.Drift) (string, bool) {
	var entry map[string]any
	if len(drifts) == 0 || canon.Unmarshal([]byte(entryJSON), &entry) != nil {
		return entryJSON, true
	}
	single := isOneObject(entry)
	for _, drift := range drifts {
		switch key, found := itemOf(entry, drift.Ref); {
		case single && drift.Missing:
			return "", false
		case single:
			entry = withDrift(entry, drift)
		case !found:
			entry[driftKey] = drift.Ref.String() + " differs"
		case drift.Missing:
			delete(entry, key)
		default:
			item, _ := entry[key].(map[string]any)
			entry[key] = withDrift(item, drift)
		}
	}
	return encode(entry), true
}

func itemOf(collection map[string]any, ref artifact.Ref) (string, bool) {
	for _, key := range []string{ref.Namespace + "/" + ref.Name, ref.Name} {
		if _, ok := collection[key].(map[string]any); ok {
			return key, true
		}
	}
	return "", false
}

func withDrift(object map[string]any, drift artifact.Drift) map[string]any {
	if object[contentKey] != nil {
		return outlineWithDrift(object, drift.Fields)
	}
	changed := object
	// Backwards, so that removing an item leaves the indices before it as they are.
	for _, field := range slices.Backward(drift.Fields) {
		tree, _ := withField(changed, field.Path, field)
		if next, ok := tree.(map[string]any); ok {
			changed = next
		}
	}
	if encode(changed) == encode(object) {
		changed = expr.Keys(driftKey).Set(object, drift.Ref.String()+" differs")
	}
	return changed
}

// withField returns shown with the live value at path, and false if shown itself is to go.
func withField(shown any, path expr.Path, field artifact.FieldDrift) (any, bool) {
	text, isText := shown.(string)
	list, isList := shown.([]any)
	object, isObject := shown.(map[string]any)
	if isList && holdsMask(list) {
		// Reordering a list can move a secret to a field that held none.
		field.Sensitive = true
	}
	switch {
	case len(path) == 0 && field.Absent:
		return nil, false
	case len(path) == 0 && (field.Sensitive || holdsMask(shown)):
		return expr.MaskText + changedSuffix, true
	case len(path) == 0:
		return summarized("", field.Live), true
	case isText:
		return strings.TrimSuffix(text, changedSuffix) + changedSuffix, true
	case isList && path[0].Kind == expr.IndexStep:
		return listWithField(list, path, field), true
	case path[0].Kind == expr.KeyStep && (isObject || shown == nil && !field.Absent):
		return objectWithField(object, path, field), true
	default:
		return shown, true
	}
}

func listWithField(list []any, path expr.Path, field artifact.FieldDrift) []any {
	list, index := slices.Clone(list), path[0].Index
	if index >= len(list) {
		if len(path) > 1 || field.Absent {
			return list
		}
		added, _ := withField(nil, nil, field) // an item that someone else has put after ours
		return append(list, added)
	}
	item, keep := withField(list[index], path[1:], field)
	if !keep {
		return slices.Delete(list, index, index+1)
	}
	list[index] = item
	return list
}

func objectWithField(object map[string]any, path expr.Path, field artifact.FieldDrift) map[string]any {
	changed, key := make(map[string]any, len(object)), shownKey(object, path[0].Key)
	maps.Copy(changed, object)
	changed[key], _ = withField(object[key], path[1:], field)
	if changed[key] == nil {
		delete(changed, key)
	}
	return changed
}

// shownKey finds a Secret's data, which the server returns, under stringData, where it was written.
func shownKey(object map[string]any, key string) string {
	if key == "data" && object["kind"] == "Secret" && object[key] == nil {
		return "stringData"
	}
	return key
}

func holdsMask(shown any) bool { return strings.Contains(encode(shown), expr.MaskText) }
