package stig

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// The results of a rule that salve tells apart. Others do not count.
const (
	passed = "pass"
	failed = "fail"
)

// A Score is OpenSCAP's score from 0 to 100, with the rules that it counts.
type Score struct {
	Percent float64 `json:"percent"`
	Passed  int     `json:"passed"`
	Failed  int     `json:"failed"`
}

func (s Score) String() string {
	return fmt.Sprintf("%.1f (%d of %d rules pass)", s.Percent, s.Passed, s.Passed+s.Failed)
}

// A scan holds the selected rules, in the content's order.
type scan struct {
	rules []rule
	score Score
}

type rule struct {
	// id is fullID without the publisher's prefix.
	id, fullID, title, severity, category string
	idents                                []string
	// requires holds choices of other rules. It needs one rule of each.
	requires [][]string
	reboot   bool
	result   string
}

// open reports whether the rule is not known to be met.
func (r rule) open() bool { return r.result == failed || r.result == "error" || r.result == "unknown" }

func (s *scan) find(id string) rule {
	if i := slices.IndexFunc(s.rules, func(r rule) bool { return r.id == id }); i >= 0 {
		return s.rules[i]
	}
	return rule{id: id, result: "no result"}
}

type xmlGroup struct {
	ID     string     `xml:"id,attr"`
	Groups []xmlGroup `xml:"Group"`
	Rules  []xmlRule  `xml:"Rule"`
}

type xmlRule struct {
	ID       string   `xml:"id,attr"`
	Titles   []string `xml:"title"`
	Idents   []string `xml:"ident"`
	Requires []struct {
		IDs string `xml:"idref,attr"`
	} `xml:"requires"`
	Fixes []struct {
		System string `xml:"system,attr"`
		Reboot bool   `xml:"reboot,attr"`
	} `xml:"fix"`
}

type xmlBenchmark struct {
	xmlGroup
	Tests []struct {
		Results []struct {
			ID       string `xml:"idref,attr"`
			Severity string `xml:"severity,attr"`
			Result   string `xml:"result"`
		} `xml:"rule-result"`
		Scores []struct {
			Value   float64 `xml:",chardata"`
			Maximum float64 `xml:"maximum,attr"`
		} `xml:"score"`
	} `xml:"TestResult"`
}

// readResults reads the XCCDF that `oscap xccdf eval --results` writes.
func readResults(text io.Reader) (*scan, error) {
	var benchmark xmlBenchmark
	if err := xml.NewDecoder(text).Decode(&benchmark); err != nil {
		return nil, err
	}
	if len(benchmark.Tests) == 0 {
		return nil, errors.New("they hold no test")
	}
	// Content may come with the results of earlier tests.
	test := benchmark.Tests[len(benchmark.Tests)-1]
	known := map[string]rule{}
	benchmark.collect(known, "", 0)

	s := &scan{}
	if len(test.Scores) > 0 {
		s.score.Percent = 100 * test.Scores[0].Value / cmp.Or(test.Scores[0].Maximum, 100)
	}
	place, owner := map[string]int{}, map[string]string{}
	for _, result := range test.Results {
		if result.Result == "notselected" {
			continue
		}
		r := known[result.ID]
		r.id, r.fullID, r.severity, r.result = shortID(result.ID), result.ID, result.Severity, result.Result
		if owner[r.id] = cmp.Or(owner[r.id], r.fullID); owner[r.id] != r.fullID {
			r.id = r.fullID
		}
		// A rule with several checks has a result for each, and needs them all.
		if i, seen := place[r.id]; !seen {
			place[r.id], s.rules = len(s.rules), append(s.rules, r)
		} else if r.open() {
			s.rules[i] = r
		}
	}
	for _, r := range s.rules {
		if r.result == passed {
			s.score.Passed++
		} else if r.open() {
			s.score.Failed++
		}
	}
	return s, nil
}

// collect takes a rule's category from the second level of groups, such as
// "auditing" or "ssh": the first has only "system" and "services".
func (g xmlGroup) collect(known map[string]rule, category string, depth int) {
	if depth == 1 || depth == 2 {
		category = shortID(g.ID)
	}
	for _, x := range g.Rules {
		r := rule{category: category, idents: x.Idents}
		if len(x.Titles) > 0 {
			r.title = strings.Join(strings.Fields(x.Titles[0]), " ")
		}
		for _, requirement := range x.Requires {
			var choice []string
			for id := range strings.FieldsSeq(requirement.IDs) {
				choice = append(choice, shortID(id))
			}
			r.requires = append(r.requires, choice)
		}
		for _, fix := range x.Fixes {
			r.reboot = r.reboot || fix.Reboot && fix.System == "urn:xccdf:fix:script:sh"
		}
		known[x.ID] = r
	}
	for _, inner := range g.Groups {
		inner.collect(known, category, depth+1)
	}
}

var idPrefix = regexp.MustCompile(`^xccdf_[^_]+_(rule|group|profile)_`)

func shortID(id string) string { return idPrefix.ReplaceAllString(id, "") }
