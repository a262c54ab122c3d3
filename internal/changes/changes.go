// Package changes works out what an apply does to each object, from a snapshot
// of the objects before it and one after. The provider's plan, the CLI and the
// apply all use this one change set, so what is reviewed is what is enforced.
package changes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Action is what happens to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Replace deletes the object and creates it again.
	Replace Action = "replace"
	Delete  Action = "delete"
	// Retain leaves the object in the cluster, and stops managing it.
	Retain Action = "retain"
	// Adopt takes over an object that exists. If it is not certain, the object may be created instead.
	Adopt Action = "adopt"
)

// Values lists the actions, the most destructive first.
func (Action) Values() []Action { return []Action{Delete, Replace, Adopt, Retain, Update, Create} }

// Destroys reports whether the action deletes the object that is there.
func (a Action) Destroys() bool { return a == Delete || a == Replace }

// Likelihood says whether something happens. The larger value is the more likely.
type Likelihood int

// The likelihoods.
const (
	No Likelihood = iota
	Maybe
	Yes
)

// MarshalText writes no, maybe or yes.
func (l Likelihood) MarshalText() ([]byte, error) {
	return []byte([]string{"no", "maybe", "yes"}[l]), nil
}

func yesIf(certain bool) Likelihood {
	if certain {
		return Yes
	}
	return No
}

func maybeIf(possible bool) Likelihood { return min(Maybe, yesIf(possible)) }

// Change is what happens to one object.
type Change struct {
	Node string `json:"node"`
	// Ref is zero for a node whose objects are not known until the apply.
	Ref    artifact.Ref `json:"resource,omitzero"`
	Action Action       `json:"action"`
	// Certain is false if only the apply can tell whether it comes to this.
	Certain bool `json:"certain"`
	// Reason is a clause that follows the action, such as "unless other instances still use it".
	Reason    string `json:"reason,omitempty"`
	HoldsData bool   `json:"holdsData"`
	Effect
	// Before and After are the manifests, where they are known.
	Before map[string]any `json:"before,omitempty"`
	After  map[string]any `json:"after,omitempty"`

	// waitsForValue means that the change is uncertain because of a value that the apply will learn before it acts.
	waitsForValue bool
	// immutable means that an immutable field is the cause of a replacement.
	immutable bool
	// isPartOfMove means that the object is one that only the kro target needs, and goes because the target changes.
	isPartOfMove bool
}

func changeOf(object Object, action Action) Change {
	return Change{Node: object.Node, Ref: object.Ref, Action: action, Certain: true, HoldsData: kinds.HoldsData(object.GroupKind())}
}

// uncertain returns the change as one that depends on a value that is not at hand.
func (c Change) uncertain(reason string) Change {
	c.Certain, c.Reason, c.waitsForValue = false, reason, true
	return c
}

// Subject names the object for a message.
func (c Change) Subject() string {
	switch {
	case c.Ref.Kind == "" && c.Node == "":
		return "all objects"
	case c.Ref.Kind == "":
		return fmt.Sprintf("the objects of %q", c.Node)
	case c.Ref.Name == "":
		return fmt.Sprintf("the %s of %q", c.Ref.Kind, c.Node)
	default:
		return c.Ref.String()
	}
}

// Set holds the changes of one instance or composition. An object that stays as it is has none.
type Set []Change

// Destructive returns the deletions and replacements, data-holding kinds first.
func (s Set) Destructive() Set {
	destructive := slices.DeleteFunc(slices.Clone(s), func(c Change) bool { return !c.Action.Destroys() })
	slices.SortStableFunc(destructive, byDataRank)
	return destructive
}

// WithoutMove leaves out the deletions that a move to direct consists of.
func (s Set) WithoutMove() Set {
	return slices.DeleteFunc(slices.Clone(s), func(c Change) bool { return c.isPartOfMove })
}

// Order sorts changes for a reviewer: by action, the most destructive first, and then data-holding kinds first.
func Order(a, b Change) int {
	actions := Action("").Values()
	return cmp.Or(cmp.Compare(slices.Index(actions, a.Action), slices.Index(actions, b.Action)), byDataRank(a, b))
}

func byDataRank(a, b Change) int {
	return cmp.Compare(kinds.DataRank(a.Ref.GroupKind()), kinds.DataRank(b.Ref.GroupKind()))
}

func (s Set) sorted() Set {
	slices.SortStableFunc(s, func(a, b Change) int {
		return cmp.Or(Order(a, b), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Ref.Namespace, b.Ref.Namespace), cmp.Compare(a.Ref.Name, b.Ref.Name))
	})
	return s
}
