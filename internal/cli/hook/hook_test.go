//go:build unix

package hook

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestHooksThatNoEdgeOrdersStillRunOneAtATime(t *testing.T) {
	t.Parallel()
	var lines []string
	hooks := &Runner{Environment: os.Environ(), Output: func(_, line string) { lines = append(lines, line) }}
	run := hooks.For(&artifact.Plan{})
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			if err := run(t.Context(), "step", policy.Hook{Command: []string{"sh", "-c", "echo in; sleep 0.1; echo out"}}); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if got := strings.Join(lines, " "); got != "in out in out in out" {
		t.Errorf("the hooks wrote %q", got)
	}
}

func TestAHookThatIgnoresTheRequestToEndIsKilled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var lines []string
	err := runCommand(ctx, []string{"sh", "-c", "trap '' TERM; echo started; sleep 120; echo survived"}, os.Environ(), func(line string) {
		lines = append(lines, line)
		cancel()
	})
	if !errors.Is(err, context.Canceled) || len(lines) != 1 {
		t.Errorf("got %v after %q", err, lines)
	}
}

func TestAHooksOutputComesInWholeLines(t *testing.T) {
	t.Parallel()
	var lines []string
	w := &lineWriter{emit: func(line string) { lines = append(lines, line) }}
	for _, piece := range []string{"a", "b\r\n\nc\n", "last"} {
		if _, err := w.Write([]byte(piece)); err != nil {
			t.Fatal(err)
		}
	}
	w.flush()
	if diff := cmp.Diff([]string{"ab", "", "c", "last"}, lines); diff != "" {
		t.Error(diff)
	}
}
