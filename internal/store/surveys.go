package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"salve/internal/lists"
)

// ProjectKind is the kind of the surveys that are of projects. All others are of hosts.
const ProjectKind = "triage"

// A Survey is what one run found in one project or on one host. The latest whole
// one of each kind is that subject's current state.
type Survey struct {
	ID  string `json:"survey"`
	Run string `json:"run"`
	// Kind is the command that made it.
	Kind    string    `json:"kind"`
	Subject string    `json:"name"`
	Taken   time.Time `json:"time"`
	// Whole is false if only some findings were asked for, or a fault may hide some.
	Whole bool `json:"whole"`
	Counts
}

// Counts are findings by their standing, and the dependencies that were not checked.
type Counts struct {
	Exploitable int `json:"exploitable"`
	Undecided   int `json:"undecided"`
	Pending     int `json:"pending"`
	Closed      int `json:"closed"`
	Unchecked   int `json:"unchecked"`
}

// Open is the number of findings that ask for attention.
func (c Counts) Open() int { return c.Exploitable + c.Undecided + c.Pending }

// Add counts n more findings.
func (c *Counts) Add(standing Standing, n int) {
	switch standing {
	case Exploitable:
		c.Exploitable += n
	case Undecided:
		c.Undecided += n
	case Pending:
		c.Pending += n
	default:
		c.Closed += n
	}
}

// AddSurvey records a survey with its findings, which it counts. One whose ID is
// there already is left as it is.
func (s *Store) AddSurvey(ctx context.Context, survey Survey, findings []Finding) error {
	c := Counts{Unchecked: survey.Unchecked}
	var rows, ids, details [][]any
	for i, f := range findings {
		c.Add(f.Standing, 1)
		rows = append(rows, []any{survey.ID, i, string(f.Standing), string(f.Severity), kevColumn(f.KEV).stored(), f.urgency(), f.Flaw, f.Package, f.Version, f.Summary})
		details = append(details, []any{survey.ID, i, string(f.Detail)})
		names := strings.Fields(strings.ToUpper(f.Flaw + " " + strings.Join(f.Aliases, " ")))
		for _, id := range lists.Set(names) {
			ids = append(ids, []any{survey.ID, i, id})
		}
	}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `INSERT INTO surveys (`+surveyColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
			plainArgs([]any{survey.ID, survey.Run, survey.Kind, survey.Subject, survey.Taken.UnixMilli(), bit(survey.Whole), c.Exploitable, c.Undecided, c.Pending, c.Closed, c.Unchecked})...)
		if err != nil {
			return err
		}
		if added, err := result.RowsAffected(); err != nil || added == 0 {
			return err
		}
		if err := insertAll(ctx, tx, "findings (survey, position, standing, severity, kev, urgency, flaw, package, version, summary)", rows); err != nil {
			return err
		}
		if err := insertAll(ctx, tx, "finding_ids (survey, position, id)", ids); err != nil {
			return err
		}
		return insertAll(ctx, tx, "finding_details (survey, position, body)", details)
	})
	if err != nil {
		return fmt.Errorf("recording the findings of %s: %w", survey.Subject, err)
	}
	return nil
}

const surveyColumns = `id, run, kind, subject, taken, whole, exploitable, undecided, pending, closed, unchecked`

func (s *Survey) columns() []any {
	return []any{&s.ID, &s.Run, &s.Kind, &s.Subject, (*timeColumn)(&s.Taken), &s.Whole, &s.Exploitable, &s.Undecided, &s.Pending, &s.Closed, &s.Unchecked}
}

// A Scope narrows a question to some subjects. Its zero value is all of them.
type Scope struct {
	// Projects and Hosts each leave the other sort out.
	Projects, Hosts bool
	Subject         string
}

func (s Scope) narrow(w *where) {
	if s.Projects {
		w.and("kind = " + w.arg(ProjectKind))
	} else if s.Hosts {
		w.and("kind <> " + w.arg(ProjectKind))
	}
	w.equal("subject", s.Subject)
}

// CurrentSurveys returns a window on the current surveys whose subjects' names hold
// the words, the most urgent first, and how many there are in all.
func (s *Store) CurrentSurveys(ctx context.Context, scope Scope, words string, window Window) ([]Survey, int, error) {
	var w where
	scope.narrow(&w)
	w.contains("subject", words)
	total, err := s.count(ctx, `SELECT COUNT(*) FROM current_surveys`+w.String(), w.args...)
	if err != nil {
		return nil, 0, err
	}
	surveys, err := collect(ctx, s, (*Survey).columns, `SELECT `+surveyColumns+` FROM current_surveys`+w.String()+
		`ORDER BY exploitable DESC, pending DESC, undecided DESC, subject, kind`+window.clause(), w.args...)
	return surveys, total, err
}

// Surveys returns every whole survey in the scope, the oldest first.
func (s *Store) Surveys(ctx context.Context, scope Scope) ([]Survey, error) {
	w := where{terms: []string{"whole = 1"}}
	scope.narrow(&w)
	return collect(ctx, s, (*Survey).columns, `SELECT `+surveyColumns+` FROM surveys`+w.String()+`ORDER BY taken, id`, w.args...)
}

// SurveysOf returns the surveys of a run, the oldest first.
func (s *Store) SurveysOf(ctx context.Context, run string) ([]Survey, error) {
	return collect(ctx, s, (*Survey).columns, `SELECT `+surveyColumns+` FROM surveys WHERE run = $1 ORDER BY taken, id`, run)
}
