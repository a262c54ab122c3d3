// Package hook runs a composition's hooks, which only the standalone CLI can do.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// gracePeriod is how long a hook has to end after it was asked to.
const gracePeriod = 5 * time.Second

// Runner runs hooks. A nil Runner means that hooks are disabled.
type Runner struct {
	// Environment is that of each hook, besides the variables that name the instance.
	Environment []string
	// Output is given each line that a hook writes, to either stream.
	Output func(node, line string)
}

// Refuse gives an error for each hook that a plan has to run.
func Refuse(p *artifact.Plan) diag.List {
	var problems diag.List
	for _, need := range p.Needs() {
		if need.ID == policy.FeatureHook {
			problems.Add(diag.Errorf(diag.HookNotAllowed, "this hook would run a command on this machine").On(need.Node, "").
				Fix("Read its command, which inspect shows. If you trust it, deploy with --allow-hooks."))
		}
	}
	return problems
}

// For returns the function that runs a plan's hooks, one at a time.
func (r *Runner) For(p *artifact.Plan) func(context.Context, string, policy.Hook) error {
	if r == nil {
		return nil
	}
	running := make(chan struct{}, 1)
	return func(ctx context.Context, node string, step policy.Hook) error {
		select {
		case running <- struct{}{}:
			defer func() { <-running }()
		case <-ctx.Done():
			return ctx.Err()
		}
		owner := instanceOf(p, node)
		environment := append(slices.Clip(r.Environment), "TYPEKRO_HOOK="+node, "TYPEKRO_TARGET="+string(p.Compiler.Target),
			"TYPEKRO_KIND="+owner.Kind, "TYPEKRO_NAMESPACE="+owner.Namespace, "TYPEKRO_NAME="+owner.Name)
		return runCommand(ctx, step.Command, environment, func(line string) { r.Output(node, line) })
	}
}

// instanceOf returns the instance that a hook is part of. A singleton's hook is the same for every consumer.
func instanceOf(p *artifact.Plan, node string) artifact.Owner {
	for _, resource := range p.Resources {
		if inner, inside := strings.CutPrefix(node, artifact.SingletonKey(resource.ID, "")); inside && resource.Singleton != nil {
			return instanceOf(resource.Singleton, inner)
		}
	}
	return p.Owner
}

// runCommand runs a program with no shell and no input. If the context ends, so
// does the program, with all that it has started.
func runCommand(ctx context.Context, command, environment []string, output func(string)) error {
	lines := &lineWriter{emit: output}
	defer lines.flush()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = environment, lines, lines, gracePeriod
	isolate(cmd)
	cmd.Cancel = func() error { return terminate(cmd.Process) }
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		killGroup(cmd.Process)
		return ctx.Err()
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // It succeeded, and left a program running on purpose.
		return nil
	default:
		return fmt.Errorf("%s: %w", command[0], err)
	}
}

// lineWriter passes on what is written to it, line by line.
type lineWriter struct {
	emit    func(string)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	const longestLine = 64 << 10
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.partial) >= longestLine {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.emit(string(bytes.TrimRight(w.partial, "\r\n")))
		w.partial = w.partial[:0]
	}
}
