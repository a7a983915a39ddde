package main

import (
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

	"salve/internal/vuln"
)

// triage runs the binary. Runs that name different homes share no cached verdict.
func (b *bench) triage(ctx context.Context, home, dir string, flags ...string) ([]vuln.Finding, error) {
	cmd := exec.CommandContext(ctx, b.salve, slices.Concat([]string{"triage", dir, "--format", "json", "--fail-on", "never"}, flags)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SALVE_") && !strings.HasPrefix(entry, "SALVE_API_KEY=")
	})
	cmd.Env = append(cmd.Env, "SALVE_HOME="+filepath.Join(b.scratch, "homes", home))
	var stdout bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("salve triage: %w", err)
	}
	var result struct{ Findings []vuln.Finding }
	if err := json.Unmarshal(stdout.Bytes(), &result); err != nil {
		return nil, fmt.Errorf("salve triage's output: %w", err)
	}
	if len(result.Findings) == 0 {
		return nil, errors.New("salve triage found nothing")
	}
	return result.Findings, nil
}

func (b *bench) modelFlags(mode string) []string {
	return slices.Concat([]string{"--model", b.model, "--model-url", b.modelURL, "--agent", mode, "--ask", "all"}, b.salveFlags)
}

func (b *bench) embedFlags() []string {
	if b.embedModel == "" {
		return nil
	}
	return []string{"--embed-model", b.embedModel, "--embed-url", b.embedURL}
}

func (b *bench) needModel() error {
	if b.model == "" || b.modelURL == "" {
		return errors.New("give -model and -model-url")
	}
	return nil
}
