// Package faults takes a small graph through create, update and destroy, with
// a fault at each request in turn: a failed request, a killed run, a lost or
// stale inventory, or a second run.
package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

var (
	whole = flag.Bool("whole", false, "run every case, and not a sample")
	seed  = flag.Uint64("seed", 1, "the seed of the sample")
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestInstancesInProcess(t *testing.T) {
	onEachTarget(t, func(t *testing.T, s subject) {
		sweep{subject: s, host: newExecutorHost, faults: slices.Concat(requestFaults(), kills), sample: 6}.run(t)
	})
}

// Each scenario creates and deletes a CRD, which is slow, so these get one fault of each family.
func TestDefinitionsInProcess(t *testing.T) {
	t.Parallel()
	sweep{subject: newDefinition(t), host: newExecutorHost, faults: []fault{lostReply, outage, abandoned, killedAfter}, sample: 1}.run(t)
}

func TestInstancesUnderOpenTofu(t *testing.T) {
	onEachTarget(t, func(t *testing.T, s subject) {
		sweep{subject: s, host: newTofuHost, faults: []fault{refusal, killedAfter}, sample: 1}.run(t)
	})
}

func onEachTarget(t *testing.T, test func(*testing.T, subject)) {
	t.Parallel()
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			test(t, newInstance(t, target))
		})
	}
}

// sweep is the cases of one subject under one host.
type sweep struct {
	subject subject
	host    func(*fixture) host
	faults  []fault
	// sample is how many scenarios run without -whole.
	sample int
}

// faultCase is one scenario with one kind of fault. The fault is injected once in each
// operation, so that no update or destroy needs a setup of its own.
type faultCase struct {
	fault  fault
	number int
	at     map[operation]position
}

func (s sweep) run(t *testing.T) {
	clean := s.newScenario(t).record()
	s.forEachCase(t, clean, func(sc *scenario, c faultCase) { sc.runCase(c, clean) })
}

// forEachCase runs all cases or a sample of them, each in a scenario of its own.
func (s sweep) forEachCase(t *testing.T, clean map[operation]cleanRun, run func(*scenario, faultCase)) {
	cases := s.cases(clean)
	if !*whole {
		rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = cases[:s.sample]
	}
	var planned, met atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d faults were met; a clean create, update and destroy make %d, %d and %d requests", met.Load(), planned.Load(),
			len(clean[create].positions), len(clean[update].positions), len(clean[destroy].positions))
		// Whether a run needs its last read or watch depends on how fast the controllers are.
		if *whole && met.Load()*4 < planned.Load()*3 {
			t.Error("too many faults never happened for the sweep to prove much")
		}
	})
	for _, c := range cases {
		t.Run(fmt.Sprintf("%s/%d", c.fault.name, c.number), func(t *testing.T) {
			t.Parallel()
			sc := s.newScenario(t)
			defer func() {
				planned.Add(sc.planned)
				met.Add(sc.met)
			}()
			run(sc, c)
		})
	}
}

func (s sweep) cases(clean map[operation]cleanRun) []faultCase {
	var all []faultCase
	for _, f := range s.faults {
		var cases []faultCase
		for _, op := range f.operations() {
			positions := slices.DeleteFunc(slices.Clone(clean[op].positions), func(p position) bool { return !f.fits(p.request) })
			for i, p := range positions {
				if i == len(cases) {
					cases = append(cases, faultCase{fault: f, number: i + 1, at: map[operation]position{}})
				}
				cases[i].at[op] = p
			}
		}
		all = append(all, cases...)
	}
	return all
}
