//go:build unix

// Scale measures how the cost of a first triage grows with a project's subprojects, files
// and packages, on projects that it generates. It needs no network.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
)

// The targets: the CPU time of a project ten times as large, and the memory of the sum of strings.
const (
	maxRatio = 15
	maxSumMB = 300
)

var (
	salve    = flag.String("salve", "bin/salve", "the binary to measure")
	runs     = flag.Int("runs", 3, "the runs of each project, of which the median counts")
	only     = flag.String("only", "", "measure only the rows that match this regular expression")
	profiles = flag.String("profiles", "", "write each project's profiles under this folder")
)

func main() {
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%-26s %22s %22s %7s\n", "", "small: n, CPU s, MB", "large: n, CPU s, MB", "ratio")
	for _, l := range []language{python, javascript} {
		for _, d := range dimensions {
			if row := l.name + " " + d.name; wanted.MatchString(row) {
				small := measure(fmt.Sprint(row, " ", d.small), func(f files) { d.write(l, f, d.small) })
				large := measure(fmt.Sprint(row, " ", 10*d.small), func(f files) { d.write(l, f, 10*d.small) })
				ratio := large.seconds / small.seconds
				fmt.Printf("%-26s %7d %s %7d %s %7.1f%s\n", row, d.small, small, 10*d.small, large, ratio, miss(ratio > maxRatio))
			}
		}
		if row := l.name + " sum of strings"; wanted.MatchString(row) {
			sum := measure(row, l.writeSum)
			fmt.Printf("%-26s %30d %s %7s%s\n", row, 8000, sum, "", miss(sum.megabytes >= maxSumMB))
		}
	}
}

func miss(missed bool) string {
	if missed {
		return "  misses its target"
	}
	return ""
}

type cost struct{ seconds, megabytes float64 }

func (c cost) String() string { return fmt.Sprintf("%7.2f %6.0f", c.seconds, c.megabytes) }

func measure(name string, write func(files)) cost {
	dir, err := os.MkdirTemp("", "scale-")
	if err != nil {
		log.Fatal(err)
	}
	project := files{}
	write(project)
	for file, text := range project {
		path := filepath.Join(dir, file)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600))
	}
	costs := make([]cost, max(*runs, 1))
	for i := 0; i < len(costs) && err == nil; i++ {
		costs[i], err = triage(name, dir, filepath.Join(dir, fmt.Sprint("home", i)))
	}
	if err := cmp.Or(err, os.RemoveAll(dir)); err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	return costs[len(costs)/2]
}

// triage runs a first triage, and fails unless that followed the calls into each flawed package.
func triage(name, dir, home string) (cost, error) {
	args := []string{
		"triage", filepath.Join(dir, "project"), "--advisories", filepath.Join(dir, "advisories"), "--kev", "none", "--epss", "none",
		"--offline", "--fail-on", "never", "--format", "json", "--max-memory", "0", "--timeout", "0",
	}
	if _, err := os.Stat(filepath.Join(dir, "site")); err == nil {
		args = append(args, "--python-env", filepath.Join(dir, "site"))
	}
	if *profiles != "" {
		args = append(args, "--profile-dir", filepath.Join(*profiles, name))
	}
	cmd := exec.Command(*salve, args...)
	cmd.Env = []string{"SALVE_HOME=" + home}
	text, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return cost{}, fmt.Errorf("%w: %s", err, failed.Stderr)
	}
	type finding struct{ Verdict struct{ Reason string } }
	var result struct {
		Incomplete bool
		Findings   []finding
	}
	if err := cmp.Or(err, json.Unmarshal(text, &result)); err != nil {
		return cost{}, err
	}
	if result.Incomplete || len(result.Findings) == 0 || slices.ContainsFunc(result.Findings, func(f finding) bool { return f.Verdict.Reason != "imported" }) {
		return cost{}, fmt.Errorf("the project was not analysed in full: %.2000s", text)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // it counts bytes
	}
	return cost{(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak / 1e6}, nil
}
