package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// readerScript runs the first line of its input, and leaves the rest to that
// command. It is all that the user's login shell sees, whichever that is.
const readerScript = `IFS= read -r line && eval "$line"`

// An opener returns a process that runs [readerScript] on the host.
type opener func(context.Context) *exec.Cmd

type transport interface {
	// shared reuses one connection, and makes it again when it is gone.
	shared(context.Context) *exec.Cmd
	// fresh makes a connection of its own.
	fresh(context.Context) *exec.Cmd
	// hangUp drops the shared connection.
	hangUp()
	close() error
}

type local struct{}

func (local) shared(ctx context.Context) *exec.Cmd {
	return detach(exec.CommandContext(ctx, "sh", "-c", readerScript))
}
func (l local) fresh(ctx context.Context) *exec.Cmd { return l.shared(ctx) }
func (local) hangUp()                               {}
func (local) close() error                          { return nil }

const connectTimeout = 15 * time.Second

// ssh runs the system's ssh, so that the user's configuration, agent and jump
// hosts all apply.
type ssh struct {
	name    string
	options []string
	// dir holds the socket of the shared connection. It is "" on Windows, whose
	// ssh cannot share one.
	dir string
}

func newSSH(ctx context.Context, name, config string, route Route) (*ssh, error) {
	if err := cmp.Or(CheckName(name), route.Check()); err != nil {
		return nil, err
	}
	s := &ssh{name: name}
	if config != "" {
		s.options = []string{"-F", config}
	}
	configured, err := s.configuration(ctx, route)
	if err != nil {
		return nil, err
	}
	// Nobody is there to answer a prompt, and a changed key is never accepted.
	checking := "yes"
	if slices.Contains([]string{"false", "no", "off", "accept-new"}, configured["stricthostkeychecking"]) {
		checking = "accept-new"
	}
	for _, option := range []string{
		"BatchMode=yes", "StrictHostKeyChecking=" + checking, "ClearAllForwardings=yes", "RemoteCommand=none", "LogLevel=ERROR",
		fmt.Sprintf("ConnectTimeout=%.0f", connectTimeout.Seconds()), "ServerAliveInterval=10", "ServerAliveCountMax=6",
	} {
		s.options = append(s.options, "-o", option)
	}
	// ssh keeps the first value of an option, but the last of -a and -A.
	s.options = slices.Concat(s.options, route.arguments(), []string{"-T", "-x", "-a"})
	if runtime.GOOS != "windows" {
		// A socket's path must be short, which $TMPDIR may not be.
		if s.dir, err = os.MkdirTemp("/tmp", "salve-ssh-"); err != nil {
			return nil, fmt.Errorf("cannot make a folder for ssh's socket: %w", err)
		}
	}
	return s, nil
}

// configuration returns the options that ssh would use for the host.
func (s *ssh) configuration(ctx context.Context, route Route) (map[string]string, error) {
	output, err := exec.CommandContext(ctx, "ssh", slices.Concat(s.options, route.arguments(), []string{"-G", "--", s.name})...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("ssh cannot use its configuration: %s", lastLines(string(exit.Stderr), 2))
	}
	if err != nil {
		return nil, Hinted(fmt.Errorf("cannot run ssh: %w", err), "install OpenSSH's client, or run salve on the host itself with --local")
	}
	options := map[string]string{}
	for line := range strings.Lines(string(output)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		options[key] = value
	}
	return options, nil
}

func (s *ssh) shared(ctx context.Context) *exec.Cmd {
	if s.dir == "" {
		return s.fresh(ctx)
	}
	// If salve is killed, the idle connection ends by itself.
	return s.session(ctx, "-S", s.socket(), "-o", "ControlMaster=auto", "-o", "ControlPersist=300")
}

func (s *ssh) fresh(ctx context.Context) *exec.Cmd { return s.session(ctx, "-S", "none") }

func (s *ssh) session(ctx context.Context, options ...string) *exec.Cmd {
	args := slices.Concat(options, s.options, []string{"--", s.name, "sh -c '" + readerScript + "'"})
	return detach(exec.CommandContext(ctx, "ssh", args...))
}

func (s *ssh) socket() string { return filepath.Join(s.dir, "socket") }

func (s *ssh) hangUp() {
	if s.dir == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	// This fails only when there is no connection to end.
	_ = exec.CommandContext(ctx, "ssh", "-F", "none", "-S", s.socket(), "-O", "exit", "--", s.name).Run()
}

func (s *ssh) close() error {
	s.hangUp()
	return os.RemoveAll(s.dir)
}
