package flow

// A cause says why a value was given to code that is not followed.
type cause uint8

const (
	otherCause cause = iota
	unknownCall
	libraryCall
	libraryBase
	unknownStore
	unknownOperand
	unknownMember
	returnedToUnknown
	saturation
)

var causes = [...]string{
	unknownCall:       "passed to an unknown callee",
	libraryCall:       "passed to the standard library",
	libraryBase:       "has a base class in the standard library",
	unknownStore:      "stored in an unknown object",
	unknownOperand:    "an operand beside an unknown one",
	unknownMember:     "has a member that is unknown or a descriptor",
	returnedToUnknown: "returned to an unknown caller",
	saturation:        "one too many for a variable",
}

func (at site) because(why cause) site {
	at.why = why
	return at
}

func (at site) cause() string {
	switch {
	case at.why != otherCause:
		return causes[at.why]
	case at.name != 0:
		return "its name is read from an unknown value"
	case at.how == root:
		return "a starting point"
	case at.how == direct:
		return "made or read by code that is not followed"
	}
	return guesses[at.how].why
}

type escapeCount struct{ what, why string }

func (s *Solver) countEscape(what string, at site) { s.escapes[escapeCount{what, at.cause()}]++ }

// count gives the graph the size of the solution, and the escapes and guesses by cause.
func (s *Solver) count() {
	count := func(name string, n int) { s.graph.Count("python: "+name, n) }
	s.Count(count)
	count("modules read", len(s.modules))
	count("functions reached", len(s.frames))
	count("values", len(s.values))
	count("call graph edges", len(s.edges))
	for key, n := range s.escapes {
		count(key.what+" escaped: "+key.why, n)
	}
	var edges [len(linkCosts)]int
	for _, edge := range s.edges {
		edges[edge.Label.how]++
	}
	for how, guess := range guesses {
		count("edges guessed: "+guess.why, edges[how])
	}
}
