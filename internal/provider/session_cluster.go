package provider

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// compare says how the connected cluster relates to the one that a resource is on.
func (s *session) compare(ctx context.Context, state *lifecycle.State) (lifecycle.Connection, diag.List) {
	location, problems := s.locate(ctx, state)
	return state.Compare(location), problems
}

// locate describes the connected cluster from a resource's point of view. It
// dials nothing for a resource that has nothing in a cluster.
func (s *session) locate(ctx context.Context, state *lifecycle.State) (lifecycle.Location, diag.List) {
	if !state.InCluster() || s.cluster == nil {
		return lifecycle.Location{}, nil
	}
	connected, problems := s.cluster.Locate(ctx)
	if problems.HasErrors() {
		return lifecycle.Location{}, problems
	}
	location := ownLocation(connected)
	location.KubeconfigHasOwn = connected.KubeconfigHas(state.Record.Cluster)
	location.Own, problems = s.cluster.Is(ctx, engine.RecordedCluster{
		ID: state.Record.Cluster, OtherContext: state.Private.LastConnection.UsedAnotherContext(connected.Context),
		Owner: state.Owner(), Token: state.Record.Token,
	})
	return location, problems
}

// ownLocation is the location of a resource that is on the connected cluster.
func ownLocation(connected engine.Location) lifecycle.Location {
	return lifecycle.Location{
		Own: true, Arguments: connected.Arguments, Ambient: connected.Ambient,
		Context: connected.Context, FollowsCurrentContext: connected.FollowsCurrentContext,
	}
}
