//go:build unix

package main

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"

	"salve/internal/lang/golang/ecosystem"
	"salve/internal/reach"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// compareGo times govulncheck and salve on the same work, and then checks the
// verdicts of a triage that may download fixes against what govulncheck reaches.
func compareGo(out io.Writer, t *tools, dirs []string) error {
	if len(dirs) == 0 || t.govulncheckPath == "" {
		return errors.New("give -govulncheck, and name the folders of Go modules")
	}
	db := filepath.Join(t.scratch, "govulndb")
	if err := unzip(filepath.Join(t.data, "govulndb.zip"), db); err != nil {
		return err
	}
	fmt.Fprintf(out, "CPU seconds and peak memory, median of %d runs, %d cores, %s/%s\n", t.runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "project\tgovulncheck\tfirst run\tCPU ratio\tmemory ratio\tcall graph kept\trepeat\treachable\texploitable too\treachable too\trefuted by a note\tsymbol-less\texploitable\tdismissed\tundecided")
	var differences []string
	failures := 0
	for _, dir := range dirs {
		measured, err := t.measureGo(dir, db)
		if err != nil {
			return err
		}
		reached, err := readGovulncheck(measured[0].output)
		if err != nil {
			return err
		}
		findings, err := t.goFindings(dir)
		if err != nil {
			return err
		}
		agreement, bare := reached.compare(findings), reached.symbolless(findings)
		peer, first, kept, repeat := measured[0], measured[1], measured[2], measured[3]
		spent := func(m measurement) string { return fmt.Sprintf("%.1f s, %.0f MB", m.cpu.Seconds(), m.megabytes()) }
		fmt.Fprintf(table, "%s\t%s\t%s\t%.2f\t%.2f\t%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n", filepath.Base(dir),
			spent(peer), spent(first), first.cpu.Seconds()/peer.cpu.Seconds(), first.megabytes()/peer.megabytes(), spent(kept), spent(repeat),
			len(reached.calls), agreement.exploitable, agreement.reachable, len(agreement.refuted),
			bare[vuln.Exploitable]+bare[vuln.Dismissed]+bare[vuln.Undecided], bare[vuln.Exploitable], bare[vuln.Dismissed], bare[vuln.Undecided])
		for _, l := range agreement.refuted {
			differences = append(differences, fmt.Sprintf("%s: %s in %s (refuted by a note): %s", filepath.Base(dir), l.id, l.module, l.why))
		}
		for _, l := range agreement.lacking {
			kind := "no symbols, so any call of the module counts"
			if reached.named[l.goFlaw] {
				kind, failures = "a named symbol", failures+1
			}
			differences = append(differences, fmt.Sprintf("%s: %s in %s (%s): %s", filepath.Base(dir), l.id, l.module, kind, l.why))
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, line := range differences {
		fmt.Fprintln(out, line)
	}
	if failures > 0 {
		return fmt.Errorf("%d flaws whose symbols govulncheck reaches are neither exploitable, reachable nor refuted by a note in salve", failures)
	}
	return nil
}

// measureGo times govulncheck, a triage with no graph or fixes kept, one that has only the
// call graphs, as after a new advisory, and one that has everything.
func (t *tools) measureGo(dir, db string) ([]measurement, error) {
	peer := command{label: "govulncheck", argv: []string{t.govulncheckPath, "-C", dir, "-db", "file://" + db, "-format", "json", "./..."}, exitCodes: []int{0}}
	first := t.salve("first run", dir, "--offline")
	first.before = t.forget("go", "graphs")
	kept := t.salve("call graph kept", dir, "--offline")
	kept.before = t.forget("graphs")
	return t.measure(peer, first, kept, t.salve("repeat", dir, "--offline"))
}

func (t *tools) goFindings(dir string) ([]vuln.Finding, error) {
	output, _, err := t.run(t.salve("salve", dir))
	if err != nil {
		return nil, err
	}
	var result triage.Result
	err = readJSON(output, &result)
	return slices.DeleteFunc(result.Findings, func(f vuln.Finding) bool { return f.Package.Ecosystem != ecosystem.Go }), err
}

func unzip(file, dir string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	return os.CopyFS(dir, archive)
}

// A goScan is govulncheck's output.
type goScan struct {
	// calls are the flaws to whose code it found a call.
	calls []goFlaw
	// named holds the flaws whose records name symbols.
	named map[goFlaw]bool
}

type goFlaw struct{ id, module string }

// A goMessage is one of the stream that govulncheck writes.
type goMessage struct {
	OSV struct {
		ID       string
		Affected []struct {
			Package  struct{ Name string }
			Specific struct{ Imports []struct{ Symbols []string } } `json:"ecosystem_specific"`
		}
	}
	Finding struct {
		OSV   string
		Trace []struct{ Module, Function string }
	}
}

func readGovulncheck(path string) (*goScan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &goScan{named: map[goFlaw]bool{}}
	for decoder := json.NewDecoder(file); decoder.More(); {
		var m goMessage
		if err := decoder.Decode(&m); err != nil {
			return nil, fmt.Errorf("reading govulncheck's output: %w", err)
		}
		for _, affected := range m.OSV.Affected {
			for _, pkg := range affected.Specific.Imports {
				if len(pkg.Symbols) > 0 {
					s.named[goFlaw{m.OSV.ID, affected.Package.Name}] = true
				}
			}
		}
		if trace := m.Finding.Trace; len(trace) > 0 && trace[0].Function != "" {
			if flaw := (goFlaw{m.Finding.OSV, trace[0].Module}); !slices.Contains(s.calls, flaw) {
				s.calls = append(s.calls, flaw)
			}
		}
	}
	return s, nil
}

// A lack is a flaw that govulncheck reaches, and whose verdict in salve gives no path.
type lack struct {
	goFlaw
	why string
}

// An agreement is what salve says of the flaws that govulncheck reaches.
type agreement struct {
	exploitable, reachable int
	// refuted are dismissed because a precondition is false. Nothing accounts for the lacking ones.
	refuted, lacking []lack
}

func (s *goScan) compare(findings []vuln.Finding) (a agreement) {
	for _, flaw := range s.calls {
		verdict := vuln.Verdict{Justification: "there is no finding"}
		for _, f := range findings {
			if f.Package.Name == flaw.module && slices.Contains(f.IDs(), flaw.id) && (verdict.Reason == "" || reach.Concern(f.Verdict) > reach.Concern(verdict)) {
				verdict = f.Verdict
			}
		}
		switch {
		case verdict.Exploitable == vuln.Exploitable:
			a.exploitable++
		case verdict.Reason == vuln.ReasonReachable:
			a.reachable++
		case verdict.Reason == vuln.ReasonConditionNotMet:
			a.refuted = append(a.refuted, lack{flaw, verdict.Justification})
		default:
			a.lacking = append(a.lacking, lack{flaw, verdict.Justification})
		}
	}
	return a
}

// symbolless counts the verdicts on the flaws for which govulncheck has no symbols, or no record.
func (s *goScan) symbolless(findings []vuln.Finding) map[vuln.Exploitability]int {
	counts := map[vuln.Exploitability]int{}
	for _, f := range findings {
		if !slices.ContainsFunc(f.IDs(), func(id string) bool { return s.named[goFlaw{id, f.Package.Name}] }) {
			counts[f.Verdict.Exploitable]++
		}
	}
	return counts
}
