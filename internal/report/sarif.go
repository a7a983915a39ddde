package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lists"
	"salve/internal/vuln"
)

const (
	// GitHub's limits, past which it rejects an upload.
	maxSARIFResults     = 25_000
	maxSARIFDescription = 1024

	repositoryBase = "%SRCROOT%"
	dependencyBase = "DEPENDENCIES"
)

// severityScores stand in for a missing CVSS score: the middle of each range.
var severityScores = map[vuln.Severity]string{
	vuln.SeverityCritical: "9.5", vuln.SeverityHigh: "8.0", vuln.SeverityMedium: "5.5", vuln.SeverityLow: "2.0",
}

// SARIF writes the open findings for code scanning, with their paths as code
// flows. The others are left out: GitHub opens alerts even for suppressed results.
func (d Document) SARIF(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}, Bases: map[string]sarifArtifact{
		repositoryBase: {Description: sarifText("The root of the repository.")},
		dependencyBase: {Description: sarifText("The source of each dependency, in a folder named name@version.")},
	}}
	notifications := []sarifNotification{}
	for _, fault := range d.Faults {
		notifications = append(notifications, sarifNotification{"error", sarifText("The triage is incomplete: " + fault.Why), []sarifLocation{}})
	}
	for _, u := range d.Unchecked {
		notifications = append(notifications, sarifNotification{"warning", sarifText("Not checked: " + uncheckedCause(u)), []sarifLocation{d.sarifPlace(u.File, u.Line)}})
	}
	alerts := slices.DeleteFunc(slices.Clone(d.Findings), func(f vuln.Finding) bool { return !isOpen(f) })
	if past := len(alerts) - maxSARIFResults; past > 0 {
		alerts = alerts[:maxSARIFResults]
		notifications = append(notifications, sarifNotification{"warning", sarifText(fmt.Sprintf("The %d least urgent findings are left out.", past)), []sarifLocation{}})
	}
	rules, ruleIndex := []sarifRule{}, map[string]int{}
	fingerprints := d.fingerprints()
	for _, f := range alerts {
		if _, seen := ruleIndex[f.ID]; !seen {
			ruleIndex[f.ID] = len(rules)
			rules = append(rules, sarifRuleOf(f))
		}
		result := d.sarifResult(f)
		result.RuleIndex, result.Fingerprints = ruleIndex[f.ID], map[string]string{"primaryLocationLineHash": fingerprints(f)}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = sarifDriver{"salve", d.Version, rules}
	run.Invocations = []sarifInvocation{{!d.Incomplete, notifications}}
	return writeJSON(w, sarifLog{
		"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run},
	})
}

// fingerprints names a finding by its flaw, package and file. An alert so keeps
// its history when lines move, the verdict changes, or an upgrade falls short.
// Several versions in one file are told apart by their order.
func (d Document) fingerprints() func(vuln.Finding) string {
	key := func(f vuln.Finding) string {
		return strings.Join([]string{f.ID, string(f.Package.Ecosystem), f.Package.Name, d.inRepository(f.Package.File)}, "\x00")
	}
	versions := map[string][]string{}
	for _, f := range d.Findings {
		versions[key(f)] = append(versions[key(f)], f.Package.Version)
	}
	return func(f vuln.Finding) string {
		sum := sha256.Sum256([]byte(key(f)))
		return fmt.Sprintf("%x:%d", sum[:8], slices.Index(lists.Set(versions[key(f)]), f.Package.Version)+1)
	}
}

func sarifRuleOf(f vuln.Finding) sarifRule {
	title := f.ID
	if f.Summary != "" {
		title += ": " + f.Summary
	}
	help := title
	if len(f.Aliases) > 0 {
		help += " (also known as " + strings.Join(f.Aliases, ", ") + ")"
	}
	rule := sarifRule{
		ID: f.ID, HelpURI: advisoryURL(f.ID),
		Short: sarifMessage{Text: clip(title, maxSARIFDescription)},
		Full:  sarifMessage{Text: clip(cmp.Or(f.Details, title), maxSARIFDescription)},
		Help:  sarifMessage{Text: Safe(help), Markdown: mdText(help) + "\n\nSee " + mdAdvisory(f.ID) + "."},
	}
	rule.Properties.Tags = []string{"security", "dependency"}
	if f.KEV.Listed() {
		rule.Properties.Tags = append(rule.Properties.Tags, "kev")
	}
	rule.Properties.Severity = severityScores[f.Severity]
	if f.CVSS != nil && *f.CVSS > 0 {
		rule.Properties.Severity = strconv.FormatFloat(*f.CVSS, 'f', 1, 64)
	}
	return rule
}

func (d Document) sarifResult(f vuln.Finding) sarifResult {
	v := f.Verdict
	result := sarifResult{
		RuleID: f.ID, Level: d.level(f), Message: sarifText(alertText(f)),
		Locations: []sarifLocation{d.sarifPlace(f.Package.File, f.Package.Line)},
		Properties: map[string]any{
			"purl": PackageURL(f.Package), "exploitable_here": v.Exploitable, "confidence": v.Confidence,
			"reason": v.Reason, "decided_by": v.DecidedBy, "fails_gate": d.Gate.Fails(f),
		},
	}
	if v.Question != nil {
		result.Properties["question"] = v.Question
	}
	var thread sarifThread
	for _, step := range v.Evidence {
		thread.Steps = append(thread.Steps, sarifStep{d.sarifStep(step)})
	}
	if len(thread.Steps) == 0 {
		return result
	}
	result.CodeFlows = []sarifCodeFlow{{[]sarifThread{thread}}}
	if first := v.Evidence[0]; first.Package == "" {
		result.Related = []sarifLocation{thread.Steps[0].Location}
		result.Related[0].ID = 1
		result.Message.Text += " The path starts at [" + sarifText(pathStart(first)).Text + "](1)."
	}
	return result
}

// level ranks an alert. Workflow commands have the same two highest levels.
func (d Document) level(f vuln.Finding) string {
	switch {
	case d.Gate.Fails(f):
		return "error"
	case f.Verdict.Exploitable == vuln.Exploitable:
		return "warning"
	default:
		return "note"
	}
}

func alertText(f vuln.Finding) string {
	lead := fmt.Sprintf("%s in %s is %s.", f.ID, pin(f.Package), standing(f))
	return strings.Join(slices.Concat([]string{lead}, grounds(f), []string{f.Verdict.RecommendedAction}), " ")
}

func (d Document) sarifStep(step vuln.Evidence) sarifLocation {
	location := d.sarifPlace(step.File, step.Line)
	if step.Package != "" {
		location.Physical.Artifact = sarifArtifact{URI: relativeURI(path.Clean("/" + step.Package + "/" + step.File)[1:]), Base: dependencyBase}
	}
	if step.Guess != "" {
		step.Symbol += " (a guess: " + step.Guess + ")"
	}
	location.Message = sarifText(step.Symbol)
	return location
}

func (d Document) sarifPlace(file string, line int) sarifLocation {
	var location sarifLocation
	location.Physical.Artifact = sarifArtifact{URI: relativeURI(d.inRepository(file)), Base: repositoryBase}
	location.Physical.Region.StartLine = max(line, 1)
	return location
}

// relativeURI also encodes colons, which could pass for a scheme's.
func relativeURI(file string) string {
	return strings.ReplaceAll((&url.URL{Path: file}).EscapedPath(), ":", "%3A")
}

// In a SARIF message, brackets make links and braces make placeholders.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifText(text string) sarifMessage {
	return sarifMessage{Text: sarifEscapes.Replace(strings.TrimSpace(Safe(text)))}
}
