package vuln

// An Opinion is what a model said of a finding, and what came of it. Its text
// is untrusted.
type Opinion struct {
	Model string `json:"model"`
	// Exploitable and Confidence are the model's own claim, before any limit.
	Exploitable       Exploitability `json:"exploitable_here"`
	Confidence        Confidence     `json:"confidence"`
	Justification     string         `json:"justification"`
	RecommendedAction string         `json:"recommended_action"`
	// Evidence holds only the cited lines that passed the checks. Each Symbol is
	// the line's code.
	Evidence []Evidence `json:"evidence"`
	// Searches holds the cited searches that showed something to be absent.
	Searches []string `json:"searches,omitempty"`
	// Grounded is set when the model was shown every line that it cited, and its
	// evidence bears on the flaw: for a dismissal, on every route to it.
	Grounded bool `json:"grounded"`
	// Forced is set when a limit ended the investigation.
	Forced bool `json:"forced"`

	Outcome Outcome `json:"outcome"`
	// Why says what kept the opinion from deciding. It is empty if nothing did.
	Why string `json:"why"`

	// Mode is the protocol that gave the answer: tools or react.
	Mode string `json:"mode"`
	// Cost is what this run spent, which is nothing when Cached.
	Cost
	Cached bool `json:"cached"`
	// Run is the run that holds the transcript, or empty when none does.
	Run string `json:"run"`
}

// A Cost is the work that asking a model took.
type Cost struct {
	Steps   int     `json:"steps"`
	Tokens  int     `json:"tokens"`
	Seconds float64 `json:"seconds"`
}

// An Outcome is what an opinion did to a verdict.
type Outcome string

// The outcomes. With all but Decided, the analysis' verdict stands.
const (
	// Decided: the opinion is now the verdict.
	Decided Outcome = "decided"
	// Agreed: the analysis had the same answer.
	Agreed Outcome = "agreed"
	// Overruled: it contradicts a verdict that no model may change.
	Overruled Outcome = "overruled"
	// Ungrounded: its evidence failed the checks.
	Ungrounded Outcome = "ungrounded"
	// Unsure: it was forced, of low confidence, or neither yes nor no.
	Unsure Outcome = "unsure"
	// Failed: no usable answer came.
	Failed Outcome = "failed"
)

// Result says in a phrase what came of the opinion.
func (o Opinion) Result() string {
	if o.Why == "" {
		return string(o.Outcome)
	}
	return string(o.Outcome) + ": " + o.Why
}
