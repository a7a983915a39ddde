package apichange

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// A signature is a function's parameters, without self.
type signature []*syntax.Node

// transparent decorators leave a function's parameters as they are written.
var transparent = []string{"staticmethod", "classmethod"}

// signatureOf returns false where a call's parameters cannot be told. A class
// is called as its __init__ is.
func (r *release) signatureOf(d definition, isMethod bool) (signature, bool) {
	if d.scope != nil && d.scope != d.scope.module {
		d, _ = r.member(d.scope, "__init__", 0)
		isMethod = true
	}
	if d.function == nil {
		return nil, false
	}
	for _, decorator := range d.function.Kids[0].Kids {
		if !slices.Contains(transparent, dotted(decorator)) {
			return nil, false
		}
		isMethod = isMethod && dotted(decorator) != "staticmethod"
	}
	params := d.function.Kids[1].Kids
	if isMethod && len(params) > 0 && params[0].Kind == syntax.Param {
		params = params[1:]
	}
	return params, true
}

func (s signature) has(kind syntax.Kind) bool {
	return slices.ContainsFunc(s, func(p *syntax.Node) bool { return p.Kind == kind })
}

func (s signature) index(name string) int {
	return slices.IndexFunc(s, func(p *syntax.Node) bool { return p.Text == name && isNamed(p) })
}

func isNamed(p *syntax.Node) bool { return p.Kind == syntax.Param || p.Kind == syntax.KwOnly }

// bind returns the names of the parameters that a call's positional arguments go
// to, and whether Python would accept the call.
func (s signature) bind(call *syntax.Node) (positional []string, ok bool) {
	given, spread := map[string]bool{}, false
	for _, argument := range call.Kids[1:] {
		switch at := len(positional); {
		case argument.Kind == syntax.Starred, argument.Kind == syntax.Keyword && argument.Text == "":
			spread = true
		case argument.Kind == syntax.Keyword:
			if given[argument.Text] || s.index(argument.Text) < 0 && !s.has(syntax.KwArgs) {
				return nil, false
			}
			given[argument.Text] = true
		case at < len(s) && s[at].Kind == syntax.Param:
			positional, given[s[at].Text] = append(positional, s[at].Text), true
		case !s.has(syntax.VarArgs):
			return nil, false
		}
	}
	return positional, spread || !slices.ContainsFunc(s, func(p *syntax.Node) bool { return isNamed(p) && p.Kids[1] == nil && !given[p.Text] })
}

// upsets reports whether a call that fits s fails with next, or has an argument
// go to another parameter. A parameter that was only renamed is the same one.
func (s signature) upsets(next signature, call *syntax.Node) bool {
	before, fitted := s.bind(call)
	after, fits := next.bind(call)
	for i := range min(len(before), len(after)) {
		fits = fits && (before[i] == after[i] || next.index(before[i]) < 0 && s.index(after[i]) < 0)
	}
	return fitted && !fits
}

func (s signature) String() string {
	var params []string
	for i, p := range s {
		text := map[syntax.Kind]string{syntax.VarArgs: "*", syntax.KwArgs: "**"}[p.Kind] + p.Text
		if p.Kind == syntax.KwOnly && (i == 0 || s[i-1].Kind == syntax.Param) {
			text = "*, " + text
		}
		if isNamed(p) && p.Kids[1] != nil {
			text += "=…"
		}
		params = append(params, text)
	}
	return "(" + strings.Join(params, ", ") + ")"
}
