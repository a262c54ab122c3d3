package fields

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// ManagedFields is where the server records which manager holds which field.
var ManagedFields = expr.Keys("metadata", "managedFields")

// manager is one entry of an object's managedFields.
type manager struct {
	entry map[string]any
	set   *fieldpath.Set
	role  role
}

// role says what a manager is to us.
type role int

const (
	// other is a person, a tool or an operator that shares the object with us.
	other role = iota
	// us is the manager of our last write.
	us
	// predecessor wrote the object before we did: a tool that we adopted it from, or an earlier name of ours.
	predecessor
	// controlPlane is one of Kubernetes' own controllers, or anyone who writes through a subresource, as an autoscaler does.
	controlPlane
)

var controlPlaneManagers = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "cloud-controller-manager", "clusterrole-aggregation-controller",
	"k3s", // runs all of these in one program
}

// anonymousManagers are the names under which the server files fields whose writer it does not know.
var anonymousManagers = []string{"before-first-apply", "ancient-changes"}

// managersOf parses an object's managedFields. It skips an entry that holds nothing or cannot be read.
func managersOf(object map[string]any, ourName string, predecessors []string) []*manager {
	var managers []*manager
	for _, field := range ManagedFields.Each().Find(object) {
		entry, _ := field.Value.(map[string]any)
		m := &manager{entry: entry, set: fieldpath.NewSet()}
		encoded, err := json.Marshal(entry["fieldsV1"])
		if err != nil || m.set.FromJSON(bytes.NewReader(encoded)) != nil || m.set.Empty() {
			continue
		}
		switch name := m.name(); {
		case name == ourName:
			m.role = us
		case entry["subresource"] != nil, slices.Contains(controlPlaneManagers, name):
			m.role = controlPlane
		case slices.Contains(predecessors, name), slices.Contains(anonymousManagers, name):
			m.role = predecessor
		}
		managers = append(managers, m)
	}
	return managers
}

func (m *manager) name() string { return fmt.Sprint(m.entry["manager"]) }

func (m *manager) apiVersion() string {
	version, _ := m.entry["apiVersion"].(string)
	return version
}

// withManagers returns an object with new managedFields.
func withManagers(object map[string]any, managers []*manager) map[string]any {
	entries := make([]any, len(managers))
	for i, m := range managers {
		var set map[string]any
		encoded, _ := m.set.ToJSON() // the set was read from JSON
		_ = json.Unmarshal(encoded, &set)
		entries[i] = expr.Keys("fieldsV1").Set(m.entry, set)
	}
	return ManagedFields.Set(object, entries)
}

// ManagedVersions lists the API versions in which an object's managers have written it.
func ManagedVersions(object map[string]any) []string {
	versions := map[string]bool{}
	for _, field := range ManagedFields.Each().Key("apiVersion").Find(object) {
		versions[fmt.Sprint(field.Value)] = true
	}
	return slices.Sorted(maps.Keys(versions))
}

// WithoutVersions moves the managedFields entries of the retired API versions to
// the object's own. The server cannot track fields while an entry names a version
// that the CRD no longer has.
func WithoutVersions(object map[string]any, retired []string) map[string]any {
	var managers []*manager
	for _, m := range managersOf(object, "", nil) {
		if slices.Contains(retired, m.apiVersion()) {
			m.entry = expr.Keys("apiVersion").Set(m.entry, object["apiVersion"])
		}
		if twin := slices.IndexFunc(managers, m.isSameEntry); twin >= 0 {
			managers[twin].set = managers[twin].set.Union(m.set)
		} else {
			managers = append(managers, m)
		}
	}
	return withManagers(object, managers)
}

// isSameEntry reports whether the server takes two entries for one, and would keep only the last.
func (m *manager) isSameEntry(other *manager) bool {
	return !slices.ContainsFunc([]string{"manager", "operation", "apiVersion", "subresource"}, func(key string) bool {
		return fmt.Sprint(m.entry[key]) != fmt.Sprint(other.entry[key])
	})
}

// holder is a manager that holds a field, or something inside it.
type holder struct {
	*manager
	// member says that it holds the field itself, and not only parts of it.
	member bool
	// below is what it holds inside the field. It is nil for a value that it holds as a whole.
	below *fieldpath.Set
	// nominal says that it holds only an empty map above the field. That counts in a witness, and nowhere else.
	nominal bool
}

// child gives the holder of a field or an item, and false if the manager has nothing of it.
func (h holder) child(element fieldpath.PathElement) (holder, bool) {
	below, hasParts := h.below.Children.Get(element)
	h.member, h.below = h.below.Members.Has(element), below
	return h, h.member || hasParts
}

// elements lists the fields or items that it holds directly below.
func (h holder) elements() []fieldpath.PathElement {
	if h.below == nil {
		return nil
	}
	var elements []fieldpath.PathElement
	for element := range h.below.Members.All() {
		elements = append(elements, element)
	}
	for element := range h.below.Children.All() {
		if !h.below.Members.Has(element) {
			elements = append(elements, element)
		}
	}
	return elements
}

// size counts the JSON objects in which FieldsV1 spells out what it holds.
func (h holder) size() int {
	size := 1
	if h.member && h.below != nil {
		size++
	}
	for _, element := range h.elements() {
		child, _ := h.child(element)
		size += child.size()
	}
	return size
}

// itemOf gives what a path element tells of a list item: its keys, or in a set its value.
func itemOf(element fieldpath.PathElement) (item any, keys listKeys) {
	switch {
	case element.Value != nil:
		return (*element.Value).Unstructured(), setKeys
	case element.Key != nil:
		fields := map[string]any{}
		for _, field := range *element.Key {
			fields[field.Name] = field.Value.Unstructured()
		}
		return fields, slices.Sorted(maps.Keys(fields))
	}
	return nil, nil
}
