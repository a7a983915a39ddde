//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// tools builds the command lines that point both programs at the same data.
type tools struct {
	salvePath, scannerPath, govulncheckPath string
	data                                    string
	runs                                    int
	heldOut                                 bool
	// scratch holds salve's home, the outputs and the generated projects.
	scratch string
}

func (t *tools) prepare(scratch string) error {
	if t.data == "" {
		return errors.New("give -data, or set SALVE_TEST_DATA")
	}
	data, err := filepath.Abs(t.data)
	if err != nil {
		return err
	}
	t.data, t.scratch = data, scratch
	if _, err := os.Stat(t.advisories()); err != nil {
		return err
	}
	return os.Symlink(t.advisories(), filepath.Join(scratch, "osv-scanner"))
}

func (t *tools) advisories() string { return filepath.Join(t.data, "osv") }

// forget returns a function that deletes these folders of salve's cache.
func (t *tools) forget(folders ...string) func() error {
	return func() error {
		for _, folder := range folders {
			if err := os.RemoveAll(filepath.Join(t.scratch, "home", "cache", folder)); err != nil {
				return err
			}
		}
		return nil
	}
}

// A command is one way to run one of the programs.
type command struct {
	label     string
	argv, env []string
	// exitCodes are those of a run that did its job.
	exitCodes []int
	// before, if set, runs untimed before each run.
	before func() error
}

func (t *tools) salve(label, dir string, flags ...string) command {
	return command{
		label:     label,
		argv:      append([]string{t.salvePath, "triage", dir, "--advisories", t.advisories(), "--format=json", "--fail-on=never"}, flags...),
		env:       []string{"SALVE_HOME=" + filepath.Join(t.scratch, "home")},
		exitCodes: []int{0},
	}
}

func (t *tools) scanner(dir string, flags ...string) command {
	always := []string{t.scannerPath, "scan", "source", "--offline", "--no-resolve", "--no-call-analysis=go", "--recursive", "--no-ignore", "--format=json"}
	return command{
		label:     "osv-scanner",
		argv:      slices.Concat(always, flags, []string{dir}),
		env:       []string{"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY=" + t.scratch},
		exitCodes: []int{0, 1},
	}
}

// A cost is what one run took.
type cost struct {
	// cpu is user and system time, with that of the programs which it started.
	wall, cpu time.Duration
	peakBytes int64
}

func (c cost) megabytes() float64 { return float64(c.peakBytes) / 1e6 }

// run executes a command and returns the path of a file that holds its output.
// Linux starts a child's peak memory at its parent's, so this process must stay
// small until it has measured everything.
func (t *tools) run(c command) (output string, _ cost, err error) {
	if c.argv[0] == "" {
		return "", cost{}, fmt.Errorf("give -%s, the path of that program", c.label)
	}
	if c.before != nil {
		if err := c.before(); err != nil {
			return "", cost{}, err
		}
	}
	file, err := os.CreateTemp(t.scratch, "output-")
	if err != nil {
		return "", cost{}, err
	}
	defer file.Close()
	var stderr bytes.Buffer
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), c.env...), file, &stderr
	start := time.Now()
	err = cmd.Run()
	wall := time.Since(start)
	if cmd.ProcessState == nil || !slices.Contains(c.exitCodes, cmd.ProcessState.ExitCode()) {
		return "", cost{}, fmt.Errorf("%s: %w\n%s", c.label, err, &stderr)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return file.Name(), cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), int64(peak)}, nil //nolint:unconvert // Maxrss has 32 bits on some platforms.
}

// A measurement is a command's median time and highest peak memory.
type measurement struct {
	command
	cost
	// output is the file that the untimed first run wrote.
	output string
}

// measure runs each command once to warm its caches, and then times them in
// turns, so that a change in the machine's load falls on all alike.
func (t *tools) measure(commands ...command) ([]measurement, error) {
	return t.measureFrom(0, commands)
}

// measureWarm is measure for commands whose caches are warm already. It keeps no output.
func (t *tools) measureWarm(commands ...command) ([]measurement, error) {
	return t.measureFrom(1, commands)
}

// measureFrom starts at a round. Round 0 is not timed.
func (t *tools) measureFrom(first int, commands []command) ([]measurement, error) {
	results := make([]measurement, len(commands))
	walls, cpus := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	for round := first; round <= t.runs; round++ {
		for i, c := range commands {
			output, spent, err := t.run(c)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(os.Stderr, "run %d of %d, %s: %.3f s, %.1f CPU s, %.0f MB\n", round, t.runs, c.label, spent.wall.Seconds(), spent.cpu.Seconds(), spent.megabytes())
			if round == 0 {
				results[i] = measurement{command: c, output: output}
				continue
			}
			walls[i], cpus[i] = append(walls[i], spent.wall), append(cpus[i], spent.cpu)
			results[i].peakBytes = max(results[i].peakBytes, spent.peakBytes)
			if err := os.Remove(output); err != nil {
				return nil, err
			}
		}
	}
	for i := range results {
		slices.Sort(walls[i])
		slices.Sort(cpus[i])
		results[i].wall, results[i].cpu = walls[i][len(walls[i])/2], cpus[i][len(cpus[i])/2]
	}
	return results, nil
}
