package investigate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/triage/codebase"
)

// A line is one of a file that may be read. Its methods go by the look of the code, in any language.
type line struct {
	file   *codebase.File
	number int
}

func (l line) String() string { return fmt.Sprintf("%s:%d", l.file.Path, l.number) }

func (l line) text() string { return l.file.Line(l.number) }

func (l line) isImport() bool { return l.file.IsImport(l.number) }

func (l line) statement() string {
	text, _ := l.file.Statement(l.number)
	return text
}

// covers reports whether another line is a part of the statement that starts here.
func (l line) covers(other line) bool {
	_, last := l.file.Statement(l.number)
	return l.file.Path == other.file.Path && l.number <= other.number && other.number <= last
}

// words returns the identifiers that can tie the line to another.
func (l line) words() []string {
	if !l.file.IsSource() {
		return telling(codebase.Identifiers(l.text()))
	}
	return telling(codebase.Identifiers(l.statement()))
}

var (
	attackerInput = regexp.MustCompile(`\b(?:request|req|r)\.(?:args|form|values|json|get_json|data|files|cookies|headers|body|query\w*|params|GET|POST|FILES|META|URL|Body|Header|\w*FormValue)\b` +
		`|\b(?:sys\.argv|sys\.stdin|os\.Args|process\.argv)\b`)
	checksOrConverts = regexp.MustCompile(`\b(?:if|elif|unless|assert|switch|match)\b|\b(?:int|float|bool|UUID|Atoi|ParseInt|parseInt|Number)\(`)
	logs             = regexp.MustCompile(`(?i)^(?:print\w*!?|puts|(?:\w+\.)*(?:log\w*|console|fmt)\.(?:print\w*|log|debug|info|warn\w*|error))\([^(]*\);?$`)
	routeDecorator   = regexp.MustCompile(`^@[\w.]+\.(?:route|get|post|put|patch|delete)\(`)
	typedParameter   = regexp.MustCompile(`<(?:int|float|uuid):|:\s*(?:int|float|bool|UUID)\b`)
)

// canRuleOut reports whether a line could be why an attack fails. An import cannot, nor can
// a line that only takes an attacker's data in, or logs it.
func (l line) canRuleOut() bool {
	text := l.statement()
	_, declares := l.file.Declares(l.number)
	switch {
	case l.isImport() || logs.MatchString(text):
		return false
	case routeDecorator.MatchString(text), declares && l.file.Own && strings.ContainsAny(text[len(text)-1:], ":{"):
		return typedParameter.MatchString(l.text())
	}
	return !attackerInput.MatchString(text) || checksOrConverts.MatchString(text)
}

// arguments returns those of the statement's call of a function, or else of its first call,
// and whether it has a call.
func (l line) arguments(function string) (arguments []string, isCall bool) {
	text := l.statement()
	open := strings.Index(text, function+"(") + len(function)
	if open < len(function) {
		open = strings.IndexByte(text, '(')
	}
	if open < 0 {
		return nil, false
	}
	depth, start := 0, open+1
	for i := open; i < len(text); i++ {
		if strings.IndexByte("([{", text[i]) >= 0 {
			depth++
		} else if strings.IndexByte(")]}", text[i]) >= 0 {
			depth--
		}
		if depth == 0 || depth == 1 && text[i] == ',' {
			arguments, start = append(arguments, strings.TrimSpace(text[start:i])), i+1
		}
		if depth == 0 {
			return slices.DeleteFunc(arguments, func(a string) bool { return a == "" }), true
		}
	}
	return append(arguments, text[start:]), true
}

var (
	keyword       = regexp.MustCompile(`(\w+)\s*[=:]\s*`)
	operatorValue = regexp.MustCompile(`\b(?:os\.environ(?:\.get)?|os\.[gG]etenv|process\.env\.\w+|settings\.[A-Z_0-9]+)\b|\b[rbuRBF]{1,2}""|\b\d\w*`)
	// constantOption has an option's name, and a value that is a literal or a dependency's constant.
	constantOption = regexp.MustCompile(`(\w+)\s*[=:]\s*(?:""|\[[", ]*\]|\d+|[Tt]rue|[Ff]alse|None|null|nil|(?:\w+\.)+[A-Z]\w*|[A-Z][a-z]\w*)\s*(?:[,}]|$)`)
)

// variablesIn returns the names in some arguments whose values are written elsewhere. The
// operator's settings and environment are none.
func variablesIn(arguments []string) []string {
	text := operatorValue.ReplaceAllString(strings.Join(arguments, ","), "")
	return telling(codebase.Identifiers(keyword.ReplaceAllString(text, "")))
}

// setsOption reports whether one of some arguments gives a fixed value to an option that is written of in the flaw.
func setsOption(arguments []string, flaw terms) bool {
	return slices.ContainsFunc(arguments, func(argument string) bool {
		return slices.ContainsFunc(constantOption.FindAllStringSubmatch(argument, -1), func(match []string) bool { return flaw.mentions(match[1]) })
	})
}
