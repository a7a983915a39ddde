package summary

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// unquote returns a string literal's value. Other text is returned as it is.
func unquote(literal []byte) string {
	if len(literal) < 2 || literal[0] != '"' && literal[0] != '\'' {
		return string(literal)
	}
	return unescape(string(literal[1 : len(literal)-1]))
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil { // an escape that stands for itself
			text = text[1:]
			continue
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}

// templateText strips the marks around a piece of a template.
func templateText(piece []byte) string {
	return unescape(strings.TrimSuffix(strings.TrimSuffix(string(piece[1:]), "${"), "`"))
}

func (b *builder) template(e *js.TemplateExpr) Reg {
	call := Op{Kind: Call, Y: Unknown, Call: &Arguments{Regs: []Reg{Unknown}}}
	if isMember(e.Tag) {
		call.Kind = Method
		call.X, call.Name = b.member(e.Tag)
	} else {
		call.X = b.expr(e.Tag)
	}
	var parts []Reg
	for _, part := range e.List {
		b.where.pass(part.Value)
		parts = append(parts, b.text(templateText(part.Value)), b.expr(part.Expr))
		call.Call.Regs = append(call.Call.Regs, parts[len(parts)-1])
	}
	b.where.pass(e.Tail)
	parts = append(parts, b.text(templateText(e.Tail)))
	if e.Tag != nil {
		call.Call.Regs[0] = b.constant("''", Unknown)
		return b.result(call)
	}
	if b.addAffix(e); len(parts) == 1 {
		return parts[0]
	}
	return b.concat(parts...)
}

func (b *builder) concatenation(e *js.BinaryExpr) Reg {
	var parts []Reg
	for _, operand := range operands(e) {
		parts = append(parts, b.expr(operand))
	}
	b.addAffix(e)
	return b.concat(parts...)
}

// operands flattens a + b + c, which can be too long to recurse into.
func operands(e js.IExpr) []js.IExpr {
	var all []js.IExpr
	for {
		sum, ok := e.(*js.BinaryExpr)
		if !ok || sum.Op != js.AddToken {
			all = append(all, e)
			slices.Reverse(all)
			return all
		}
		all, e = append(all, sum.Y), sum.X
	}
}

func (b *builder) addAffix(e js.IExpr) {
	if p := b.pattern(e); p.Exact {
		b.mention(p.Prefix)
	} else if p.Prefix != "" || p.Suffix != "" {
		b.current().Affixes = append(b.current().Affixes, p)
	}
}

// pattern returns what is known of a string. The file's own folder reads as ".".
func (b *builder) pattern(expression js.IExpr) Pattern {
	switch e := expression.(type) {
	case *js.LiteralExpr:
		if e.TokenType == js.StringToken {
			return exactly(unquote(e.Data))
		}
	case *js.GroupExpr:
		return b.pattern(e.X)
	case *js.Var:
		if string(e.Name()) == "__dirname" {
			return exactly(".")
		}
	case *js.BinaryExpr:
		if e.Op == js.AddToken {
			// Known parts are joined once. Joined one by one, a long sum would take its length squared.
			p, known := exactly(""), []string(nil)
			for _, operand := range operands(e) {
				if part := b.pattern(operand); part.Exact {
					known = append(known, part.Prefix)
				} else {
					p, known = p.then(exactly(strings.Join(known, ""))).then(part), nil
				}
			}
			return p.then(exactly(strings.Join(known, "")))
		}
	case *js.TemplateExpr:
		if e.Tag == nil {
			p := exactly("")
			for _, part := range e.List {
				p = p.then(exactly(templateText(part.Value))).then(b.pattern(part.Expr))
			}
			return p.then(exactly(templateText(e.Tail)))
		}
	case *js.CallExpr:
		return b.pathPattern(e)
	}
	return Pattern{}
}

// pathPattern reads path.join(__dirname, ...).
func (b *builder) pathPattern(call *js.CallExpr) Pattern {
	name, list := nameOf(call.X), call.Args.List
	if name != "join" && name != "resolve" || len(list) == 0 || nameOf(list[0].Value) != "__dirname" {
		return Pattern{}
	}
	p := exactly(".")
	for _, argument := range list[1:] {
		p = p.then(exactly("/")).then(b.pattern(argument.Value))
	}
	if p.Exact {
		return exactly("./" + path.Clean(p.Prefix))
	}
	if name == "resolve" && p.Prefix == "./" { // an absolute argument leads anywhere
		return Pattern{}
	}
	return p
}

// maxPattern keeps a long sum from taking quadratic time.
const maxPattern = 512

// then returns the pattern of two strings joined.
func (p Pattern) then(next Pattern) Pattern {
	switch {
	case len(p.Prefix)+len(p.Suffix) > maxPattern:
		return Pattern{}
	case p.Exact:
		next.Prefix = p.Prefix + next.Prefix
		return next
	case next.Exact:
		return Pattern{Prefix: p.Prefix, Suffix: p.Suffix + next.Prefix}
	}
	return Pattern{Prefix: p.Prefix, Suffix: next.Suffix}
}
