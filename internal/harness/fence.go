package harness

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
)

const (
	mostActions = 8
	// A stated cause is a phrase at least.
	leastCauseWords = 3
)

// permit is the fence. No action reaches a target without passing it, whether it
// comes from a strategy, a tip or a model.
func (s *session) permit(ctx context.Context, actions []Action, entries []*entry) error {
	if len(actions) > mostActions {
		return fmt.Errorf("an attempt has at most %d actions", mostActions)
	}
	for _, action := range actions {
		if why, forbidden := s.spec.Forbidden[action.Name]; forbidden {
			return fmt.Errorf("%s is forbidden: %s", action.Name, why)
		}
		if err := conforms(action, s.spec.Actions); err != nil {
			return err
		}
		if guard, ok := s.system.(Guard); ok {
			if err := guard.Permit(ctx, action, itemsOf(entries)); err != nil {
				return fmt.Errorf("%s is refused: %w", action, err)
			}
		}
	}
	return nil
}

// conforms checks an action or an invariant against those that are declared.
func conforms(action Action, declared []ActionSpec) error {
	spec, ok := findAction(declared, action.Name)
	if !ok {
		return fmt.Errorf("there is no %q; choose among: %s", action.Name, strings.Join(namesOf(declared), ", "))
	}
	for name := range action.Args {
		if !slices.ContainsFunc(spec.Params, func(p Param) bool { return p.Name == name }) {
			return fmt.Errorf("%s has no parameter %q", spec.Name, name)
		}
	}
	for _, p := range spec.Params {
		value, given := action.Args[p.Name]
		if matches, _ := regexp.MatchString(`\A(?:`+p.Pattern+`)\z`, value); !given || !matches {
			return fmt.Errorf("%s of %s must match %s, and %q does not", p.Name, spec.Name, p.Pattern, value)
		}
	}
	if spec.NeedsCause && len(strings.Fields(action.Cause)) < leastCauseWords {
		return fmt.Errorf("%s is refused without a stated cause", spec.Name)
	}
	return nil
}

func findAction(declared []ActionSpec, name string) (ActionSpec, bool) {
	if i := slices.IndexFunc(declared, func(a ActionSpec) bool { return a.Name == name }); i >= 0 {
		return declared[i], true
	}
	return ActionSpec{}, false
}

func namesOf(declared []ActionSpec) []string {
	names := []string{}
	for _, a := range declared {
		names = append(names, a.Name)
	}
	return names
}

// String shows the action as a call, without its cause.
func (a Action) String() string {
	args := lists.Map(slices.Sorted(maps.Keys(a.Args)), func(name string) string { return name + "=" + a.Args[name] })
	if len(args) == 0 {
		return a.Name
	}
	return a.Name + "(" + strings.Join(args, ", ") + ")"
}

// signature is the same for lists of actions that do the same.
func signature(actions []Action) string {
	return strings.Join(lists.Map(actions, Action.String), ", ")
}

// withActions returns list, and then those of more that it lacks.
func withActions(list, more []Action) []Action {
	list = slices.Clone(list)
	for _, a := range more {
		if !slices.ContainsFunc(list, func(b Action) bool { return a.Name == b.Name && maps.Equal(a.Args, b.Args) }) {
			list = append(list, a)
		}
	}
	return list
}
