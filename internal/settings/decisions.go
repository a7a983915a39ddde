package settings

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

var decisionKeys = []string{"id", "package", "version", "status", "reason", "expires", "justification", "by", "calls"}

const decisionHint = `a decision is a [[decision]] table with id = "CVE-2020-1747", reason = "why" and expires = 2030-01-31`

// Decisions returns the user's own, and those of the policy or else of the project in dir.
func Decisions(dir, policy string) (user, project []triage.Ruling, err error) {
	if user, err = readDecisions(UserFile()); err != nil {
		return nil, nil, err
	}
	project, err = readDecisions(projectFile(dir, policy))
	return user, project, err
}

// projectFile returns the file that speaks for the project in dir: the policy, or else its
// own salve.toml. It returns "" for one that links out of it, or that is the user's file.
func projectFile(dir, policy string) string {
	if policy == "" && !LeavesProject(dir, FileName) {
		policy = filepath.Join(dir, FileName)
	}
	if SameFile(policy, UserFile()) {
		return ""
	}
	return policy
}

// readDecisions returns the decisions in a salve.toml. A missing file has none.
func readDecisions(path string) ([]triage.Ruling, error) {
	entries, err := Read(path)
	if err != nil {
		return nil, err
	}
	var rulings []triage.Ruling
	for _, e := range entries {
		if !e.IsDecision() {
			continue
		}
		if len(e.Values) > 0 {
			return nil, status.WithHint(fmt.Errorf("%s: %s holds values, not tables", e.Place, e.Key), decisionHint)
		}
		for _, t := range e.Tables {
			ruling, err := parseDecision(t.Fields)
			if err != nil {
				return nil, status.WithHint(fmt.Errorf("%s: the decision %w", t.Place, err), decisionHint)
			}
			ruling.Source = t.Place
			rulings = append(rulings, ruling)
		}
	}
	return rulings, nil
}

// parseDecision's errors go on from "the decision".
func parseDecision(fields map[string]any) (r triage.Ruling, err error) {
	text := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, value := strings.ToLower(key), fields[key]
		word, isText := value.(string)
		switch {
		case !slices.Contains(decisionKeys, name):
			return r, fmt.Errorf("has the unknown key %q; its keys are %s, and settings go above the first table", key, strings.Join(decisionKeys, ", "))
		case name == "calls":
			if r.Calls, err = parseCalls(value); err != nil {
				return r, err
			}
		case name == "expires":
			text[name] = strings.TrimSpace(fmt.Sprint(value))
		case !isText:
			return r, fmt.Errorf("needs its %s as text in quotes", name)
		default:
			text[name] = strings.TrimSpace(word)
		}
	}
	for _, name := range []string{"id", "reason", "expires"} {
		if text[name] == "" {
			return r, fmt.Errorf("lacks %q", name)
		}
	}
	asLabel := func(words string) string {
		return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(words))
	}
	r.IDs, r.Package = []string{text["id"]}, vuln.Package{Name: text["package"], Version: text["version"]}
	r.Decision = vuln.Decision{
		Status: vuln.Status(asLabel(text["status"])), Justification: asLabel(text["justification"]), Reason: text["reason"], By: text["by"],
	}
	if r.Status == "" {
		r.Status = vuln.StatusNotAffected
	}
	// A time of day may follow the date.
	r.Expires, _, _ = strings.Cut(strings.Replace(text["expires"], "T", " ", 1), " ")
	switch _, badDate := time.Parse(time.DateOnly, r.Expires); {
	case badDate != nil:
		return r, fmt.Errorf("expires on %q, which is not a date as YYYY-MM-DD", text["expires"])
	case !slices.Contains([]vuln.Status{vuln.StatusNotAffected, vuln.StatusAccepted, vuln.StatusFixed, vuln.StatusAffected}, r.Status):
		return r, fmt.Errorf("has the status %q; use not_affected, accepted, fixed or affected", text["status"])
	case r.Justification != "" && !slices.Contains(vuln.Justifications(), r.Justification):
		return r, fmt.Errorf("has the justification %q; use one of %s", text["justification"], strings.Join(vuln.Justifications(), ", "))
	case r.Package.Name == "" && (r.Package.Version != "" || r.Status == vuln.StatusFixed):
		return r, errors.New(`lacks "package", which a version or the status fixed needs`)
	}
	return r, nil
}

func parseCalls(value any) ([]string, error) {
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	calls := []string{}
	for _, item := range items {
		call, _ := item.(string)
		file, symbol, found := strings.Cut(call, ": ")
		if !found {
			return nil, fmt.Errorf(`has the call %q; write each as "FILE: SYMBOL", as the report does`, fmt.Sprint(item))
		}
		calls = append(calls, strings.TrimSpace(file)+": "+strings.TrimSpace(symbol))
	}
	return calls, nil
}
