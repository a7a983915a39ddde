package investigate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/vuln"
)

const groundsSchema = `"evidence":{"type":"array","maxItems":8,"items":{"type":"object","properties":{"file":{"type":"string"},"line":{"type":"integer"}},` +
	`"required":["file","line"],"additionalProperties":false}},` +
	`"searches":{"type":"array","items":{"type":"string"}}`

// answerSchema puts the reasons before the verdict, so that a model that is held
// to it writes them first.
const answerSchema = `{"type":"object","properties":{` +
	`"justification":{"type":"string"},` + groundsSchema + `,` +
	`"routes":{"type":"array","items":{"type":"object","properties":{"numbers":{"type":"array","items":{"type":"integer"}},` + groundsSchema + `},` +
	`"required":["numbers","evidence","searches"],"additionalProperties":false}},` +
	`"exploitable_here":{"type":"boolean"},` +
	`"confidence":{"type":"string","enum":["high","medium","low"]},` +
	`"recommended_action":{"type":"string"}},` +
	`"required":["justification","evidence","searches","routes","exploitable_here","confidence","recommended_action"],"additionalProperties":false}`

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
	grounds
	Routes []routeAnswer
}

// grounds are lines that the model read, and the patterns of searches that found nothing.
type grounds struct {
	Evidence []vuln.Location
	Searches []string
}

// A routeAnswer rules out the routes with these numbers, which count from 1.
type routeAnswer struct {
	Numbers []int
	grounds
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
		{"searches", "a list of the patterns that you searched for", &a.Searches, false},
		{"routes", `a list of {"numbers": [integer], "evidence": [{"file": string, "line": integer}], "searches": [string]}`, &a.Routes, false},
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
	case a.cites()+a.searches() > maxCitations+4*min(len(a.Routes), maxRoutes):
		return a, errors.New("evidence must hold only the few lines that decide")
	}
	return a, nil
}

func (a answer) confident() bool { return a.Confidence != vuln.Low && a.Exploitable != vuln.Undecided }

// cites counts the cited lines, and searches the cited searches.
func (a answer) cites() int { return a.count(func(g grounds) int { return len(g.Evidence) }) }

func (a answer) searches() int { return a.count(func(g grounds) int { return len(g.Searches) }) }

func (a answer) count(of func(grounds) int) int {
	total := of(a.grounds)
	for _, route := range a.Routes {
		total += of(route.grounds)
	}
	return total
}
