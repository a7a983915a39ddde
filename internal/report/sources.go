package report

import (
	"io"
	"strconv"
	"time"

	"salve/internal/advisory"
	"salve/internal/prose"
	"salve/internal/triage"
)

// SourcesText writes the size and age of each index of advisory data.
func SourcesText(w io.Writer, sources []advisory.SourceStatus, now time.Time, screen Screen) error {
	p := newPage(screen)
	if len(sources) == 0 {
		p.paragraph(0, Plain, "Nothing is indexed yet. `salve triage` fetches what it needs; `salve db update` fetches everything.", unlimited)
		return p.flush(w)
	}
	rows := [][]span{{{Bold, "SOURCE"}, {Bold, "RECORDS"}, {Bold, "NEWEST"}, {Bold, "FETCHED"}, {Bold, "FROM"}}}
	for _, source := range sources {
		newest, fetched := "-", span{Plain, age(source.Fetched, now)}
		if !source.Newest.IsZero() {
			newest = source.Newest.UTC().Format(time.DateOnly)
		}
		if source.Stale {
			fetched = span{Caution, fetched.text + " (stale)"}
		}
		rows = append(rows, []span{{Plain, source.Name}, {Plain, strconv.Itoa(source.Records)}, {Plain, newest}, fetched, {Faint, source.Origin}})
	}
	p.table(0, rows)
	p.gap()
	for _, source := range sources {
		if source.Problem != "" {
			p.paragraph(0, yellow, source.Name+": "+source.Problem, unlimited)
		}
	}
	return p.flush(w)
}

// SourcesJSON is [SourcesText] for programs.
func SourcesJSON(w io.Writer, sources []advisory.SourceStatus) error {
	return writeJSON(w, struct {
		SchemaVersion int                     `json:"schema_version"`
		Sources       []advisory.SourceStatus `json:"sources"`
	}{triage.SchemaVersion, list(sources)})
}

func age(then, now time.Time) string {
	const day = 24 * time.Hour
	switch elapsed := now.Sub(then); {
	case then.IsZero():
		return "never"
	case elapsed < time.Minute:
		return "just now"
	case elapsed < time.Hour:
		return prose.Count(int(elapsed/time.Minute), "minute") + " ago"
	case elapsed < 2*day:
		return prose.Count(int(elapsed/time.Hour), "hour") + " ago"
	default:
		return prose.Count(int(elapsed/day), "day") + " ago"
	}
}
