package notes

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// The values of [Clause.From].
const (
	// FromOutside: the value is the attacker's. It comes from a request, a socket, a file or argv.
	FromOutside = "outside"
	// FromOutsideHost: the value is an address, and the attacker chooses its host.
	FromOutsideHost = "outside-host"
	// FromOutsideObject: the attacker can make the value an object with keys of their choice, or put one in it.
	FromOutsideObject = "outside-object"
)

// The values of [Clause.Argument] that are no parameter's name.
const (
	AnyPositional = "*"
	KeywordNames  = "**"
)

// The values of [Clause.Route].
const (
	RouteHTTP      = "http"
	RouteWebSocket = "websocket"
	RouteRPC       = "rpc"
)

// A Clause is one precondition of an attack, in a form that code checks.
//
// In a note's Condition it tests an argument of the note's own symbols. In Via and
// Needs it has exactly one subject, from Call to All.
type Clause struct {
	// Call holds if code outside the package calls one of these, with an Argument that passes the test, if there is one.
	Call []string `json:"call,omitempty"`
	// Uses holds if code or settings outside the package refer to one of these.
	Uses []string `json:"uses,omitempty"`
	// Filter holds if a template applies one of these filters, to a value that passes the test, if there is one.
	Filter []string `json:"filter,omitempty"`
	// Setting holds if the project gives this setting a value that passes the test, if there is one.
	Setting string `json:"setting,omitempty"`
	// Command holds if the deployed project starts one of these. Each is a program, and then words that its command line has.
	Command []string `json:"command,omitempty"`
	// Route holds if the project has an entry point of this kind. It is never found false.
	Route string `json:"route,omitempty"`
	// Names is false if none of these identifiers occurs outside the package. It is never found true.
	Names []string `json:"names,omitempty"`
	// File holds if the application has a file of code that fits one of these patterns. If Exports or
	// Directive is set, that file must export one of those names, or have that directive. If Matches
	// is, its text must match.
	File []string `json:"file,omitempty"`
	// Release holds if the vulnerable package's version is in this range.
	Release string `json:"release,omitempty"`
	// Fact names what the user can answer, where Rule does not.
	Fact string   `json:"fact,omitempty"`
	Any  []Clause `json:"any,omitempty"`
	All  []Clause `json:"all,omitempty"`
	// Not holds if none of these does.
	Not []Clause `json:"not,omitempty"`

	// Ask is the question of a Fact, to which "yes" means that the clause holds. A built-in fact has its own.
	Ask string `json:"ask,omitempty"`
	// Rule holds the alternatives by which code decides a built-in fact, if it can.
	Rule []Clause `json:"-"`
	// Except lists packages whose own code does not count, beside the vulnerable one.
	Except []string `json:"except,omitempty"`

	Exports   []string `json:"exports,omitempty"`
	Directive string   `json:"directive,omitempty"`
	// In narrows Call, Uses or Setting to the files that fit these patterns, and the project's files that those import.
	In []string `json:"in,omitempty"`
	// With holds more tests of arguments, which the same call must pass.
	With []Clause `json:"with,omitempty"`

	// Argument is a parameter of the symbol's own def, or a keyword that it
	// takes through **kwargs. For a class, the def is its __init__. For npm
	// it is a position: "1" is the first argument, "2+" all from the second, and
	// "2.match" an option of the second. Commas part alternatives.
	// With Call it may also be [AnyPositional] or [KeywordNames].
	Argument string `json:"argument,omitempty"`
	// On lists the symbols that a clause of a Condition applies to. Empty means all.
	On []string `json:"on,omitempty"`
	// From, Is and IsNot are the tests, of which a clause has one at most.
	From string `json:"from,omitempty"`
	// Is holds only if the value is or has one of these, and IsNot unless it is.
	// Each is a literal as source (False, 'text') or a dotted name.
	Is    []string `json:"is,omitempty"`
	IsNot []string `json:"is_not,omitempty"`
	// Matches holds only if the value is a string in which this regular expression finds a match.
	Matches string `json:"matches,omitempty"`
	// Default is the literal that stands if the project gives no value. An argument's own default outranks it.
	Default string `json:"default,omitempty"`
	// Attribute names an attribute whose assignment may also make the clause
	// hold, as in session.verify = False.
	Attribute string `json:"attribute,omitempty"`
}

// HasTest reports whether the clause says anything of a value.
func (c Clause) HasTest() bool { return c.tests() > 0 }

func (c Clause) tests() int { return count(len(c.From), len(c.Is), len(c.IsNot), len(c.Matches)) }

func (c Clause) subjects() int {
	return count(len(c.Call), len(c.Uses), len(c.Filter), len(c.Setting), len(c.Command), len(c.Route), len(c.Names), len(c.File), len(c.Release), len(c.Fact), len(c.Any), len(c.All), len(c.Not))
}

func count(lengths ...int) (given int) {
	for _, length := range lengths {
		given += min(length, 1)
	}
	return given
}

// Walk yields clauses and all those within them, a fact's rule included.
func Walk(clauses ...Clause) iter.Seq[Clause] {
	return func(yield func(Clause) bool) {
		for todo := clauses; len(todo) > 0; {
			c := todo[0]
			if !yield(c) {
				return
			}
			todo = slices.Concat(c.Any, c.All, c.Not, c.Rule, todo[1:])
		}
	}
}

// IsLeaf reports whether a front end checks the clause, and not the judge.
func (c Clause) IsLeaf() bool { return c.Fact == "" && len(c.Any)+len(c.All)+len(c.Not) == 0 }

