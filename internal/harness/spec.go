package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A Spec is the part of a skill that is data: its skill.yaml. A run keeps a copy,
// so that it can be shown in the skill's words without the skill.
type Spec struct {
	Version int    `json:"version" yaml:"version"`
	Name    string `json:"name" yaml:"name"`
	Labels  Labels `json:"labels" yaml:"labels"`
	// Scratch says that the work is done on a copy, and may be cut off at any point.
	Scratch     bool         `json:"scratch,omitempty" yaml:"scratch"`
	Constraints []Constraint `json:"constraints,omitempty" yaml:"constraints"`
	// RebootGroups go last, in this order, with one reboot each.
	RebootGroups []string `json:"reboot_groups,omitempty" yaml:"reboot_groups"`
	// Actions are all that a Worker can do, and Invariants all that can be checked.
	Actions    []ActionSpec `json:"actions,omitempty" yaml:"actions"`
	Invariants []ActionSpec `json:"invariants,omitempty" yaml:"invariants"`
	// Forbidden gives, by action name, the reason for which it is always refused.
	Forbidden map[string]string `json:"forbidden,omitempty" yaml:"forbidden"`
	// Strategies are what the rules try after a failure, in this order.
	Strategies []Strategy `json:"strategies,omitempty" yaml:"strategies"`
	// Causes explain each [Failure.Cause].
	Causes  map[string]Cause `json:"causes,omitempty" yaml:"causes"`
	Prompts Prompts          `json:"prompts" yaml:"prompts"`
}

// Labels are the skill's words, in lower case.
type Labels struct {
	Item    string `json:"item" yaml:"item"`
	Items   string `json:"items" yaml:"items"`
	Target  string `json:"target" yaml:"target"`
	Targets string `json:"targets" yaml:"targets"`
	// Outcomes replace the default wording.
	Outcomes map[Outcome]string `json:"outcomes,omitempty" yaml:"outcomes"`
}

// A Constraint defers the items that it matches.
type Constraint struct {
	// Item is an id, or * for all.
	Item      string    `json:"item" yaml:"item"`
	Predicate Predicate `json:"predicate" yaml:"predicate"`
	Reason    string    `json:"reason,omitempty" yaml:"reason"`
}

// A Predicate says until when an item waits.
type Predicate string

// The predicates.
const (
	// DeferrableReboot holds an item that names a reboot group until that group's turn.
	DeferrableReboot Predicate = "deferrable_reboot"
	// CategoryNearlyComplete holds an item until the rest of its category is done.
	CategoryNearlyComplete Predicate = "category_nearly_complete"
)

// An ActionSpec declares an action or an invariant.
type ActionSpec struct {
	Name        string  `json:"name" yaml:"name"`
	Description string  `json:"description" yaml:"description"`
	Params      []Param `json:"params,omitempty" yaml:"params"`
	// NeedsCause refuses the action unless a cause is stated.
	NeedsCause bool `json:"needs_cause,omitempty" yaml:"needs_cause"`
}

// A Param is a required argument, whose whole value must match Pattern.
type Param struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description,omitempty" yaml:"description"`
	Pattern     string `json:"pattern" yaml:"pattern"`
}

// A Strategy is another way to apply items that failed.
type Strategy struct {
	Name string `json:"name" yaml:"name"`
	// When lists the causes or outcomes that it may cure; none means any.
	When []string `json:"when,omitempty" yaml:"when"`
	// Actions may have $name for an argument, which is taken from the failure's
	// facts. Without that fact the strategy is passed over.
	Actions []Action `json:"actions" yaml:"actions"`
	// Mechanism is why it works.
	Mechanism string `json:"mechanism" yaml:"mechanism"`
}

// A Cause tells an operator what a kind of failure means, and what to do.
type Cause struct {
	Explanation string `json:"explanation" yaml:"explanation"`
	Advice      string `json:"advice" yaml:"advice"`
}

// Prompts brief a model on each role. The harness adds the actions, what is
// forbidden, and the form of the answer.
type Prompts struct {
	Architect string `json:"architect,omitempty" yaml:"architect"`
	Worker    string `json:"worker,omitempty" yaml:"worker"`
	Reflector string `json:"reflector,omitempty" yaml:"reflector"`
	Auditor   string `json:"auditor,omitempty" yaml:"auditor"`
}

// ParseSpec reads and checks a skill.yaml.
func ParseSpec(text []byte) (*Spec, error) {
	var s Spec
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(&s)
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, fmt.Errorf("skill.yaml: %w", err)
	}
	l := &s.Labels
	l.Item, l.Target = cmp.Or(l.Item, "item"), cmp.Or(l.Target, "target")
	l.Items, l.Targets = cmp.Or(l.Items, l.Item+"s"), cmp.Or(l.Targets, l.Target+"s")
	return &s, nil
}

// MustParseSpec is ParseSpec for a file that is embedded in the program.
func MustParseSpec(text []byte) *Spec {
	s, err := ParseSpec(text)
	if err != nil {
		panic(err)
	}
	return s
}

func (s *Spec) check() error {
	if s.Version != 1 || s.Name == "" {
		return errors.New("it must have `version: 1` and a name")
	}
	for outcome := range s.Labels.Outcomes {
		if !slices.Contains(Outcomes, outcome) {
			return fmt.Errorf("there is no outcome %q", outcome)
		}
	}
	for _, c := range s.Constraints {
		if c.Item == "" || c.Predicate != DeferrableReboot && c.Predicate != CategoryNearlyComplete {
			return fmt.Errorf("a constraint needs an item, and the predicate %s or %s", DeferrableReboot, CategoryNearlyComplete)
		}
	}
	for _, a := range slices.Concat(s.Actions, s.Invariants) {
		if _, forbidden := s.Forbidden[a.Name]; forbidden {
			return fmt.Errorf("%s is both declared and forbidden", a.Name)
		}
		for _, p := range a.Params {
			if _, err := regexp.Compile(p.Pattern); err != nil || p.Pattern == "" {
				return fmt.Errorf("%s of %s needs a valid pattern", p.Name, a.Name)
			}
		}
	}
	for _, strategy := range s.Strategies {
		if strategy.Name == "" || strategy.Mechanism == "" {
			return fmt.Errorf("the strategy %q needs a name and a mechanism", strategy.Name)
		}
		for _, a := range strategy.Actions {
			if !slices.ContainsFunc(s.Actions, func(declared ActionSpec) bool { return declared.Name == a.Name }) {
				return fmt.Errorf("the strategy %s uses %q, which is not among the actions", strategy.Name, a.Name)
			}
		}
	}
	return nil
}
