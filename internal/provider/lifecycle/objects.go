package lifecycle

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Objects is the preview as state holds it, by node. It is nil if even its keys are unknown.
type Objects map[string]Object

// Object is one entry of the preview. The zero Object is null.
type Object struct {
	JSON    string
	Unknown bool
}

// Known reports whether all of the preview is known.
func (o Objects) Known() bool {
	return o != nil && !slices.Contains(slices.Collect(maps.Values(o)), Object{Unknown: true})
}

// WithUnknown returns o with the nodes unknown.
func (o Objects) WithUnknown(nodes []string) Objects {
	objects := maps.Clone(o)
	for _, node := range nodes {
		objects[node] = Object{Unknown: true}
	}
	return objects
}

// Changed lists, in order, the nodes that are known to be written otherwise than in prior.
func (o Objects) Changed(prior Objects) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(node string) bool {
		return o[node].JSON == "" || o[node] == prior[node]
	})
}

// Refs lists the objects that the preview names outright. They stand in for an
// inventory that someone has deleted.
func (o Objects) Refs() []artifact.Ref {
	var refs []artifact.Ref
	for _, node := range slices.Sorted(maps.Keys(o)) {
		var entry map[string]any
		if json.Unmarshal([]byte(o[node].JSON), &entry) != nil {
			continue
		}
		candidates := []artifact.Ref{artifact.RefOf(entry)}
		if candidates[0].Kind == "" {
			for _, name := range slices.Sorted(maps.Keys(entry)) {
				item, _ := entry[name].(map[string]any)
				candidates = append(candidates, artifact.RefOf(item))
			}
		}
		refs = append(refs, slices.DeleteFunc(candidates, func(ref artifact.Ref) bool {
			return ref.Name == "" || strings.Contains(ref.Namespace+ref.Name, "${")
		})...)
	}
	return refs
}

// after returns o with the nodes that an apply has done taken from wanted.
func (o Objects) after(done []string, wanted Objects) Objects {
	objects := Objects{}
	maps.Copy(objects, o)
	for _, node := range done {
		if object, ok := wanted[node]; ok {
			objects[node] = object
		}
	}
	return objects
}
