package report

import (
	"fmt"
	"io"
	"strings"

	"salve/internal/prose"
	"salve/internal/skill/deps"
)

// outputLines is how much of a failure's output is shown, unless verbose.
const outputLines = 8

// FixText writes the run for a terminal. A dry run ends with its diff.
func FixText(w io.Writer, f *deps.Result, opts Options) error {
	p := newPage(opts.Screen)
	if !opts.Quiet && !isUnpublished(f) {
		listUpgrades(f, p, opts)
		listUnused(f, p)
	}
	sumUpFix(f, p, opts)
	if f.DryRun && f.Diff != "" {
		p.gap()
		p.diff(f.Diff)
	}
	return p.flush(w)
}

func listUpgrades(f *deps.Result, p *page, opts Options) {
	made, undone, left := splitUpgrades(f)
	heading := func(style Style, title string, upgrades []deps.Upgrade) {
		if p.gap(); len(upgrades) > 0 {
			p.line(0, span{style, fmt.Sprintf("%s (%d)", title, len(upgrades))})
		}
	}
	if f.DryRun {
		heading(Bold, "Planned", made)
	} else {
		heading(Good, "Upgraded", made)
	}
	for _, u := range made {
		p.line(2, span{Bold, upgradeLabel(u)}, span{Plain, prose.Some(u.Aliases)})
		if others := otherMoves(u); len(others) > 0 {
			p.paragraph(4, Plain, "with "+prose.Some(others), unlimited)
		}
		p.paragraph(4, yellow, u.Detail, unlimited)
		p.warnings(u)
	}
	heading(Alarm, "Undone", undone)
	for _, u := range undone {
		p.obstacle(u, opts)
	}
	heading(Caution, "Not upgraded", left)
	for _, u := range left {
		if u.Item.Skip == nil {
			p.line(2, span{Bold, upgradeLabel(u)}) // the summary says why
		} else {
			p.obstacle(u, opts)
		}
	}
}

func (p *page) warnings(u deps.Upgrade) {
	for _, warning := range u.Warnings {
		p.paragraph(4, yellow, warning, unlimited)
	}
}

func (p *page) obstacle(u deps.Upgrade, opts Options) {
	p.line(2, span{Bold, upgradeLabel(u)}, span{Faint, string(u.Outcome)})
	p.paragraph(4, Plain, u.Detail, unlimited)
	p.warnings(u)
	if u.Attempts > 0 || opts.Verbose {
		p.output(u.Output, opts)
	}
	p.paragraph(4, Faint, u.Advice, unlimited)
}

func (p *page) output(output string, opts Options) {
	if output == "" {
		return
	}
	lines := strings.Split(output, "\n")
	if !opts.Verbose {
		lines = lines[max(0, len(lines)-outputLines):]
	}
	for _, line := range lines {
		p.line(4, span{Faint, "| " + clip(line, maxProse)})
	}
}

func listUnused(f *deps.Result, p *page) {
	if p.gap(); len(f.Unused) == 0 {
		return
	}
	p.line(0, span{Caution, fmt.Sprintf("Unused (%d)", len(f.Unused))})
	for _, pkg := range f.Unused {
		p.line(2, span{Bold, pkg.Name + " " + pkg.Version}, span{Plain, Place(pkg.File, pkg.Line)})
	}
	p.paragraph(2, Faint, "Nothing loads these, so removing them is the best fix. --remove-unused does that.", unlimited)
}

func sumUpFix(f *deps.Result, p *page, opts Options) {
	p.gap()
	say := func(style Style, format string, args ...any) {
		p.paragraph(0, style, fmt.Sprintf(format, args...), unlimited)
	}
	if isUnpublished(f) {
		say(Bold, "The run did not finish. No file was changed.")
		return
	}
	if trouble := fixTrouble(f); trouble != "" {
		say(Alarm, "%s%s.", strings.ToUpper(trouble[:1]), trouble[1:])
		p.output(f.Output, opts)
	}
	switch {
	case f.After != nil:
		say(Bold, "Findings before: %s. After: %s.", f.Before, f.After)
	case f.Before != nil && len(f.Items) == 0:
		say(Good, "Nothing to upgrade. Findings: %s.", f.Before)
	case f.Before != nil:
		say(Bold, "Findings: %s.", f.Before)
	}
	if f.PassedOver > 0 && (f.After == nil || f.After.Findings > 0) {
		say(Plain, "Not chosen: %s. --all takes every one.", prose.Count(f.PassedOver, "finding"))
	}
	switch {
	case f.DryRun:
		say(Plain, "This was a dry run: nothing was installed, tested or changed.")
	case len(f.Commits) > 0:
		say(Plain, "Changed %s, in %s.", prose.Some(f.Files), prose.Count(len(f.Commits), "commit"))
	case len(f.Files) > 0:
		say(Plain, "Changed %s. Install from them to update your own environment.", prose.Some(f.Files))
	case len(f.Items) > 0:
		say(Plain, "No file was changed.")
	}
	if f.TestRuns > 0 {
		say(Plain, "%s of `%s`.", prose.Count(f.TestRuns, "run"), f.Test)
	}
	if f.SuggestedTest != "" {
		say(Caution, "Without --test, no upgrade is tested. Try: --test '%s'", f.SuggestedTest)
	}
}

// diff keeps tabs and line ends, which `git apply` needs, and lets no other control through.
func (p *page) diff(diff string) {
	for line := range strings.Lines(diff) {
		text := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		style := map[byte]Style{'+': Good, '-': red, '@': cyan}[line[0]]
		parts := strings.Split(text, "\t")
		for i, part := range parts {
			parts[i] = p.Paint(style, part)
		}
		p.text.WriteString(strings.Join(parts, "\t") + line[len(text):])
	}
}
