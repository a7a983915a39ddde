package usage

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// A piece of a text is a constant, or else a step.
type piece struct {
	text string
	at   int32
}

const (
	// noStep marks a piece that is a constant.
	noStep = -1
	// hole stands in a text for what is no constant.
	hole      = "\x00"
	maxPieces = 64
)

var (
	// endsHost matches the start of an address whose host is complete, and of a path that has none. Two slashes would begin a host.
	endsHost = regexp.MustCompile(`^(?:(?:[^/?#]*:)?//[^/?#]+[/?#]|[^/?#]*[^/?#:][/?#]|/[^/\\\x00]|[?#]|file:/+[^/\x00])`)
	// opensHost matches a constant after which a text chooses the host, as ".evil.test" or "@evil.test" does.
	opensHost = regexp.MustCompile(`^(?:(?:[^/?#]*:)?//[^/?#\x00]*)?$`)
	verb      = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)
)

// followAddress follows the pieces of a text until one has ended its host. It reports whether the value is made of pieces.
func (t *trace) followAddress(l *lead) bool {
	pieces := t.piecesOf(l.body, l.at, 0)
	if len(pieces) == 1 && pieces[0].at == l.at || !l.fields.isEmpty() {
		return false
	}
	text := ""
	for _, p := range pieces {
		switch {
		case endsHost.MatchString(text):
			return true
		case p.at == noStep:
			text += p.text
			continue
		case opensHost.MatchString(text):
			t.add(l.to(p.at))
		default:
			t.add(l.to(p.at).atBest(possible))
		}
		found := t.run(t.sink, lead{value: value{l.body, p.at, l.caller}, goal: exactly}, true)
		if found.unknown == "" && len(found.constants) > 0 && !slices.ContainsFunc(slices.Concat(found.constants, found.doubtful), func(constant string) bool {
			known, _ := unquoted(constant)
			return !endsHost.MatchString(text + known)
		}) {
			return true
		}
		text += hole
	}
	return true
}

// piecesOf splits a text that is built by concatenation, by a format or by a builder. Any other value is its own one piece.
func (c *Checker) piecesOf(b *body, at int32, depth int) (pieces []piece) {
	op := b.ops[at]
	parts := op.Args
	switch name := op.Ref.Class + "." + op.Ref.Name; {
	case op.Kind == code.String:
		return []piece{{op.Text, noStep}}
	case depth > maxDepth:
		parts = nil
	case op.Kind == code.Concat, op.Kind.IsCall() && name == "java.lang.String.concat":
	case op.Kind.IsCall() && (name == "java.lang.String.format" || name == "java.lang.String.formatted") && len(parts) > 0 && b.ops[parts[0]].Kind == code.String:
		if pieces = b.formatted(op); pieces != nil {
			return pieces
		}
		parts = nil
	case op.Kind.IsCall() && name == "java.lang.String.replace" && len(parts) == 3 && b.ops[parts[0]].Kind == code.String && b.ops[parts[1]].Kind == code.String:
		before, _, _ := strings.Cut(b.ops[parts[0]].Text, b.ops[parts[1]].Text)
		return []piece{{before, noStep}, {at: parts[2]}}
	case op.Kind.IsCall() && (name == "java.lang.StringBuilder.toString" || name == "java.lang.StringBuffer.toString") && len(parts) == 1:
		parts = b.appended(parts[0])
	default:
		parts = nil
	}
	for _, part := range parts {
		if pieces = append(pieces, c.piecesOf(b, part, depth+1)...); len(pieces) > maxPieces {
			pieces = nil
			break
		}
	}
	if pieces == nil {
		return []piece{{at: at}}
	}
	return pieces
}

