package chart

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// liveFields reads the late fields of a chart from the cluster.
type liveFields struct {
	planned []object
	// namespace is that of the release.
	namespace string
	get       func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// objects holds those that have been read, by their index.
	objects map[int]map[string]any
}

func newLiveFields(late *lateFields, request policy.LateRequest) liveFields {
	return liveFields{late.planned, late.request.Release.Namespace, request.Live, map[int]map[string]any{}}
}

// text gives a field as the cluster has it, or the empty string. It reads each object once, also if that fails.
func (l liveFields) text(f field) (string, error) {
	var err error
	planned := l.planned[f.object]
	object, isRead := l.objects[f.object]
	if !isRead {
		namespace := cmp.Or(planned.text("metadata", "namespace"), l.namespace)
		object, err = l.get(planned.text("apiVersion"), planned.text("kind"), namespace, planned.text("metadata", "name"))
		l.objects[f.object] = object
	}
	stored := kinds.InData(f.path)
	if !planned.isSecret() || slices.Equal(stored, f.path) {
		found, _ := f.path.Get(object)
		_, text := scalarOf(found)
		return text, err
	}
	found, _ := stored.Get(object)
	encoded, _ := found.(string)
	text, _ := base64.StdEncoding.DecodeString(encoded) // The API server has checked it.
	return string(text), err
}
