package hostcve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// skip says why an update is not to be tried, if it is not.
func (s survey) skip(u packages.Update, current []packages.Package) *harness.Failure {
	names := append(packages.Names(u.Fixes), u.Source)
	leave := func(cause, detail string) *harness.Failure {
		return &harness.Failure{Outcome: harness.NotAttempted, Cause: cause, Detail: detail}
	}
	switch settings := s.Settings; {
	case u.Rated && u.Severity.Rank() < settings.Severity.Rank():
		return leave(causeFiltered, fmt.Sprintf("left out by --severity %s", settings.Severity))
	case len(settings.Advisories) > 0 && !hasAny(u, settings.Advisories):
		return leave(causeFiltered, "left out by --advisory")
	case len(settings.Packages) > 0 && !matches(settings.Packages, names...):
		return leave(causeFiltered, "left out by --package")
	case matches(settings.Exclude, names...):
		return leave(causeFiltered, "left out by --exclude-package")
	case settings.Report != nil && !slices.ContainsFunc(settings.Report.Findings, func(f Finding) bool { return f.curedBy(u, s.installed) }):
		return leave(causeFiltered, "not in the report of "+settings.Report.Tool)
	case u.Held != "":
		return leave(string(cmp.Or(u.HeldBy, packages.OnHold)), u.Held)
	case u.Installed:
		return nil
	}
	for _, p := range current {
		if !s.Settings.mayChangeData(p) {
			return dataRefusal(p)
		}
	}
	return nil
}

func dataRefusal(p packages.Package) *harness.Failure {
	return &harness.Failure{
		Outcome: harness.PolicyViolation, Cause: causeOwnsData,
		Detail: fmt.Sprintf("%s owns data, so it needs a snapshot or --allow-data %s", p.Name, p.Name),
	}
}

// hasAny reports whether one of the ids is the update's own, or one of its CVEs.
func hasAny(u packages.Update, ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		return strings.EqualFold(id, u.ID) || slices.Contains(u.CVEs, strings.ToUpper(id)) || slices.Contains(u.MayFix, strings.ToUpper(id))
	})
}

// curedBy goes by ids, or else by versions, since not every erratum or changelog
// names all that it fixes.
func (f Finding) curedBy(u packages.Update, installed packages.Inventory) bool {
	ofSource := f.Package == "" || f.Package == u.Source ||
		slices.ContainsFunc(installed.Named(f.Package), func(p packages.Package) bool { return p.Source == u.Source })
	if named := hasAny(u, f.IDs); named || !ofSource {
		// A scanner may report a kernel's flaw in its headers, or in the running release.
		return ofSource || named && u.Kernel()
	}
	return f.FixedIn != "" && (u.Installed || !f.gone(installed)) && slices.ContainsFunc(u.Fixes, func(fix packages.Package) bool {
		return fix.Name == f.Package && installed.Format.Compare(fix.Version, f.FixedIn) >= 0
	})
}

// gone reports whether the host no longer has the version that the report saw.
func (f Finding) gone(installed packages.Inventory) bool {
	present := installed.Named(f.Package)
	return f.Package != "" && len(present) == 0 || f.FixedIn != "" && slices.ContainsFunc(present, func(p packages.Package) bool {
		return installed.Format.Compare(p.Version, f.FixedIn) >= 0
	})
}

// unmatched returns an item for each id and finding that was asked for, and is
// neither pending nor applied. The package manager would say "Nothing to do".
func (t *target) unmatched(ctx context.Context, installed packages.Inventory, updates []packages.Update) ([]harness.Item, error) {
	items := t.unmatchedFindings(installed, updates)
	missing := slices.DeleteFunc(lists.Set(t.Settings.Advisories), func(id string) bool {
		return slices.ContainsFunc(updates, func(u packages.Update) bool { return hasAny(u, []string{id}) })
	})
	if len(missing) == 0 {
		return items, nil
	}
	applied, err := t.manager.Applied(ctx, installed, missing)
	for _, id := range missing {
		if slices.Contains(applied, id) {
			t.note(id + " is applied already")
			continue
		}
		items = append(items, harness.Item{ID: id, Skip: &harness.Failure{
			Outcome: harness.NotAttempted, Cause: causeUnknownID, Detail: "the host's repositories know no such advisory for its packages",
		}})
	}
	return items, err
}

func (t *target) unmatchedFindings(installed packages.Inventory, updates []packages.Update) []harness.Item {
	report := t.Settings.Report
	if report == nil {
		return nil
	}
	var items []harness.Item
	seen, gone := map[string]bool{}, 0
	for _, f := range report.Findings {
		item := harness.Item{ID: f.IDs[0], Aliases: f.IDs[1:], Packages: strings.Fields(f.Package)}
		switch {
		case seen[item.Key()] || slices.ContainsFunc(updates, func(u packages.Update) bool { return f.curedBy(u, installed) }):
			continue
		case f.gone(installed):
			gone++
			continue
		case f.FixedIn == "":
			item.Skip = &harness.Failure{Cause: causeNoFix, Detail: "neither " + report.Tool + " nor the host's repositories know a fix"}
		default:
			item.Skip = &harness.Failure{
				Cause:  string(packages.NotOffered),
				Detail: fmt.Sprintf("%s says that %s fixes it, but the host's repositories offer no such security update", report.Tool, f.FixedIn),
			}
		}
		item.Skip.Outcome, seen[item.Key()] = harness.NotAttempted, true
		items = append(items, item)
	}
	if gone > 0 {
		t.note(fmt.Sprintf("%d of the findings of %s concern packages that are fixed or not installed", gone, report.Tool))
	}
	return items
}

// Exposes reports whether an item is a flaw of its host, and not only an id that was asked for.
func Exposes(item harness.ItemResult) bool { return item.Cause != causeUnknownID }
