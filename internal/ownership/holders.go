package ownership

import (
	"cmp"
	"maps"
	"slices"
)

// Holders are the instances that use one thing: an object, or a singleton. The
// thing is deleted only when its last holder leaves.
type Holders struct {
	// Creator is a holder's composition, where that is recorded, and otherwise its ID.
	Creator string
	// Spec is a digest of what the holders agree that the thing is to be. It may be empty.
	Spec string
	ByID map[string]Holder
}

// Holder is one instance that uses a thing. An object records only its token.
type Holder struct {
	Composition string `json:"composition"`
	Token       string `json:"token"`
	// Node is the thing's id in the instance, and Spec the digest of what the instance asked for.
	Node string `json:"node"`
	Spec string `json:"digest"`
}

// IDs lists the holders in order.
func (h Holders) IDs() []string { return slices.Sorted(maps.Keys(h.ByID)) }

// Others lists the holders but one, in order.
func (h Holders) Others(id string) []string {
	return slices.DeleteFunc(h.IDs(), func(other string) bool { return other == id })
}

// With returns the holders with one added, or replaced.
func (h Holders) With(id string, holder Holder) Holders {
	byID := map[string]Holder{}
	maps.Copy(byID, h.ByID)
	byID[id], h.ByID = holder, byID
	return h.PreferCreator("")
}

// Without returns the holders less one, if that is there with the token.
func (h Holders) Without(id, token string) Holders {
	if holder, holds := h.ByID[id]; holds && holder.Token == token {
		h.ByID = maps.Clone(h.ByID)
		delete(h.ByID, id)
	}
	return h.PreferCreator("")
}

// Transferred gives a holder a new token, if it has one of the former ones.
func (h Holders) Transferred(id, token string, former []string) (Holders, bool) {
	holder, holds := h.ByID[id]
	if !holds || !slices.Contains(former, holder.Token) {
		return h, false
	}
	holder.Token = token
	return h.With(id, holder), true
}

// PreferCreator makes a candidate the creator, if it is among the holders. A
// creator that has left is succeeded by another, or nobody could change the spec again.
func (h Holders) PreferCreator(candidate string) Holders {
	var present []string
	for _, id := range h.IDs() {
		present = append(present, cmp.Or(h.ByID[id].Composition, id))
	}
	for _, creator := range append([]string{candidate, h.Creator}, present...) {
		if slices.Contains(present, creator) {
			h.Creator = creator
			break
		}
	}
	return h
}

// Proposal is what one instance wants a shared thing to be.
type Proposal struct {
	// ID is the instance's, and Composition that of its Holder.
	ID, Composition string
	// Spec is the digest of what it wants, and LastSpec of what it wanted before.
	// Spec is empty if it does not insist.
	Spec, LastSpec string
	// Changes says that the thing is not like that now.
	Changes bool
	// CreatorOnly is for singletons and their definitions, which only their creator may change.
	CreatorOnly bool
}

// Consider keeps holders from overwriting each other in turn. It reports whether
// a proposal may be carried out, and gives the Spec that then holds.
func (h Holders) Consider(p Proposal) (spec string, accepted bool) {
	_, holds := h.ByID[p.ID]
	switch {
	case p.CreatorOnly:
		return cmp.Or(p.Spec, h.Spec), !p.Changes || h.Creator == "" || h.Creator == cmp.Or(p.Composition, p.ID)
	case p.Spec == "" || p.Spec == h.Spec || h.Spec == "" && !p.Changes:
		return h.Spec, true
	case len(h.Others(p.ID)) == 0, holds && (h.Spec == "" || h.Spec == p.LastSpec):
		return p.Spec, true
	}
	return h.Spec, !p.Changes
}

// IsLast reports whether nobody else holds the thing, so that it goes when this holder leaves.
func (h Holders) IsLast(id string) bool { return len(h.Others(id)) == 0 }
