package changes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// ProtectionArgument is the argument of an instance that lists what must not be deleted.
const ProtectionArgument = "prevent_deletion"

// Protection says which objects must not be deleted or replaced. The zero Protection covers none.
type Protection struct {
	names []string
	// nodes holds the name that covers each node.
	nodes map[string]string
}

// Protect returns the protection by a list of kinds and ids. The snapshots say which nodes an entry has.
func Protect(names []string, snapshots ...Snapshot) Protection {
	p := Protection{names: names, nodes: map[string]string{}}
	for _, name := range names {
		p.nodes[name] = name
		for _, snapshot := range snapshots {
			for _, node := range snapshot.Entries[name] {
				p.nodes[node] = name
			}
		}
	}
	return p
}

// nameFor returns the name that covers an object, or "".
func (p Protection) nameFor(node string, ref artifact.Ref) string {
	for _, name := range p.names {
		if name == ref.Kind || name == ref.GroupKind().String() {
			return name
		}
	}
	if singleton, _ := singletonOf(node); p.nodes[singleton] != "" {
		return p.nodes[singleton]
	}
	return p.nodes[node]
}

// Violations returns the changes that delete or replace a protected object, each
// with the protection as its reason. If the apply can still refuse them, the changes
// that depend on a value that is not known yet are left out.
func (p Protection) Violations(set Set, applyCanRefuse bool) Set {
	var violations Set
	for _, change := range set.Destructive() {
		if name := p.nameFor(change.Node, change.Ref); name != "" && (!change.waitsForValue || !applyCanRefuse) {
			change.Reason = fmt.Sprintf("and is protected by %q", name)
			violations = append(violations, change)
		}
	}
	return violations
}

// CheckNames reports the names that can cover nothing of a composition with these
// nodes. A name in earlier was accepted before, and gets only a warning now.
func CheckNames(names, earlier []string, nodeKinds map[string]artifact.Ref, snapshots ...Snapshot) diag.List {
	known := map[string]bool{}
	add := func(node string, ref artifact.Ref) {
		singleton, _ := singletonOf(node)
		known[node], known[singleton], known[ref.Kind], known[ref.GroupKind().String()] = true, true, true, true
	}
	for node, ref := range nodeKinds {
		add(node, ref)
	}
	for _, snapshot := range snapshots {
		for _, object := range snapshot.Objects {
			add(object.Node, object.Ref)
		}
		for entry := range snapshot.Entries {
			known[entry] = true
		}
	}
	delete(known, "")
	var problems diag.List
	for _, name := range names {
		if known[name] || kinds.IsBuiltIn(name) {
			continue
		}
		problem := diag.Errorf(diag.InvalidArgument, "%s has %q, which is neither a kind nor the id of an entry with objects", ProtectionArgument, name).
			At(diag.Argument(ProtectionArgument)).Fix("Write a kind in full, as in PersistentVolumeClaim, or a key of the composition's resources.").
			Suggest(name, slices.Sorted(maps.Keys(known)))
		if slices.Contains(earlier, name) {
			problem.Severity = diag.SeverityWarning
		}
		problems.Add(problem)
	}
	return problems
}
