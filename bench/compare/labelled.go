//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"salve/internal/triage"
	"salve/internal/vuln"
)

const truthFiles = "bench/labelled/truth/*.toml"

// A service is one file of labels.
type service struct {
	Repository, Ref, Commit, Deployment string
	// HeldOut keeps it out of the scores while the analysis is being developed.
	HeldOut  bool    `toml:"held_out"`
	Findings []label `toml:"finding"`
}

type label struct {
	ID, Ecosystem, Package, Version string
	// Label is exploitable, deployment or safe.
	Label, Ground, Reason string
	Lines                 []string
}

// A tally counts findings by their label, and then by salve's verdict.
type tally struct {
	counts map[string]map[vuln.Exploitability]int
	// absent counts the labels that have no finding.
	absent int
}

func (t *tally) add(labelled string, answer vuln.Exploitability) {
	if t.counts == nil {
		t.counts = map[string]map[vuln.Exploitability]int{}
	}
	if t.counts[labelled] == nil {
		t.counts[labelled] = map[vuln.Exploitability]int{}
	}
	t.counts[labelled][answer]++
}

func (t *tally) score(s service, findings []vuln.Finding) {
	for _, l := range s.Findings {
		// An unpinned package may since have resolved to another version.
		matches := slices.DeleteFunc(slices.Clone(findings), func(f vuln.Finding) bool { return f.Package.Name != l.Package || !slices.Contains(f.IDs(), l.ID) })
		if len(matches) == 0 {
			t.absent++
			continue
		}
		at := slices.IndexFunc(matches, func(f vuln.Finding) bool { return f.Package.Version == l.Version })
		t.add(l.Label, matches[max(at, 0)].Verdict.Exploitable)
	}
}

func (t *tally) row(name string) string {
	of := func(labelled string) (all int) {
		for _, n := range t.counts[labelled] {
			all += n
		}
		return all
	}
	exploitable, safe := t.counts["exploitable"], t.counts["safe"]
	right := exploitable[vuln.Exploitable] + t.counts["deployment"][vuln.Exploitable]
	return fmt.Sprintf("| %s | %d of %d | %d of %d | %d of %d | %d of %d | %d |", name, exploitable[vuln.Dismissed], of("exploitable"),
		exploitable[vuln.Exploitable], of("exploitable"), right, right+safe[vuln.Exploitable], safe[vuln.Dismissed], of("safe"), t.absent)
}

func readServices(pattern string) (services []service, _ error) {
	files, err := filepath.Glob(pattern)
	for _, file := range files {
		text, failure := os.Open(file)
		if failure != nil {
			return nil, failure
		}
		var s service
		err = errors.Join(err, toml.NewDecoder(text).DisallowUnknownFields().Decode(&s), text.Close())
		services = append(services, s)
	}
	return services, err
}

// scoreLabelled scores salve's verdicts in checkouts that have labels. It fails if an exploitable finding is dismissed.
func scoreLabelled(out io.Writer, t *tools, dirs []string) error {
	services, err := readServices(truthFiles)
	if err != nil {
		return err
	}
	if len(dirs) == 0 {
		return fmt.Errorf("name checkouts of the services in %s", truthFiles)
	}
	fmt.Fprintln(out, "| Service | Exploitable, and dismissed | Exploitable, and called so | Called exploitable, and not safe | Safe, and dismissed | Labels with no finding |\n|---|--:|--:|--:|--:|--:|")
	var all tally
	for _, dir := range dirs {
		commit, err := exec.Command("git", "-C", dir, "rev-parse", "HEAD").Output()
		at := slices.IndexFunc(services, func(s service) bool { return s.Commit == strings.TrimSpace(string(commit)) })
		if err != nil || at < 0 {
			return fmt.Errorf("%s is at no commit that has labels; check out one that %s names", dir, truthFiles)
		}
		if services[at].HeldOut && !t.heldOut {
			fmt.Fprintf(os.Stderr, "%s is held out; -held-out scores it\n", dir)
			continue
		}
		output, _, err := t.run(t.salve("salve", dir))
		var result triage.Result
		if err != nil {
			return err
		} else if err := readJSON(output, &result); err != nil {
			return err
		}
		var own tally
		own.score(services[at], result.Findings)
		all.score(services[at], result.Findings)
		fmt.Fprintln(out, own.row(services[at].Repository+" "+services[at].Ref))
	}
	if fmt.Fprintln(out, all.row("All")); all.counts["exploitable"][vuln.Dismissed] > 0 {
		return errors.New("a finding that is labelled exploitable was dismissed")
	}
	return nil
}
