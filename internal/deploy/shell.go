package deploy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A shell reads one script from top to bottom, through every branch, and keeps
// track of its variables and its folder.
type shell struct {
	*reader
	scope
	// first is the line of the file at which the script starts.
	first int
	// branches counts the conditions, loops and functions around the place being read.
	branches int
}

// runScript reads one of the project's shell scripts, and returns the scope at its end.
func (r *reader) runScript(file string, from scope, args []string) scope {
	s := from.inside(file)
	if s.args = args; !r.enter(file, s, args) {
		return from
	}
	text, ok := r.text(file)
	if !ok {
		return from
	}
	if slices.Contains([]string{".bat", ".cmd", ".ps1"}, strings.ToLower(path.Ext(file))) {
		text = strings.NewReplacer("^\n", "\\\n", "`\n", "\\\n", `\`, "/", "%~dp0", "./").Replace(text)
	}
	return r.runShell(text, s)
}

// runShell reads shell code that starts at the scope's line, and returns the scope at its end.
func (r *reader) runShell(code string, s scope) scope {
	sh := &shell{reader: r, scope: s, first: s.line}
	if sh.depth++; sh.depth > maxDepth || sh.read(withoutTemplates(code)) {
		return sh.scope
	}
	// It is in another dialect, or has a template's logic in it.
	for line := range strings.Lines(withoutTemplates(code)) {
		if !sh.read(line) {
			words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n\"'(){}[],;&|", r) })
			r.run(words, input{}, sh.at(sh.first))
		}
		sh.first++
	}
	return sh.scope
}

func (sh *shell) read(code string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if err == nil {
		sh.walk(file)
	}
	return err == nil
}

func (sh *shell) lineOf(node syntax.Node) int { return sh.first + int(node.Pos().Line()) - 1 }

func (sh *shell) walk(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok {
			sh.statement(stmt, input{})
			return false
		}
		return true
	})
}

// An input is the text that a command reads or prints, and the line at which it starts.
type input struct {
	text string
	line int
}

// statement reads one statement, and returns what it is known to print.
func (sh *shell) statement(stmt *syntax.Stmt, in input) (out input) {
	var written string
	for _, redirect := range stmt.Redirs {
		switch {
		case redirect.Hdoc != nil:
			in = sh.document(redirect)
		case redirect.Op == syntax.WordHdoc:
			in = input{sh.literal(redirect.Word), sh.lineOf(redirect)}
		case redirect.Op == syntax.RdrIn:
			// "python < job.py" runs the file, as "python job.py" does.
			sh.list([]string{"<", sh.literal(redirect.Word)}, input{}, sh.at(sh.lineOf(redirect)))
		case redirect.N == nil && (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut):
			written = sh.literal(redirect.Word)
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		out = sh.call(cmd, in)
	case *syntax.DeclClause:
		sh.assign(&sh.scope, cmd.Args)
	case *syntax.BinaryCmd:
		if out = sh.statement(cmd.X, in); cmd.Op != syntax.Pipe && cmd.Op != syntax.PipeAll {
			out = input{}
		}
		sh.branches++
		out = sh.statement(cmd.Y, out)
		sh.branches--
	case *syntax.Subshell:
		outer := sh.scope
		sh.walk(cmd)
		sh.scope = outer
	default:
		sh.branches++
		if loop, ok := cmd.(*syntax.ForClause); ok {
			if words, ok := loop.Loop.(*syntax.WordIter); ok {
				for i, item := range sh.fields(words.Items, 0) {
					sh.set(words.Name.Value, item, i == 0)
				}
			}
		}
		sh.walk(cmd)
		sh.branches--
	}
	if written != "" && out.text != "" {
		sh.write(written, out, sh.scope)
	}
	return out
}

func (sh *shell) document(redirect *syntax.Redirect) input {
	in := input{text: redirect.Hdoc.Lit(), line: sh.lineOf(redirect.Hdoc)}
	if in.text == "" {
		in.text, _ = expand.Document(sh.config(0, redirect.Hdoc), redirect.Hdoc) // what fails holds no known text
	}
	if redirect.Op == syntax.DashHdoc {
		in.text = leadingTabs.ReplaceAllString(in.text, "")
	}
	return in
}

func (sh *shell) assign(s *scope, assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name == nil || a.Naked {
			continue
		}
		value := sh.literal(a.Value)
		if a.Array != nil {
			for _, element := range a.Array.Elems {
				value += " " + sh.literal(element.Value)
			}
		}
		if a.Append {
			value = s.env[a.Name.Value] + value
		}
		s.set(a.Name.Value, value, sh.branches == 0)
	}
}

func (sh *shell) call(call *syntax.CallExpr, in input) (out input) {
	if len(call.Args) == 0 {
		sh.assign(&sh.scope, call.Assigns)
		return input{}
	}
	here := sh.at(sh.lineOf(call))
	sh.assign(&here, call.Assigns)
	for choice := range 1 + sh.alternatives(call) {
		args := sh.fields(call.Args, choice)
		if len(args) == 0 {
			continue
		}
		switch rest := withoutOptions(args[1:]); args[0] {
		case "cd", "pushd":
			if len(rest) > 0 && choice == 0 {
				sh.chdir(&sh.scope, rest[0])
			}
		case "source", ".":
			for _, file := range sh.Resolve(here.place(), strings.Join(rest[:min(1, len(rest))], "")) {
				end := sh.runScript(file, here, nil)
				sh.env, sh.earlier = end.env, end.earlier
			}
		case "echo", "printf":
			out = input{strings.ReplaceAll(strings.Join(rest, " "), `\n`, "\n") + "\n", here.line}
		case "set", "[", "true", "false", ":", "exit", "return", "shift", "popd", "unset":
		default:
			if len(rest) == 0 && args[0] == "cat" {
				out = in
			} else if len(rest) > 0 && args[0] == "tee" && in.text != "" {
				sh.write(rest[0], in, here)
			}
			sh.run(args, in, here)
		}
	}
	return out
}
