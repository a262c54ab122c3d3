package preview

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Details is the attribute object_details: what the change set needs, and Stored does not show.
type Details struct {
	// Policies, Computed and Entries are the JSON of the snapshot's fields of those names.
	Policies, Computed, Entries Text
	// Names is a digest of the objects' identities. It can be known while their fields are not.
	Names Text
}

// ByName returns the details by their names in the attribute.
func (d *Details) ByName() map[string]*Text {
	return map[string]*Text{"policies": &d.Policies, "computed_from": &d.Computed, "entries": &d.Entries, "names_digest": &d.Names}
}

// UnknownDetails are those of a configuration of which too little is known.
func UnknownDetails() Details {
	unknown := Text{Unknown: true}
	return Details{unknown, unknown, unknown, unknown}
}

// DetailsOf returns the details of a snapshot. planKnown says that no value of its plan is unknown.
func DetailsOf(snapshot changes.Snapshot, planKnown bool) Details {
	details := UnknownDetails()
	if snapshot.AllUnknown {
		return details
	}
	details.Entries = mapText(snapshot.Entries)
	if !snapshot.PoliciesUnknown {
		details.Policies = mapText(snapshot.Policies)
	}
	if planKnown {
		details.Computed = mapText(snapshot.Computed)
	}
	if len(snapshot.UnknownNodes) == 0 {
		details.Names = namesDigest(snapshot.Objects)
	}
	return details
}

func mapText[V any](byNode map[string]V) Text {
	if len(byNode) == 0 {
		return Text{}
	}
	encoded, _ := canon.Marshal(byNode) // texts and booleans
	return TextOf(string(encoded))
}

func readMap[V any](text Text) map[string]V {
	var byNode map[string]V
	_ = json.Unmarshal([]byte(text.JSON), &byNode) // null and unknown read as empty
	return byNode
}

func namesDigest(objects []changes.Object) Text {
	if len(objects) == 0 {
		return Text{}
	}
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = norm.NFC.String(fmt.Sprintf("%s %s %s", object.Node, object.GroupKind(), object.Ref))
	}
	slices.Sort(names)
	digest, _ := canon.Digest("object-names", names) // texts
	return TextOf(shorten(digest))
}

// WithEntriesOf returns d with each entry's nodes from both.
func (d Details) WithEntriesOf(other Details) Details {
	entries := map[string][]string{}
	maps.Copy(entries, readMap[[]string](d.Entries))
	for entry, nodes := range readMap[[]string](other.Entries) {
		entries[entry] = sets.List(sets.New(entries[entry]...).Insert(nodes...))
	}
	d.Entries = mapText(entries)
	return d
}

// WithInventory returns d with the deletion policies that the inventory holds, which are those that an apply obeys.
func (d Details) WithInventory(listed []artifact.Listed) Details {
	deletions := map[string]policy.Deletion{}
	for _, object := range listed {
		// Where a node's objects differ, the plan has to name the deletion.
		if other, seen := deletions[object.Node]; !seen || other == policy.Retain || object.Deletion == policy.Delete {
			deletions[object.Node] = object.Deletion
		}
	}
	policies := map[string]changes.Policy{}
	maps.Copy(policies, readMap[changes.Policy](d.Policies))
	for node, deletion := range deletions {
		policies[node] = policies[node].WithDeletion(deletion)
	}
	maps.DeleteFunc(policies, func(_ string, rules changes.Policy) bool { return rules.IsDefault() })
	d.Policies = mapText(policies)
	return d
}
