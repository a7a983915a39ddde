// Package rollout takes a run of the harness over many hosts: a canary first, then
// waves, within a failure budget. A [Scheduler] decides which host is next, and a
// [Runner] does the hosts. Package fleet runs the same scheduler on Temporal.
package rollout

import (
	"errors"
	"strconv"
	"strings"

	"salve/internal/harness"
)

// A Rollout is one pass over a run's hosts. It and the types below enter Temporal's
// history, so they hold no setting, command or output: workers read those from the store.
type Rollout struct {
	Run string `json:"run"`
	// Hosts is how many the run has, and Parallel the most to work on at once.
	Hosts    int             `json:"hosts"`
	Parallel int             `json:"parallel"`
	Step     Step            `json:"step"`
	Options  harness.Options `json:"options"`
	// Stages is nil to take all hosts as they come, whatever becomes of them.
	Stages *Stages `json:"stages,omitempty"`
	// OnlyPlanned leaves alone a host whose plan nobody has seen.
	OnlyPlanned bool `json:"only_planned,omitempty"`
}

// Stages limit the harm that a bad change can do. Their JSON is a stored format.
type Stages struct {
	// Canaries is how many hosts go first.
	Canaries int   `json:"canaries"`
	Wave     Share `json:"wave"`
	// MaxFailures is how many hosts may fail without halting the rollout.
	MaxFailures Share `json:"max_failures"`
}

// A Step is what is done on a host.
type Step string

// The steps.
const (
	Plan   Step = "plan"
	Work   Step = "work"
	Revert Step = "revert"
	// recheck looks at the health of a finished host, and retracts what has broken it since.
	recheck Step = "recheck"
)

// A Task is one step on one host.
type Task struct {
	Run string `json:"run"`
	// Host is a position among the run's hosts.
	Host        int             `json:"host"`
	Step        Step            `json:"step"`
	Options     harness.Options `json:"options"`
	OnlyPlanned bool            `json:"only_planned,omitempty"`
	Staged      bool            `json:"staged,omitempty"`
	Holds       []harness.Hold  `json:"holds,omitempty"`
	// Vetted leaves the host alone unless the Canaries have tried all of its items.
	Vetted   bool  `json:"vetted,omitempty"`
	Canaries []int `json:"canaries,omitempty"`
}

// A Report is all that a rollout learns of a task.
type Report struct {
	Host   int    `json:"host"`
	Name   string `json:"name"`
	Status Status `json:"fate"`
	// Tested is set if a change got as far as the host's health checks.
	Tested bool `json:"tested,omitempty"`
	// Changed is set if the host holds a change.
	Changed bool `json:"changed,omitempty"`
	// Unproven has the ids of the items for which it waits.
	Unproven []string `json:"unproven,omitempty"`
	// Harmful has the ids of the items that broke the host.
	Harmful []string `json:"harmful,omitempty"`
	// Earlier is set if the host was finished before this rollout was resumed.
	Earlier bool `json:"earlier,omitempty"`
}

// A Status is how a task ended.
type Status string

// The statuses. A dispatcher itself reports only the exported ones.
const (
	done        Status = "done"     // it is healthy, whatever was left out
	Skipped     Status = "skipped"  // it was interrupted, or has no approved plan
	waiting     Status = "waiting"  // it has an item that no canary has tried
	late        Status = "late"     // the window closed before its turn
	Failed      Status = "failed"   // it was out of reach or unhealthy, or its work was cut short
	needsPerson Status = "stranded" // it needs a person
)

// A Share is a number of hosts, or a percentage of them. It is also a flag.
type Share struct {
	N       int  `json:"n"`
	Percent bool `json:"percent,omitempty"`
}

// Of returns the share of that many hosts. It rounds down.
func (s Share) Of(hosts int) int {
	if s.Percent {
		return hosts * s.N / 100
	}
	return s.N
}

func (s *Share) String() string {
	if s.Percent {
		return strconv.Itoa(s.N) + "%"
	}
	return strconv.Itoa(s.N)
}

// Set reads "5" or "10%".
func (s *Share) Set(text string) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	n, err := strconv.Atoi(strings.TrimSpace(digits))
	if err != nil || n < 0 || percent && n > 100 {
		return errors.New("use a number of hosts, such as 5, or a share of them, such as 10%")
	}
	*s = Share{n, percent}
	return nil
}

// Type names the flag's kind.
func (*Share) Type() string { return "share" }
