package remediate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lists"
	"salve/internal/remediate/rollout"
	"salve/internal/status"
)

// Staging is how the user asked for several hosts to be done.
type Staging struct {
	// Canary is how many hosts go first, or their names.
	Canary            string
	Wave, MaxFailures rollout.Share
}

// arrange returns the targets with the canaries first. A single target has no stages.
func (s *Staging) arrange(targets []string) ([]string, *rollout.Stages, error) {
	if s == nil {
		return targets, nil, nil
	}
	if s.Wave.N == 0 {
		return nil, nil, errors.New("--wave must be above 0")
	}
	canaries, err := strconv.Atoi(strings.TrimSpace(s.Canary))
	if err != nil || canaries < 0 {
		names := lists.Distinct(strings.FieldsFunc(s.Canary, func(r rune) bool { return r == ',' || r == ' ' }))
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(targets, name) }) {
			return nil, nil, status.WithHint(fmt.Errorf("--canary %q is neither a number nor hosts of this run", s.Canary), "the hosts are %s", someTargets(targets))
		}
		canaries, targets = len(names), lists.Distinct(slices.Concat(names, targets))
	}
	if len(targets) < 2 {
		return targets, nil, nil
	}
	return targets, &rollout.Stages{Canaries: canaries, Wave: s.Wave, MaxFailures: s.MaxFailures}, nil
}