// normalizeClauses gives each field one spelling, and hands Except down to the clauses within.
func normalizeClauses(clauses []Clause, except []string) {
	for i := range clauses {
		c := &clauses[i]
		c.From, c.Route, c.Fact = strings.ToLower(c.From), strings.ToLower(c.Route), strings.ToLower(c.Fact)
		trimAll(c.Call, c.Uses, c.Filter, c.Command, c.Names, c.Except, c.On, c.Is, c.IsNot)
		c.Except = union(c.Except, except)
		trimAll(c.File, c.Exports, c.In)
		normalizeClauses(c.With, nil)
		normalizeClauses(c.Any, c.Except)
		normalizeClauses(c.All, c.Except)
		normalizeClauses(c.Not, c.Except)
	}
}

// validateOn refuses a clause of a Condition on symbols.
func (c Clause) validateOn(symbols []string) error {
	if c.tests() != 1 {
		return fmt.Errorf(`it has %d of "from", "is" and "is_not"; give each clause exactly one`, c.tests())
	}
	for _, symbol := range c.On {
		if !slices.Contains(symbols, symbol) {
			return fmt.Errorf(`"on" names %.60q, which is not in "symbols"; spell it the same in both`, symbol)
		}
	}
	return c.validateTest()
}

func (c Clause) validateTest() error {
	if c.Attribute != "" && !isIdentifier(c.Attribute) {
		return fmt.Errorf("attribute %.60q is not an attribute name; give the bare name, such as verify", c.Attribute)
	}
	if !slices.Contains([]string{"", FromOutside, FromOutsideHost, FromOutsideObject}, c.From) {
		return fmt.Errorf(`unknown origin %.60q; "from" is %q, %q or %q`, c.From, FromOutside, FromOutsideHost, FromOutsideObject)
	}
	if _, err := regexp.Compile(c.Matches); err != nil {
		return fmt.Errorf(`"matches" is no regular expression (%w); write it in Go's syntax`, err)
	}
	for _, value := range slices.Concat(c.Is, c.IsNot, []string{cmp.Or(c.Default, "None")}) {
		if !isLiteral(value) && !IsDotted(value) {
			return fmt.Errorf(`%.60q is neither a literal nor a dotted name; write it like "False", "'text'" or "yaml.SafeLoader"`, value)
		}
	}
	return nil
}

// validatePreconditions refuses the clauses of a field that would match nothing, or dismiss by accident.
func validatePreconditions(field string, clauses []Clause) error {
	for i, outer := range clauses {
		for c := range Walk(outer) {
			if err := cmp.Or(c.validateSubject(), c.validateTest()); err != nil {
				return clauseError(field, i, err)
			}
		}
	}
	return nil
}

func (c Clause) validateSubject() error {
	for _, more := range c.With {
		if len(c.Call) == 0 || more.subjects() > 0 || more.tests() != 1 || more.Argument == "" {
			return errors.New(`"with" goes with "call", and each of its clauses is an "argument" and one test; remove the rest`)
		} else if err := more.validateTest(); err != nil {
			return err
		}
	}
	words := slices.Concat(c.Filter, c.Names, c.Exports)
	notWord := slices.IndexFunc(words, func(word string) bool { return !isIdentifier(word) })
	switch {
	case c.subjects() != 1:
		return fmt.Errorf(`it has %d of "call", "uses", "filter", "setting", "command", "route", "names", "file", "release", "fact", "any", "all" and "not"; give each clause exactly one`, c.subjects())
	case c.tests() > 1 || c.HasTest() && count(len(c.Call), len(c.Filter), len(c.Setting), len(c.File)*len(c.Matches)) == 0:
		return errors.New(`only "call", "filter" and "setting" take a test, and only one of "from", "is" and "is_not"; remove the rest`)
	case (c.Argument != "") != (len(c.Call) > 0 && c.HasTest()):
		return errors.New(`"argument" goes with "call" and a test; give all three, or "call" alone`)
	case c.Argument != "" && c.Argument != AnyPositional && c.Argument != KeywordNames && !IsWord(c.Argument, "_.$+,*-"):
		return fmt.Errorf(`argument %.60q is not a parameter; give its name, "*" for any positional argument or "**" for the keywords' names`, c.Argument)
	case len(c.File) == 0 && len(c.Exports)+len(c.Directive) > 0:
		return errors.New(`"exports" and "directive" go with "file"; add it, with "**" for any file`)
	case len(c.In) > 0 && count(len(c.Call), len(c.Uses), len(c.Setting)) == 0:
		return errors.New(`"in" goes with "call", "uses" or "setting"; for a file alone, use "file"`)
	case len(c.On) > 0:
		return errors.New(`"on" belongs in "condition"; list the symbols under "call"`)
	case notWord >= 0:
		return fmt.Errorf("%.60q is not an identifier; give one bare name, with no dots or brackets", words[notWord])
	case !slices.Contains([]string{"", RouteHTTP, RouteWebSocket, RouteRPC}, c.Route):
		return fmt.Errorf("unknown route %.60q; write %q, %q or %q", c.Route, RouteHTTP, RouteWebSocket, RouteRPC)
	case c.Fact != "" && !IsWord(c.Fact, "-"):
		return fmt.Errorf("fact %.60q is not a name; use letters, digits and hyphens, as in lenient-proxy", c.Fact)
	case (c.Fact != "") != (c.Ask != ""):
		return fmt.Errorf(`%.60q is no built-in fact; give "fact" and its question as "ask"`, c.Fact)
	}
	return nil
}

var scriptConstants = []string{"true", "false", "null", "undefined", "function", "object"}
