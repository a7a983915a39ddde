package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/prose"
)

// RemediationJSON writes the result of a fix, patch or harden for programs.
func RemediationJSON(w io.Writer, result *harness.Result) error { return writeJSON(w, result) }

// RemediationText writes a plan or a result: each target's items by outcome, with
// the reason for each that was left.
func RemediationText(w io.Writer, result *harness.Result, spec *harness.Spec, opts Options) error {
	p := remediationPage{newPage(opts.Screen), spec, opts.Verbose}
	byTarget := map[string][]harness.ItemResult{}
	for _, item := range result.Items {
		byTarget[item.Target] = append(byTarget[item.Target], item)
	}
	var untouched []string
	for _, target := range result.Targets {
		switch {
		case opts.Quiet:
		case target.State == harness.TargetUnfinished && target.Error == "" && target.Evaluations == 0 && len(result.Targets) > 1:
			untouched = append(untouched, target.Name)
		default:
			p.target(target, byTarget[target.Name])
		}
	}
	if n := len(untouched); n > 0 {
		subject := fmt.Sprintf("%d %s were", n, spec.Labels.Targets)
		if n == 1 {
			subject = "1 " + spec.Labels.Target + " was"
		}
		p.gap()
		p.paragraph(0, Caution, subject+" not started: "+prose.Some(untouched)+".", unlimited)
	}
	p.gap()
	style := Caution
	if result.Complete() {
		style = Good
	}
	p.paragraph(0, style, "Run "+result.Run+": "+RemediationSummary(result, spec)+".", unlimited)
	return p.flush(w)
}

// PlanText writes what is about to be done, without a summary.
func PlanText(w io.Writer, histories []*harness.History, spec *harness.Spec, opts Options) error {
	p := remediationPage{newPage(opts.Screen), spec, opts.Verbose}
	for _, h := range histories {
		target := h.Summary()
		if target.Error == "" {
			target.State = harness.TargetFinished
		}
		p.target(target, h.Items())
	}
	return p.flush(w)
}

var targetTroubles = []struct {
	state harness.TargetState
	words string
}{
	{harness.TargetNeedsPerson, "in need of a person"}, {harness.TargetUnfinished, "unfinished"},
	{harness.TargetHalted, "stopped early"}, {harness.TargetReverted, "reverted"},
}

// RemediationSummary returns a result in a few words.
func RemediationSummary(result *harness.Result, spec *harness.Spec) string {
	return runSummary(result.Summary(harness.Options{}), spec)
}

func runSummary(s harness.RunSummary, spec *harness.Spec) string {
	var parts []string
	for _, trouble := range targetTroubles {
		switch n := s.Targets[trouble.state]; {
		case n == 1:
			parts = append(parts, "1 "+spec.Labels.Target+" "+trouble.words)
		case n > 1:
			parts = append(parts, fmt.Sprintf("%d %s %s", n, spec.Labels.Targets, trouble.words))
		}
	}
	// A target that could not be scanned never reads as "nothing to do".
	if len(s.Outcomes) > 0 || len(parts) == 0 {
		parts = slices.Insert(parts, 0, spec.Tally(s.Outcomes))
	}
	return strings.Join(parts, "; ")
}

type remediationPage struct {
	*page
	spec    *harness.Spec
	verbose bool
}

func (p remediationPage) target(t harness.TargetResult, items []harness.ItemResult) {
	p.gap()
	heading := []span{{Bold, t.Name}}
	if len(items) > 0 {
		heading = append(heading, span{Plain, p.spec.Count(len(items))})
	} else if t.State == harness.TargetFinished {
		heading = append(heading, span{Good, "nothing to do"})
	}
	if t.Changes > 0 {
		effort := prose.Count(t.Changes, "change") + ", " + prose.Count(t.Evaluations, "check") + ", " + prose.Count(t.Reverts, "revert")
		if t.Reboots > 0 {
			effort += ", " + prose.Count(t.Reboots, "reboot")
		}
		heading = append(heading, span{Faint, effort})
	}
	p.line(0, heading...)
	for _, trouble := range targetTroubles {
		if trouble.state == t.State {
			p.paragraph(2, Caution, strings.TrimSuffix("This "+p.spec.Labels.Target+" is "+trouble.words+": "+t.Error, ": "), unlimited)
		}
	}
	all := len(items)
	if !p.verbose {
		items = slices.DeleteFunc(slices.Clone(items), func(i harness.ItemResult) bool { return i.Cause == harness.Filtered })
	}
	for _, outcome := range slices.Backward(harness.Outcomes) {
		alike := slices.DeleteFunc(slices.Clone(items), func(i harness.ItemResult) bool { return i.Outcome != outcome })
		if len(alike) > 0 {
			p.outcome(outcome, alike)
		}
	}
	if all > len(items) {
		p.gap()
		p.paragraph(2, Faint, "The filters leave out "+p.spec.Count(all-len(items))+", which --verbose lists.", unlimited)
	}
	for _, warning := range t.Warnings {
		p.gap()
		p.paragraph(2, Caution, warning, unlimited)
	}
	p.files(t.Files)
	if _, remark, ok := strings.Cut(t.Audit, "The model says: "); ok {
		p.gap()
		p.paragraph(2, Faint, "The model's summary: "+remark, unlimited)
	}
}

