package web

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"salve/internal/memory"
	"salve/internal/store"
)

// A gauge has its samples by their labels. No label names a project or a host, so
// that the number of series stays small in any fleet.
type gauge struct {
	name, help string
	samples    map[string]int64
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func labels(pairs ...any) string {
	var all []string
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, fmt.Sprintf(`%s="%s"`, pair[0], labelEscaper.Replace(fmt.Sprint(pair[1]))))
	}
	return "{" + strings.Join(all, ",") + "}"
}

// metrics writes Prometheus' text format.
func (s *server) metrics(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	tallies, tallyErr := s.Store.Tallies(ctx, store.Search{})
	surveys, _, surveyErr := s.Store.CurrentSurveys(ctx, store.Scope{}, "", store.Window{Limit: math.MaxInt32})
	runTallies, runErr := s.Store.RunTallies(ctx)
	allTips, tipErr := (&memory.Memory{Store: s.Store}).Tips(ctx)
	if err := cmp.Or(tallyErr, surveyErr, runErr, tipErr); err != nil {
		return err
	}

	findings, subjects, unchecked, oldest, runs := map[string]int64{}, map[string]int64{}, map[string]int64{"": 0}, map[string]int64{}, map[string]int64{}
	// An alert needs the zeros too.
	for _, standing := range store.Standings {
		for _, severity := range severities {
			findings[labels("standing", standing, "severity", severity)] = 0
		}
	}
	for _, t := range tallies {
		findings[labels("standing", t.Standing, "severity", t.Severity)] = int64(t.Findings)
	}
	for _, survey := range surveys {
		kind := labels("kind", survey.Kind)
		subjects[kind]++
		unchecked[""] += int64(survey.Unchecked)
		oldest[kind] = min(cmp.Or(oldest[kind], math.MaxInt64), survey.Taken.Unix())
	}
	for _, t := range runTallies {
		runs[labels("kind", t.Kind, "state", t.State)] = int64(t.Runs)
	}
	tips := map[string]int64{labels("retired", false): 0, labels("retired", true): 0}
	for _, tip := range allTips {
		tips[labels("retired", tip.Retired != nil)]++
	}

	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, g := range []gauge{
		{"salve_findings", "Findings in the latest run on each project and host.", findings},
		{"salve_subjects", "Projects and hosts, by the command that looked at them.", subjects},
		{"salve_unchecked_dependencies", "Dependencies that the latest triages could not check.", unchecked},
		{"salve_stalest_timestamp_seconds", "When the project or host that has waited longest was last looked at.", oldest},
		{"salve_runs", "Recorded runs.", runs},
		{"salve_tips", "Tips in memory.", tips},
		{"salve_build_info", "The version of this server.", map[string]int64{labels("version", s.Version): 1}},
	} {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s gauge\n", g.name, g.help)
		for _, series := range slices.Sorted(maps.Keys(g.samples)) {
			fmt.Fprintf(w, "%s%s %d\n", g.name, series, g.samples[series])
		}
	}
	return nil
}
