package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// askBinary triages a project against one made-up advisory and note for each method. Downloads are cached, and no graph is.
func (b *bench) askBinary(ctx context.Context, dir string, asked coverage) (answer, error) {
	methods, inputs := slices.Concat(asked.ran, asked.never), filepath.Join(b.work, "advisories")
	notesFile, usageFile := filepath.Join(inputs, "notes.jsonl"), filepath.Join(inputs, "usage")
	if err := errors.Join(os.RemoveAll(filepath.Join(b.cacheDir(), "graphs")), writeAdvisories(inputs, notesFile, methods)); err != nil {
		return answer{}, err
	}
	// Linux starts a child's peak memory at its parent's, so GNU time stands between the two.
	salve := exec.CommandContext(ctx, "/usr/bin/time", "--format", "%e %M", "--output", usageFile,
		b.salve, "triage", dir, "--advisories", inputs, "--notes", notesFile, "--kev", "none", "--epss", "none",
		"--agent", "off", "--no-record", "--fail-on", "never", "--format", "json")
	var stderr bytes.Buffer
	salve.Env, salve.Stderr = append(os.Environ(), "SALVE_HOME="+b.home()), &stderr
	report, err := salve.Output()
	if err != nil {
		return answer{}, fmt.Errorf("salve: %w\n%s", err, stderr.Bytes())
	}
	usage, err := os.ReadFile(usageFile)
	if err != nil {
		return answer{}, err
	}
	var seconds, peakKiB float64
	if _, err := fmt.Sscan(string(usage), &seconds, &peakKiB); err != nil {
		return answer{}, fmt.Errorf("%s: %w", usageFile, err)
	}
	dismissed, err := dismissedIn(report, methods)
	return answer{dismissed, time.Duration(seconds * float64(time.Second)), peakKiB * 1024 / 1e6}, err
}

// dismissedIn reads a JSON report, which must have a finding on each method.
func dismissedIn(report []byte, methods []method) (map[method]bool, error) {
	var result struct {
		Findings []struct {
			ID      string `json:"id"`
			Verdict struct {
				Exploitable *bool `json:"exploitable_here"`
			} `json:"verdict"`
		} `json:"findings"`
	}
	if err := json.Unmarshal(report, &result); err != nil {
		return nil, err
	}
	verdicts, dismissed := map[string]*bool{}, map[method]bool{}
	for _, f := range result.Findings {
		verdicts[f.ID] = f.Verdict.Exploitable
	}
	for i, m := range methods {
		exploitable, found := verdicts[madeUpID(i)]
		if !found {
			return nil, fmt.Errorf("%s is on the class path, but salve has no finding on it", m.release)
		}
		dismissed[m] = exploitable != nil && !*exploitable
	}
	return dismissed, nil
}

// writeAdvisories writes an OSV export with one advisory for each method, and the notes that name the methods.
func writeAdvisories(dir, notesFile string, methods []method) error {
	type object = map[string]any
	var export, lines bytes.Buffer
	archive := zip.NewWriter(&export)
	for i, m := range methods {
		colon := strings.LastIndexByte(m.release, ':')
		id, name, version := madeUpID(i), m.release[:colon], m.release[colon+1:]
		entry, err := archive.Create(id + ".json")
		if err != nil {
			return err
		}
		advisory := object{"id": id, "modified": "2026-01-01T00:00:00Z", "summary": "Synthetic advisory", "affected": []object{
			{"package": object{"ecosystem": "Maven", "name": name}, "versions": []string{version}},
		}}
		note := object{"cve_id": id, "package": name, "ecosystem": "Maven", "summary": "Synthetic note.", "guidance": "None.", "symbols": []string{m.symbol}}
		if err := errors.Join(json.NewEncoder(entry).Encode(advisory), json.NewEncoder(&lines).Encode(note)); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), emptyFolder(filepath.Join(dir, "Maven")),
		os.WriteFile(filepath.Join(dir, "Maven", "all.zip"), export.Bytes(), 0o644), os.WriteFile(notesFile, lines.Bytes(), 0o644))
}
