package taint

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A piece of an address is a value, or else fixed text.
type piece struct {
	value ssa.Value
	text  string
}

func pieceOf(v ssa.Value) piece {
	if box, ok := v.(*ssa.MakeInterface); ok {
		v = box.X
	}
	if text, ok := Text(v); ok {
		return piece{text: text}
	}
	return piece{value: v}
}

func summands(v ssa.Value) []piece {
	if sum, ok := v.(*ssa.BinOp); ok && sum.Op == token.ADD {
		return append(summands(sum.X), summands(sum.Y)...)
	}
	return []piece{pieceOf(v)}
}

// formatted returns the pieces of a call of Sprintf, or nil if its format is not plain.
func formatted(operands []ssa.Value) (pieces []piece) {
	format, ok := Text(operands[0])
	parts := strings.Split(format, "%")
	if !ok || len(parts) != len(operands) {
		return nil
	}
	pieces = []piece{{text: parts[0]}}
	for i, part := range parts[1:] {
		if part == "" || !strings.Contains("svd", part[:1]) {
			return nil
		}
		pieces = append(pieces, pieceOf(operands[i+1]), piece{text: part[1:]})
	}
	return pieces
}

// visitAddress follows the pieces that come before the end of an address's host. Only the
// one that starts the host can show that it is an attacker's: any other may be a path.
func (t *trace) visitAddress(it item, pieces []piece) {
	const hole = "\x00"
	var values []ssa.Value
	var outline strings.Builder
	for _, p := range pieces {
		if outline.WriteString(strings.ReplaceAll(p.text, hole, " ")); p.value != nil {
			outline.WriteString(hole)
			values = append(values, p.value)
		}
	}
	text, start := outline.String(), 0
	if at := strings.IndexAny(text, "/?#"); at > 0 && strings.HasPrefix(text[at-1:], "://") {
		start = at + len("//")
	}
	if end := strings.IndexAny(text[start:], "/?#"); end > 0 {
		text = text[:start+end]
	}
	for at, c := range []byte(text) {
		if c != hole[0] {
			continue
		}
		if at == start {
			t.follow(it, values[0])
		} else {
			t.follow(it.atMost(Unknown).asData(), values[0])
		}
		values = values[1:]
	}
}

// visitHostCall follows the host of a call's result, and reports whether it knows how.
func (t *trace) visitHostCall(it item, call *ssa.Call) bool {
	called, operands := t.called(call), Spread(call.Common())
	if called == nil || called.Pkg() == nil || len(operands) == 0 {
		return false
	}
	switch name := nameOf(called); {
	case slices.Contains(hostKeepers, name):
		t.follow(it, operands[0])
	case strings.HasPrefix(name, "net/http.NewRequest"):
		t.follow(it, addressIn(call, called))
	case name == "fmt.Sprintf" && formatted(operands) != nil:
		t.visitAddress(it, formatted(operands))
	default:
		return false
	}
	return true
}

// addressIn returns the argument that says where a call goes, or nil.
func addressIn(site ssa.CallInstruction, called *types.Func) ssa.Value {
	params, operands := slices.Collect(called.Signature().Params().Variables()), Operands(site.Common())
	at := slices.IndexFunc(params, func(param *types.Var) bool { return slices.Contains(addresses, param.Name()) })
	if len(params) == 1 {
		at = 0
	}
	if at < 0 {
		return nil
	}
	return operands[len(operands)-len(params)+at]
}
