package report

import (
	"fmt"
	"io"

	"salve/internal/harness"
)

// A Score is a host's compliance score from 0 to 100, with the rules it counts.
type Score struct {
	Percent float64 `json:"percent"`
	Passed  int     `json:"passed"`
	Failed  int     `json:"failed"`
}

// A HostScore is how a run moved a host's score.
type HostScore struct {
	Target string `json:"target"`
	Before Score  `json:"before"`
	After  Score  `json:"after"`
}

// HardeningJSON is [RemediationJSON] with the hosts' scores.
func HardeningJSON(w io.Writer, result *harness.Result, scores []HostScore) error {
	return writeJSON(w, struct {
		*harness.Result
		Scores []HostScore `json:"scores"`
	}{result, append([]HostScore{}, scores...)})
}

// ScoresText writes one line for each host.
func ScoresText(w io.Writer, scores []HostScore) error {
	for _, s := range scores {
		score := fmt.Sprintf("is %.1f", s.After.Percent)
		if s.Before != s.After {
			score = fmt.Sprintf("went from %.1f to %.1f", s.Before.Percent, s.After.Percent)
		}
		_, err := fmt.Fprintf(w, "%s: the OpenSCAP score %s; %d of %d rules pass.\n", Safe(s.Target), score, s.After.Passed, s.After.Passed+s.After.Failed)
		if err != nil {
			return err
		}
	}
	return nil
}
