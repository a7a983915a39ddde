package summary

import (
	"regexp"
	"slices"

	js "github.com/ije/esbuild-internal/js_ast"
)

var (
	developmentFlag = regexp.MustCompile(`(?i)^_*(is_?)?(dev|development|debug|test|testing)_?(mode|env)?_*$`)
	productionFlag  = regexp.MustCompile(`(?i)^_*(is_?)?prod(uction)?_?(mode|env)?_*$`)
)

// modeTested returns 1 for a condition that by custom holds only in development, -1 for one that always holds there, and else 0.
func (b *builder) modeTested(condition js.Expr) int {
	switch e := bare(condition).(type) {
	case *js.EUnary:
		if e.Op == js.UnOpNot {
			return -b.modeTested(e.Value)
		}
	case *js.EBinary:
		sign := map[js.OpCode]int{js.BinOpStrictEq: 1, js.BinOpLooseEq: 1, js.BinOpStrictNe: -1, js.BinOpLooseNe: -1}[e.Op]
		for _, side := range []js.Expr{e.Left, e.Right} {
			switch text, _ := stringValue(side); {
			case slices.Contains([]string{"development", "dev", "test"}, text):
				return sign
			case text == "production":
				return -sign
			case e.Op == js.BinOpLogicalAnd && b.modeTested(side) > 0:
				return 1
			}
		}
	default:
		if name := b.nameOf(condition); developmentFlag.MatchString(name) {
			return 1
		} else if productionFlag.MatchString(name) {
			return -1
		}
	}
	return 0
}

// branch reads code that runs only if a test of the mode has come out a certain way.
func (b *builder) branch(inDevelopment bool, read func()) {
	outer := b.inDevelopment
	b.inDevelopment = outer || inDevelopment
	read()
	b.inDevelopment = outer
}
