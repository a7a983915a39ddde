package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"salve/internal/lang/python/symbols"
	"salve/internal/reach/fixdiff"
	"salve/internal/report"
	"salve/internal/vuln"
)

// minAdvisories keeps an index that serves nothing from passing the check.
const minAdvisories = 50

func (t trial) String() string {
	if t.leftOut != nil {
		return report.Safe(fmt.Sprintf("left out     %s %s %s: %v", t.advisory, t.pkg, t.function, t.leftOut))
	}
	line := fmt.Sprintf("%-12s %s %s==%s %s", t.verdict.Exploitable, t.advisory, t.pkg, t.release, t.function)
	if t.verdict.Exploitable != vuln.Exploitable {
		line += ": " + t.verdict.Justification
	}
	return report.Safe(line)
}

// A tally sums up the trials.
type tally struct {
	// tried holds the advisories that had a project, and sizes the number of
	// symbols derived for each that had a fix.
	tried map[string]bool
	sizes map[string]int

	verdicts map[vuln.Exploitability]int
	// noFix and unread count the undecided that lacked a fix, or else some source.
	noFix, unread int
	leftOut       map[string]int
}

func tallyOf(trials []trial) tally {
	sum := tally{tried: map[string]bool{}, sizes: map[string]int{}, verdicts: map[vuln.Exploitability]int{}, leftOut: map[string]int{}}
	for _, t := range trials {
		if t.leftOut != nil {
			sum.leftOut[t.leftOut.Error()]++
			continue
		}
		sum.tried[t.advisory] = true
		sum.verdicts[t.verdict.Exploitable]++
		if t.fix != nil {
			sum.sizes[t.advisory] = max(sum.sizes[t.advisory], derivedSize(t.fix))
		}
		switch {
		case t.verdict.Exploitable != vuln.Undecided:
		case t.fix == nil:
			sum.noFix++
		case t.verdict.Reason == vuln.ReasonUnreadCode:
			sum.unread++
		}
	}
	return sum
}

// derivedSize leaves out what the fix adds, since the vulnerable release lacks it.
func derivedSize(fix *symbols.Fix) (size int) {
	for _, symbol := range fix.Changed {
		if symbol.Change != fixdiff.Added {
			size++
		}
	}
	return size
}

func (sum tally) write(out io.Writer) {
	dismissed, exploitable, undecided := sum.verdicts[vuln.Dismissed], sum.verdicts[vuln.Exploitable], sum.verdicts[vuln.Undecided]
	fmt.Fprintf(out, "\n%d projects from %d advisories: %d dismissed, %d exploitable, %d undecided\n",
		dismissed+exploitable+undecided, len(sum.tried), dismissed, exploitable, undecided)
	fmt.Fprintf(out, "undecided: %d with no fix to compare, %d for code that was not read, %d for other causes\n",
		sum.noFix, sum.unread, undecided-sum.noFix-sum.unread)
	if sizes := slices.Sorted(maps.Values(sum.sizes)); len(sizes) > 0 {
		n := len(sizes)
		fmt.Fprintf(out, "derived symbols, over %d advisories with a fix: median %g, from %d to %d\n",
			n, float64(sizes[(n-1)/2]+sizes[n/2])/2, sizes[0], sizes[n-1])
	}
	for _, why := range slices.Sorted(maps.Keys(sum.leftOut)) {
		fmt.Fprintf(out, "names left out because %s: %d\n", why, sum.leftOut[why])
	}
}

// check fails on any dismissal, and on too few advisories to tell.
func (sum tally) check(needed int) error {
	if dismissed := sum.verdicts[vuln.Dismissed]; dismissed > 0 {
		return fmt.Errorf("%d of the projects call a vulnerable function and were dismissed", dismissed)
	}
	if len(sum.sizes) < needed {
		return fmt.Errorf("only %d advisories had a release and a fix to try, and %d are needed", len(sum.sizes), needed)
	}
	return nil
}
