// Package proc starts processes and makes directories that never outlive the
// program that asked for them, even when it panics or is killed.
package proc

import (
	"fmt"
	"os"
	"os/exec"
)

// Process is a running program together with all that it starts.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start runs cmd in a process group of its own.
func Start(cmd *exec.Cmd) (*Process, error) {
	r, err := sharedReaper()
	if err != nil {
		return nil, err
	}
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	pid := cmd.Process.Pid
	r.send(order{Watch: pid})
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		r.send(order{Forget: pid})
		close(p.done)
	}()
	return p, nil
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until the process ends, and returns what [exec.Cmd.Wait] did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Interrupt asks the process, but not its children, to stop.
func (p *Process) Interrupt() error { return p.cmd.Process.Signal(os.Interrupt) }

// Kill ends the process and its children at once, and waits for that.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		killTree(p.cmd.Process.Pid)
		<-p.done
	}
}

// TempDir makes a directory that is removed when this program ends, at the latest.
func TempDir(pattern string) (string, error) {
	r, err := sharedReaper()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", pattern)
	if err != nil {
		return "", err
	}
	r.send(order{Remove: dir})
	return dir, nil
}
