package summary

import (
	"slices"

	"github.com/ije/esbuild-internal/helpers"
	"github.com/ije/esbuild-internal/js_lexer"
	"github.com/ije/esbuild-internal/logger"
)

// A typeName is a dotted name in a type, such as express.Response.
type typeName struct {
	// module is set for import("module").A.
	module string
	path   []string
}

// transparentTypes are the generics that stand for their first argument.
var transparentTypes = []string{"Promise", "Awaited", "Readonly", "Partial", "Required", "NonNullable"}

// A typeReader reads the syntax of types, which the parser leaves out of its tree.
type typeReader struct{ js_lexer.Lexer }

// scan reads tokens from an offset on, until read returns or the text is not what it expects.
func (s *syntax) scan(offset int32, read func(*typeReader)) {
	defer func() {
		if fault := recover(); fault != nil && fault != (js_lexer.LexerPanic{}) {
			panic(fault)
		}
	}()
	read(&typeReader{s.lexerAt(offset)})
}

// annotation returns the named parts of the type that follows a token, as in "token?: A | B".
func (s *syntax) annotation(token logger.Loc) (names []typeName) {
	if !s.typed || token.Start == 0 {
		return nil
	}
	s.scan(token.Start, func(r *typeReader) {
		r.Next()
		if _ = r.accept(js_lexer.TQuestion) || r.accept(js_lexer.TExclamation); r.accept(js_lexer.TColon) {
			names = r.union()
		}
	})
	return names
}

func (r *typeReader) accept(token js_lexer.T) bool {
	if r.Token != token {
		return false
	}
	r.Next()
	return true
}

func (r *typeReader) word() string {
	if !r.IsIdentifierOrKeyword() {
		r.Unexpected()
	}
	word := r.Identifier.String
	r.Next()
	return word
}

func (r *typeReader) quoted() string {
	if r.Token != js_lexer.TStringLiteral {
		r.Unexpected()
	}
	text := helpers.UTF16ToString(r.StringLiteral())
	r.Next()
	return text
}

// union reads the parts of a union or an intersection.
func (r *typeReader) union() (names []typeName) {
	joined := func() bool { return r.accept(js_lexer.TBar) || r.accept(js_lexer.TAmpersand) }
	joined()
	for more := true; more; more = joined() {
		part := r.operand()
		for !r.HasNewlineBefore && r.accept(js_lexer.TOpenBracket) { // an array, or a property's type
			part = nil
			r.skipGroup()
		}
		names = append(names, part...)
	}
	if r.Token == js_lexer.TExtends { // these were a condition
		return nil
	}
	return names
}

func (r *typeReader) operand() []typeName {
	switch {
	case r.accept(js_lexer.TOpenParen):
		names := r.union()
		if r.skipGroup(); r.accept(js_lexer.TEqualsGreaterThan) { // these were a function's parameters
			r.union()
			return nil
		}
		return names
	case r.accept(js_lexer.TOpenBrace), r.accept(js_lexer.TOpenBracket):
		r.skipGroup()
	case r.Token == js_lexer.TTypeof, r.Token == js_lexer.TNew, r.Token == js_lexer.TMinus, r.IsContextualKeyword("keyof"), r.IsContextualKeyword("readonly"):
		r.Next()
		r.operand()
	case r.accept(js_lexer.TImport):
		r.Expect(js_lexer.TOpenParen)
		module := r.quoted()
		r.skipGroup()
		return r.named(typeName{module: module})
	case r.Token == js_lexer.TIdentifier:
		return r.named(typeName{path: []string{r.word()}})
	case r.IsIdentifierOrKeyword(), r.Token == js_lexer.TStringLiteral, r.Token == js_lexer.TNumericLiteral, r.Token == js_lexer.TNoSubstitutionTemplateLiteral:
		r.Next()
	}
	return nil
}

// named reads the rest of a name, and its type arguments.
func (r *typeReader) named(name typeName) []typeName {
	for r.accept(js_lexer.TDot) {
		name.path = append(name.path, r.word())
	}
	names := []typeName{name}
	if r.accept(js_lexer.TLessThan) {
		if name.module == "" && len(name.path) == 1 && slices.Contains(transparentTypes, name.path[0]) {
			names = r.union()
		}
		r.skipGroup()
	}
	return names
}

// skipGroup moves past the end of the brackets, of any kind, that are open.
func (r *typeReader) skipGroup() {
	for depth := 1; depth > 0; {
		switch r.Token {
		case js_lexer.TOpenParen, js_lexer.TOpenBracket, js_lexer.TOpenBrace, js_lexer.TLessThan:
			depth++
		case js_lexer.TCloseParen, js_lexer.TCloseBracket, js_lexer.TCloseBrace:
			depth--
		case js_lexer.TGreaterThan, js_lexer.TGreaterThanEquals, js_lexer.TGreaterThanGreaterThan, js_lexer.TGreaterThanGreaterThanEquals,
			js_lexer.TGreaterThanGreaterThanGreaterThan, js_lexer.TGreaterThanGreaterThanGreaterThanEquals:
			depth--
			r.ExpectGreaterThan(false) // takes the first character alone
			continue
		case js_lexer.TEndOfFile, js_lexer.TTemplateHead:
			r.Unexpected()
		}
		r.Next()
	}
}
