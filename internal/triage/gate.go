package triage

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/vuln"
)

// A Gate says which findings fail a run.
type Gate string

// The gates.
const (
	GateUrgent      Gate = "urgent"
	GateHigh        Gate = "high"
	GateExploitable Gate = "exploitable"
	GateUndecided   Gate = "undecided"
	GateAny         Gate = "any"
	GateNever       Gate = "never"
)

// Gates lists every gate, the default first.
var Gates = []Gate{GateUrgent, GateHigh, GateExploitable, GateUndecided, GateAny, GateNever}

// ParseGate returns the gate of that name, in any letter case.
func ParseGate(name string) (Gate, error) {
	if gate := Gate(strings.ToLower(name)); slices.Contains(Gates, gate) {
		return gate, nil
	}
	names := make([]string, len(Gates))
	for i, gate := range Gates {
		names[i] = string(gate)
	}
	return "", fmt.Errorf("%q is not a gate; use one of %s", name, strings.Join(names, ", "))
}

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
	case GateUndecided:
		return f.Verdict.Exploitable != vuln.Dismissed
	default:
		return g != GateNever
	}
}
