package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/inventory/scanreport"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store/jsoncache"
	"salve/internal/textfile"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// reviewFlags say what people have decided, and what they already know of.
type reviewFlags struct {
	policy, baseline string
	vex              []string
	minSeverity      vuln.Severity
}

func (r *reviewFlags) addReviewFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	severities := []vuln.Severity{vuln.SeverityLow, vuln.SeverityMedium, vuln.SeverityHigh, vuln.SeverityCritical}
	addChoice(cmd, &r.minSeverity, "min-severity", severities, "fail only from this `SEVERITY` up")
	flags.StringVar(&r.baseline, "baseline", "", "fail only on what is new since this JSON `REPORT`")
	flags.StringArrayVar(&r.vex, "vex", nil, "apply the decisions in this OpenVEX `FILE`; repeatable")
	flags.StringVar(&r.policy, "policy", "", "use this trusted `FILE` in place of the project's "+settings.FileName)
}

// A review is all that is applied to a result once its verdicts are in.
type review struct {
	triage.Review
	statements []triage.Statement
	// subjects are the names that a VEX statement may have for the project.
	subjects []string
	// expected are the decisions that are worth a warning if they match nothing.
	expected []triage.Ruling
}

// readReview reads every file that the review needs, so that a bad one stops the
// run before the work.
func (f *triageFlags) readReview(reports []*scanreport.Report) (*review, error) {
	project, err := filepath.Abs(f.dir)
	if err != nil {
		return nil, err
	}
	r := &review{Review: triage.Review{Now: time.Now(), Project: project}, subjects: []string{filepath.Base(project)}}
	if f.minSeverity != vuln.SeverityLow {
		r.MinSeverity = f.minSeverity
	}
	if state, err := settings.StateDir(); err == nil {
		r.Seen = jsoncache.Dir(filepath.Join(state, "decisions"))
	}
	for _, report := range reports {
		if report.Host != "" {
			r.subjects = append(r.subjects, report.Host)
		}
	}
	if err := f.readRulings(r); err != nil {
		return nil, err
	}
	for _, path := range f.vex {
		statements, err := parseFile(path, func(text []byte) ([]triage.Statement, error) { return triage.ParseVEX(path, text) })
		if err != nil {
			return nil, fmt.Errorf("cannot use the VEX file %s: %w", path, err)
		}
		r.statements = append(r.statements, statements...)
	}
	if f.baseline != "" {
		if r.Baseline, err = parseFile(f.baseline, triage.ParseBaseline); err != nil {
			return nil, status.WithHint(fmt.Errorf("cannot use the baseline %s: %w", f.baseline, err),
				"make one on the base branch with `salve triage --format json --output FILE`")
		}
	}
	return r, nil
}

// readRulings reads the user's own decisions, then the policy's or the project's.
func (f *triageFlags) readRulings(r *review) (err error) {
	user, path := settings.UserFile(), f.policy
	if r.Rulings, err = readDecisions(user); err != nil {
		return err
	}
	if path == "" && !settings.LeavesProject(f.dir, settings.FileName) {
		path = filepath.Join(f.dir, settings.FileName)
	}
	if settings.SameFile(path, user) {
		return nil
	}
	rulings, err := readDecisions(path)
	r.Rulings = append(r.Rulings, rulings...)
	if len(f.cves)+len(f.packages)+len(f.from) == 0 {
		r.expected = rulings
	}
	return err
}

func parseFile[T any](path string, parse func(text []byte) (T, error)) (value T, err error) {
	text, err := textfile.Read(path, scanreport.MaxSize)
	if err != nil {
		return value, status.Cause(err)
	}
	return parse(text)
}

// apply reviews a result, and warns of decisions that have lapsed or do nothing.
func (r *review) apply(result *triage.Result, sink status.Sink) {
	rulings, strays := triage.VEXRulings(r.statements, result, r.subjects)
	for _, s := range strays {
		sink.Warn(fmt.Sprintf("%s: a statement on %s is not applied: it is about another product or version", s.Source, s.IDs[0]))
	}
	r.Rulings = append(r.Rulings, rulings...)
	for _, unused := range r.Apply(result) {
		if slices.ContainsFunc(r.expected, func(e triage.Ruling) bool { return e.Source == unused.Source }) {
			sink.Warn(fmt.Sprintf("%s: the decision on %s matches no finding; correct or remove it", unused.Source, unused.IDs[0]))
		}
	}
	for _, f := range result.Findings {
		if d := f.Decision; d != nil && !d.Holds() {
			sink.Warn(fmt.Sprintf("%s: the decision on %s needs review. %s", d.Source, f.ID, d.Why))
		}
	}
}
