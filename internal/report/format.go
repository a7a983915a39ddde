package report

import (
	"cmp"
	"io"
	"slices"

	"salve/internal/harness"
	"salve/internal/skill/deps"
	"salve/internal/skill/stig"
)

// A Format is a kind of output, by the name that users give it.
type Format string

// The first two are every command's formats.
const (
	AsText      Format = "text"
	AsJSON      Format = "json"
	AsSARIF     Format = "sarif"
	AsOpenVEX   Format = "openvex"
	AsCycloneDX Format = "cyclonedx"
	AsMarkdown  Format = "markdown"
	AsHTML      Format = "html"
	AsGitHub    Format = "github"
)

// TriageFormats are all that [Document.Write] takes, the default first.
var TriageFormats = []Format{AsText, AsJSON, AsSARIF, AsOpenVEX, AsCycloneDX, AsMarkdown, AsHTML, AsGitHub}

// Write writes the triage in a format. Only text and JSON heed the options.
func (d Document) Write(w io.Writer, as Format, opts Options) error {
	switch as {
	case AsJSON:
		return JSON(w, d.Result, opts)
	case AsSARIF:
		return d.SARIF(w)
	case AsOpenVEX:
		return d.OpenVEX(w)
	case AsCycloneDX:
		return d.CycloneDX(w)
	case AsMarkdown:
		return d.Markdown(w)
	case AsHTML:
		return d.HTML(w)
	case AsGitHub:
		return d.GitHub(w)
	}
	return Text(w, d.Result, opts)
}

// Remediation writes the result of a skill's run in the report that suits it.
func Remediation(w io.Writer, as Format, skill harness.Skill, result *harness.Result, opts Options) error {
	switch skill := skill.(type) {
	case *deps.Skill:
		switch {
		case as == AsMarkdown:
			return FixMarkdown(w, skill.Report(result))
		case slices.ContainsFunc(result.Items, func(item harness.ItemResult) bool { return item.Reverted }):
		case as == AsJSON:
			return FixJSON(w, skill.Report(result))
		default:
			return FixText(w, skill.Report(result), opts)
		}
	case *stig.Skill:
		if as == AsJSON {
			return HardeningJSON(w, result, skill.Scores(result))
		} else if !opts.Reverting {
			return cmp.Or(RemediationText(w, result, skill.Spec(), opts), ScoresText(w, skill.Scores(result)))
		}
	}
	if as == AsJSON {
		return RemediationJSON(w, result)
	}
	return RemediationText(w, result, skill.Spec(), opts)
}
