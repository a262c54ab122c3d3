package changes

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Approval is what a plan allows its apply to delete, replace and adopt. A nil
// Approval allows everything: the standalone CLI has no plan step.
type Approval struct {
	named      map[Action]*index
	singletons map[string]bool
	protection Protection
	// adoptsAny is for an apply that goes on from an unfinished one, which may have adopted or lost any object.
	adoptsAny bool
	// within is the singleton, if any, whose nodes are asked about.
	within string
}

// Approve returns the approval for the changes between two snapshots.
func Approve(before, after Snapshot, protection Protection) *Approval {
	a := &Approval{named: map[Action]*index{}, singletons: map[string]bool{}, protection: protection, adoptsAny: before.Incomplete}
	for _, action := range Action("").Values() {
		a.named[action] = newIndex(after.Namespace)
	}
	for _, change := range Compare(before, after) {
		a.named[change.Action].add(change.Node, change.Ref)
		if singleton, inside := singletonOf(change.Node); inside && (change.Action == Delete || change.Action == Retain) {
			a.singletons[singleton] = true
		}
	}
	return a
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
	return a.named[action].has(a.keyOf(node), ref) || action == Adopt && a.adoptsAny
}

// AllowsLeaving reports whether the apply may stop using a singleton, which deletes it if it has no other consumer.
func (a *Approval) AllowsLeaving(node string) bool {
	return a == nil || a.within != "" || a.singletons[node]
}

// Protects reports whether prevent_deletion covers an object.
func (a *Approval) Protects(node string, ref artifact.Ref) bool {
	return a != nil && a.protection.nameFor(a.keyOf(node), ref) != ""
}
