package report

import (
	"html/template"
	"strings"

	"salve/internal/vuln"
)

// A Story is a finding with the code along its path. Its JSON is a stored format.
type Story struct {
	Finding vuln.Finding `json:"finding"`
	// Code has an excerpt for each step of the evidence, which may be empty.
	Code [][]CodeLine `json:"code"`
}

func (d Document) story(f vuln.Finding) Story {
	s := Story{Finding: withLists(f), Code: [][]CodeLine{}}
	for _, step := range f.Verdict.Evidence {
		s.Code = append(s.Code, list(d.excerpt(step)))
	}
	return s
}

func (s Story) view() htmlFinding {
	f := s.Finding
	row := htmlFinding{Finding: f, Pin: pin(f.Package), Standing: standing(f), Question: openQuestion(f.Verdict), Remarks: remarks(f), Facts: facts(f)}
	for i, step := range f.Verdict.Evidence {
		row.Steps = append(row.Steps, htmlStep{Evidence: step})
		if i < len(s.Code) {
			row.Steps[i].Code = s.Code[i]
		}
	}
	return row
}

// HTML tells the story as the HTML report does, for a page that has [BaseStyle].
func (s Story) HTML() (template.HTML, error) {
	layout, err := htmlLayout()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = layout.ExecuteTemplate(&out, "story.html", s.view())
	return template.HTML(out.String()), err
}
