package triage

import (
	"slices"

	"salve/internal/vuln"
)

// A Gate says which findings fail a run.
type Gate string

// The gates.
const (
	GateUrgent      Gate = "urgent"
	GateHigh        Gate = "high"
	GateExploitable Gate = "exploitable"
	GateReachable   Gate = "reachable"
	GateUndecided   Gate = "undecided"
	GateAny         Gate = "any"
	GateNever       Gate = "never"
)

// Gates lists every gate, the default first.
var Gates = []Gate{GateUrgent, GateHigh, GateExploitable, GateReachable, GateUndecided, GateAny, GateNever}

// Failures returns the findings that fail the gate.
func (g Gate) Failures(findings []vuln.Finding) []vuln.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f vuln.Finding) bool { return !g.Fails(f) })
}

// Fails reports whether a finding fails the gate. An excused one never does.
func (g Gate) Fails(f vuln.Finding) bool { return f.Excused == "" && g.fails(f) }

func (g Gate) fails(f vuln.Finding) bool {
	switch g {
	case GateUrgent:
		return GateHigh.fails(f) || GateUndecided.fails(f) && (f.KEV.Listed() || f.Severity == vuln.SeverityCritical)
	case GateHigh:
		return GateExploitable.fails(f) && f.Verdict.Confidence == vuln.High
	case GateExploitable:
		return f.Verdict.Exploitable == vuln.Exploitable
	case GateReachable:
		return GateExploitable.fails(f) || f.Verdict.Class() == vuln.ClassReachable
	case GateUndecided:
		return f.Verdict.Exploitable != vuln.Dismissed
	default:
		return g != GateNever
	}
}
