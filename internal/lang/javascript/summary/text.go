package summary

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ije/esbuild-internal/helpers"
	js "github.com/ije/esbuild-internal/js_ast"
)

// numberText spells a number in decimal, with an exponent only if it is very large or very small.
func numberText(n float64) string {
	switch size := math.Abs(n); {
	case math.IsInf(n, 0):
		return strings.TrimPrefix(strconv.FormatFloat(n, 'g', -1, 64), "+") + "inity"
	case size == 0:
		return "0"
	case size >= 1e21 || size < 1e-6:
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func (b *builder) template(e *js.ETemplate) Reg {
	call, start := Op{Kind: Call, Y: Unknown, Call: &Arguments{Regs: []Reg{Unknown}}}, b.place
	if isMember(e.TagOrNil) {
		from, key := b.member(e.TagOrNil)
		call.Kind, call.X, call.Name = Method, from, key.name
	} else {
		call.X = b.expr(e.TagOrNil)
	}
	// A tagged template has only raw text, and any other only cooked.
	b.moveTo(e.HeadLoc)
	parts := []Reg{b.text(e.HeadRaw + helpers.UTF16ToString(e.HeadCooked))}
	for _, part := range e.Parts {
		value := b.expr(part.Value)
		b.moveTo(part.TailLoc)
		parts = append(parts, value, b.text(part.TailRaw+helpers.UTF16ToString(part.TailCooked)))
		call.Call.Regs = append(call.Call.Regs, value)
	}
	if b.place = start; e.TagOrNil.Data != nil {
		call.Call.Regs[0] = b.constant("''", Unknown)
		return b.result(call)
	}
	if b.addAffix(e); len(parts) == 1 {
		return parts[0]
	}
	return b.concat(parts...)
}

func (b *builder) concatenation(e *js.EBinary) Reg {
	var parts []Reg
	for _, operand := range operands(e) {
		parts = append(parts, b.expr(operand))
	}
	b.addAffix(e)
	return b.concat(parts...)
}

// operands flattens a + b + c, which can be too long to recurse into.
func operands(sum *js.EBinary) []js.Expr {
	var all []js.Expr
	for {
		all = append(all, sum.Right)
		left, ok := sum.Left.Data.(*js.EBinary)
		if !ok || left.Op != js.BinOpAdd {
			all = append(all, sum.Left)
			slices.Reverse(all)
			return all
		}
		sum = left
	}
}

func (b *builder) addAffix(e js.E) {
	if p := b.pattern(js.Expr{Data: e}); p.Exact {
		b.mention(p.Prefix)
	} else if p.Prefix != "" || p.Suffix != "" {
		b.current().Affixes = append(b.current().Affixes, p)
	}
}

// pattern returns what is known of a string. The file's own folder reads as ".".
func (b *builder) pattern(expression js.Expr) Pattern {
	switch e := bare(expression).(type) {
	case *js.EString:
		return exactly(helpers.UTF16ToString(e.Value))
	case *js.EIdentifier, *js.EImportIdentifier:
		if b.nameOf(expression) == "__dirname" {
			return exactly(".")
		}
	case *js.EBinary:
		if e.Op == js.BinOpAdd {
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
	case *js.ETemplate:
		if e.TagOrNil.Data == nil {
			p := exactly(helpers.UTF16ToString(e.HeadCooked))
			for _, part := range e.Parts {
				p = p.then(b.pattern(part.Value)).then(exactly(helpers.UTF16ToString(part.TailCooked)))
			}
			return p
		}
	case *js.ECall:
		return b.pathPattern(e)
	}
	return Pattern{}
}

// pathPattern reads path.join(__dirname, ...).
func (b *builder) pathPattern(call *js.ECall) Pattern {
	name, list := b.nameOf(call.Target), call.Args
	if name != "join" && name != "resolve" || len(list) == 0 || b.nameOf(list[0]) != "__dirname" {
		return Pattern{}
	}
	p := exactly(".")
	for _, argument := range list[1:] {
		p = p.then(exactly("/")).then(b.pattern(argument))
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
