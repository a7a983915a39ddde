package report

import (
	"fmt"
	"slices"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/version"
	"salve/internal/vuln"
)

// An upgrade is the one step for the open findings of a package version.
type upgrade struct {
	Pin, Place                        string
	Exploitable, Reachable, Undecided int

	release release
	remedy  span
}

// Remedy is the step as text, such as "→ 5.4".
func (u upgrade) Remedy() string { return u.remedy.text }

// findings says what the step is for, as in "2 exploitable, 1 more open".
func (u upgrade) findings() string {
	text := fmt.Sprintf("%d exploitable", u.Exploitable)
	if others := u.Reachable + u.Undecided; others > 0 {
		text += fmt.Sprintf(", %d more open", others)
	}
	return text
}

// upgrades lists the packages that have open findings, in the order of their most urgent one.
func upgrades(findings []vuln.Finding) []upgrade {
	return lists.Map(lists.GroupBy(openAmong(findings), releaseOf), func(open []vuln.Finding) upgrade {
		pkg := open[0].Package
		return upgrade{
			Pin: pin(pkg), Place: Place(pkg.File, pkg.Line), release: releaseOf(open[0]), remedy: remedy(open),
			Exploitable: len(ofClass(open, vuln.ClassExploitable)),
			Reachable:   len(ofClass(open, vuln.ClassReachable)),
			Undecided:   len(ofClass(open, vuln.ClassUndecided)),
		}
	})
}

// upgradesForToday keeps the upgrades of the packages that have an exploitable finding.
func upgradesForToday(findings []vuln.Finding) []upgrade {
	return slices.DeleteFunc(upgrades(findings), func(u upgrade) bool { return u.Exploitable == 0 })
}

// workload sums upgrades up, as in "2 packages, for 5 exploitable findings".
func workload(all []upgrade) string {
	exploitable := 0
	for _, u := range all {
		exploitable += u.Exploitable
	}
	return prose.Count(len(all), "package") + ", for " + prose.Count(exploitable, "exploitable finding")
}

func openAmong(findings []vuln.Finding) []vuln.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f vuln.Finding) bool { return !isOpen(f) })
}

// remedy gives one step for findings of one package version.
func remedy(findings []vuln.Finding) span {
	unfixed := 0
	for _, f := range findings {
		if f.Malware {
			return span{Alarm, "→ malware: remove it"}
		} else if f.FixedIn == "" {
			unfixed++
		}
	}
	switch target := lowestClearing(findings); {
	case target == "":
		return span{Caution, "no fix known"}
	case unfixed > 0:
		return span{Good, fmt.Sprintf("→ %s (%d unfixed)", target, unfixed)}
	default:
		return span{Good, "→ " + target}
	}
}

// lowestClearing returns the lowest version that clears each finding which has a fix, or "".
// The highest of their fixes may not do: it can lie on a branch where another is fixed later.
func lowestClearing(findings []vuln.Finding) (target string) {
	below := func(f vuln.Finding, other string) bool {
		order, err := version.Compare(f.Package.Ecosystem, target, other)
		return err == nil && order < 0
	}
	for _, f := range findings {
		if target == "" || below(f, f.FixedIn) {
			target = f.FixedIn
		}
	}
	for raised := true; raised; {
		raised = false
		for _, f := range findings {
			for _, relapse := range f.Relapses {
				if !below(f, relapse.From) && below(f, relapse.FixedIn) {
					target, raised = relapse.FixedIn, true
				}
			}
		}
	}
	return target
}
