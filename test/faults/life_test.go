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
	// patience is how long a lasting fault goes on before the run is interrupted,
	// as by Ctrl-C. It outlasts the retries of a request, but a wait never gives up.
	patience = 10 * time.Second
	// watchLife is how long a watch lasts before it is cut.
	watchLife = 20 * time.Millisecond
)

type operation string

const (
	create  operation = "create"
	update  operation = "update"
	destroy operation = "destroy"
)

var operations = []operation{create, update, destroy}

// life is one subject on its way from create to destroy.
type life struct {
	*site
	host host
	// story tells of the runs so far, for a failure's message.
	story []string
	// kept is what has been seen of the data, which must never change.
	kept map[string]string
	// planned counts the faults that were set, and met those that happened.
	planned, met int64
}

// cleanRun is what an operation does and leaves if nothing goes wrong.
type cleanRun struct {
	positions []position
	cluster   snapshot
}

func (s sweep) newLife(t *testing.T) *life {
	site := s.subject.settle(t)
	return &life{site: site, host: s.host(site), kept: map[string]string{}}
}

// record lives without faults.
func (l *life) record() map[operation]cleanRun {
	runs := map[operation]cleanRun{}
	for _, op := range operations {
		l.mustSucceed(op)
		runs[op] = cleanRun{positionsOf(l.proxy.Requests()), l.inspect(op)}
	}
	if len(runs[create].cluster) == 0 || cmp.Equal(runs[create].cluster, runs[update].cluster) || len(runs[destroy].cluster) > 0 {
		l.fail("the clean runs left %v, %v and %v", runs[create].cluster, runs[update].cluster, runs[destroy].cluster)
	}
	return runs
}

func (l *life) endure(o ordeal, clean map[operation]cleanRun) {
	for _, op := range operations {
		at, faulted := o.at[op]
		if !faulted {
			l.mustSucceed(op)
		} else if !l.runInto(op, o.fault, at) {
			l.inspect(op)
			if o.fault.abandons {
				op = destroy
			}
			l.mustSucceed(op)
		}
		if difference := cmp.Diff(clean[op].cluster, l.inspect(op)); difference != "" {
			l.fail("the %s was green, and the cluster differs from a clean run's (-clean +got):\n%s", op, difference)
		}
		if err := l.host.agrees(op); err != nil {
			l.fail("after the %s: %v", op, err)
		}
		if op == destroy {
			return
		}
	}
}

func (l *life) mustSucceed(op operation) {
	l.proxy.Reset()
	if !l.conclude(string(op), l.host.start(op)) {
		l.fail("the %s failed without a fault", op)
	}
}

// runInto runs an operation into a fault, and reports whether it was green.
func (l *life) runInto(op operation, f fault, at position) bool {
	started := make(chan struct{})
	var current run
	ended := make(chan struct{})
	defer close(ended)

	l.proxy.Reset()
	first := l.proxy.Inject(faultproxy.Rule{
		Match: func(r faultproxy.Request) bool { return describe(r) == at.what }, Skip: at.earlier, Times: 1,
		Fault: f.first(func() {
			<-started
			current.kill()
		}),
	})
	if f.then.Fault != nil {
		l.proxy.Inject(faultproxy.Rule{Fault: f.then.Fault, Match: func(r faultproxy.Request) bool {
			return first.Hits() > 0 && (f.then.Match == nil || f.then.Match(r))
		}})
	}
	current = l.host.start(op)
	close(started)
	if f.then.Fault != nil {
		go interruptWhenStuck(current, first, ended)
	}
	green := l.conclude(fmt.Sprintf("%s with %s at %s", op, f.name, at), current)
	l.planned++
	l.met += int64(first.Hits())
	if !green && (f.then.Fault == nil || first.Hits() == 0) {
		l.fail("the %s failed, though no fault lasted", op)
	}
	return green
}

func interruptWhenStuck(r run, fault *faultproxy.Injection, ended <-chan struct{}) {
	for stuck := time.Duration(0); stuck < patience; stuck += time.Duration(fault.Hits()) * time.Second {
		select {
		case <-ended:
			return
		case <-time.After(time.Second):
		}
	}
	r.interrupt()
}

func (l *life) conclude(what string, r run) bool {
	output, green := r.wait()
	l.story = append(l.story, fmt.Sprintf("%s: green=%t %s", what, green, output))
	if strings.Contains(output, secretPrefix) {
		l.fail("the output has a secret")
	}
	return green
}

// inspect reads the cluster, and requires that the data is the same as ever.
func (l *life) inspect(op operation) snapshot {
	objects, data := l.observe()
	for what, before := range l.kept {
		if now := data[what]; now != before && (now != "" || op != destroy) {
			l.fail("%s was %q, and is %q", what, before, now)
		}
	}
	l.kept = data
	return objects
}

func (l *life) fail(format string, args ...any) {
	l.t.Fatalf("%s\nin namespace %s, after:\n%s", fmt.Sprintf(format, args...), l.Namespace, strings.Join(l.story, "\n"))
}
