package syntax

// A token is a span of the source, with the line that it starts on.
type token struct {
	kind       tokenKind
	line       int32
	start, end int32
}

type tokenKind uint8

const (
	tEOF tokenKind = iota
	tNewline
	tIndent
	tDedent
	tName        // also the soft keywords, and words that only Python 2 or only Python 3 reserves
	tUnicodeName // a name that may not be in NFKC form
	tNumber
	tString

	tFStringStart // the prefix and the opening quotes
	tFStringText
	tFStringEnd
	tFieldStart
	tFieldFormat // a conversion, or the literal part of a format spec
	tFieldEnd

	tLParen
	tRParen
	tLBracket
	tRBracket
	tLBrace
	tRBrace
	tComma
	tColon
	tSemicolon
	tDot
	tEllipsis
	tAssign
	tAugAssign
	tWalrus
	tArrow
	tBacktick
	tTilde
	tPower
	tComparison
	tPipe
	tCaret
	tAmpersand
	tShift
	tSign
	tStar
	tAt
	tDivide // "/", "//" or "%"

	tAnd
	tAs
	tAssert
	tClass
	tDef
	tDel
	tElif
	tElse
	tExcept
	tFinally
	tFor
	tFrom
	tGlobal
	tIf
	tImport
	tIn
	tIs
	tLambda
	tNot
	tOr
	tPass // "pass", "break" or "continue"
	tRaise
	tReturn
	tTry
	tWhile
	tWith
	tYield
)

func wordKind(word string) tokenKind {
	switch word {
	case "and":
		return tAnd
	case "as":
		return tAs
	case "assert":
		return tAssert
	case "class":
		return tClass
	case "def":
		return tDef
	case "del":
		return tDel
	case "elif":
		return tElif
	case "else":
		return tElse
	case "except":
		return tExcept
	case "finally":
		return tFinally
	case "for":
		return tFor
	case "from":
		return tFrom
	case "global":
		return tGlobal
	case "if":
		return tIf
	case "import":
		return tImport
	case "in":
		return tIn
	case "is":
		return tIs
	case "lambda":
		return tLambda
	case "not":
		return tNot
	case "or":
		return tOr
	case "pass", "break", "continue":
		return tPass
	case "raise":
		return tRaise
	case "return":
		return tReturn
	case "try":
		return tTry
	case "while":
		return tWhile
	case "with":
		return tWith
	case "yield":
		return tYield
	}
	return tName
}

// operator returns the kind and length of the operator that text starts with.
// The length is 0 if there is none.
func operator(text string) (tokenKind, int) {
	first, second := text[0], byteAt(text, 1)
	var kind tokenKind
	length := 1
	switch first {
	case ',':
		return tComma, 1
	case ';':
		return tSemicolon, 1
	case '`':
		return tBacktick, 1
	case '~':
		return tTilde, 1
	case '.':
		if second == '.' && byteAt(text, 2) == '.' {
			return tEllipsis, 3
		}
		return tDot, 1
	case ':':
		if second == '=' {
			return tWalrus, 2
		}
		return tColon, 1
	case '=', '!':
		if second == '=' {
			return tComparison, 2
		}
		if first == '=' {
			return tAssign, 1
		}
		return tEOF, 0
	case '<', '>':
		if second == '=' || first == '<' && second == '>' {
			return tComparison, 2
		}
		if second != first {
			return tComparison, 1
		}
		kind, length = tShift, 2
	case '+', '-':
		if first == '-' && second == '>' {
			return tArrow, 2
		}
		kind = tSign
	case '*':
		kind = tStar
		if second == '*' {
			kind, length = tPower, 2
		}
	case '/', '%':
		kind = tDivide
		if first == '/' && second == '/' {
			length = 2
		}
	case '|':
		kind = tPipe
	case '^':
		kind = tCaret
	case '&':
		kind = tAmpersand
	case '@':
		kind = tAt
	default:
		return tEOF, 0
	}
	if byteAt(text, length) == '=' {
		return tAugAssign, length + 1
	}
	return kind, length
}

// byteAt returns 0 past the end. Decoded source has no null bytes.
func byteAt(text string, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}
