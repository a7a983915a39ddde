package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"salve/internal/prose"
	"salve/internal/skill/deps"
	"salve/internal/vuln"
)

// The parts' budgets add up to less than a pull request's body may hold.
const (
	mdUpgradeBytes  = 25_000
	mdObstacleBytes = 12_000
	mdRemarkBytes   = 7_000
	mdFindings      = 6
)

// FixMarkdown writes the run as the body of a pull request.
func FixMarkdown(w io.Writer, f *deps.Result) error {
	made, undone, left := splitUpgrades(f)
	if isUnpublished(f) {
		made = nil
	}
	var out strings.Builder
	out.WriteString(mdFixHeading(f, made))
	if len(made) > 0 {
		out.WriteString("| Package | From | To | Clears | Tested |\n|---|---|---|---|---|\n" + within(mdUpgradeBytes, made, mdUpgrade) + "\n")
	}
	var remarks []string
	for _, u := range made {
		if others := otherMoves(u); len(others) > 0 {
			remarks = append(remarks, mdCode(u.Name)+" comes with "+mdText(strings.Join(others, ", ")))
		}
		for _, warning := range u.Warnings {
			remarks = append(remarks, ":warning: "+mdCode(u.Name)+": "+mdText(warning))
		}
	}
	out.WriteString(mdSection("To review", within(mdRemarkBytes, remarks, func(remark string) string { return "- " + remark + "\n" })))
	out.WriteString(mdSection("Undone", within(mdObstacleBytes, undone, mdObstacle)))
	out.WriteString(mdSection("Not upgraded", within(mdObstacleBytes, left, mdObstacle)))
	out.WriteString(mdSection("Unused, and best removed", within(mdRemarkBytes/4, f.Unused, func(pkg vuln.Package) string {
		return "- " + mdCode(pkg.Name) + " in " + mdCode(Place(pkg.File, pkg.Line)) + "\n"
	})))
	fmt.Fprintf(&out, "<sub>Salve, run %s.</sub>\n", mdText(f.Run))
	_, err := io.WriteString(w, out.String())
	return err
}

func mdFixHeading(f *deps.Result, made []deps.Upgrade) string {
	cleared := 0
	for _, u := range made {
		cleared += len(u.Findings)
	}
	text := fmt.Sprintf("## Upgrade %s to clear %s\n\n", prose.Count(len(made), "package"), prose.Count(cleared, "finding"))
	if len(made) == 0 {
		text = "## No dependency was upgraded\n\n"
	}
	if trouble := fixTrouble(f); trouble != "" {
		text += "The run stopped: " + mdText(trouble) + "\n\n" + mdOutput(f.Output)
	}
	if f.After != nil {
		text += fmt.Sprintf("Findings before: %s. After: %s.\n\n", f.Before, f.After)
	}
	switch {
	case len(made) == 0:
		return text
	case f.DryRun:
		return text + "**This is a plan.** Nothing was installed, tested or changed.\n\n"
	case f.Test == "":
		return text + "**These upgrades were not tested.** They install, and no test command was given.\n\n"
	}
	return text + fmt.Sprintf("%s passed before, and passes with these upgrades (%s).\n\n", mdCode(f.Test), prose.Count(f.TestRuns, "test run"))
}

func mdUpgrade(u deps.Upgrade) string {
	name, tested := mdCode(u.Name), "yes"
	if u.Dir != "." {
		name += " in " + mdCode(u.Dir)
	}
	if !u.Tested {
		tested = "**no**" + mdText(strings.TrimPrefix(u.Detail, "not tested"))
	}
	return mdCells(name, mdText(u.From), mdText(cmp.Or(u.To, "removed")), mdFindingList(u.Findings), tested)
}

// mdFindingList links the worst findings, and counts the others.
func mdFindingList(findings []vuln.Advisory) string {
	findings = slices.SortedStableFunc(slices.Values(findings), func(a, b vuln.Advisory) int { return b.Severity.Rank() - a.Severity.Rank() })
	var links []string
	for _, f := range findings[:min(len(findings), mdFindings)] {
		links = append(links, fmt.Sprintf("%s (%s)", mdAdvisory(f.ID), f.Severity))
	}
	if more := len(findings) - len(links); more > 0 {
		links = append(links, fmt.Sprintf("%d more", more))
	}
	return strings.Join(links, ", ")
}

func mdObstacle(u deps.Upgrade) string {
	name := upgradeLabel(u)
	if u.Item.Skip != nil {
		name = strings.Replace(name, u.Title, u.Name+" "+u.From, 1)
	}
	text := fmt.Sprintf("**%s**: %s. %s\n\nStill open: %s.\n\n", mdText(name), mdText(u.Detail), mdText(u.Advice), mdFindingList(u.Findings))
	for _, warning := range u.Warnings {
		text += ":warning: " + mdText(warning) + "\n\n"
	}
	return text + mdOutput(u.Output)
}

func mdOutput(output string) string {
	if output == "" {
		return ""
	}
	return mdFold("Output", mdBlock("text", strings.Split(output, "\n"))+"\n")
}

func mdSection(title, body string) string {
	if body == "" {
		return ""
	}
	return "### " + title + "\n\n" + strings.TrimRight(body, "\n") + "\n\n"
}
