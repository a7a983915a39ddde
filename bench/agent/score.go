package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"salve/internal/vuln"
)

// A tally compares answers with the truth.
type tally struct{ right, wrongDismissals, falseAlarms, undecided int }

func (t *tally) add(answer vuln.Exploitability, p project) {
	switch {
	case answer == vuln.Undecided:
		t.undecided++
	case (answer == vuln.Exploitable) == p.exploitable:
		t.right++
	case answer == vuln.Dismissed:
		t.wrongDismissals++
	default:
		t.falseAlarms++
	}
}

func (t tally) cells() []any {
	cases := t.right + t.wrongDismissals + t.falseAlarms + t.undecided
	return []any{share(t.right, cases), t.wrongDismissals, t.falseAlarms, t.undecided}
}

// A score is how one configuration did on all the cases.
type score struct {
	mode, retrieval  string
	claims, verdicts tally
	forced, grounded int
	steps, tokens    int
	elapsed          time.Duration
}

func (s *score) add(f vuln.Finding, p project) {
	s.verdicts.add(f.Verdict.Exploitable, p)
	var opinion vuln.Opinion
	if f.Opinion != nil {
		opinion = *f.Opinion
	}
	s.claims.add(opinion.Exploitable, p)
	s.steps += opinion.Steps
	s.tokens += opinion.Tokens
	if opinion.Forced {
		s.forced++
	}
	if opinion.Grounded {
		s.grounded++
	}
}

func (b *bench) reportScores(ctx context.Context, out io.Writer) error {
	if err := b.needModel(); err != nil {
		return err
	}
	projects, err := b.prepareCases(ctx)
	if err != nil {
		return err
	}
	baseline := score{mode: "analysis alone"}
	if err := b.fill(ctx, &baseline, projects, []string{"--agent", "off"}); err != nil {
		return err
	}
	// A run that fails or is interrupted still reports what it finished.
	var scores []score
	defer func() { writeScores(out, projects, baseline, scores) }()
	for mode := range strings.SplitSeq(b.modes, ",") {
		for _, retrieval := range []struct {
			name  string
			flags []string
		}{{"on", b.embedFlags()}, {"off", []string{"--no-rag"}}} {
			s := score{mode: mode, retrieval: retrieval.name}
			if err := b.fill(ctx, &s, projects, append(b.modelFlags(mode), retrieval.flags...)); err != nil {
				return err
			}
			if s.steps == 0 {
				return fmt.Errorf("the model never replied in mode %s", mode)
			}
			scores = append(scores, s)
		}
	}
	return nil
}

// fill triages the projects one by one, so that each has the endpoint to itself.
func (b *bench) fill(ctx context.Context, s *score, projects []project, flags []string) error {
	flags = append(flags, "--offline",
		"--advisories", filepath.Join(b.scratch, "advisories"),
		"--notes", filepath.Join(b.scratch, "notes.jsonl"),
		"--python-env", filepath.Join(b.scratch, "site-packages"))
	for _, p := range projects {
		began := time.Now()
		findings, err := b.triage(ctx, s.mode+"-"+s.retrieval, p.dir, flags...)
		if err != nil {
			return fmt.Errorf("case %s: %w", p.name, err)
		}
		took, f := time.Since(began), findings[0]
		s.elapsed += took
		s.add(f, p)
		progress := fmt.Sprintf("%s %s: %s (exploitable: %t): %v", s.mode, s.retrieval, p.name, p.exploitable, f.Verdict.Exploitable)
		if f.Opinion != nil {
			progress += fmt.Sprintf("; the model says %v, %s", f.Opinion.Exploitable, f.Opinion.Outcome)
		}
		fmt.Fprintf(os.Stderr, "%s; %.1f s\n", progress, took.Seconds())
	}
	return nil
}

func writeScores(out io.Writer, projects []project, baseline score, scores []score) {
	exploitable := 0
	for _, p := range projects {
		if p.exploitable {
			exploitable++
		}
	}
	mean := func(total float64) float64 { return total / float64(len(projects)) }
	fmt.Fprintf(out, "\nThe model's own answers on %d cases, %d of them exploitable. Steps, tokens and seconds are means.\n", len(projects), exploitable)
	titles := []any{"Mode", "Retrieval", "Right", "Wrong dismissals", "False alarms", "Undecided"}
	tableHead(out, append(titles, "Forced", "Grounded", "Steps", "Tokens", "Seconds")...)
	for _, s := range scores {
		tableRow(out, append(append([]any{s.mode, s.retrieval}, s.claims.cells()...), s.forced, s.grounded,
			fmt.Sprintf("%.1f", mean(float64(s.steps))),
			fmt.Sprintf("%.0f", mean(float64(s.tokens))),
			fmt.Sprintf("%.1f", mean(s.elapsed.Seconds())))...)
	}
	fmt.Fprintln(out, "\nThe verdicts that salve reports, after its checks.")
	tableHead(out, titles...)
	for _, s := range append([]score{baseline}, scores...) {
		tableRow(out, append([]any{s.mode, s.retrieval}, s.verdicts.cells()...)...)
	}
}
