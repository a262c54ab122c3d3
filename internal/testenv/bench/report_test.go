package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestReportJudgesTheMedianRoundOfWhatWasMeasured(t *testing.T) {
	results := Results{options: Options{Apps: Apps}, rounds: map[run][]measurement{
		{kubectl, apply}:       {{elapsed: 2 * time.Second}},
		{instances, apply}:     {{elapsed: 9 * time.Second}, {elapsed: time.Second}, {elapsed: 5 * time.Second, state: 120_000}},
		{manyInstances, apply}: {{elapsed: time.Minute, memory: 301_000_000}},
		{oneInstance, apply}:   {{elapsed: time.Second}},
	}}
	report := results.Markdown()
	for _, row := range []string{
		"| On loopback: apply | 5.00 s | kubectl: 2.00 s | 2.5x | 1.5x | **missed** |",
		"| State | 120 kB | - | - | 400 kB | met |",
		"| Ten times the instances: apply | 60.00 s | typekro: 5.00 s | 12x | 12x | met |",
		"| Ten times the instances: apply, memory | 301 MB | typekro: 0 MB | - | 300 MB | **missed** |",
		"| typekro | 50 | apply | 3 | 5.00 s |",
	} {
		if !strings.Contains(report, row) {
			t.Errorf("want %s in:\n%s", row, report)
		}
	}
	for _, unmeasured := range []string{"kubernetes_manifest", "no-op plan", "one instance: apply, memory"} {
		if strings.Contains(report, unmeasured) {
			t.Errorf("want no %s in:\n%s", unmeasured, report)
		}
	}
}

func TestWatchEndsOnlyWhenEveryInstanceWasReady(t *testing.T) {
	done := false
	lines := &readyLines{want: 2, ready: map[string]bool{}, done: func() { done = true }}
	if fmt.Fprint(lines, "a True\nb \nb False\na True\nb Tr"); done {
		t.Error("done with one instance ready")
	}
	if fmt.Fprint(lines, "ue\n"); !done {
		t.Error("not done with both ready")
	}
}
