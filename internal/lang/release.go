package lang

// A Release is one published version of a package, against which a note can be checked. A
// symbol is any spelling that a note may use, and a definition the one that a fix's changes go by.
type Release interface {
	// Resolve returns the definitions that a symbol means, or none if the release lacks it.
	Resolve(symbol string) []string
	// Takes reports whether a call of a symbol can be given an argument of this name.
	Takes(symbol, argument string) bool
	// Has reports whether the release's code defines or uses an identifier.
	Has(word string) bool
	// Source returns a definition's code, or "" if it has none of its own.
	Source(definition string) (string, error)
	// Reach returns some definitions, and those that they are seen to lead to.
	Reach(definitions ...string) map[string]bool
	// Users returns the other definitions that may use one.
	Users(definition string) []string
	// WayAround returns a definition from which other code may come to a target without
	// passing through any of some definitions, or "" if there is none. It errs towards finding one.
	WayAround(target string, through []string) string
}
