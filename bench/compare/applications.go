//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"salve/internal/triage"
	"salve/internal/vuln"
)

// An edit is text that is added to a file of one language.
type edit struct{ comment, function string }

var edits = map[string]edit{
	".py":  {"# Edit %d.\n", "\n\ndef edited_%d(value):\n    return print(value.strip())\n"},
	".js":  javaScriptEdit,
	".jsx": javaScriptEdit,
	".ts":  javaScriptEdit,
	".tsx": javaScriptEdit,
}

var javaScriptEdit = edit{"// Edit %d.\n", "\nfunction edited%d(value) {\n  return console.log(value.trim());\n}\n"}

// compareApplications writes a row for each checkout: the CPU time and memory of a first
// triage and of those after two kinds of edit, and how many of the paths shown hold a guess.
func compareApplications(out io.Writer, t *tools, dirs []string) error {
	if len(dirs) == 0 {
		return errors.New("name the folders of some applications")
	}
	fmt.Fprintln(out, "| Application | osv-scanner | First triage | After new code | After a comment | Exploitable, with a guess | Reachable, with a guess |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, dir := range dirs {
		if err := compareApplication(out, t, dir); err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
	}
	return nil
}

func compareApplication(out io.Writer, t *tools, original string) error {
	dir := filepath.Join(t.scratch, "applications", filepath.Base(original))
	if err := os.CopyFS(dir, os.DirFS(original)); err != nil {
		return err
	}
	first := t.salve("first triage", dir)
	output, _, err := t.run(first) // it downloads the releases, and indexes the advisories
	if err != nil {
		return err
	}
	file, paths, err := readPaths(output)
	if err != nil {
		return err
	}
	change := edits[filepath.Ext(file)]
	first.before = t.forget("python", "javascript", "fixes", "graphs")
	code, comment := t.salve("after new code", dir), t.salve("after a comment", dir)
	code.before = addTo(filepath.Join(dir, file), "", change.function)
	comment.before = addTo(filepath.Join(dir, file), change.comment, "")
	measured, err := t.measureWarm(t.scanner(dir), first, code, comment)
	if err != nil {
		return err
	}
	peer := measured[0]
	fmt.Fprintf(out, "| %s | %.1f s, %.0f MB |", filepath.Base(original), peer.cpu.Seconds(), peer.megabytes())
	for _, m := range measured[1:] {
		fmt.Fprintf(out, " %.1f s (%.2f), %.0f MB |", m.cpu.Seconds(), m.cpu.Seconds()/peer.cpu.Seconds(), m.megabytes())
	}
	called, reachable := paths[vuln.ReasonCalled], paths[vuln.ReasonReachable]
	_, err = fmt.Fprintf(out, " %d of %d | %d of %d |\n", called.guessed, called.shown, reachable.guessed, reachable.shown)
	return err
}

type pathCount struct{ guessed, shown int }

// readPaths counts a report's paths, and those with a guess, by their verdict's reason. It
// also returns the project's file of code at which most of all the evidence starts.
func readPaths(report string) (file string, paths map[vuln.Reason]pathCount, _ error) {
	var result triage.Result
	if err := readJSON(report, &result); err != nil {
		return "", nil, err
	}
	starts, paths := map[string]int{}, map[vuln.Reason]pathCount{}
	for _, f := range result.Findings {
		steps := f.Verdict.Evidence
		if len(steps) == 0 {
			continue
		}
		if _, editable := edits[filepath.Ext(steps[0].File)]; editable && steps[0].Package == "" {
			starts[steps[0].File]++
		}
		count := paths[f.Verdict.Reason]
		if count.shown++; slices.ContainsFunc(steps, func(step vuln.Evidence) bool { return step.Guess != "" }) {
			count.guessed++
		}
		paths[f.Verdict.Reason] = count
	}
	for name, count := range starts {
		if cmp.Or(count-starts[file], cmp.Compare(file, name)) > 0 {
			file = name
		}
	}
	if file == "" {
		return "", nil, errors.New("no evidence starts in Python or JavaScript, so there is no file to edit")
	}
	return file, paths, nil
}

// addTo returns a function that adds text above and below a file's, with a new number each time.
func addTo(file, above, below string) func() error {
	count := 0
	return func() error {
		text, err := os.ReadFile(file)
		if count++; above != "" {
			text = append(fmt.Appendf(nil, above, count), text...)
		} else {
			text = fmt.Appendf(text, below, count)
		}
		return errors.Join(err, os.WriteFile(file, text, 0o600))
	}
}
