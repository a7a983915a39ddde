//go:build unix

package command

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

func sets(variable, name string) bool { return strings.HasPrefix(variable, name+"=") }

func shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// start runs cmd in a process group of its own, and returns what ends the group.
// The group's leader waits on a pipe from salve and then kills the group, so
// even a salve that is killed outright leaves nothing running.
func start(cmd *exec.Cmd) (end func(), err error) {
	watched, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	leader := shell("read _; kill -s KILL 0")
	leader.Stdin, leader.SysProcAttr = watched, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(leader.Start(), watched.Close()); err != nil {
		return nil, errors.Join(err, held.Close())
	}
	end = sync.OnceFunc(func() {
		// A test that signals its own group may have ended or stopped the leader.
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
		_ = held.Close()
		_ = leader.Wait() // it always ends by a signal
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		end()
		return nil, err
	}
	return end, nil
}
