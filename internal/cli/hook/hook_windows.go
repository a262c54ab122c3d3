package hook

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// isolate keeps Ctrl-C from a command, so that it is we who end it, with its children.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func terminate(p *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

// killGroup has nothing to do, as terminate has killed the whole tree.
func killGroup(*os.Process) {}
