package deploy

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	leadingTabs   = regexp.MustCompile(`(?m)^\t+`)
	templateValue = regexp.MustCompile(`\$?\{\{.*?\}\}|<%=.*?%>`)
	// templateLogic matches a line that only steers a template.
	templateLogic = regexp.MustCompile(`(?m)^[ \t]*(\{\{.*\}\}|\{%.*%\}|<%.*%>)[ \t]*$`)
)

// withoutTemplates puts a variable of unknown value in the place of each of a
// template's expressions. Line numbers are kept.
func withoutTemplates(text string) string {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") && !strings.Contains(text, "<%") {
		return text
	}
	return templateValue.ReplaceAllLiteralString(templateLogic.ReplaceAllString(text, ""), "${_}")
}

// alternatives returns how many earlier values the variables in a node may have, at most.
func (sh *shell) alternatives(node syntax.Node) (n int) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil {
			n = max(n, len(sh.earlier[param.Param.Value]))
		}
		return true
	})
	return n
}

func (sh *shell) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	text, _ := expand.Literal(sh.config(0, word), word) // what fails holds no known text
	return text
}

const maxArguments = 2000

// fields expands words, with each variable at its choice-th value from the last.
func (sh *shell) fields(words []*syntax.Word, choice int) (fields []string) {
	for _, word := range words {
		isArray := len(word.Parts) == 1 && isWholeArray(word.Parts[0])
		for field, err := range expand.FieldsSeq(sh.config(choice, word), word) {
			if err != nil || len(fields) >= maxArguments {
				break
			}
			if isArray {
				fields = append(fields, strings.Fields(field)...)
			} else {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// isWholeArray reports whether a part is "${name[@]}". Arrays are kept as one string.
func isWholeArray(part syntax.WordPart) bool {
	if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
		part = quoted.Parts[0]
	}
	param, ok := part.(*syntax.ParamExp)
	return ok && param.Index != nil
}

func (sh *shell) config(choice int, word *syntax.Word) *expand.Config {
	vars := variables{scope: sh.scope, choice: choice}
	syntax.Walk(word, func(node syntax.Node) bool {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil && param.Exp != nil && slices.Contains(withDefault, param.Exp.Op) {
			vars.defaulted = append(vars.defaulted, param.Param.Value)
		}
		return true
	})
	return &expand.Config{
		Env: vars,
		CmdSubst: func(w io.Writer, subst *syntax.CmdSubst) error {
			_, err := io.WriteString(w, sh.substitute(subst))
			return err
		},
		ProcSubst: func(subst *syntax.ProcSubst) (string, error) {
			sh.walk(subst)
			return unknownValue, nil
		},
	}
}

var withDefault = []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull}

// unknownValue stands for text that only a run would show.
const unknownValue = "${}"

// substitute reads the commands in "$(...)", and returns what they print.
func (sh *shell) substitute(subst *syntax.CmdSubst) string {
	outer := sh.scope
	defer func() { sh.scope = outer }()
	printed := unknownValue
	for _, stmt := range subst.Stmts {
		if out := sh.statement(stmt, input{}); out.text != "" {
			printed = out.text
		} else if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 1 {
			if program := call.Args[0].Lit(); program == "which" || program == "command" {
				printed = call.Args[len(call.Args)-1].Lit()
			}
		}
	}
	return printed
}

// variables is a scope as [expand] asks for it.
type variables struct {
	scope
	choice int
	// defaulted are the names that the word gives a default for. One that the
	// project does not set takes that default.
	defaulted []string
}

func (v variables) Get(name string) expand.Variable {
	value, known := v.env[name]
	if earlier := v.earlier[name]; v.choice > 0 && v.choice <= len(earlier) {
		value = earlier[v.choice-1]
	}
	position, err := strconv.Atoi(name)
	switch {
	case name == "IFS":
		return expand.Variable{}
	case (name == "@" || name == "*") && v.args != nil:
		return expand.Variable{Set: true, Kind: expand.Indexed, List: v.args}
	case err == nil && position > 0 && position <= len(v.args):
		value = v.args[position-1]
	case !known && slices.Contains(v.defaulted, name):
		return expand.Variable{}
	case !known:
		value = "${" + name + "}"
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (v variables) Each(func(string, expand.Variable) bool) {}

// Set lets "${NAME:=default}" expand. The value is not kept.
func (v variables) Set(string, expand.Variable) error { return nil }

// expand returns a value with its variables expanded and its quotes removed.
func (r *reader) expand(value string, s scope) string {
	sh := &shell{reader: r, scope: s, first: s.line}
	var parts []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(value)) {
		if err != nil {
			return value
		}
		parts = append(parts, sh.literal(word))
	}
	return strings.Join(parts, " ")
}
