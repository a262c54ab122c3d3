package provider

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// session is what the resources share during one plan or one apply.
type session struct {
	// configured is false during validate, which has no provider block.
	configured bool
	// cluster is nil while the connection is unknown.
	cluster *engine.Cluster
	dryRun  bool
	// spansRuns means that all the plans and applies of a test file share this session.
	spansRuns bool

	// applying is set by the first write. Terraform plans each resource again
	// just before it applies it, and tells the two plans apart in no other way.
	applying atomic.Bool
	// plannedIDs holds the ids of the resources planned so far.
	plannedIDs sync.Map
	kinds      plannedKinds
	// left holds, by id, the states whose objects a delete has kept for the create that follows.
	left sync.Map
	// refreshed holds, by id, a refreshed for each resource that this run has read or planned.
	refreshed sync.Map
	// warned holds the warnings that have been given.
	warned sync.Map

	probe       sync.Once
	unreachable diag.List
}

// connected returns the cluster, for an operation that cannot do without it.
func (s *session) connected(operation string) (*engine.Cluster, diag.List) {
	if s.cluster == nil {
		return nil, diag.List{diag.Errorf(diag.ConnectionUnknown, "cannot %s while an argument of the provider block is unknown", operation).
			Fix("First apply what the provider block depends on, with -target. For a data source, depends_on does that too. Nothing was changed.")}
	}
	return s.cluster, nil
}

// probeTimeout bounds what a cluster that is not there costs a first plan.
const probeTimeout = 15 * time.Second

// reachable reports whether a dry run is possible, and warns if it is not.
func (s *session) reachable(ctx context.Context) (bool, diag.List) {
	s.probe.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		_, problems := s.cluster.Locate(ctx)
		for _, problem := range problems {
			s.unreachable.Add(diag.Warningf(diag.DryRunSkipped, "%s", problem.Message).
				Fix("The preview is complete, but the apply needs the cluster. To plan without one and without this warning, set dry_run = false."))
		}
	})
	return s.unreachable == nil, s.warnOnce("", s.unreachable)
}

// checkUnique makes sure that no two resources are one thing in the cluster. Each
// would take the objects from the other, and the first to go would delete them.
func (s *session) checkUnique(id string) diag.List {
	if _, taken := s.plannedIDs.LoadOrStore(id, true); !taken || s.spansRuns {
		return nil
	}
	return diag.List{diag.Errorf(diag.DuplicateCreate, "another resource of this configuration is %s too", id).
		At(diag.Argument("name")).Fix("Remove one of them, or give it another name.")}
}

// leave hands a state over to the create that takes it.
func (s *session) leave(state *lifecycle.State) { s.left.Store(state.ID, state) }

// take returns the state that a delete has left under the id, or nil.
func (s *session) take(id string) *lifecycle.State {
	left, _ := s.left.LoadAndDelete(id)
	state, _ := left.(*lifecycle.State)
	return state
}

// warnOnce drops the warnings about a composition that have been given before,
// as each of its instances would repeat them.
func (s *session) warnOnce(composition string, problems diag.List) diag.List {
	return slices.DeleteFunc(slices.Clone(problems), func(d diag.Diagnostic) bool {
		if d.Severity != diag.SeverityWarning {
			return false
		}
		_, given := s.warned.LoadOrStore(composition+"\n"+d.At(diag.Place{}).Error(), true)
		return given
	})
}

// predecessor returns the token that this state has for an id, or "". Terraform
// plans a tainted resource as a create, and says nothing of what that replaces.
func (s *session) predecessor(id string) string {
	if former := s.recall(id).state; former != nil {
		return former.Record.Token
	}
	return ""
}
