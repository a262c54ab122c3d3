//go:build unix

package hook

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives a command a session of its own: its children can be ended with
// it, and it cannot write to the terminal directly.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func terminate(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGTERM) }

// killGroup ignores failure, which means that the group has ended.
func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
