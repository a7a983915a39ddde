// Package draft has a model write a triage note from an advisory and its fix, and keeps of
// it only what code can check against the releases.
package draft

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/agent"
	"salve/internal/lang"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A Subject is one flaw in one package, with what is known of its fix.
type Subject struct {
	Advisory vuln.Advisory
	// Package has the last vulnerable version, whose code is Release.
	Package vuln.Package
	Release lang.Release
	// Flaw holds what the fixed release changed, and Hunks the lines.
	Flaw  reach.Flaw
	Hunks []reach.Hunk
	// Dialects validate the note.
	Dialects notes.Dialects
}

// A Draft is a note that passed the checks.
type Draft struct {
	Note notes.Note
	// Remarks say what the checks changed in the model's note.
	Remarks []string
}

// Write asks a model for a note, and once more if the checks find fault with it. A clause
// that still cannot be checked is dropped, and a fault in the symbols is an error.
func Write(ctx context.Context, model *agent.Agent, s Subject) (Draft, error) {
	if s.Flaw.Open != "" {
		return Draft{}, errors.New("no note could be checked, as " + s.Flaw.Open)
	}
	reply, err := model.Run(ctx, agent.Task{
		System: system, Prompt: s.prompt(), Tools: []agent.Tool{s.readSymbol()},
		Check: func(raw json.RawMessage) (bool, error) {
			_, err := s.parse(raw)
			return true, err
		},
		Review: func(raw json.RawMessage, _ []string) error {
			c, err := s.check(raw)
			if faults := slices.Concat(c.faults, c.dropped); err == nil && len(faults) > 0 {
				return errors.New(strings.Join(faults, "; "))
			}
			return err
		},
	})
	if err != nil {
		return Draft{}, err
	}
	c, err := s.check(reply.Answer)
	switch {
	case err != nil:
		return Draft{}, err
	case reply.Forced:
		return Draft{}, errors.New("a limit ended the model's work; raise --max-steps, --max-tokens or --max-time")
	case len(c.faults) > 0:
		return Draft{}, fmt.Errorf("the model's note fails the checks: %s", strings.Join(c.faults, "; "))
	}
	return Draft{Note: c.note, Remarks: slices.Concat(c.added, c.dropped)}, nil
}

// A proposal is what a model wrote.
type proposal struct {
	note notes.Note
	// unrelated lists the changes that it holds to be no part of the fix.
	unrelated []string
}

// modelFields are those of a note that a model may write. The others identify the note, or
// dismiss on a claim that no release can show to be complete, as triggers do.
var modelFields = []string{"summary", "guidance", "patterns", "symbols", "condition", "via", "needs", "requires"}

// parse words its errors for the model, which gets to try again.
func (s Subject) parse(raw json.RawMessage) (p proposal, _ error) {
	var given map[string]json.RawMessage
	if json.Unmarshal(raw, &given) != nil {
		return p, errors.New("the note must be one JSON object")
	}
	if list := given["unrelated"]; list != nil && json.Unmarshal(list, &p.unrelated) != nil {
		return p, errors.New(`"unrelated" must be a list of names`)
	}
	fields := map[string]any{
		"cve_id": s.Advisory.ID, "package": s.Package.Name, "ecosystem": s.Package.Ecosystem,
		"checked_in": s.Package.Version, "evidence": notes.EvidenceDraft,
	}
	for _, name := range modelFields {
		if value := given[name]; value != nil {
			fields[name] = value
		}
	}
	line, err := json.Marshal(fields)
	if err != nil {
		return p, err
	}
	p.note, err = s.Dialects.ParseNote(line)
	return p, err
}
