package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"salve/internal/vuln"
)

func (b *bench) checkExample(ctx context.Context, out io.Writer) error {
	if err := b.needModel(); err != nil {
		return err
	}
	// The runs share a home, and with it their downloads. The mode is part of a
	// cached answer's key, which checkFinding makes sure of.
	triage := func(flags ...string) ([]vuln.Finding, error) {
		return b.triage(ctx, "example", "examples/shop", append(flags, "--advisories", "examples/advisories")...)
	}
	analysed, err := triage("--agent", "off")
	if err != nil {
		return err
	}
	tableHead(out, "Mode", "Findings", "Valid answers", "Dismissals claimed", "Dismissals accepted", "Steps", "Tokens", "Seconds")
	for mode := range strings.SplitSeq(b.modes, ",") {
		began := time.Now()
		findings, err := triage(append(b.modelFlags(mode), b.embedFlags()...)...)
		if err != nil {
			return err
		}
		if len(findings) != len(analysed) {
			return fmt.Errorf("mode %s has %d findings, and analysis alone %d", mode, len(findings), len(analysed))
		}
		var answered, claimed, accepted, steps, tokens int
		for _, f := range findings {
			if err := checkFinding(f, analysed); err != nil {
				return fmt.Errorf("mode %s: %s: %w", mode, f.ID, err)
			}
			steps, tokens = steps+f.Opinion.Steps, tokens+f.Opinion.Tokens
			if f.Opinion.Outcome != vuln.Failed {
				answered++
			}
			if f.Opinion.Exploitable == vuln.Dismissed {
				claimed++
			}
			if f.Verdict.DecidedBy == vuln.ByModel && f.Verdict.Exploitable == vuln.Dismissed {
				accepted++
			}
		}
		tableRow(out, mode, len(findings), answered, claimed, accepted, steps, tokens, int(time.Since(began).Seconds()))
	}
	return nil
}

// checkFinding fails unless the model really replied, and the verdict is either
// that of analysis alone or one that the model was entitled to give.
func checkFinding(f vuln.Finding, analysed []vuln.Finding) error {
	i := slices.IndexFunc(analysed, func(other vuln.Finding) bool { return other.ID == f.ID && other.Package.Name == f.Package.Name })
	if i < 0 {
		return errors.New("analysis alone has no such finding")
	}
	before, after := analysed[i].Verdict, f.Verdict
	switch {
	case f.Opinion == nil || f.Opinion.Cached || f.Opinion.Steps == 0:
		return errors.New("the model did not reply")
	case after.DecidedBy != vuln.ByModel:
		if after.Exploitable != before.Exploitable || after.Confidence != before.Confidence {
			return errors.New("the verdict changed, though the model did not decide")
		}
	case after.Exploitable != vuln.Dismissed:
	case !f.Opinion.Grounded || f.Opinion.Forced || len(after.Evidence)+len(f.Opinion.Searches) == 0:
		return errors.New("an ungrounded dismissal was accepted")
	case after.Confidence == vuln.High || f.KEV.Listed() || f.Severity == vuln.SeverityCritical || before.Exploitable == vuln.Exploitable && before.Confidence == vuln.High:
		return errors.New("a dismissal went past the limits on a model")
	}
	return nil
}
