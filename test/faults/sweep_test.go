// Package faults takes a small graph through create, update and destroy, with
// a fault at each request in turn, and compares the cluster with a clean run's.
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

// Each life makes and deletes a CRD, which is dear, so these meet one fault of each family.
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
	host    func(*site) host
	faults  []fault
	// sample is how many lives run without -whole.
	sample int
}

// ordeal is one life with one kind of fault. It meets the fault once in each
// operation, which spares setting up each update and each destroy.
type ordeal struct {
	fault  fault
	number int
	at     map[operation]position
}

func (s sweep) run(t *testing.T) {
	clean := s.newLife(t).record()
	ordeals := s.ordeals(clean)
	if !*whole {
		rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(ordeals), func(i, j int) { ordeals[i], ordeals[j] = ordeals[j], ordeals[i] })
		ordeals = ordeals[:s.sample]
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
	for _, o := range ordeals {
		t.Run(fmt.Sprintf("%s/%d", o.fault.name, o.number), func(t *testing.T) {
			t.Parallel()
			l := s.newLife(t)
			defer func() {
				planned.Add(l.planned)
				met.Add(l.met)
			}()
			l.endure(o, clean)
		})
	}
}

func (s sweep) ordeals(clean map[operation]cleanRun) []ordeal {
	var all []ordeal
	for _, f := range s.faults {
		var ordeals []ordeal
		for _, op := range f.operations() {
			positions := slices.DeleteFunc(slices.Clone(clean[op].positions), func(p position) bool { return !f.fits(p.request) })
			for i, p := range positions {
				if i == len(ordeals) {
					ordeals = append(ordeals, ordeal{fault: f, number: i + 1, at: map[operation]position{}})
				}
				ordeals[i].at[op] = p
			}
		}
		all = append(all, ordeals...)
	}
	return all
}
