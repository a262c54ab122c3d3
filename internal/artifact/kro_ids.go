package artifact

import (
	"encoding/json"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// RenamedAnnotation is, on an RGD, a JSON object from each id that KRO would refuse to the one that the RGD has for it.
const RenamedAnnotation = KeyPrefix + "renamed"

// Renamed translates between a composition's ids and those of its RGD.
type Renamed map[string]string

// RenamedIn reads the RenamedAnnotation of an RGD. Most have none.
func RenamedIn(rgd map[string]any) Renamed {
	annotation, _ := expr.Keys("metadata", "annotations", RenamedAnnotation).Get(rgd)
	text, _ := annotation.(string)
	var renamed Renamed
	if json.Unmarshal([]byte(text), &renamed) != nil {
		return nil
	}
	return renamed
}

// InGraph returns the name that an id of the composition has in the RGD.
func (r Renamed) InGraph(id string) string {
	if renamed, ok := r[id]; ok {
		return renamed
	}
	return id
}

// AsWritten is the reverse of InGraph.
func (r Renamed) AsWritten(id string) string {
	for written, renamed := range r {
		if renamed == id {
			return written
		}
	}
	return id
}
