package investigate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/triage/codebase"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// answerSchema puts the reasons before the verdict, so that a model that is held
// to it writes them first.
const answerSchema = `{"type":"object","properties":{` +
	`"justification":{"type":"string"},` +
	`"evidence":{"type":"array","maxItems":8,"items":{"type":"object","properties":{"file":{"type":"string"},"line":{"type":"integer"}},` +
	`"required":["file","line"],"additionalProperties":false}},` +
	`"exploitable_here":{"type":"boolean"},` +
	`"confidence":{"type":"string","enum":["high","medium","low"]},` +
	`"recommended_action":{"type":"string"}},` +
	`"required":["justification","evidence","exploitable_here","confidence","recommended_action"],"additionalProperties":false}`

const (
	maxTextBytes = 1000
	maxCodeBytes = 120
	maxCitations = 50
)

type answer struct {
	Exploitable       vuln.Exploitability
	Confidence        vuln.Confidence
	Justification     string
	RecommendedAction string
	Evidence          []vuln.Location
}

// parseAnswer words its errors for the model, which gets to try again.
func parseAnswer(raw json.RawMessage) (answer, error) {
	var a answer
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return a, errors.New("the answer must be one JSON object")
	}
	for _, field := range []struct {
		name, form string
		into       any
		required   bool
	}{
		{"exploitable_here", "true or false", &a.Exploitable, true},
		{"confidence", `"high", "medium" or "low"`, &a.Confidence, true},
		{"justification", "a string", &a.Justification, true},
		{"recommended_action", "a string", &a.RecommendedAction, false},
		{"evidence", `a list of {"file": string, "line": integer}`, &a.Evidence, false},
	} {
		if value, ok := fields[field.name]; (ok || field.required) && json.Unmarshal(value, field.into) != nil {
			return a, fmt.Errorf("%s must be %s", field.name, field.form)
		}
	}
	a.Confidence = vuln.Confidence(strings.ToLower(strings.TrimSpace(string(a.Confidence))))
	switch {
	case !slices.Contains([]vuln.Confidence{vuln.High, vuln.Medium, vuln.Low}, a.Confidence):
		return a, errors.New(`confidence must be "high", "medium" or "low"`)
	case strings.TrimSpace(a.Justification) == "":
		return a, errors.New("justification must say why")
	case len(a.Evidence) > maxCitations:
		return a, errors.New("evidence must hold only the few lines that decide")
	}
	return a, nil
}

func (a answer) confident() bool { return a.Confidence != vuln.Low && a.Exploitable != vuln.Undecided }

// ground returns the citations that count, and why they do not bear the answer,
// or "" if they do. One invented line spoils the whole: its author cannot be
// trusted about the others.
func ground(cited []vuln.Location, shown map[toolbox.Line]bool, code *codebase.Codebase, pkg vuln.Package) (evidence []vuln.Evidence, why string) {
	evidence = []vuln.Evidence{}
	own := false
	declarations := append([]vuln.Location{{File: pkg.File, Line: pkg.Line}}, pkg.AlsoIn...)
	for _, at := range cited {
		file, err := code.Read(at.File)
		// A blank line is left out of what is shown, and so is no invention.
		blank := err == nil && at.Line >= 1 && at.Line <= file.Len() && strings.TrimSpace(file.Line(at.Line)) == ""
		switch {
		case !blank && (err != nil || !shown[toolbox.Line{Path: file.Path, Number: at.Line}]):
			if why == "" {
				why = fmt.Sprintf("it cites %s:%d, which it was not shown", toolbox.Shorten(at.File, maxCodeBytes), at.Line)
			}
		case file.IsCode(at.Line):
			step := vuln.Evidence{File: file.Path.File, Package: file.Path.Package, Line: at.Line, Symbol: codeAt(file, at.Line)}
			evidence = lists.AppendNew(evidence, step)
			own = own || file.Own && !slices.Contains(declarations, vuln.Location{File: step.File, Line: step.Line})
		}
	}
	switch {
	case why != "" || own:
		return evidence, why
	case len(cited) == 0:
		return evidence, "it cites no line"
	case len(evidence) == 0:
		return evidence, "it cites only comments, prose or blank lines"
	default:
		return evidence, "it cites none of the project's own code"
	}
}

// overlooked says why a dismissal cannot stand against the path that the
// analysis found, or returns "": the model never saw the project's call.
func overlooked(analysis vuln.Verdict, shown map[toolbox.Line]bool, code *codebase.Codebase) string {
	steps := ownSteps(analysis.Evidence)
	if analysis.Exploitable != vuln.Exploitable || len(steps) == 0 {
		return ""
	}
	call := steps[len(steps)-1]
	if at, err := code.Locate(call.File); err == nil && shown[toolbox.Line{Path: at, Number: call.Line}] {
		return ""
	}
	return fmt.Sprintf("it did not read %s:%d, where the path leaves the project", call.File, call.Line)
}

func codeAt(file *codebase.File, line int) string {
	return toolbox.Shorten(file.Line(line), maxCodeBytes)
}
