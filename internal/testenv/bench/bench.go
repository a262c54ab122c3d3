// Package bench measures the provider beside kubectl, helm_release, kubernetes_manifest,
// its last release and OpenTofu alone, on one workload and one cluster. Nothing of the user's
// environment reaches what it runs.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
)

// Options say what is measured.
type Options struct {
	// Parts holds some of [Parts].
	Parts []string
	// Apps is the size of the workload. The large ones have ten times as many.
	Apps int
	// Rounds is how often each contender runs. The median round counts.
	Rounds int
	// Progress gets a line for each measurement.
	Progress io.Writer
}

// Parts gives the names of the benchmark's parts.
func Parts() []string {
	var names []string
	for _, c := range contenders {
		names = append(names, c.part)
	}
	return slices.Compact(names)
}

// Check reports options that make no sense.
func (o Options) Check() error {
	for _, part := range o.Parts {
		if !slices.Contains(Parts(), part) {
			return fmt.Errorf("unknown part %q: choose from %v", part, Parts())
		}
	}
	// Ten times the size must fit OpenTofu's range function.
	if o.Apps < 1 || o.Apps > 100 || o.Rounds < 1 {
		return errors.New("the size must be from 1 to 100, and the rounds at least 1")
	}
	return nil
}

// step is what a measurement is of.
type step string

const (
	apply   step = "apply"
	replan  step = "no-op plan"
	destroy step = "destroy"
	// Only the bundle and the chart are upgraded.
	upgradePlan step = "upgrade plan"
	upgrade     step = "upgrade"
)

var steps = []step{apply, replan, destroy}

// measurement is the cost of one step.
type measurement struct {
	// cpu is that of the commands and their plugins, without the cluster's.
	elapsed, cpu     time.Duration
	requests, writes int
	// memory is the peak of the provider, in bytes. It is 0 without one, or where the system does not tell.
	memory uint64
	// commandMemory is the peak of the command itself.
	commandMemory uint64
	// state is the size of the state file afterwards.
	state int64
}

// run names a step of a contender.
type run struct {
	*contender
	step step
}

// Results holds each round's measurements.
type Results struct {
	options Options
	rounds  map[run][]measurement
}

// median gives the round that took the median time.
func (r Results) median(of run) (measurement, bool) {
	rounds := slices.SortedFunc(slices.Values(r.rounds[of]), func(a, b measurement) int { return cmp.Compare(a.elapsed, b.elapsed) })
	if len(rounds) == 0 {
		return measurement{}, false
	}
	return rounds[len(rounds)/2], true
}

// Run measures on a cluster that nothing else uses. The contenders take turns,
// round by round. One that fails does not stop the others, and its round does not count.
func Run(ctx context.Context, c *cluster.Cluster, options Options) (Results, error) {
	results := Results{options: options, rounds: map[run][]measurement{}}
	home, err := proc.TempDir("typekro-bench-")
	if err != nil {
		return results, err
	}
	defer os.RemoveAll(home)
	var failures []error
	for range options.Rounds {
		for _, who := range contenders {
			if !slices.Contains(options.Parts, who.part) || ctx.Err() != nil {
				continue
			}
			t := &trial{contender: who, cluster: c, home: home, progress: options.Progress}
			if err := t.run(ctx, who.apps(options.Apps)); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", who.name, err))
				continue
			}
			for step, m := range t.measured {
				results.rounds[run{who, step}] = append(results.rounds[run{who, step}], m)
			}
		}
	}
	return results, errors.Join(append(failures, ctx.Err())...)
}
