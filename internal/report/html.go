package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/vuln"
)

//go:embed html
var htmlFiles embed.FS

// BaseStyle is the part of the page's style sheet that a [Story] needs.
//
//go:embed html/base.css
var BaseStyle string

var htmlLayout = sync.OnceValues(func() (*template.Template, error) {
	return template.New("page.html").Funcs(template.FuncMap{
		"safe": Safe, "place": Place, "count": prose.Count, "join": strings.Join, "advisory": advisoryURL, "cause": uncheckedCause,
		"notice": func() string { return incompleteNotice }, "rangeAdvice": rangeAdvice, "rangesNotice": func() string { return rangesNotice },
	}).ParseFS(htmlFiles, "html/*.html")
})

// shownUpgrades is how many packages the page says to upgrade first.
const shownUpgrades = 6

type htmlPage struct {
	Document
	Outcome        outcome
	Headline, Says string
	Funnel         []funnelStage
	Upgrades       []upgrade
	MoreUpgrades   int
	Rows           []htmlFinding
	Ecosystems     []string
	// Questions is nil when there are none. Given names the facts that were answered.
	Questions *questionnaire
	Given     string

	Style  template.CSS
	Script template.JS
	Policy string
}

// A funnelStage counts the findings that are left after one kind of evidence.
type funnelStage struct {
	Label, Note string
	Count       int
	Percent     float64
}

// HTML writes one page that needs no other file. It can be read without its
// script, and its policy lets no other script run and nothing be fetched.
func (d Document) HTML(w io.Writer) error {
	layout, err := htmlLayout()
	if err != nil {
		return err
	}
	style, err := htmlFiles.ReadFile("html/page.css")
	if err != nil {
		return err
	}
	style = append([]byte(BaseStyle), style...)
	script, err := htmlFiles.ReadFile("html/page.js")
	if err != nil {
		return err
	}
	page := htmlPage{
		Document: d, Outcome: d.outcome(), Headline: d.title(), Says: d.gateSentence(), Funnel: funnel(d.Findings),
		Style: template.CSS(style), Script: template.JS(script),
		Policy: fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; style-src '%s'; script-src '%s'", digest(style), digest(script)),
	}
	page.Questions, page.Given = questionnaireOf(d.Result), givenFacts(d.Facts)
	if page.Upgrades = upgradesForToday(d.Findings); len(page.Upgrades) == 0 {
		page.Upgrades = upgrades(d.Findings)
	}
	if past := len(page.Upgrades) - shownUpgrades; past > 0 {
		page.Upgrades, page.MoreUpgrades = page.Upgrades[:shownUpgrades], past
	}
	for _, f := range d.Findings {
		page.Rows = append(page.Rows, d.htmlFinding(f))
		page.Ecosystems = append(page.Ecosystems, string(f.Package.Ecosystem))
	}
	page.Ecosystems = lists.Set(page.Ecosystems)
	if open := page.Outcome.Exploitable + page.Outcome.Undecided; open > 0 && open <= roomyFindings {
		page.Rows[0].Unfolded = true
	}

	// The template writes in small pieces, each of which would be a system call.
	var out strings.Builder
	if err := layout.Execute(&out, page); err != nil {
		return err
	}
	_, err = io.WriteString(w, out.String())
	return err
}

func digest(source []byte) string {
	sum := sha256.Sum256(source)
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func funnel(findings []vuln.Finding) []funnelStage {
	dismissed, unloaded := answered(findings, vuln.Dismissed), 0
	for _, f := range dismissed {
		if f.Verdict.Reason == vuln.ReasonNotImported || f.Verdict.Reason == vuln.ReasonTestsOnly {
			unloaded++
		}
	}
	var stages []funnelStage
	left := len(findings)
	narrow := func(label string, removed int, why string) {
		left -= removed
		stage := funnelStage{Label: label, Count: left, Percent: 100 * float64(left) / float64(max(len(findings), 1))}
		if removed > 0 {
			stage.Note = fmt.Sprintf("−%d %s", removed, why)
		}
		stages = append(stages, stage)
	}
	narrow("Known vulnerabilities", 0, "")
	narrow("In code that may load", unloaded, "never imported, or only in tests")
	narrow("Not ruled out", len(dismissed)-unloaded, "never called, or judged safe")
	narrow("With a path to the flaw", len(ofClass(findings, vuln.ClassUndecided)), "undecided, still open")
	narrow("Exploitable", len(ofClass(findings, vuln.ClassReachable)), "reachable, with an open question")
	return stages
}
