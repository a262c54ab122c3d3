//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// killTree ignores failure, which means that the group has ended by itself.
func killTree(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
