package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// fault is a way for a run to go wrong, from one request on.
type fault struct {
	name string
	// only picks the requests that can meet the fault. Nil stands for all.
	only faultproxy.Match
	// first is what happens to the request. kill ends the run.
	first func(kill func()) faultproxy.Fault
	// then, if it has a fault, holds from that request until the run has ended.
	// Otherwise the fault passes, and the run must succeed.
	then faultproxy.Rule
	// abandons means that the user destroys, and does not retry.
	abandons bool
	// reverts means that the user applies the create's configuration again, and does not retry.
	reverts bool
	// interfere, if set, takes the place of first: it changes the cluster while the request is held.
	interfere func(*interference)
	// during lists the operations that can meet the fault. Nil stands for all.
	during []operation
}

func (f fault) fits(r faultproxy.Request) bool { return f.only == nil || f.only(r) }

func (f fault) operations() []operation {
	if f.during != nil {
		return f.during
	}
	return operations
}

func just(f faultproxy.Fault) func(func()) faultproxy.Fault {
	return func(func()) faultproxy.Fault { return f }
}

var (
	lostReply = fault{name: "lost-reply", only: faultproxy.Writes, first: just(faultproxy.LostReply)}
	refusal   = fault{name: "403-lasting", first: just(faultproxy.Forbidden), then: faultproxy.Rule{Fault: faultproxy.Forbidden}}
	// In an outage the run cannot learn that its last write went through.
	outage    = fault{name: "lost-reply-lasting", only: faultproxy.Writes, first: lostReply.first, then: faultproxy.Rule{Fault: faultproxy.Cut}}
	abandoned = fault{name: "abandoned", only: outage.only, first: outage.first, then: outage.then, abandons: true, during: []operation{create}}

	// A kill after a read leaves what a kill after the write before it does.
	killedAfter = fault{name: "killed-after", only: faultproxy.Writes, first: faultproxy.After, then: faultproxy.Rule{Fault: faultproxy.Forbidden}}
	kills       = []fault{killedAfter, {name: "killed-before", first: faultproxy.Instead, then: faultproxy.Rule{Fault: faultproxy.Forbidden}}}
)

// requestFaults gives each kind of fault, as one that passes and as one that lasts.
func requestFaults() []fault {
	faults := []fault{lostReply, outage, abandoned, refusal}
	for _, kind := range []struct {
		name  string
		only  faultproxy.Match
		fault faultproxy.Fault
	}{
		{"429", nil, faultproxy.TooManyRequests},
		{"500", nil, faultproxy.ServerError},
		{"hang", nil, faultproxy.Hang},
		{"cut", nil, faultproxy.Cut},
		{"cut-watch", faultproxy.Verb("watch"), faultproxy.CutAfter(watchDuration)},
		{"expired", faultproxy.Verb("watch"), faultproxy.Expired},
		{"conflict", faultproxy.Verb("update", "patch", "delete"), faultproxy.Conflict},
	} {
		faults = append(faults,
			fault{name: kind.name, only: kind.only, first: just(kind.fault)},
			fault{name: kind.name + "-lasting", only: kind.only, first: just(kind.fault), then: faultproxy.Rule{Match: kind.only, Fault: kind.fault}})
	}
	return faults
}

// position is a request of a run. Runs are concurrent, so it is known by what
// it asks for, and by how many like it came before.
type position struct {
	request faultproxy.Request
	what    string
	earlier int
}

func (p position) String() string { return fmt.Sprintf("%s, number %d", p.what, p.earlier+1) }

// describe says what a request asks for, in words that are the same in every scenario.
func describe(r faultproxy.Request) string {
	path, _, _ := strings.Cut(r.URI, "?")
	words := []string{r.Verb, path, r.Name}
	if strings.Contains(r.URI, "dryRun") {
		words = append(words, "(dry run)")
	}
	return anonymize(strings.Join(words, " "))
}

func positionsOf(requests []faultproxy.Request) []position {
	var positions []position
	seen := map[string]int{}
	for _, r := range requests {
		what := describe(r)
		positions = append(positions, position{r, what, seen[what]})
		seen[what]++
	}
	// In this order a case keeps its number from one sweep to the next.
	slices.SortStableFunc(positions, func(a, b position) int { return strings.Compare(a.what, b.what) })
	return positions
}
