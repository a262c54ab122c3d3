package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// After a move that was killed, the user retries it, destroys the instance, or goes back to the earlier target.
func TestMovesInProcess(t *testing.T) {
	t.Parallel()
	abandonedMove, revertedMove := killedAfter, killedAfter
	abandonedMove.name, abandonedMove.abandons = "killed-abandoned", true
	revertedMove.name, revertedMove.reverts = "killed-reverted", true
	faults := duringUpdate(slices.Concat(kills, []fault{abandonedMove, revertedMove, lostReply, refusal}))
	for from, to := range map[policy.Target]policy.Target{policy.Direct: policy.KRO, policy.KRO: policy.Direct} {
		t.Run("to-"+string(to), func(t *testing.T) {
			t.Parallel()
			sweep{subject: moving{newInstanceOf(t, graph, policy.KRO), from, to}, host: newUpdatingHost, faults: faults, sample: 2}.run(t)
		})
	}
}

// The last instance to leave KRO deletes the RGD. Each scenario creates and deletes a CRD, which is slow.
func TestTheLastMoveInProcess(t *testing.T) {
	t.Parallel()
	sweep{subject: lastMoving{newClients(t)}, host: newStandaloneHost, faults: duringUpdate([]fault{killedAfter}), sample: 1}.run(t)
}

func duringUpdate(faults []fault) []fault {
	for i := range faults {
		faults[i].during = []operation{update}
	}
	return faults
}

// newUpdatingHost keeps the token when the create's configuration is applied again.
func newUpdatingHost(s *fixture) host {
	return &executorHost{fixture: s, kind: policy.Terraform, connection: s.proxy.Config(), updates: true}
}

// moves reports whether the update changes the target.
func (s *fixture) moves() bool {
	return s.plans[create].Compiler.Target != s.plans[update].Compiler.Target
}

// compileMove gives a fixture the plans of graph on two targets, and returns those of the composition.
// The update also edits the spec, which prunes an object. It rotates no secret, as that could not be reverted.
func (s *fixture) compileMove(from, to policy.Target) map[operation]*artifact.Plan {
	definitions := map[operation]*artifact.Plan{}
	for op, target := range map[operation]policy.Target{create: from, update: to} {
		composition := sketch.Composition(s.t, fmt.Sprintf(graph, strings.ToLower(s.kind), s.kind, target))
		compiled, problems := compile.Instance(composition, sketch.Instance(s.t, fmt.Sprintf("{name: shop, namespace: %s, spec: {mode: %s}}", s.Namespace, op)))
		s.plans[op] = sketch.Must(s.t, compiled, problems)
		compiled, problems = compile.Definition(composition)
		definitions[op] = sketch.Must(s.t, compiled, problems)
	}
	return definitions
}

// moving is an instance of graph whose update changes the target. All its scenarios share one RGD, which stays.
type moving struct {
	instance
	from, to policy.Target
}

func (m moving) setUp(t *testing.T) *fixture {
	s := m.newFixture(t, m.kind)
	s.instanceKind = m.kind
	s.compileMove(m.from, m.to)
	return s
}

// lastMoving is the only instance of a composition that moves to direct with it.
type lastMoving struct{ clients }

func (l lastMoving) setUp(t *testing.T) *fixture {
	s := l.newFixture(t, cluster.Unique("Swept"))
	s.definitions = s.compileMove(policy.KRO, policy.Direct)
	return s
}
