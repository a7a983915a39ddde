// Package command runs package managers and a project's tests, so that nothing
// they start outlives them.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"salve/internal/secret"
)

const (
	// keptBytes is how much of the end of a command's output an Error holds.
	keptBytes = 16 << 10
	// pipeDelay is how long a process left in the background may hold the output open.
	pipeDelay = 2 * time.Second
)

// ErrNotInstalled is wrapped by the error for a program that is not on PATH.
var ErrNotInstalled = errors.New("is not installed, or not on PATH")

// An Error is a command that ran and failed.
type Error struct {
	// Command is the program and its first argument.
	Command string
	Code    int
	// Limit is set when the command was ended for running that long.
	Limit time.Duration
	// Output is the end of what it wrote.
	Output string
}

func (e *Error) Error() string {
	if e.Limit > 0 {
		return fmt.Sprintf("`%s` was stopped after %s", e.Command, e.Limit)
	}
	return fmt.Sprintf("`%s` ended with status %d", e.Command, e.Code)
}

// A Runner is a folder and an environment. Its methods return changed copies.
type Runner struct {
	Dir string
	Env []string
	// Limit bounds each command. Zero means none.
	Limit time.Duration
	// Secrets masks the errors of commands. It may be nil.
	Secrets *secret.Masker
}

// With sets variables, each given as "NAME=value".
func (r Runner) With(variables ...string) Runner {
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		r = r.Without(name)
		r.Env = append(r.Env, variable)
	}
	return r
}

// Without unsets variables.
func (r Runner) Without(names ...string) Runner {
	r.Env = slices.DeleteFunc(slices.Clone(r.Env), func(variable string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return sets(variable, name) })
	})
	return r
}

// Get returns a variable's value.
func (r Runner) Get(name string) string {
	for _, variable := range slices.Backward(r.Env) {
		if sets(variable, name) {
			return variable[len(name)+1:]
		}
	}
	return ""
}

// Preferring puts a folder first on PATH.
func (r Runner) Preferring(dir string) Runner {
	return r.With("PATH=" + dir + string(os.PathListSeparator) + r.Get("PATH"))
}

// Find returns the path of a program on the Runner's own PATH.
func (r Runner) Find(program string) (string, error) {
	if filepath.IsAbs(program) {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(r.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w", program, ErrNotInstalled)
}

// Run returns a program's standard output, also when it fails with an [*Error].
func (r Runner) Run(ctx context.Context, program string, args ...string) (string, error) {
	path, err := r.Find(program)
	if err != nil {
		return "", err
	}
	var stdout bytes.Buffer
	label := strings.Join(append([]string{filepath.Base(program)}, args[:min(len(args), 1)]...), " ")
	err = r.run(ctx, label, exec.Command(path, args...), &stdout)
	return stdout.String(), err
}

// Shell runs a line that the user wrote.
func (r Runner) Shell(ctx context.Context, line string) error {
	return r.run(ctx, r.Secrets.Output(line), shell(line), nil)
}

func (r Runner) run(ctx context.Context, label string, cmd *exec.Cmd, stdout *bytes.Buffer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	output := &tail{}
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, r.With("PWD="+r.Dir).Env, pipeDelay
	cmd.Stdout, cmd.Stderr = output, output
	if stdout != nil {
		cmd.Stdout = io.MultiWriter(stdout, output)
	}
	end, err := start(cmd)
	if err != nil {
		return fmt.Errorf("cannot start `%s`: %w", label, err)
	}
	defer end()
	limited := ctx
	if r.Limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, r.Limit)
		defer cancel()
	}
	defer context.AfterFunc(limited, end)()
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	}
	failure := &Error{Command: label, Code: cmd.ProcessState.ExitCode(), Output: r.clean(output.String())}
	if limited.Err() != nil {
		failure.Limit = r.Limit
	}
	return failure
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 2*keptBytes {
		t.data = slices.Clone(t.data[len(t.data)-keptBytes:])
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.data) < keptBytes {
		return string(t.data)
	}
	// What is left of the first line may be a secret without the name that marks it.
	kept := string(t.data[len(t.data)-keptBytes:])
	if _, rest, _ := strings.Cut(kept, "\n"); strings.TrimSpace(rest) != "" {
		return rest
	}
	return kept[strings.IndexByte(kept, ' ')+1:]
}
