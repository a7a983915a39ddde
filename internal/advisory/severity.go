package advisory

import (
	"cmp"
	"strings"

	cvss20 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"

	"salve/internal/vuln"
)

// A basis is what a rating rests on. A higher one is preferred.
type basis int

const (
	unrated basis = iota
	byLabel
	byOldCVSS // v2, whose scale has no "critical"
	byCVSS    // v3 or v4
)

// A rating is a record's severity.
type rating struct {
	basis basis
	// score is the CVSS score. For a label it is the lowest score of that severity.
	score float64
}

// The lowest score of each severity.
const (
	criticalScore = 9.0
	highScore     = 7.0
	mediumScore   = 4.0
)

// rate returns the highest of the best-founded ratings.
func rate(scores []osvSeverity, label string) rating {
	best := rateLabel(label)
	for _, score := range scores {
		best = best.or(rateVector(score.Score)).or(rateLabel(score.Score))
	}
	return best
}

// or returns the better-founded rating, or the higher of two alike.
func (r rating) or(other rating) rating {
	if cmp.Or(cmp.Compare(other.basis, r.basis), cmp.Compare(other.score, r.score)) > 0 {
		return other
	}
	return r
}

func rateLabel(label string) rating {
	switch strings.ToLower(strings.TrimSpace(label)) {
	case "critical":
		return rating{byLabel, criticalScore}
	case "high", "important":
		return rating{byLabel, highScore}
	case "medium", "moderate":
		return rating{byLabel, mediumScore}
	case "low", "negligible":
		return rating{byLabel, 0}
	}
	return rating{}
}

// rateVector goes by the vector itself, since records mislabel its type.
func rateVector(vector string) rating {
	vector = strings.Trim(vector, "/() \t\r\n")
	switch prefix, _, _ := strings.Cut(vector, "/"); prefix {
	case "CVSS:4.0":
		if parsed, err := cvss40.ParseVector(vector); err == nil {
			return rating{byCVSS, parsed.Score()}
		}
	case "CVSS:3.1":
		if parsed, err := cvss31.ParseVector(vector); err == nil {
			return rating{byCVSS, parsed.BaseScore()}
		}
	case "CVSS:3.0":
		if parsed, err := cvss30.ParseVector(vector); err == nil {
			return rating{byCVSS, parsed.BaseScore()}
		}
	default:
		if parsed, err := cvss20.ParseVector(strings.TrimPrefix(vector, "CVSS:2.0/")); err == nil {
			return rating{byOldCVSS, parsed.BaseScore()}
		}
	}
	return rating{}
}

func (r rating) cvss() *float64 {
	if r.basis <= byLabel {
		return nil
	}
	return &r.score
}

func (r rating) severity() vuln.Severity {
	switch {
	case r.basis == unrated:
		return vuln.SeverityUnknown
	case r.score >= criticalScore && r.basis != byOldCVSS:
		return vuln.SeverityCritical
	case r.score >= highScore:
		return vuln.SeverityHigh
	case r.score >= mediumScore:
		return vuln.SeverityMedium
	}
	return vuln.SeverityLow
}
