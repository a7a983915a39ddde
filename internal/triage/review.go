package triage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"salve/internal/store/jsoncache"
	"salve/internal/vuln"
)

// A Review is what people add to a triage: their decisions, and what they
// already know of.
type Review struct {
	// Rulings are tried in order, and the first that holds for a finding is taken.
	Rulings []Ruling
	// Baseline may be nil, and MinSeverity empty.
	Baseline    *Baseline
	MinSeverity vuln.Severity
	Now         time.Time
	// Seen keeps, under Project, the calls that there were when a ruling that
	// lists none was first applied.
	Seen    jsoncache.Dir
	Project string
}

// Apply imposes the decisions on a result, and marks the findings that no gate
// fails on. It returns the rulings that are about no finding.
func (r Review) Apply(result *Result) (unused []Ruling) {
	earlier := r.Baseline.pair(result.Findings)
	if r.Baseline != nil {
		result.Baseline = &BaselineSummary{Gone: r.Baseline.count}
	}
	byID := map[string][]int{}
	for i, ruling := range r.Rulings {
		for _, id := range ruling.IDs {
			byID[strings.ToUpper(id)] = append(byID[strings.ToUpper(id)], i)
		}
	}
	used := make([]bool, len(r.Rulings))
	for i := range result.Findings {
		f := &result.Findings[i]
		var candidates []int
		for _, id := range f.IDs() {
			candidates = append(candidates, byID[strings.ToUpper(id)]...)
		}
		slices.Sort(candidates)
		for _, at := range candidates {
			if ruling := r.Rulings[at]; ruling.covers(*f) {
				used[at] = true
				if d := r.weigh(ruling, *f, earlier[i]); f.Decision == nil || !f.Decision.Holds() && d.Holds() && ruling.Expires != "" {
					f.Decision = d
				}
			}
		}
		if f.Decision.Holds() {
			impose(f)
		}
		if r.Baseline != nil {
			f.SinceBaseline = r.Baseline.change(*f, earlier[i])
			if f.SinceBaseline == vuln.ChangeNone && f.Verdict.Exploitable != vuln.Dismissed && !excuses(f.Decision) && !r.Baseline.excuses(*earlier[i], result) {
				f.SinceBaseline = vuln.ChangeWorse
			}
			result.Baseline.count(f.SinceBaseline)
		}
		f.Excused = r.excuse(*f)
	}
	result.MinSeverity = r.MinSeverity
	result.Settle()
	for i, ruling := range r.Rulings {
		if !used[i] {
			unused = append(unused, ruling)
		}
	}
	return unused
}

func (s *BaselineSummary) count(c vuln.Change) {
	if c != vuln.ChangeAdded {
		s.Gone--
	}
	if c.IsNew() {
		s.New++
	} else {
		s.Unchanged++
	}
}

// weigh returns a ruling's decision, marked for review if it no longer holds.
func (r Review) weigh(ruling Ruling, f vuln.Finding, old *vuln.Finding) *vuln.Decision {
	d := ruling.Decision
	if d.Expires != "" && d.Expires < r.Now.UTC().Format(time.DateOnly) {
		d.Review, d.Why = vuln.ReviewExpired, fmt.Sprintf("It expired on %s.", d.Expires)
		return &d
	}
	if d.Status == vuln.StatusAffected || d.Status == vuln.StatusFixed {
		return &d // no call makes these less true
	}
	added := newCalls(f, ruling.Calls)
	if ruling.Calls == nil {
		added = newCalls(f, r.firstSeen(ruling, f))
		if old != nil && len(added) == 0 {
			added = r.Baseline.newCalls(f, *old)
		}
		if was := decisionOf(old); len(added) == 0 && was.Review == vuln.ReviewNewCall && len(callsOf(f)) >= len(callsOf(*old)) &&
			was.Reason == d.Reason && was.Expires == d.Expires {
			d.Review, d.Why = was.Review, was.Why // merging the call did not review it
		}
	}
	if len(added) > 0 {
		d.Review, d.Why = vuln.ReviewNewCall, fmt.Sprintf("It does not cover a new call (%s).", strings.Join(added, "; "))
	}
	return &d
}

func decisionOf(f *vuln.Finding) vuln.Decision {
	if f == nil || f.Decision == nil {
		return vuln.Decision{}
	}
	return *f.Decision
}

// firstSeen returns the calls that the finding had when the ruling, in these very
// words, was first applied to it here.
func (r Review) firstSeen(ruling Ruling, f vuln.Finding) []string {
	key := fmt.Sprintf("1 %q", []string{r.Project, f.ID, f.Package.Name, f.Package.Version, string(ruling.Status), ruling.Reason, ruling.Expires, ruling.Stated})
	if calls, ok := jsoncache.Get[[]string](r.Seen, key); ok {
		return calls
	}
	// Where code went unread, calls that were there all along could pass for new.
	if reason := analysed(f).Reason; reason != vuln.ReasonNotAnalyzed && reason != vuln.ReasonUnreadCode {
		jsoncache.Put(r.Seen, key, CallNames(f))
	}
	return CallNames(f)
}

// excuse says why no gate fails on a finding. A threshold never excuses a flaw of
// unknown severity, one that is exploited in the wild, or malware.
func (r Review) excuse(f vuln.Finding) vuln.Excuse {
	switch rank := f.Severity.Rank(); {
	case excuses(f.Decision):
		return vuln.ExcusedByDecision
	case f.SinceBaseline == vuln.ChangeNone:
		return vuln.ExcusedByBaseline
	case rank > 0 && rank < r.MinSeverity.Rank() && !f.KEV.Listed() && !f.Malware:
		return vuln.ExcusedBySeverity
	}
	return ""
}
