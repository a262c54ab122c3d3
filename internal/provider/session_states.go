package provider

import (
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// Terraform plans and creates the replacement of a resource without the state that it
// replaces. These types carry that state from one call to the next, by the resource's id.

// priorState is a resource as this run has read or planned it. The zero priorState is no resource.
type priorState struct {
	state *lifecycle.State
	// attemptedDigest is that of the last apply that began. It is empty if that is not known.
	attemptedDigest string
}

// hasFailed reports whether the last apply was of this configuration, and did not finish.
func (p priorState) hasFailed(wanted lifecycle.Wanted) bool {
	return p.state != nil && p.state.Phase == artifact.PhaseIncomplete && (p.attemptedDigest == "" || p.attemptedDigest == wanted.Digest)
}

// isDeletedFor reports whether the resource has to go before what is wanted can be created, as with another kind.
func (p priorState) isDeletedFor(wanted lifecycle.Wanted) bool {
	return p.state != nil && wanted.Identity.Differs(p.state.Identity())
}

func (p priorState) token() string {
	if p.state == nil {
		return ""
	}
	return p.state.Record.Token
}

// priorStates holds a priorState for each resource of a plan.
type priorStates struct{ byID sync.Map }

func (p *priorStates) put(prior priorState)         { p.byID.Store(prior.state.ID, prior) }
func (p *priorStates) putIfAbsent(prior priorState) { p.byID.LoadOrStore(prior.state.ID, prior) }
func (p *priorStates) remove(id string)             { p.byID.Delete(id) }

func (p *priorStates) get(id string) priorState {
	stored, _ := p.byID.Load(id)
	prior, _ := stored.(priorState)
	return prior
}

// keptStates holds the states whose objects a delete has kept for the create that follows.
type keptStates struct{ byID sync.Map }

func (k *keptStates) put(state *lifecycle.State) { k.byID.Store(state.ID, state) }

// take removes a state and returns it. It is nil if there is none.
func (k *keptStates) take(id string) *lifecycle.State {
	stored, _ := k.byID.LoadAndDelete(id)
	state, _ := stored.(*lifecycle.State)
	return state
}
