//go:build unix

package host

import (
	"os/exec"
	"syscall"
)

// detach keeps a terminal's Ctrl-C from the process, since salve then goes on
// to verify or revert the change in hand. Cancelling ends its children too.
func detach(process *exec.Cmd) *exec.Cmd {
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	return process
}
