package report

import (
	"cmp"
	"io"

	"salve/internal/harness"
	"salve/internal/skill/deps"
	"salve/internal/vuln"
)

// FixJSON writes the run for programs.
func FixJSON(w io.Writer, f *deps.Result) error { return writeJSON(w, f) }

func isMade(u deps.Upgrade) bool { return u.Outcome.Kept() || u.Outcome == harness.Planned }

// splitUpgrades returns the upgrades that were made or are planned, those that were
// tried and undone, and the rest.
func splitUpgrades(f *deps.Result) (made, undone, left []deps.Upgrade) {
	for _, u := range f.Items {
		switch {
		case isMade(u):
			made = append(made, u)
		case u.Attempts > 0:
			undone = append(undone, u)
		default:
			left = append(left, u)
		}
	}
	return made, undone, left
}

// fixTrouble is why the work stopped early, or "".
func fixTrouble(f *deps.Result) string {
	for _, t := range f.Targets {
		if t.Error != "" {
			return t.Error
		}
	}
	return ""
}

// isUnpublished reports whether upgrades passed, and the run ended before they
// reached the project.
func isUnpublished(f *deps.Result) bool {
	return len(f.Files) == 0 && len(f.Targets) > 0 && f.Targets[0].State == harness.TargetUnfinished
}

func upgradeLabel(u deps.Upgrade) string {
	if u.Dir != "." && u.Dir != "" {
		return u.Title + " in " + u.Dir
	}
	return u.Title
}

// otherMoves returns the packages that come along.
func otherMoves(u deps.Upgrade) []string {
	var others []string
	for _, move := range u.Moves {
		if move.Name != u.Name {
			others = append(others, move.String())
		}
	}
	return others
}

// FixedByUpgrades returns a statement for each finding that a published upgrade cleared.
func FixedByUpgrades(fix *deps.Result) []vuln.Fixed {
	var all []vuln.Fixed
	for _, item := range fix.Items {
		if item.Outcome != harness.Applied || item.To == "" || len(fix.Files) == 0 {
			continue
		}
		purl := PackageURL(vuln.Package{Ecosystem: item.Ecosystem, Name: item.Name, Version: item.To})
		note := "Upgraded from " + item.From + "; " + cmp.Or(item.Detail, "the project's tests pass") + "."
		for _, f := range item.Findings {
			all = append(all, vuln.Fixed{ID: f.ID, Aliases: f.Aliases, Packages: []string{purl}, Note: note})
		}
	}
	return all
}
