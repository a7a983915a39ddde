package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A constant is a string, a bool, an int64 for any whole number or character, or a float64.

const (
	// maxConstant is the length of the longest string that a class file holds.
	maxConstant = 1<<16 - 1
	// maxFolding bounds the chain of fields through which a constant is followed.
	maxFolding = 100
)

// value returns a field's constant, or nil.
func (f *field) value() any {
	tree, k := f.initializer, f.owner
	if tree == nil || k.folding >= maxFolding {
		return f.constant
	}
	f.initializer = nil
	if f.flags.Has(code.Final) && (f.typ.is(primitiveKind) || f.typ.isString()) && mayBeConstant(tree) {
		k.folding++
		defer func() { k.folding-- }()
		f.constant = convert(k.scratchBody(k.inside).expression(tree, f.typ).constant, f.typ)
	}
	return f.constant
}

// mayBeConstant reports whether an expression has the form of a constant. Compiling such a one declares nothing.
func mayBeConstant(tree syntax.Node) bool {
	switch tree := tree.(type) {
	case *syntax.Literal, *syntax.Name:
		return true
	case *syntax.Select:
		return mayBeConstant(tree.X)
	case *syntax.Unary:
		return mayBeConstant(tree.X)
	case *syntax.Cast:
		return mayBeConstant(tree.X)
	case *syntax.Conditional:
		return mayBeConstant(tree.Condition) && mayBeConstant(tree.Then) && mayBeConstant(tree.Else)
	case *syntax.Binary:
		return !slices.ContainsFunc(tree.Operands, func(operand syntax.Node) bool { return !mayBeConstant(operand) })
	}
	return false
}

func (b *body) literal(tree *syntax.Literal) value {
	switch tree.Kind {
	case syntax.String:
		return value{typ: b.str, constant: tree.Text}
	case syntax.Character:
		r, _ := utf8.DecodeRuneInString(tree.Text)
		return value{typ: charType, constant: int64(r)}
	case syntax.Boolean:
		return value{typ: booleanType, constant: tree.Text == "true"}
	case syntax.Null:
		return b.add(code.Op{Kind: code.Literal, Text: "null"}, nullType)
	}
	text := strings.ToLower(strings.ReplaceAll(tree.Text, "_", ""))
	if isHex := strings.HasPrefix(text, "0x"); isHex && strings.Contains(text, "p") || !isHex && strings.ContainsAny(text, ".efd") {
		t := doubleType
		if strings.HasSuffix(text, "f") {
			t = floatType
		}
		number, _ := strconv.ParseFloat(strings.TrimRight(text, "fd"), 64)
		return value{typ: t, constant: convert(number, t)}
	}
	t := intType
	if strings.HasSuffix(text, "l") {
		t = longType
	}
	number, _ := strconv.ParseUint(strings.TrimSuffix(text, "l"), 0, 64)
	return value{typ: t, constant: convert(int64(number), t)}
}

// readConstant reads a class file's constant, or gives nil.
func readConstant(text string, t *typ) any {
	switch {
	case t.isString():
		return text
	case t == booleanType:
		return text == "1" || text == "true"
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return convert(number, t)
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return convert(number, t)
	}
	return nil
}

// constantText spells a constant as the Text of an op. A character is its number.
func constantText(constant any, t *typ) string {
	switch constant := constant.(type) {
	case nil:
		return ""
	case string:
		return constant
	case float64:
		return strconv.FormatFloat(constant, 'g', -1, floatBits(t))
	}
	return fmt.Sprint(constant)
}

func floatBits(t *typ) int {
	if t == floatType {
		return 32
	}
	return 64
}

// printed spells a constant as Java's concatenation does.
func printed(v value) string {
	if number, isWhole := v.constant.(int64); isWhole && v.typ == charType {
		return string(rune(number))
	}
	number, isFloat := v.constant.(float64)
	if !isFloat {
		return constantText(v.constant, v.typ)
	}
	if math.IsInf(number, 0) || math.IsNaN(number) {
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(number))
	}
	format := byte('f')
	if size := math.Abs(number); size != 0 && (size < 1e-3 || size >= 1e7) {
		format = 'E'
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(number, format, -1, floatBits(v.typ)), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if power, err := strconv.Atoi(exponent); err == nil {
		digits += "E" + strconv.Itoa(power)
	}
	return digits
}

// convert returns a constant as one of another type, or nil if it is none there.
func convert(constant any, t *typ) any {
	switch constant := constant.(type) {
	case string:
		if t.isString() {
			return constant
		}
	case bool:
		if t == booleanType {
			return constant
		}
	case float64:
		return convertFloat(constant, t)
	case int64:
		switch t {
		case byteType:
			return int64(int8(constant))
		case shortType:
			return int64(int16(constant))
		case charType:
			return int64(uint16(constant))
		case intType:
			return int64(int32(constant))
		case longType:
			return constant
		case floatType, doubleType:
			return convertFloat(float64(constant), t)
		}
	}
	return nil
}

func convertFloat(number float64, t *typ) any {
	switch {
	case t == doubleType:
		return number
	case t == floatType:
		return float64(float32(number))
	case math.IsNaN(number):
		return convert(int64(0), t)
	case t != longType:
		return convert(int64(max(math.MinInt32, min(number, math.MaxInt32))), t)
	case number >= math.MaxInt64:
		return int64(math.MaxInt64)
	}
	return int64(max(math.MinInt64, number))
}

// foldUnary applies an operator to a constant, or gives nil.
func foldUnary(operator string, constant any, t *typ) any {
	switch x := convert(constant, t).(type) {
	case bool:
		return !x
	case float64:
		return map[string]any{"+": x, "-": -x}[operator]
	case int64:
		return convert(map[string]any{"+": x, "-": -x, "~": ^x}[operator], t)
	}
	return nil
}

// fold applies an operator other than concatenation to two constants, or gives nil. The result has the type given.
func fold(operator string, left, right value, result *typ) any {
	operands := cmp.Or(promoted(left.typ, right.typ), left.typ)
	if isShift(operator) {
		operands = result
	}
	switch x, y := convert(left.constant, operands), convert(right.constant, operands); x := x.(type) {
	case bool:
		if y, same := y.(bool); same {
			return map[string]any{"&&": x && y, "&": x && y, "||": x || y, "|": x || y, "^": x != y, "!=": x != y, "==": x == y}[operator]
		}
	case string:
		if y, same := y.(string); same {
			return map[string]any{"==": x == y, "!=": x != y}[operator]
		}
	case float64:
		if y, same := y.(float64); same && operator == "%" {
			return convert(math.Mod(x, y), result)
		} else if same {
			return convert(arithmetic(operator, x, y), result)
		}
	case int64:
		if y, same := y.(int64); same {
			return convert(foldWhole(operator, x, y, operands), result)
		}
	}
	return nil
}

func isShift(operator string) bool { return operator == "<<" || operator == ">>" || operator == ">>>" }

func foldWhole(operator string, x, y int64, t *typ) any {
	unsigned, distance := uint64(x), y&63
	if t == intType {
		unsigned, distance = uint64(uint32(x)), y&31
	}
	switch operator {
	case "&":
		return x & y
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "<<":
		return x << distance
	case ">>":
		return x >> distance
	case ">>>":
		return int64(unsigned >> distance)
	case "/", "%":
		if y == 0 {
			return nil
		} else if operator == "%" {
			return x % y
		}
	}
	return arithmetic(operator, x, y)
}

func arithmetic[T int64 | float64](operator string, x, y T) any {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	}
	return map[string]any{"==": x == y, "!=": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y}[operator]
}
