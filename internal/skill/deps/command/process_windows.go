package command

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

func sets(variable, name string) bool {
	return len(variable) > len(name) && strings.EqualFold(variable[:len(name)+1], name+"=")
}

func shell(line string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`}
	return cmd
}

// start runs cmd, and returns what ends it and its descendants.
func start(cmd *exec.Cmd) (end func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() {
		// The handle is gone once the process was waited for, and its id may be another's.
		_ = cmd.Process.WithHandle(func(uintptr) {
			_ = exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
		})
	}), nil
}
