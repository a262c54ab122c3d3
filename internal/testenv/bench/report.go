package bench

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
)

// The limits that do not depend on the machine, for a workload of [Apps].
const (
	// Apps is the size at which the targets hold.
	Apps = 50
	// MaxPlanRequests bounds the requests of a plan that changes nothing.
	MaxPlanRequests = 50
	// MaxStateBytes bounds the state file.
	MaxStateBytes = 400_000

	maxMemoryBytes = 300_000_000
	// The limits for the plan of the bundle's upgrade.
	maxBundleCPUSeconds  = 10
	maxBundleMemoryBytes = 500_000_000
)

// quantity is one figure of a measurement.
type quantity struct {
	of   func(measurement) float64
	show func(float64) string
}

func inUnits(size float64, format string) func(float64) string {
	return func(value float64) string { return fmt.Sprintf(format, value/size) }
}

var (
	elapsed   = quantity{func(m measurement) float64 { return m.elapsed.Seconds() }, inUnits(1, "%.2f s")}
	cpu       = quantity{func(m measurement) float64 { return m.cpu.Seconds() }, inUnits(1, "%.2f s")}
	requests  = quantity{func(m measurement) float64 { return float64(m.requests) }, inUnits(1, "%.0f")}
	writes    = quantity{func(m measurement) float64 { return float64(m.writes) }, inUnits(1, "%.0f")}
	memory    = quantity{func(m measurement) float64 { return float64(m.memory) }, inUnits(1e6, "%.0f MB")}
	allMemory = quantity{func(m measurement) float64 { return float64(m.memory + m.commandMemory) }, inUnits(1e6, "%.0f MB")}
	state     = quantity{func(m measurement) float64 { return float64(m.state) }, inUnits(1e3, "%.0f kB")}

	ratio = inUnits(1, "%.3gx")
)

func seconds(d time.Duration) string { return elapsed.show(d.Seconds()) }

// target bounds a quantity of one of our runs: as a ratio to the peer's if isRatio, else by itself.
type target struct {
	name string
	quantity
	ours, peer run
	limit      float64
	isRatio    bool
}

func targets() []target {
	// beside compares a step of two contenders.
	beside := func(name string, q quantity, s step, ours, peer *contender, limit float64, isRatio bool) target {
		return target{name, q, run{ours, s}, run{peer, s}, limit, isRatio}
	}
	all := []target{
		beside("At 50 ms: apply", elapsed, apply, remoteInstances, remoteKubectl, 0.33, true),
		{"At 50 ms: destroy, beside the apply of", elapsed, run{remoteInstances, destroy}, run{remoteKubectl, apply}, 0.33, true},
		beside("At 50 ms: no-op plan", elapsed, replan, remoteInstances, remoteKubectl, 0.06, true),
		beside("No-op plan, requests", requests, replan, remoteInstances, remoteKubectl, MaxPlanRequests, false),
		beside("No-op plan, writes", writes, replan, remoteInstances, remoteKubectl, 0, false),
		beside("A chart: install", elapsed, apply, chart, helmRelease, 0.5, true),
		beside("A chart: upgrade", elapsed, upgrade, chart, helmRelease, 0.5, true),
		beside("A chart: no-op plan", elapsed, replan, chart, helmRelease, 0.5, true),
		beside("On loopback: apply", elapsed, apply, instances, kubectl, 1.5, true),
		beside("On loopback: no-op plan", elapsed, replan, instances, kubectl, 1, true),
		beside("On loopback: apply on kro", elapsed, apply, onKRO, kubectlOnKRO, 1.25, true),
		beside("A fifth of the apps: apply", elapsed, apply, fewInstances, manifests, 1.0/20, true),
		beside("A fifth of the apps: destroy", elapsed, destroy, fewInstances, manifests, 1.0/20, true),
		beside("State", state, apply, instances, nil, MaxStateBytes, false),
		beside("Upgrade plan of a bundle, CPU time", cpu, upgradePlan, bundle, nil, maxBundleCPUSeconds, false),
		beside("Upgrade plan of a bundle, memory with OpenTofu's", allMemory, upgradePlan, bundle, nil, maxBundleMemoryBytes, false),
		beside("State of a bundle", state, upgrade, bundle, nil, MaxStateBytes, false),
		beside("Ten times the instances: no-op plan, requests", requests, replan, manyInstances, instances, MaxPlanRequests, false),
	}
	for _, shape := range []struct {
		name string
		*contender
	}{{"Ten times the instances", manyInstances}, {"Ten times the objects in one instance", oneInstance}} {
		for _, s := range steps {
			name := shape.name + ": " + string(s)
			all = append(all,
				beside(name, elapsed, s, shape.contender, instances, 12, true),
				beside(name+", memory", memory, s, shape.contender, instances, maxMemoryBytes, false))
		}
	}
	for _, pair := range [][2]*contender{{instances, released}, {remoteInstances, remoteReleased}, {onKRO, releasedOnKRO}} {
		for _, s := range steps {
			all = append(all, beside("No slower: "+string(s), elapsed, s, pair[0], pair[1], 1, true))
		}
	}
	return all
}

// Markdown gives two tables: the targets that were measured, and all measurements.
func (r Results) Markdown() string {
	var out strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&out, "%d apps (%d objects), on %s/%s with %d cores.\n\n", r.options.Apps, 4*r.options.Apps, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	row("Target", "typekro", "Beside", "Ratio", "At most", "Result")
	row("---", "--:", "---", "--:", "--:", "---")
	for _, t := range targets() {
		if cells := r.judge(t); cells != nil {
			row(cells...)
		}
	}
	out.WriteString("\n")
	row("Tool", "Apps", "Step", "Rounds", "Time", "CPU time", "Requests", "Writes", "Provider's memory", "State")
	row("---", "--:", "---", "--:", "--:", "--:", "--:", "--:", "--:", "--:")
	for _, who := range contenders {
		apps := fmt.Sprint(who.apps(r.options.Apps))
		for _, s := range slices.Concat(steps, []step{upgradePlan, upgrade}) {
			if m, measured := r.median(run{who, s}); measured {
				row(who.name, apps, string(s), fmt.Sprint(len(r.rounds[run{who, s}])),
					elapsed.in(m), cpu.in(m), requests.in(m), writes.in(m), memory.ifAny(m), state.ifAny(m))
			}
		}
	}
	return out.String()
}

func (q quantity) in(m measurement) string { return q.show(q.of(m)) }

func (q quantity) ifAny(m measurement) string {
	if q.of(m) == 0 {
		return "-"
	}
	return q.in(m)
}

// judge gives a target's row, or nil if what it needs was not measured.
func (r Results) judge(t target) []string {
	ours, measured := r.median(t.ours)
	theirs, compared := r.median(t.peer)
	if !measured || (t.isRatio && !compared) || ((t.limit == maxMemoryBytes || t.limit == maxBundleMemoryBytes) && ours.memory == 0) {
		return nil
	}
	beside, times := "-", "-"
	if compared {
		beside = t.peer.name + ": " + t.in(theirs)
	}
	if t.of(theirs) > 0 {
		times = ratio(t.of(ours) / t.of(theirs))
	}
	value, limit := t.of(ours), t.show(t.limit)
	if t.isRatio {
		value, limit = value/t.of(theirs), ratio(t.limit)
	}
	result := "met"
	if value > t.limit {
		result = "**missed**"
	}
	return []string{t.name, t.in(ours), beside, times, limit, result}
}
