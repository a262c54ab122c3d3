package tfcli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// overrideWarning comes with every run, and says nothing about the provider.
const overrideWarning = "Provider development overrides are in effect"

// Result is how a command ended. Its Must methods fail the test, and show the output.
type Result struct {
	Code           int
	Stdout, Stderr string

	t       testing.TB
	command string
}

// String gives the command, its exit code and all its output.
func (r Result) String() string {
	return fmt.Sprintf("%s (exit code %d)\n%s%s", r.command, r.Code, r.Stdout, r.Stderr)
}

// Says reports whether either stream has the phrase, however it is spaced or wrapped.
func (r Result) Says(phrase string) bool {
	return strings.Contains(collapse(r.Stdout+"\n"+r.Stderr), collapse(phrase))
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// Warnings returns the summary of each warning.
func (r Result) Warnings() []string {
	var summaries []string
	for line := range strings.Lines(r.Stdout + r.Stderr) {
		if summary, ok := strings.CutPrefix(strings.TrimSpace(line), "Warning: "); ok && summary != overrideWarning {
			summaries = append(summaries, summary)
		}
	}
	return summaries
}

// MustSucceed requires exit code 0.
func (r Result) MustSucceed() Result {
	r.t.Helper()
	if r.Code != 0 {
		r.t.Fatalf("want success: %s", r)
	}
	return r
}

// MustFail requires an orderly failure that says each phrase.
func (r Result) MustFail(phrases ...string) Result {
	r.t.Helper()
	if r.Code == 0 || r.Says("[running]:") || r.Says("plugin crashed") {
		r.t.Fatalf("want an orderly failure: %s", r)
	}
	return r.MustSay(phrases...)
}

// MustSay requires each phrase.
func (r Result) MustSay(phrases ...string) Result {
	r.t.Helper()
	for _, phrase := range phrases {
		if !r.Says(phrase) {
			r.t.Fatalf("want %q in the output: %s", phrase, r)
		}
	}
	return r
}

// MustNotSay forbids each phrase.
func (r Result) MustNotSay(phrases ...string) Result {
	r.t.Helper()
	for _, phrase := range phrases {
		if r.Says(phrase) {
			r.t.Fatalf("want no %q in the output: %s", phrase, r)
		}
	}
	return r
}

// Decode reads standard output as JSON.
func (r Result) Decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.t.Fatalf("want JSON: %v: %s", err, r)
	}
}
