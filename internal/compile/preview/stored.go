package preview

import (
	"maps"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// Text is a string of a state or a plan. The zero Text is null.
type Text struct {
	JSON    string
	Unknown bool
}

// TextOf returns a string as Terraform stores it: in Unicode's normal form C. Any other form would show as a change in every plan.
func TextOf(text string) Text { return Text{JSON: norm.NFC.String(text)} }

// Stored is the attribute objects: the JSON of each entry, by node. It is nil if even its keys are unknown.
type Stored map[string]Text

// Stored returns the preview as a state holds it.
func (p *Preview) Stored() Stored {
	stored := make(Stored, len(p.Objects))
	for node, entry := range p.Objects {
		if entry.Unknown {
			stored[node] = Text{Unknown: true}
		} else {
			stored[node] = TextOf(entry.JSON())
		}
	}
	return stored
}

// WithUnknown returns s with the nodes unknown.
func (s Stored) WithUnknown(nodes []string) Stored {
	stored := maps.Clone(s)
	for _, node := range nodes {
		stored[node] = Text{Unknown: true}
	}
	return stored
}

// Changed lists, in order, the nodes that are known to be written otherwise than in prior.
func (s Stored) Changed(prior Stored) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(node string) bool {
		return s[node].JSON == "" || s[node] == prior[node]
	})
}

// Refs lists the objects that the preview names outright. They stand in for an
// inventory that someone has deleted.
func (s Stored) Refs() []artifact.Ref {
	var refs []artifact.Ref
	for _, object := range s.objects() {
		if changes.IsNamed(object.Ref) {
			refs = append(refs, object.Ref)
		}
	}
	return refs
}

func (s Stored) objects() []changes.Object {
	var objects []changes.Object
	for _, node := range slices.Sorted(maps.Keys(s)) {
		objects = append(objects, readEntry(node, s[node].JSON)...)
	}
	return objects
}

// readEntry is the inverse of Entry.JSON. An entry that is null or damaged has no objects.
func readEntry(node, text string) []changes.Object {
	var entry map[string]any
	if canon.Unmarshal([]byte(text), &entry) != nil {
		return nil
	}
	if isOneObject(entry) {
		return []changes.Object{readObject(node, entry)}
	}
	var objects []changes.Object
	for _, name := range slices.Sorted(maps.Keys(entry)) {
		if item, isObject := entry[name].(map[string]any); isObject {
			objects = append(objects, readObject(node, item))
		}
	}
	return objects
}

// isOneObject tells an object from a collection, whose items are all objects, whatever their names.
func isOneObject(entry map[string]any) bool {
	_, is := entry["apiVersion"].(string)
	return is
}

func readObject(node string, shown map[string]any) changes.Object {
	if listedAs, unplanned := shown[unplannedKey].(string); unplanned {
		return changes.Object{Ref: artifact.RefOf(shown), Node: listedAs, Unplanned: true}
	}
	return changes.Object{Ref: artifact.RefOf(shown), Node: node, Manifest: shown, Outlined: shown[contentKey] != nil}
}

const (
	// unplannedKey marks an object that only the inventory lists, and holds its node.
	unplannedKey = "(only in the inventory)"
	// unplannedSuffix ends the key of such objects, if their node has an entry of its own.
	unplannedSuffix = " " + unplannedKey
)

// WithInventory returns s with the objects of the inventory that it does not
// account for, so that the next plan shows what becomes of them.
func (s Stored) WithInventory(listed []artifact.Listed, namespace string) Stored {
	stored, planned := Stored{}, changes.Snapshot{Namespace: namespace}
	for key, text := range s {
		// Those of an earlier refresh may be gone by now.
		if objects := readEntry(key, text.JSON); len(objects) == 0 || !objects[0].Unplanned {
			stored[key], planned.Objects = text, append(planned.Objects, objects...)
		}
	}
	byNode := map[string][]map[string]any{}
	for _, object := range planned.Unplanned(listed) {
		shown := identityOf(object.Ref)
		shown[unplannedKey] = object.Node
		byNode[object.Node] = append(byNode[object.Node], shown)
	}
	for node, objects := range byNode {
		if _, taken := stored[node]; taken {
			node += unplannedSuffix
		}
		stored[node] = TextOf(Entry{Objects: objects, Collection: len(objects) > 1}.JSON())
	}
	return stored
}

// Snapshot reads a stored preview. before is the state that it is planned from, if any.
func (s Stored) Snapshot(details Details, namespace string, before changes.Snapshot) changes.Snapshot {
	snapshot := s.into(changes.Snapshot{
		Namespace: namespace, Entries: readMap[[]string](details.Entries),
		Policies: readMap[changes.Policy](details.Policies), PoliciesUnknown: details.Policies.Unknown,
		Computed: readMap[changes.Computed](details.Computed), ComputedUnknown: details.Computed.Unknown,
	})
	if len(snapshot.UnknownNodes) == 0 {
		return snapshot
	}
	// The digest tells whether the unknown nodes keep the objects that they have.
	objects := slices.Clone(snapshot.Objects)
	for _, object := range before.Objects {
		if s[object.Node].Unknown && !object.Unplanned {
			objects = append(objects, changes.Object{Ref: object.Ref, Node: object.Node})
		}
	}
	if namesDigest(objects) == details.Names {
		snapshot.Objects, snapshot.UnknownNodes = objects, nil
	}
	return snapshot
}

// into gives a snapshot the stored objects.
func (s Stored) into(snapshot changes.Snapshot) changes.Snapshot {
	snapshot.Objects, snapshot.AllUnknown = s.objects(), s == nil
	snapshot.UnknownNodes = slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(node string) bool { return !s[node].Unknown })
	return snapshot
}

// Snapshot returns the snapshot of the plan that p previews. stored is p as the state will hold it.
func (p *Preview) Snapshot(plan *artifact.Plan, stored Stored) changes.Snapshot {
	snapshot := stored.into(p.nodeDetails(plan))
	var unnamed []string
	for _, node := range snapshot.UnknownNodes {
		if p.Objects[node].Refs == nil {
			unnamed = append(unnamed, node)
		}
		for _, ref := range p.Objects[node].Refs {
			snapshot.Objects = append(snapshot.Objects, changes.Object{Ref: ref, Node: node})
		}
	}
	snapshot.UnknownNodes = unnamed
	return snapshot
}
