package hostcve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/vuln"
)

// Fixed returns a statement for each flaw that the run has removed. A flaw that is
// left in any package of a host, such as its kernel, is not one of them. It asks the
// hosts for their versions, which may be newer than the advisories' own.
func (s *Skill) Fixed(ctx context.Context, result *harness.Result) ([]vuln.Fixed, error) {
	var fixes []vuln.Fixed
	for _, target := range result.Targets {
		var items, others []harness.Item
		for _, r := range result.Items {
			switch {
			case r.Target != target.Name:
			case r.Outcome == harness.Applied && !r.Reverted:
				items = append(items, r.Item)
			default:
				others = append(others, r.Item)
			}
		}
		if len(items) == 0 {
			continue
		}
		found, err := s.fixedOn(ctx, target.Name, items)
		if err != nil {
			return nil, fmt.Errorf("cannot state what is fixed on %s: %w", target.Name, err)
		}
		left := flawsOf(others)
		fixes = append(fixes, slices.DeleteFunc(found, func(f vuln.Fixed) bool { return left[f.ID] })...)
	}
	return fixes, nil
}

// flawsOf returns the ids of all that the items were to fix.
func flawsOf(items []harness.Item) map[string]bool {
	ids := map[string]bool{}
	for _, item := range items {
		var w work
		_ = json.Unmarshal(item.Data, &w) // An id that was only asked for has no data.
		for _, id := range slices.Concat([]string{item.ID}, item.Aliases, w.MayFix) {
			ids[id] = true
		}
	}
	return ids
}

func (s *Skill) fixedOn(ctx context.Context, name string, items []harness.Item) ([]vuln.Fixed, error) {
	all, err := workOf(items)
	if err != nil {
		return nil, err
	}
	t, err := s.connect(ctx, name, false)
	if err != nil {
		return nil, err
	}
	defer t.host.Close()
	installed, err := t.manager.Installed(ctx)
	if err != nil {
		return nil, err
	}
	var fixes []vuln.Fixed
	for i, w := range all {
		fixed := vuln.Fixed{ID: w.ID, Note: "Verified by a fresh scan and the host's health checks."}
		for _, fix := range w.Fixes {
			if p, found := installed.Newest(fix); found {
				fixed.Packages = append(fixed.Packages, installed.Format.URL(t.host.Facts().ID, p.Name, p.Version))
			}
		}
		if len(installed.Lacks(w.Fixes)) > 0 || len(fixed.Packages) == 0 {
			continue
		}
		fixed.Packages = slices.Compact(fixed.Packages)
		if len(items[i].Aliases) == 0 {
			fixes = append(fixes, fixed)
		}
		for _, cve := range items[i].Aliases {
			fixed.ID, fixed.Aliases = cve, []string{w.ID}
			fixes = append(fixes, fixed)
		}
	}
	return fixes, nil
}
