package view

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

func TestDiagnostics(t *testing.T) {
	problem := diag.Errorf(diag.InvalidSpec, "bad")
	at := func(column int, source string) diag.Diagnostic {
		return problem.At(diag.Place{File: "a.yaml", Line: 12, Column: column, Source: source})
	}
	const head = "error: bad [INVALID_SPEC]\n"
	for name, test := range map[string]struct {
		problem diag.Diagnostic
		want    string
	}{
		"a caret":         {at(4, "a: b").Fix("Mend it."), head + "  at a.yaml:12:4\n  12 | a: b\n     |    ^\n  Mend it.\n"},
		"wide characters": {at(5, "日\x1b: b"), head + "  at a.yaml:12:5\n  12 | 日\\x1b: b\n     |         ^\n"},
		"past the end":    {at(9, "a"), head + "  at a.yaml:12:9\n  12 | a\n     |  ^\n"},
		"no source":       {at(4, ""), head + "  at a.yaml:12:4\n"},
		"a long line": {at(201, strings.Repeat("a", 200)+strings.Repeat("b", 200)), head + "  at a.yaml:12:201\n  12 | ..." +
			strings.Repeat("a", 40) + strings.Repeat("b", 80) + "...\n     | " + strings.Repeat(" ", 43) + "^\n"},
		"no forged line": {diag.Warningf(diag.InvalidSpec, "a\nerror: b"), "warning: a [INVALID_SPEC]\n  error: b\n"},
		"a note":         {diag.Infof(diag.InvalidSpec, "fine"), ""},
	} {
		var out strings.Builder
		(&terminal.Writer{Out: &out}).Print(Diagnostics(diag.List{test.problem})...)
		if diff := cmp.Diff(test.want, out.String()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func follow(w *terminal.Writer, succeeded bool) []Step {
	web := artifact.Ref{APIVersion: "v1", Kind: "Pod", Namespace: "shop", Name: "web"}
	p := NewProgress(w)
	for _, event := range []report.Event{
		{Node: "web", Action: report.Waiting, Detail: "for data"},
		{Node: "web", Ref: web, Action: report.Created},
		{Node: "web", Ref: web, Action: report.Waiting, Detail: "starting"},
		// A second watch of the object lags behind the first.
		{Node: "web", Ref: web, Action: report.Waiting, Detail: "probing"},
		{Node: "web", Ref: web, Action: report.Waiting, Detail: "starting"},
		{Node: "web", Ref: web, Action: report.Ready},
		{Node: "web", Ref: web, Action: report.Waiting, Detail: "probing"},
		{Node: "seed", Action: report.Running},
	} {
		p.Event(event)
	}
	p.Output("seed", "hello")
	return p.Finish(succeeded)
}

func TestProgressIsALineForEachNewEventWithoutATerminal(t *testing.T) {
	var out strings.Builder
	steps := follow(&terminal.Writer{Out: &out}, true)
	want := "web waiting: for data\nPod shop/web created\nPod shop/web waiting: starting\nPod shop/web waiting: probing\nPod shop/web ready\nseed running\nseed | hello\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
	if len(steps) != 2 || steps[0].Action != report.Created || !steps[0].Ready || steps[1].Pending {
		t.Errorf("the steps are %+v", steps)
	}
}

func TestProgressLeavesARowForEachObjectOnATerminal(t *testing.T) {
	var out strings.Builder
	follow(&terminal.Writer{Out: &out, Height: func() int { return 24 }}, false)
	for _, want := range []string{"seed | hello\n", "✓ Pod shop/web   created   ready\n✗ seed           running\n\x1b[?7l\x1b[?7h"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %q", want, out.String())
		}
	}
}

func TestWhatIsPendingGetsTheRoomOfASmallTerminal(t *testing.T) {
	steps := []Step{{Node: "a"}, {Node: "b", Pending: true}, {Node: "c"}, {Node: "d", Pending: true}}
	for room, want := range []string{"", "b", "bd", "bcd", "abcd", "abcd"} {
		var nodes []string
		for _, step := range fit(steps, room) {
			nodes = append(nodes, step.Node)
		}
		if got := strings.Join(nodes, ""); got != want {
			t.Errorf("with room for %d: got %q, want %q", room, got, want)
		}
	}
}