// formatted returns the pieces of a call of String.format with a constant pattern, or nil if it takes its arguments out of turn.
func (b *body) formatted(op code.Op) (pieces []piece) {
	pattern, args := b.ops[op.Args[0]].Text, op.Args[1:]
	if len(args) == 1 && (value{body: b, at: args[0]}).isFilledArray() && b.ops[args[0]].Kind == code.Derive {
		array := args[0]
		args = nil
		for _, at := range b.takers[array] {
			if store := b.ops[at]; store.Kind == code.Store {
				args = append(args, store.Args[1])
			}
		}
	}
	verbs := verb.FindAllString(pattern, -1)
	if len(verbs) != len(args) || strings.ContainsAny(strings.Join(verbs, ""), "$<n") || slices.Contains(verbs, "%%") {
		return nil
	}
	for i, text := range verb.Split(pattern, -1) {
		if pieces = append(pieces, piece{text, noStep}); i < len(args) {
			pieces = append(pieces, piece{at: args[i]})
		}
	}
	return pieces
}

// appended returns what a builder holds, in order, or nil if that is not known. If
// statements append to it, only its start is known, which is enough if that ends the host.
func (b *body) appended(at int32) (parts []int32) {
	isChain := true
	for steps := 0; b.ops[at].Ref.Name == "append" && len(b.ops[at].Args) == 2 && steps < len(b.ops); at, steps = b.ops[at].Args[0], steps+1 {
		parts, isChain = append(parts, b.ops[at].Args[1]), isChain && len(b.takers[at]) == 1
	}
	if b.ops[at].Kind != code.New {
		return nil
	}
	var start []int32
	for i, uses := 0, slices.Clone(b.takers[at]); i < len(uses); i++ {
		switch op := b.ops[uses[i]]; {
		case i > len(b.ops):
			return nil
		case op.Ref.Name == code.Constructor && op.Args[0] == at:
			start = slices.DeleteFunc(slices.Clone(op.Args[1:]), func(arg int32) bool { return b.ops[arg].Kind == code.Literal })
		case op.Ref.Name == "append":
			uses = append(uses, b.takers[uses[i]]...)
		case op.Ref.Name != "toString" && op.Ref.Name != "length":
			return nil
		}
	}
	if isChain && len(b.takers[at]) == 2 {
		slices.Reverse(parts)
		return append(start, parts...)
	} else if len(start) == 1 && b.ops[start[0]].Kind == code.String && endsHost.MatchString(b.ops[start[0]].Text) {
		return start
	}
	return nil
}

// These start the names of trusted methods.
var (
	// afterHost take what follows an address's host, and cutters can move a host's end.
	afterHost = strings.Fields("path query replacePath replaceQuery fragment port")
	cutters   = strings.Fields("sub split replace remove delete group matcher strip getPath getQuery getRaw getFragment reverse")
	// joiners put texts together, in an order that is not followed.
	joiners = strings.Fields("append insert concat format join replace buildAndExpand expand write print")
)

// followAddressOperand follows one of the Args of a trusted call whose result may be an address.
func (t *trace) followAddressOperand(next lead, op *code.Op, index int) {
	isAddress := strings.HasPrefix(op.Ref.Class, "java.net.UR") || strings.Contains(op.Ref.Class, "UriComponents")
	isReceiver, count := index == 0 && hasReceiver(op), len(op.Args)-1
	switch {
	case isAddress && !isReceiver && startsWith(op.Ref.Name, afterHost):
		return
	case isAddress && op.Ref.Name == code.Constructor && count > 2 && (count > 3 || op.Ref.Class == "java.net.URL" && t.takenAs(op, 1) == "Ljava/lang/String;"):
		// The parts are given one by one.
		if index != 2 && count < 7 || index != 3 && count == 7 {
			return
		}
	case isAddress && isReceiver && !strings.HasPrefix(op.Ref.Name, "get"):
	case startsWith(op.Ref.Name, cutters):
		if isReceiver {
			t.add(next)
		}
		next.goal, next.grade = anyPart, possible
	case !isReceiver && startsWith(op.Ref.Name, joiners), strings.HasSuffix(op.Ref.Class, "Encoder"):
		next.grade = possible
	}
	t.add(next)
}
