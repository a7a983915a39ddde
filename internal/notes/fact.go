package notes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// factsFile holds a language's built-in facts: on each line a "fact", its question as "ask",
// and as "rule" the alternatives by which code decides it, if any. A rule may use the facts above it.
const factsFile = "facts.jsonl"

// facts holds a language's built-in facts by name.
type facts map[string]Clause

// readFacts panics on a bad file, which is a fault of the build that the tests catch.
func readFacts(files fs.FS) facts {
	known := facts{}
	if files == nil {
		return known
	}
	text, _ := fs.ReadFile(files, factsFile) // a language need have none
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		var c Clause
		err := decodeObject(line, []field{{"fact", &c.Fact}, {"ask", &c.Ask}, {"except", &c.Except}, {"rule", &c.Rule}})
		normalizeClauses(c.Rule, c.Except)
		known.complete(c.Rule)
		if _, repeated := known[c.Fact]; repeated {
			err = errors.New("it is defined twice")
		}
		if err = errors.Join(err, validatePreconditions("rule", []Clause{c})); err != nil {
			panic(fmt.Errorf("%s: %s: %w", factsFile, c.Fact, err))
		}
		known[c.Fact] = c
	}
	return known
}

// complete gives each built-in fact among clauses its question and its rule. One with a
// question of its own stays as it is, so that a new built-in fact never changes a user's note.
func (known facts) complete(clauses []Clause) {
	for i := range clauses {
		c := &clauses[i]
		if fact, builtIn := known[c.Fact]; builtIn && cmp.Or(c.Ask, fact.Ask) == fact.Ask {
			c.Ask, c.Rule = fact.Ask, fact.Rule
		}
		known.complete(c.Any)
		known.complete(c.All)
		known.complete(c.Not)
	}
}

// Preconditions returns the clauses that must all hold, beside Via. What Requires says in
// prose is a fact that goes by the note's id.
func (n Note) Preconditions() []Clause {
	if n.Requires == "" {
		return n.Needs
	}
	return append(slices.Clip(n.Needs), Clause{Fact: strings.ToLower(n.CVE), Ask: "Does an attack have what it also needs: " + n.Requires + "?"})
}

// Facts returns the question of each fact that a note asks about, by name.
func (s *Set) Facts() map[string]string {
	questions := map[string]string{}
	for _, note := range s.All() {
		for c := range Walk(slices.Concat(note.Via, note.Preconditions())...) {
			if c.Fact != "" {
				questions[c.Fact] = c.Ask
			}
		}
	}
	return questions
}