// files names every file that a revert left alone or saved, since one may be
// somebody's work. A file that several reverts saved is named once, unless verbose.
func (p remediationPage) files(files []harness.File) {
	var left, revived, saved, folders []string
	for _, f := range files {
		switch {
		case !f.Undone:
			left = append(left, f.Path)
		case f.Copy == "":
			revived = append(revived, f.Path)
		case p.verbose:
			saved = append(saved, f.Path+" as "+f.Copy)
		default:
			folder, _, _ := strings.Cut(f.Copy, f.Path)
			saved, folders = append(saved, f.Path), append(folders, folder)
		}
	}
	distinct := func(all []string) string { return strings.Join(lists.Set(all), ", ") }
	where := ""
	if len(folders) > 0 {
		where = " (in " + distinct(folders) + ")"
	}
	for _, list := range []struct {
		lead  string
		paths []string
	}{
		{"Changed during the work, perhaps by others, and left as they are", left},
		{"Saved before a revert replaced or removed them" + where, saved},
		{"Deleted during the work, perhaps by others, and put back", revived},
	} {
		if len(list.paths) > 0 {
			p.gap()
			p.paragraph(2, Caution, list.lead+": "+distinct(list.paths), unlimited)
		}
	}
}

func (p remediationPage) outcome(outcome harness.Outcome, items []harness.ItemResult) {
	style := Alarm
	switch outcome {
	case harness.Applied:
		style = Good
	case harness.Planned:
		style = Bold
	case harness.NeedsReboot, harness.NotAttempted:
		style = Caution
	}
	label := fmt.Sprintf("%d %s", len(items), p.spec.Label(outcome))
	if strings.EqualFold(p.spec.Label(outcome), strings.ReplaceAll(string(outcome), "_", " ")) {
		label = p.spec.Count(len(items))
	}
	if items[0].Reverted {
		style, label = Faint, label+", since reverted"
	}
	p.gap()
	p.line(2, span{style, string(outcome)}, span{Plain, label})
	idWidth, packageWidth := 0, 0
	for _, item := range items {
		idWidth, packageWidth = max(idWidth, width(item.ID)), max(packageWidth, width(strings.Join(item.Packages, ", ")))
	}
	for _, group := range lists.GroupBy(items, func(i harness.ItemResult) string { return strings.Join(itemRemarks(i), "\n") }) {
		for _, item := range group {
			packages := pad(strings.Join(item.Packages, ", "), min(packageWidth, p.Width/4))
			p.row(4, item.Title, span{cyan, pad(item.ID, min(idWidth, p.Width/3))}, span{Plain, packages})
			if outcome == harness.Planned || p.verbose {
				for _, note := range item.Item.Notes {
					p.paragraph(6, Faint, note, unlimited)
				}
			}
		}
		for _, remark := range itemRemarks(group[0]) {
			if len(group) > 1 {
				remark = fmt.Sprintf("(these %d) %s", len(group), remark)
			}
			p.paragraph(6, Plain, remark, unlimited)
		}
	}
}

func itemRemarks(item harness.ItemResult) []string {
	var remarks []string
	add := func(lead, text string) {
		if text != "" {
			remarks = append(remarks, lead+text)
		}
	}
	add("", item.Detail)
	if item.Outcome == harness.Planned {
		add("Deferred: ", item.Deferred)
	}
	add("Tried: ", strings.Join(item.Tried, "; "))
	add("Next: ", item.Advice)
	return remarks
}
