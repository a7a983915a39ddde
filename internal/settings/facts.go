package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/status"
	"salve/internal/triage"
)

const factsHint = "facts are lines such as lenient-proxy = false, without quotes, under [facts]; settings go above the first table"

// Facts returns the answers in force, by name: the user's own, and then those of the policy
// or else of the project in dir. They come from the files that [Decisions] trusts, and no others.
func Facts(dir, policy string) ([]triage.Fact, error) {
	user, err := readFacts(UserFile(), triage.SetByUser)
	if err != nil {
		return nil, err
	}
	setBy := triage.SetByProject
	if policy != "" {
		setBy = triage.SetByPolicy
	}
	project, err := readFacts(projectFile(dir, policy), setBy)
	if err != nil {
		return nil, err
	}
	facts := lists.DistinctBy(append(user, project...), func(f triage.Fact) string { return f.Name })
	slices.SortFunc(facts, func(a, b triage.Fact) int { return cmp.Compare(a.Name, b.Name) })
	return facts, nil
}

// readFacts returns the facts in a salve.toml. A missing file has none.
func readFacts(path, setBy string) ([]triage.Fact, error) {
	entries, err := Read(path)
	if err != nil {
		return nil, err
	}
	var facts []triage.Fact
	given := map[string]bool{}
	for _, e := range entries {
		if !e.isFacts() {
			continue
		}
		if len(e.Tables) == 0 || len(e.Values) > 0 {
			return nil, status.WithHint(fmt.Errorf("%s: %s is not a table", e.Place, e.Key), factsHint)
		}
		for _, t := range e.Tables {
			for _, key := range slices.Sorted(maps.Keys(t.Fields)) {
				value, isBoolean := t.Fields[key].(bool)
				if !isBoolean {
					return nil, status.WithHint(fmt.Errorf("%s: the fact %.100q must be true or false", t.FieldPlaces[key], key), factsHint)
				}
				name := strings.ToLower(strings.TrimSpace(key))
				if earlier, repeated := given[name]; repeated && earlier != value {
					return nil, fmt.Errorf("%s: the fact %.100q is given as both true and false; letter case does not tell names apart", t.FieldPlaces[key], name)
				}
				given[name] = value
				facts = append(facts, triage.Fact{Name: name, Value: value, Source: t.FieldPlaces[key], SetBy: setBy})
			}
		}
	}
	return facts, nil
}
