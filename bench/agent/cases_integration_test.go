//go:build integration

package main

import "testing"

func TestTheCasesRunAndAreBalanced(t *testing.T) {
	b := bench{python: "python3", scratch: t.TempDir()}
	projects, err := b.prepareCases(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	labels, count := map[string]bool{}, map[bool]int{}
	for _, p := range projects {
		labels[p.name] = p.exploitable
		count[p.exploitable]++
	}
	if count[true] < 15 || count[false] < 15 {
		t.Errorf("%d cases are exploitable and %d are not; want at least 15 of each", count[true], count[false])
	}
	// The library runs a directive in "constant" too, but it is the project's own.
	if !labels["direct"] || labels["constant"] {
		t.Errorf("the marker does not tell outside text from the project's: %v", labels)
	}
}
