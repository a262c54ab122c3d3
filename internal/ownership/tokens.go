package ownership

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// maxSharedTokens bounds the list, which grows with each replacement that changes nothing.
const maxSharedTokens = 16

// Accepts reports whether the state that has a token still describes an inventory's instance.
func Accepts(inventory artifact.Inventory, token string) bool {
	return token == inventory.Token || slices.Contains(inventory.SharedTokens, token)
}

// Displaces reports whether a run with a token would take a finished instance from
// another state. That is allowed only if both have the same content.
func Displaces(inventory artifact.Inventory, token string) bool {
	return inventory.Phase != artifact.PhaseIncomplete && !Accepts(inventory, token)
}

// Succeed gives an inventory's other tokens once a run with a token has taken it:
// those that objects may still have, and those of the states with the same content.
func Succeed(earlier artifact.Inventory, token string, sameContent bool) (superseded, shared []string) {
	others := func(tokens ...string) []string {
		return slices.DeleteFunc(slices.Clone(tokens), func(other string) bool { return other == "" || other == token })
	}
	superseded = append(others(earlier.Supersedes...), others(earlier.Token)...)
	if !sameContent {
		return superseded, nil
	}
	shared = others(earlier.SharedTokens...)
	if earlier.Phase != artifact.PhaseIncomplete {
		shared = append(shared, others(earlier.Token)...)
	}
	return superseded, shared[max(0, len(shared)-maxSharedTokens):]
}
