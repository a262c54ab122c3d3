package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

const (
	// interruptAfter is how long a lasting fault goes on before the run is interrupted,
	// as by Ctrl-C. It is longer than the retries of a request, but a wait never gives up.
	interruptAfter = 10 * time.Second
	// watchDuration is how long a watch lasts before it is cut.
	watchDuration = 20 * time.Millisecond
)

type operation string

const (
	create  operation = "create"
	update  operation = "update"
	destroy operation = "destroy"
)

var operations = []operation{create, update, destroy}

// scenario takes one subject through create, update and destroy.
type scenario struct {
	*fixture
	host host
	// history describes the runs so far, for a failure's message.
	history []string
	// stable holds the UIDs and the password seen so far, which must never change.
	stable map[string]string
	// planned counts the faults that were set, and met those that happened.
	planned, met int64
}

// cleanRun is what an operation does and leaves if nothing goes wrong.
type cleanRun struct {
	positions []position
	cluster   snapshot
}

func (s sweep) newScenario(t *testing.T) *scenario {
	f := s.subject.setUp(t)
	return &scenario{fixture: f, host: s.host(f), stable: map[string]string{}}
}

// record runs the scenario without faults.
func (sc *scenario) record() map[operation]cleanRun {
	runs := map[operation]cleanRun{}
	for _, op := range operations {
		sc.mustSucceed(op)
		runs[op] = cleanRun{positionsOf(sc.proxy.Requests()), sc.inspect(op)}
	}
	if len(runs[create].cluster) == 0 || cmp.Equal(runs[create].cluster, runs[update].cluster) || len(runs[destroy].cluster) > 0 {
		sc.fail("the clean runs left %v, %v and %v", runs[create].cluster, runs[update].cluster, runs[destroy].cluster)
	}
	return runs
}

func (sc *scenario) runCase(c faultCase, clean map[operation]cleanRun) {
	for _, op := range operations {
		at, faulted := c.at[op]
		if !faulted {
			sc.mustSucceed(op)
		} else if !sc.runWithFault(op, c.fault, at) {
			sc.inspect(op)
			if c.fault.abandons {
				op = destroy
			} else if c.fault.reverts {
				op = create
			}
			sc.mustSucceed(op)
		}
		if difference := cmp.Diff(clean[op].cluster, sc.inspect(op)); difference != "" {
			sc.fail("the %s was green, and the cluster differs from a clean run's (-clean +got):\n%s", op, difference)
		}
		if err := sc.host.checkState(op); err != nil {
			sc.fail("after the %s: %v", op, err)
		}
		if op == destroy {
			return
		}
	}
}

func (sc *scenario) mustSucceed(op operation) {
	sc.proxy.Reset()
	if !sc.finish(string(op), sc.host.start(op)) {
		sc.fail("the %s failed without a fault", op)
	}
}

// runWithFault runs an operation into a fault, and reports whether it was green.
func (sc *scenario) runWithFault(op operation, f fault, at position) bool {
	started := make(chan struct{})
	var current run
	ended := make(chan struct{})
	defer close(ended)

	sc.proxy.Reset()
	first := sc.proxy.Inject(faultproxy.Rule{
		Match: func(r faultproxy.Request) bool { return describe(r) == at.what }, Skip: at.earlier, Times: 1,
		Fault: f.first(func() {
			<-started
			current.kill()
		}),
	})
	if f.then.Fault != nil {
		sc.proxy.Inject(faultproxy.Rule{Fault: f.then.Fault, Match: func(r faultproxy.Request) bool {
			return first.Hits() > 0 && (f.then.Match == nil || f.then.Match(r))
		}})
	}
	current = sc.host.start(op)
	close(started)
	if f.then.Fault != nil {
		go interruptWhenStuck(current, first, ended)
	}
	green := sc.finish(fmt.Sprintf("%s with %s at %s", op, f.name, at), current)
	sc.planned++
	sc.met += int64(first.Hits())
	if !green && (f.then.Fault == nil || first.Hits() == 0) {
		sc.fail("the %s failed, though no fault lasted", op)
	}
	return green
}

func interruptWhenStuck(r run, fault *faultproxy.Injection, ended <-chan struct{}) {
	for stuck := time.Duration(0); stuck < interruptAfter; stuck += time.Duration(fault.Hits()) * time.Second {
		select {
		case <-ended:
			return
		case <-time.After(time.Second):
		}
	}
	r.interrupt()
}

func (sc *scenario) finish(what string, r run) bool {
	output, green := r.wait()
	sc.history = append(sc.history, fmt.Sprintf("%s: green=%t %s", what, green, output))
	if strings.Contains(output, secretPrefix) {
		sc.fail("the output has a secret")
	}
	return green
}

// inspect reads the cluster, and requires that the data is the same as ever.
func (sc *scenario) inspect(op operation) snapshot {
	objects, data := sc.observe()
	for what, before := range sc.stable {
		if now := data[what]; now != before && (now != "" || op != destroy) {
			sc.fail("%s was %q, and is %q", what, before, now)
		}
	}
	sc.stable = data
	return objects
}

func (sc *scenario) fail(format string, args ...any) {
	sc.t.Fatalf("%s\nin namespace %s, after:\n%s", fmt.Sprintf(format, args...), sc.Namespace, strings.Join(sc.history, "\n"))
}
