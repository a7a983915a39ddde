package triage

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"salve/internal/inventory/scanreport"
	"salve/internal/status"
	"salve/internal/store/jsoncache"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// A review is all that is applied to a result once its verdicts are in.
type review struct {
	Review
	statements []Statement
	// subjects are the names that a VEX statement may have for the project.
	subjects []string
}

func (c Config) readReview(reports []*scanreport.Report) (*review, error) {
	project, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	r := &review{subjects: []string{filepath.Base(project)}}
	r.Now, r.Project, r.Rulings = time.Now(), project, slices.Concat(c.UserRulings, c.ProjectRulings)
	if c.MinSeverity != vuln.SeverityLow {
		r.MinSeverity = c.MinSeverity
	}
	if c.StateDir != "" {
		r.Seen = jsoncache.Dir(filepath.Join(c.StateDir, "decisions"))
	}
	for _, report := range reports {
		if report.Host != "" {
			r.subjects = append(r.subjects, report.Host)
		}
	}
	for _, path := range c.VEX {
		statements, err := parseFile(path, func(text []byte) ([]Statement, error) { return ParseVEX(path, text) })
		if err != nil {
			return nil, fmt.Errorf("cannot use the VEX file %s: %w", path, err)
		}
		r.statements = append(r.statements, statements...)
	}
	if c.Baseline != "" {
		if r.Baseline, err = parseFile(c.Baseline, ParseBaseline); err != nil {
			return nil, status.WithHint(fmt.Errorf("cannot use the baseline %s: %w", c.Baseline, err),
				"make one on the base branch with `salve triage --format json --output FILE`")
		}
	}
	return r, nil
}

func parseFile[T any](path string, parse func(text []byte) (T, error)) (value T, err error) {
	text, err := textfile.Read(path, scanreport.MaxSize)
	if err != nil {
		return value, status.Cause(err)
	}
	return parse(text)
}

// ApplyDecisions applies people's decisions, the baseline and the least severity to the
// result. It warns of decisions that have lapsed or do nothing.
func (a *Analysis) ApplyDecisions() {
	r, c := a.review, a.config
	rulings, strays := VEXRulings(r.statements, a.Result, r.subjects)
	for _, s := range strays {
		c.Status.Warn(fmt.Sprintf("%s: a statement on %s is not applied: it is about another product or version", s.Source, s.IDs[0]))
	}
	r.Rulings = append(r.Rulings, rulings...)
	hasAllFindings := len(c.Filter.CVEs)+len(c.Filter.Packages)+len(c.From) == 0
	for _, unused := range r.Apply(a.Result) {
		if hasAllFindings && slices.ContainsFunc(c.ProjectRulings, func(e Ruling) bool { return e.Source == unused.Source }) {
			c.Status.Warn(fmt.Sprintf("%s: the decision on %s matches no finding; correct or remove it", unused.Source, unused.IDs[0]))
		}
	}
	for _, f := range a.Result.Findings {
		if d := f.Decision; d != nil && !d.Holds() {
			c.Status.Warn(fmt.Sprintf("%s: the decision on %s needs review. %s", d.Source, f.ID, d.Why))
		}
	}
}
