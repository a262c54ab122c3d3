// Package testreport reads the events of go test -json, shows progress and
// failures, and gives a verdict under which a skipped or missing test fails.
package testreport

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// slowSeconds is the time from which a test gets a line of its own, so that a long package shows progress.
const slowSeconds = 5

// event is one line of go test -json.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// Report is what a run has shown so far. A test is named PACKAGE.Test/subtest,
// with the package's path in the module.
type Report struct {
	out    io.Writer
	module string

	passed   map[string]bool
	failures []string
	packages map[string]*packageRun
}

// packageRun is a package whose tests have not all ended.
type packageRun struct {
	// output holds what each running test has printed, and under "" what the package has.
	output         map[string]string
	passed, failed int
}

// New returns an empty report of the tests of a module, which writes to out.
func New(out io.Writer, module string) *Report {
	return &Report{out: out, module: module, passed: map[string]bool{}, packages: map[string]*packageRun{}}
}

// Read takes in events until their stream ends. A line that is no event is passed on.
func (r *Report) Read(events io.Reader) error {
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) == nil && e.Action != "" {
			r.take(e)
		} else {
			fmt.Fprintf(r.out, "%s", line)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.packages)) {
		r.endPackage(name, event{Action: "fail"})
	}
	return nil
}

func (r *Report) take(e event) {
	if e.Package == "" {
		// The compiler's messages.
		fmt.Fprint(r.out, e.Output)
		return
	}
	name := strings.TrimPrefix(e.Package, r.module+"/")
	if r.packages[name] == nil {
		r.packages[name] = &packageRun{output: map[string]string{}}
	}
	switch ended := e.Action == "pass" || e.Action == "fail" || e.Action == "skip"; {
	case ended && e.Test == "":
		r.endPackage(name, e)
	case ended:
		r.endTest(name, e)
	case e.Action == "run" || e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
		r.packages[name].output[e.Test] += e.Output
	}
}

func (r *Report) endTest(packageName string, e event) {
	run, name := r.packages[packageName], packageName+"."+e.Test
	output := run.output[e.Test]
	delete(run.output, e.Test)
	if e.Action == "pass" {
		run.passed++
		r.passed[name] = true
		if e.Elapsed >= slowSeconds {
			fmt.Fprintf(r.out, "  ok  %s (%.0fs)\n", name, e.Elapsed)
		}
		return
	}
	run.failed++
	fmt.Fprintf(r.out, "\nFAIL  %s\n%s\n", name, output)
	r.Fail(name + " " + map[string]string{"fail": "failed", "skip": "was skipped", "cut": "did not end"}[e.Action])
}

func (r *Report) endPackage(name string, e event) {
	run := r.packages[name]
	// After a panic or a time-out, the cause is in the output of a test that never ended.
	for _, test := range slices.Sorted(maps.Keys(run.output)) {
		if test != "" {
			r.endTest(name, event{Action: "cut", Test: test})
		}
	}
	delete(r.packages, name)
	switch {
	case e.Action == "fail" || run.failed > 0:
		fmt.Fprintf(r.out, "%sFAIL  %s (%d passed, %d failed)\n", run.output[""], name, run.passed, run.failed)
		if run.failed == 0 {
			r.Fail(name + " failed outside its tests")
		}
	case run.passed > 0:
		fmt.Fprintf(r.out, "ok    %s (%d passed, %.1fs)\n", name, run.passed, e.Elapsed)
	}
}

// Passed reports whether a test ran and passed.
func (r *Report) Passed(test string) bool { return r.passed[test] }

// Fail counts a failure, which the summary lists.
func (r *Report) Fail(what string) { r.failures = append(r.failures, what) }

// Failed reports whether anything has failed.
func (r *Report) Failed() bool { return len(r.failures) > 0 }

// Summarize lists the failures, and then counts tests and subtests. A run with no test has failed.
func (r *Report) Summarize() {
	if len(r.passed) == 0 && !r.Failed() {
		r.Fail("no test ran")
	}
	fmt.Fprintln(r.out)
	for _, failure := range r.failures {
		fmt.Fprintln(r.out, "FAIL ", failure)
	}
	fmt.Fprintf(r.out, "%d passed, %d failed\n", len(r.passed), len(r.failures))
}
