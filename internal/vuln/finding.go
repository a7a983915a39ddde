package vuln

import (
	"encoding/json"
	"slices"
)

// A Finding is one flaw in one package version, and what it means here.
type Finding struct {
	Advisory
	Package Package `json:"package"`
	Verdict Verdict `json:"verdict"`
	// Opinion is set when a model was asked, whether or not it decided.
	Opinion *Opinion `json:"model_opinion,omitempty"`
	// Analysis is the verdict that a model's or a person's has replaced.
	Analysis *Verdict `json:"analysis_verdict,omitempty"`
	// Decision is set when a person ruled on the finding, even if that has lapsed.
	Decision *Decision `json:"decision,omitempty"`
	// SinceBaseline is set when there is a baseline.
	SinceBaseline Change `json:"since_baseline,omitempty"`
	// Excused is set when no gate fails on the finding, whatever its verdict.
	Excused Excuse `json:"excused,omitempty"`
	// ReportedBy names the other tools whose reports hold the finding.
	ReportedBy []string `json:"reported_by,omitempty"`
}

// Exploitability answers "is it exploitable here?". In JSON it is true, false
// or null. The zero value is Undecided, so that nothing is safe by default.
type Exploitability int

// The three answers.
const (
	Undecided Exploitability = iota
	Exploitable
	Dismissed
)

// String returns the answer as the reports word it.
func (e Exploitability) String() string {
	return [...]string{"undecided", "exploitable", "dismissed"}[e]
}

// MarshalJSON implements [json.Marshaler].
func (e Exploitability) MarshalJSON() ([]byte, error) {
	if e == Undecided {
		return []byte("null"), nil
	}
	return json.Marshal(e == Exploitable)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Exploitability) UnmarshalJSON(data []byte) error {
	var answer *bool
	if err := json.Unmarshal(data, &answer); err != nil {
		return err
	}
	switch {
	case answer == nil:
		*e = Undecided
	case *answer:
		*e = Exploitable
	default:
		*e = Dismissed
	}
	return nil
}

// Confidence is how well a verdict is proven.
type Confidence string

// An undecided verdict is always Low, and no other is.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

// A Reason is a verdict's ground, in a form that programs can switch on.
type Reason string

// The reasons for an exploitable verdict.
const (
	ReasonCalled  Reason = "called"
	ReasonMalware Reason = "malware"
)

// The reasons for an undecided verdict.
const (
	// ReasonReachable: a path leads to the flaw, but it rests on guesses or on an
	// unconfirmed symbol, or a precondition is neither shown nor refuted.
	ReasonReachable Reason = "reachable"
	// ReasonImported: the package is loaded, and its vulnerable code is unknown.
	ReasonImported Reason = "imported"
	// ReasonUnreadCode: code that could reach the flaw was not read.
	ReasonUnreadCode Reason = "unread_code"
	// ReasonNotAnalyzed: there is no analyzer for the ecosystem, or it is off.
	ReasonNotAnalyzed Reason = "not_analyzed"
)

// The reasons for a dismissal.
const (
	ReasonNotImported     Reason = "not_imported"
	ReasonNotCalled       Reason = "not_called"
	ReasonConditionNotMet Reason = "condition_not_met"
	ReasonTestsOnly       Reason = "tests_only"
)

// ReasonModelJudged is the ground of a model's verdict, either way: the lines
// that it read and cited.
const ReasonModelJudged Reason = "model_judged"

// ReasonPersonJudged is the ground of a person's verdict, either way.
const ReasonPersonJudged Reason = "person_judged"

// A Decider is who reached a verdict.
type Decider string

// The deciders.
const (
	ByAnalysis Decider = "analysis"
	ByModel    Decider = "model"
	ByPerson   Decider = "person"
)

// A Verdict says whether a finding is exploitable in this project, and why.
type Verdict struct {
	Exploitable       Exploitability `json:"exploitable_here"`
	Confidence        Confidence     `json:"confidence"`
	Reason            Reason         `json:"reason"`
	DecidedBy         Decider        `json:"decided_by"`
	Justification     string         `json:"justification"`
	RecommendedAction string         `json:"recommended_action"`
	// RunsIn says where the package's code runs, in a language that has several places and a project that shows it.
	RunsIn []Place `json:"runs_in,omitempty"`
	// Question is set if the reason is [ReasonReachable].
	Question *Question `json:"question,omitempty"`
	// Evidence is a path of calls or imports, from the project's own line on.
	Evidence []Evidence `json:"evidence"`
	// OtherCalls are the other lines at which the project's code enters a
	// dependency on its way to the flaw.
	OtherCalls []Evidence `json:"other_calls,omitempty"`
}

// A Place is where code runs.
type Place string

// The places.
const (
	OnServer  Place = "server"
	InBrowser Place = "browser"
	// InBuild also stands for tests and other tools.
	InBuild Place = "build"
)

// A Question is the one whose answer would do most to settle a verdict. "No" rules an attack out.
type Question struct {
	// Fact is the name under which the settings can answer it, or empty if they cannot.
	Fact string `json:"fact,omitempty"`
	Text string `json:"text"`
}

// HasPath reports whether the analysis found a path to the flaw that nothing rules out.
func (v Verdict) HasPath() bool { return v.Reason == ReasonCalled || v.Reason == ReasonReachable }

// Calls returns each line at which the project's code enters a dependency on its
// way to the flaw: that of Evidence, and then the others.
func (v Verdict) Calls() []Evidence {
	own := slices.IndexFunc(v.Evidence, func(step Evidence) bool { return step.Package != "" })
	if own < 0 {
		own = len(v.Evidence)
	}
	return slices.Concat(v.Evidence[max(0, own-1):own], v.OtherCalls)
}

// AddCalls adds to OtherCalls the calls that the verdict does not have.
func (v *Verdict) AddCalls(calls []Evidence) {
	known := map[Evidence]bool{}
	for _, call := range v.Calls() {
		call.Guess = ""
		known[call] = true
	}
	for _, call := range calls {
		if call.Guess = ""; !known[call] {
			known[call], v.OtherCalls = true, append(v.OtherCalls, call)
		}
	}
}

// Evidence is one step of a path: at this line, Symbol is called or imported.
type Evidence struct {
	// File is relative to the project, or to the import root of Package.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Symbol string `json:"symbol"`
	// Package is "name@version" when File belongs to a dependency.
	Package string `json:"package,omitempty"`
	// Guess says why this step is possible but not proven. It is empty for a
	// resolved step.
	Guess string `json:"guess,omitempty"`
	// EntryPoint is set on a first step whose Symbol is a way in for an attacker, such as "POST /login".
	EntryPoint bool `json:"entry_point,omitempty"`
}
