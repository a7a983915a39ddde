// Package gotool runs the installed go command, which knows the user's module
// proxies, credentials and checksum database. It only lists and downloads: no
// project can make it switch toolchains, compile, or write to the project.
package gotool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// ErrNotInstalled is returned when there is no go command.
var ErrNotInstalled = errors.New("no go command is on the PATH")

// A Client is safe for concurrent use.
type Client struct {
	offline  bool
	settings func() (Settings, error)
}

// Settings are the part of `go env` that bears on an analysis.
type Settings struct {
	Version  string `json:"GOVERSION"`
	Root     string `json:"GOROOT"`
	ModCache string `json:"GOMODCACHE"`
	OS       string `json:"GOOS"`
	Arch     string `json:"GOARCH"`
	Flags    string `json:"GOFLAGS"`
	Proxy    string `json:"GOPROXY"`
	// Experiment selects files of the standard library.
	Experiment string `json:"GOEXPERIMENT"`
}

// New returns a Client. An offline one uses only the module cache.
func New(offline bool) *Client {
	return &Client{offline: offline, settings: sync.OnceValues(readSettings)}
}

// Offline reports whether downloads are forbidden.
func (c *Client) Offline() bool { return c.offline }

// Settings returns those of the installed toolchain.
func (c *Client) Settings() (Settings, error) { return c.settings() }

// Release returns the installed toolchain's, such as "go1.26.3", or "".
func (c *Client) Release() string {
	s, _ := c.settings() // the analysis reports a failure
	return s.Version
}

// readSettings asks from outside any project, since a version manager's shim
// picks its toolchain by the working folder.
func readSettings() (s Settings, err error) {
	program, err := exec.LookPath("go")
	if err != nil {
		return s, ErrNotInstalled
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	out, err := run(ctx, program, "", nil, "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "GOOS", "GOARCH", "GOFLAGS", "GOPROXY", "GOEXPERIMENT")
	if err == nil {
		err = json.Unmarshal(out, &s)
	}
	if err != nil {
		return s, fmt.Errorf("`go env` failed: %w", err)
	}
	return s, nil
}

// environment overrides what could run a project's code or reach a host that it names.
func (c *Client) environment(s Settings) []string {
	flags := []string{"-buildvcs=false"}
	for flag := range strings.FieldsSeq(s.Flags) {
		if strings.HasPrefix(strings.TrimLeft(flag, "-"), "tags=") || flag == "-modcacherw" {
			flags = append(flags, flag)
		}
	}
	// With cgo on, its files are listed whether or not there is a C compiler. None is run.
	env := []string{"GO111MODULE=on", "CGO_ENABLED=1", "GOFLAGS=" + strings.Join(flags, " "), "GIT_TERMINAL_PROMPT=0"}
	if c.offline {
		return append(env, "GOPROXY=off", "GONOPROXY=none", "GOSUMDB=off", "GOVCS=*:off")
	}
	// Falling back to "direct" would contact any host that a go.mod names.
	proxies := strings.TrimSpace(s.Proxy)
	if at := strings.LastIndexAny(proxies, ",|"); at > 0 && strings.TrimSpace(proxies[at+1:]) == "direct" {
		env = append(env, "GOPROXY="+proxies[:at])
	}
	return env
}

// A Place is where the go command runs. The zero Place is outside any module.
type Place struct {
	Dir string
	// Work is the go.work file, or empty for none.
	Work string
	// Target selects the files that are listed. If it is zero, the user's settings do.
	Target Target
}

// A Target is the settings that decide which files a build compiles.
type Target struct {
	OS, Arch string
	Cgo      bool
	Tags     []string
}

// Requested returns the defaults, changed by what the user has set. The machine's
// own platform is no request.
func (s Settings) Requested(defaults Target) Target {
	if s.OS != runtime.GOOS || os.Getenv("GOOS") != "" {
		defaults.OS = s.OS
	}
	if s.Arch != runtime.GOARCH || os.Getenv("GOARCH") != "" {
		defaults.Arch = s.Arch
	}
	for flag := range strings.FieldsSeq(s.Flags) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok && list != "" {
			defaults.Tags = strings.Split(list, ",")
		}
	}
	return defaults
}

func (c *Client) run(ctx context.Context, at Place, args ...string) ([]byte, error) {
	s, err := c.settings()
	if err != nil {
		return nil, err
	}
	env := append(c.environment(s), "GOWORK="+cmp.Or(at.Work, "off"))
	if t := at.Target; t.OS != "" {
		env = append(env, "GOOS="+t.OS, "GOARCH="+t.Arch)
		if !t.Cgo {
			env = append(env, "CGO_ENABLED=0")
		}
		args = slices.Insert(args, 1, "-tags="+strings.Join(t.Tags, ","))
	}
	return run(ctx, filepath.Join(s.Root, "bin", "go"), at.Dir, env, args...)
}

// run returns the output also when the command fails.
func run(ctx context.Context, program, dir string, env []string, args ...string) ([]byte, error) {
	if dir == "" {
		dir = filepath.VolumeName(os.TempDir()) + string(filepath.Separator)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = slices.Concat(os.Environ(), []string{"GOTOOLCHAIN=local", "GOWORK=off", "PWD=" + dir}, env)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return out, failure(cmp.Or(Brief(stderr.String()), err.Error()))
	}
	return out, nil
}

// Brief puts a message of the go command on one short line.
func Brief(message string) string {
	const longest = 300
	var words []string
	for line := range strings.Lines(message) {
		if !strings.HasPrefix(line, "go: downloading ") {
			words = append(words, strings.Fields(strings.TrimPrefix(line, "go: "))...)
		}
	}
	text := strings.TrimSuffix(strings.Join(words, " "), ".")
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

func decodeAll[T any](out []byte) ([]T, error) {
	var all []T
	for decoder := json.NewDecoder(bytes.NewReader(out)); ; {
		var one T
		switch err := decoder.Decode(&one); {
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			return nil, fmt.Errorf("reading the go command's answer: %w", err)
		}
		all = append(all, one)
	}
}
