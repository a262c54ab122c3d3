package changes

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Approval is what a plan allows its apply to delete, replace and adopt. A nil
// Approval allows everything: the standalone CLI has no plan step.
type Approval struct {
	// named holds the objects of the change set, by action.
	named      map[Action]*index
	protection Protection
	// changing holds the nodes that have a change. It is nil after an unfinished apply, when any may.
	changing map[string]bool
	// wanted holds the objects that the plan has.
	wanted *index
	// deletesAny is for the destroy of an unfinished apply, whose state lacks some of what that created.
	deletesAny bool
	// within is the singleton, if any, whose nodes are asked about.
	within string
}

// Approve returns the approval for the changes between two snapshots.
func Approve(before, after Snapshot, protection Protection) *Approval {
	a := &Approval{named: map[Action]*index{}, protection: protection, wanted: newIndex(after.Namespace)}
	for _, object := range after.Objects {
		a.wanted.add(object.Node, object.Ref)
	}
	for _, action := range Action("").Values() {
		a.named[action] = newIndex(cmp.Or(after.Namespace, before.Namespace))
	}
	changing := map[string]bool{}
	for _, change := range Compare(before, after) {
		changing[change.Node] = true
		a.named[change.Action].add(change.Node, change.Ref)
	}
	if !before.Incomplete {
		a.changing = changing
	}
	return a
}

// Changes reports whether the plan may change the objects of a node.
func (a *Approval) Changes(node string) bool {
	return a == nil || a.changing == nil || a.changing[a.keyOf(node)]
}

// ApproveDestroy returns the approval for deleting all objects of a snapshot.
func ApproveDestroy(before Snapshot, protection Protection) *Approval {
	a := Approve(before, Snapshot{}, protection)
	a.deletesAny = before.Incomplete
	return a
}

// Keeps reports whether the plan still has an object.
func (a *Approval) Keeps(node string, ref artifact.Ref) bool {
	return a == nil || a.wanted.has(a.keyOf(node), ref)
}

// Within returns the approval for the nodes of a singleton.
func (a *Approval) Within(singleton string) *Approval {
	if a == nil {
		return nil
	}
	inner := *a
	inner.within = a.keyOf(singleton)
	return &inner
}

func (a *Approval) keyOf(node string) string {
	if a.within == "" {
		return node
	}
	return artifact.SingletonKey(a.within, node)
}

// Allows reports whether the apply may delete, replace or adopt an object.
func (a *Approval) Allows(action Action, node string, ref artifact.Ref) bool {
	if a == nil {
		return true
	}
	if action.Destroys() && a.Protects(node, ref) {
		return false
	}
	return a.named[action].has(a.keyOf(node), ref) || action == Delete && a.deletesAny
}

// Protects reports whether prevent_deletion covers an object.
func (a *Approval) Protects(node string, ref artifact.Ref) bool {
	return a != nil && a.protection.nameFor(a.keyOf(node), ref) != ""
}
