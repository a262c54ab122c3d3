package fields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// HandOver returns live with managedFields that say that applier has applied our last write.
// Its next server-side apply then removes the fields that it does not declare, and our
// ownership label and annotations with them. The server's defaults are left without a
// manager, so that none is computed again.
func HandOver(live map[string]any, last artifact.Written, applier string) map[string]any {
	root := parse(last.Fields).over(live, last.Manager)
	root.takeLabelWriterForUs(applier)
	isOurs := func(m *manager) bool { return m.role == us || m.name() == policy.DefaultFieldManager }
	if !slices.ContainsFunc(root.managers, isOurs) {
		return live
	}
	given := fieldpath.NewSet()
	for _, m := range root.managers {
		if isOurs(m) || m.role == predecessor && !root.last.isUnwritten() {
			given = given.Union(m.set)
		}
	}
	if !root.last.isUnwritten() {
		undeclared := fieldpath.NewSet()
		findUndeclared(root, undeclared)
		given = given.RecursiveDifference(undeclared)
	}
	given = given.Union(ourKeysOf(live))
	managers := slices.DeleteFunc(root.managers, isOurs)
	for _, m := range managers {
		if m.role == predecessor {
			m.set = m.set.Difference(given)
		}
	}
	return withManagers(live, withApplier(managers, applier, given, live))
}

// findUndeclared collects the fields below at that the last write did not declare.
func findUndeclared(at *cursor, found *fieldpath.Set) {
	for _, child := range at.children() {
		switch {
		case child.isKey, !child.heldBy(us, predecessor):
		case child.last == nil, child.last.isIgnored():
			found.Insert(child.managedPath())
		case !child.isAtomic():
			findUndeclared(child, found)
		}
	}
}

func ourKeysOf(object map[string]any) *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, field := range []string{"labels", "annotations"} {
		for _, entry := range expr.Keys("metadata", field).Each().Find(object) {
			if key := entry.Path[len(entry.Path)-1].Key; artifact.IsOurKey(key) {
				set.Insert(fieldpath.MakePathOrDie("metadata", field, key))
			}
		}
	}
	return set
}

// TakeBack is the inverse of HandOver: in the result, our manager holds what applier did.
// Our next write then removes the fields that it does not declare.
func TakeBack(live map[string]any, applier, ourName string) map[string]any {
	managers := managersOf(live, applier, nil)
	i := slices.IndexFunc(managers, func(m *manager) bool { return m.role == us })
	if i < 0 {
		return live
	}
	taken := managers[i].set
	if kinds.IsSecret(artifact.RefOf(live).GroupKind()) {
		// An applier is recorded with the stringData that it sent, and not with the data that was made of it.
		taken = taken.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie("stringData")))
		for _, key := range StringDataKeys(live, applier) {
			taken.Insert(fieldpath.MakePathOrDie("data", key))
		}
	}
	return withManagers(live, withApplier(slices.Delete(managers, i, i+1), ourName, taken, live))
}

// IsAppliedBy reports whether a field manager holds anything of an object.
func IsAppliedBy(object map[string]any, applier string) bool {
	return rootOf(object, applier).heldBy(us)
}

// withApplier adds fields to those that a manager has applied, and drops the managers that hold nothing.
func withApplier(managers []*manager, name string, set *fieldpath.Set, live map[string]any) []*manager {
	managers = slices.DeleteFunc(managers, func(m *manager) bool { return m.set.Empty() })
	for _, m := range managers {
		if m.name() == name && m.entry["operation"] == "Apply" && m.entry["subresource"] == nil {
			m.set = m.set.Union(set)
			return managers
		}
	}
	entry := map[string]any{"manager": name, "operation": "Apply", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1"}
	return append(managers, &manager{entry: entry, set: set})
}
