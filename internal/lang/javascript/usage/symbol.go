package usage

import (
	"regexp"
	"strconv"
	"strings"

	"salve/internal/notes"
)

// The steps of an access path that are no property's name.
const (
	// result leads to what a call returns, or "new" makes.
	result = "()"
	// anywhere leads to whatever comes from a package: its exports, their parts and results, and what it calls back with.
	anywhere = "#"
	// anyName is the name of a computed property.
	anyName = "*"
)

var symbolForm = regexp.MustCompile(`^(node:)?(@[\w.-]+/)?[\w$-]+([./][\w$@-]+|\(\))*(#[\w$]+(\.[\w$]+|\(\))*)?$`)

// IsSymbol reports whether a text is written as a clause's symbol is.
func IsSymbol(text string) bool { return symbolForm.MatchString(text) }

// stepsOf splits what follows a package's name in a symbol. A path's segments count as
// properties, as lodash/merge is lodash.merge.
func stepsOf(rest string) []string {
	spaced := strings.NewReplacer(result, "."+result+".", anywhere, "."+anywhere+".").Replace(rest)
	return strings.FieldsFunc(spaced, func(r rune) bool { return r == '.' || r == '/' })
}

// A place is an argument of a call, or an option in it.
type place struct {
	// index counts from 0. If andRest is set, all the arguments after it count too.
	index   int
	andRest bool
	options []string
}

// IsArgument reports whether a text is written as a clause's argument is.
func IsArgument(text string) bool { return len(placesOf(text)) > 0 }

// placesOf reads a text such as "1.match,4" or "2+". It returns nil for any other.
func placesOf(text string) (places []place) {
	for item := range strings.SplitSeq(text, ",") {
		parts := strings.Split(strings.TrimSpace(item), ".")
		if parts[0] == notes.AnyPositional {
			parts[0] = "1+"
		}
		digits, andRest := strings.CutSuffix(parts[0], "+")
		position, err := strconv.Atoi(digits)
		if err != nil || position < 1 || strings.Contains(item+".", "..") {
			return nil
		}
		places = append(places, place{position - 1, andRest, parts[1:]})
	}
	return places
}
