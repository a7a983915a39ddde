package report

import (
	"fmt"
	"io"

	"salve/internal/harness"
	"salve/internal/skill/stig"
)

// HardeningJSON is [RemediationJSON] with the hosts' scores.
func HardeningJSON(w io.Writer, result *harness.Result, scores []stig.HostScore) error {
	return writeJSON(w, struct {
		*harness.Result
		Scores []stig.HostScore `json:"scores"`
	}{result, append([]stig.HostScore{}, scores...)})
}

// ScoresText writes one line for each host.
func ScoresText(w io.Writer, scores []stig.HostScore) error {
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
