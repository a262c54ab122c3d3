package provider

import (
	"context"
	"sync/atomic"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// session is what the resources share during one plan or one apply.
type session struct {
	// configured is false during validate, which has no provider block.
	configured bool
	// cluster is nil while an argument of the provider block is unknown.
	cluster            *engine.Cluster
	inventoryNamespace string
	dryRun             bool

	// applying is set by the first write. Terraform plans each resource again
	// just before it applies it, and gives no other sign of which plan is which.
	applying atomic.Bool

	duplicates   duplicateCheck
	priorStates  priorStates
	keptStates   keptStates
	warnings     warningFilter
	reachability reachability
}

// connected returns the cluster, for an operation that cannot do without it.
func (s *session) connected(operation string) (*engine.Cluster, diag.List) {
	if s.cluster == nil {
		return nil, diag.List{diag.Errorf(diag.ConnectionUnknown, "cannot %s while an argument of the provider block is unknown", operation).
			Fix("First apply what the provider block depends on, with -target. For a data source, depends_on does that too. Nothing was changed.")}
	}
	return s.cluster, nil
}

// withCluster runs an operation that has no timeouts block: the read of a data source, a list or an import.
func (s *session) withCluster(ctx context.Context, operation string, run func(context.Context, *engine.Cluster) diag.List) diag.List {
	cluster, problems := s.connected(operation)
	if problems.HasErrors() {
		return problems
	}
	ctx, cancel := context.WithTimeout(withLog(ctx), defaultTimeout)
	defer cancel()
	return run(ctx, cluster)
}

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
