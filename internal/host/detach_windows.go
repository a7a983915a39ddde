package host

import (
	"os/exec"
	"syscall"
)

// detach keeps a console's Ctrl-C from the process, since salve then goes on
// to verify or revert the change in hand.
func detach(process *exec.Cmd) *exec.Cmd {
	process.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return process
}
