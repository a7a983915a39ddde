//go:build unix

package main

import (
	"slices"
	"testing"

	"salve/internal/vuln"
)

func TestEveryLabelIsWellFormed(t *testing.T) {
	services, err := readServices("../../" + truthFiles)
	if err != nil || len(services) == 0 {
		t.Fatalf("read %d services: %v", len(services), err)
	}
	for _, s := range services {
		for _, l := range s.Findings {
			if !slices.Contains([]string{"exploitable", "deployment", "safe"}, l.Label) || (l.Label == "safe") != (l.Ground != "") || l.Reason == "" {
				t.Errorf("%s: %s has a malformed label", s.Repository, l.ID)
			}
		}
	}
}

func TestATallyCountsEachLabelOnce(t *testing.T) {
	finding := func(id, version string, answer vuln.Exploitability) vuln.Finding {
		return vuln.Finding{Advisory: vuln.Advisory{ID: id}, Package: vuln.Package{Name: "lib", Version: version}, Verdict: vuln.Verdict{Exploitable: answer}}
	}
	var got tally
	got.score(service{Findings: []label{
		{ID: "A", Package: "lib", Version: "2", Label: "exploitable"}, {ID: "B", Package: "lib", Version: "0", Label: "safe"},
		{ID: "C", Package: "lib", Version: "1", Label: "safe"}, {ID: "D", Package: "lib", Version: "1", Label: "safe"},
	}}, []vuln.Finding{finding("A", "1", vuln.Dismissed), finding("A", "2", vuln.Exploitable), finding("B", "1", vuln.Dismissed), finding("C", "1", vuln.Exploitable)})
	if row, want := got.row("x"), "| x | 0 of 1 | 1 of 1 | 1 of 2 | 1 of 2 | 1 |"; row != want {
		t.Errorf("got %s, want %s", row, want)
	}
}
