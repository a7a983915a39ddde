package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"salve/internal/vuln"
)

// ErrNoFinding is the error for a finding that no survey holds.
var ErrNoFinding = errors.New("no such finding")

// A Standing says whether a finding asks for attention.
type Standing string

// The standings. Pending and Fixed are those of hosts.
const (
	Exploitable Standing = "exploitable"
	Pending     Standing = "pending"
	Undecided   Standing = "undecided"
	Accepted    Standing = "accepted"
	Dismissed   Standing = "dismissed"
	Fixed       Standing = "fixed"
)

// Standings lists them all, the most urgent first, and OpenStandings those that ask for attention.
var (
	Standings     = []Standing{Exploitable, Pending, Undecided, Accepted, Dismissed, Fixed}
	OpenStandings = Standings[:3:3]
)

// A Finding is one line of a survey. Its texts are untrusted.
type Finding struct {
	Flaw     string         `json:"id"`
	Package  string         `json:"package"`
	Version  string         `json:"version"`
	Summary  string         `json:"summary"`
	Standing Standing       `json:"standing"`
	Severity vuln.Severity  `json:"severity"`
	KEV      vuln.KEVStatus `json:"kev"`
	// Aliases are only written, for searches by id.
	Aliases []string `json:"-"`
	// Detail is a document that the survey's kind defines. Lists leave it out.
	Detail json.RawMessage `json:"detail,omitempty"`
}

func (f Finding) urgency() int {
	return 100*(len(Standings)-slices.Index(Standings, f.Standing)) + 10*bit(f.KEV.Listed()) + f.Severity.Rank()
}

// A Sighting is a finding, and where it was found.
type Sighting struct {
	Survey   string `json:"survey"`
	Position int    `json:"position"`
	Run      string `json:"run"`
	Kind     string `json:"kind"`
	Subject  string `json:"name"`
	Finding
}

// A Search selects findings. Its zero value is all those of the current surveys.
type Search struct {
	Scope
	// Survey takes one survey, current or not, in their place.
	Survey string
	// Flaw is an id or an alias, in any letter case.
	Flaw string
	// Words must each be in the id, the package, the summary or the subject's name.
	Words     string
	Severity  vuln.Severity
	Standings []Standing
}

// from returns the search's FROM and WHERE, without its standings.
func (q Search) from(w *where) string {
	q.narrow(w)
	w.equal("s.id", q.Survey)
	w.equal("severity", string(q.Severity))
	w.contains("flaw || ' ' || package || ' ' || summary || ' ' || subject", q.Words)
	surveys := "current_surveys"
	if q.Survey != "" {
		surveys = "surveys"
	}
	if q.Flaw == "" {
		// CROSS JOIN keeps SQLite from asking of each finding whether its survey is current.
		w.and("f.survey = s.id")
		return " FROM " + surveys + " s CROSS JOIN findings f"
	}
	// An alias also finds what is known only by the id that it stands for.
	id := w.arg(strings.ToUpper(strings.TrimSpace(q.Flaw)))
	w.and("f.survey = named.survey AND f.position = named.position AND s.id = named.survey")
	return ` FROM (SELECT DISTINCT survey, position FROM finding_ids WHERE id IN (
		SELECT UPPER(flaw) FROM finding_ids JOIN findings USING (survey, position) WHERE id = ` + id + ` UNION SELECT ` + id + `
	)) named CROSS JOIN ` + surveys + ` s CROSS JOIN findings f`
}

const sightingColumns = `f.survey, f.position, run, kind, subject, flaw, package, version, summary, standing, severity, kev`

func (f *Sighting) columns() []any {
	return []any{&f.Survey, &f.Position, &f.Run, &f.Kind, &f.Subject, &f.Flaw, &f.Package, &f.Version, &f.Summary, &f.Standing, &f.Severity, (*kevColumn)(&f.KEV)}
}

// Findings returns a window on what a search selects, the most urgent first.
func (s *Store) Findings(ctx context.Context, q Search, window Window) ([]Sighting, error) {
	var w where
	from := q.from(&w)
	if len(q.Standings) > 0 {
		var marks []string
		for _, standing := range q.Standings {
			marks = append(marks, w.arg(string(standing)))
		}
		w.and("standing IN (" + strings.Join(marks, ", ") + ")")
	}
	return collect(ctx, s, (*Sighting).columns,
		`SELECT `+sightingColumns+from+w.String()+`ORDER BY urgency DESC, f.position, f.survey`+window.clause(), w.args...)
}

// A Tally counts like findings.
type Tally struct {
	Standing Standing
	Severity vuln.Severity
	Findings int
}

// Tallies counts what a search selects, in every standing.
func (s *Store) Tallies(ctx context.Context, q Search) ([]Tally, error) {
	var w where
	from := q.from(&w)
	return collect(ctx, s, func(t *Tally) []any { return []any{&t.Standing, &t.Severity, &t.Findings} },
		`SELECT standing, severity, COUNT(*)`+from+w.String()+`GROUP BY standing, severity ORDER BY standing, severity`, w.args...)
}

// Finding returns one finding, with its detail.
func (s *Store) Finding(ctx context.Context, survey string, position int32) (Sighting, error) {
	found, err := collect(ctx, s, func(f *Sighting) []any { return append(f.columns(), (*[]byte)(&f.Detail)) },
		`SELECT `+sightingColumns+`, body FROM findings f JOIN finding_details USING (survey, position) JOIN surveys s ON s.id = f.survey
		WHERE f.survey = $1 AND f.position = $2`, survey, position)
	if err != nil {
		return Sighting{}, err
	} else if len(found) == 0 {
		return Sighting{}, ErrNoFinding
	}
	return found[0], nil
}
