package summary

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ije/esbuild-internal/ast"
	"github.com/ije/esbuild-internal/config"
	"github.com/ije/esbuild-internal/helpers"
	js "github.com/ije/esbuild-internal/js_ast"
	"github.com/ije/esbuild-internal/js_lexer"
	"github.com/ije/esbuild-internal/js_parser"
	"github.com/ije/esbuild-internal/logger"
)

// A syntax is a file as esbuild's parser leaves it. Names are resolved and types are gone. Elements
// are calls of [JSXFactory], and enums, namespaces and parameter properties are plain JavaScript.
// Operators on literals are folded, which drops only code that a literal keeps from running, as
// in "false && f()" or "if (0) import('a')".
type syntax struct {
	js.AST
	source string
	lines  lines
	// typed is set when the text was read as TypeScript.
	typed bool
}

// A dialect says which extensions of the language the parser accepts.
type dialect struct{ types, elements bool }

// dialects returns those to try for a file's extension, in order.
func dialects(ext string) []dialect {
	switch {
	case ext == ".tsx":
		return []dialect{{types: true, elements: true}}
	case strings.HasSuffix(ext, "ts") || slices.Contains(componentExtensions, ext):
		return []dialect{{types: true}, {types: true, elements: true}}
	}
	return []dialect{{elements: true}, {types: true, elements: true}} // the second also reads most of Flow
}

// parse fails only on text that has no tree. Other errors, such as a name that is declared twice, hide no code.
// With keepImports, TypeScript keeps the imports that no value uses.
func parse(ext string, code []byte, keepImports bool) (*syntax, error) {
	if isTooDeep(code) {
		return nil, errors.New("it is nested too deeply")
	}
	var first error
	for _, d := range dialects(ext) {
		s := newSyntax(code, d)
		faults, ok := s.read(d, keepImports)
		if ok && s.undeclareDecorated(faults) {
			faults, ok = s.read(d, keepImports)
		}
		if ok && !slices.ContainsFunc(faults, dropsDecorator) {
			return s, nil
		}
		if first == nil {
			first = s.describe(faults)
		}
	}
	return nil, first
}

// newSyntax starts the text with a space, so that the only nodes at offset 0 are those that the parser made up.
func newSyntax(code []byte, d dialect) *syntax {
	s := &syntax{lines: linesOf(code), typed: d.types}
	if bytes.HasPrefix(code, []byte("#!")) { // it must come first, and is no node either
		s.source = string(code)
		return s
	}
	s.source = " " + string(code)
	for i := 1; i < len(s.lines); i++ {
		s.lines[i]++
	}
	return s
}

// sourceIndex is the file's number among the parser's. The first is that of its own runtime.
const sourceIndex = 1

// read sets the tree, and returns the parser's errors.
func (s *syntax) read(d dialect, keepImports bool) (faults []logger.MsgData, ok bool) {
	factory := config.DefineExpr{Parts: []string{JSXFactory}}
	options := config.Options{
		Mode:                config.ModePassThrough, // require stays an ordinary call
		Defines:             &config.ProcessedDefines{},
		MinifyWhitespace:    true, // keeps comments out of the tree
		OmitRuntimeForTests: true, // adds no import of the parser's helpers
		JSX:                 config.JSXOptions{Parse: d.elements, Factory: factory, Fragment: factory, SideEffects: true},
		TS:                  config.TSOptions{Parse: d.types, Config: config.TSConfig{UseDefineForClassFields: config.True}},
	}
	if keepImports {
		options.TS.Config.VerbatimModuleSyntax = config.True
	}
	log := logger.Log{Level: logger.LevelError, HasErrors: func() bool { return len(faults) > 0 }, AddMsg: func(message logger.Msg) {
		if message.Kind == logger.Error {
			faults = append(faults, message.Data)
		}
	}}
	s.AST, ok = js_parser.Parse(log, logger.Source{Index: sourceIndex, Contents: s.source}, js_parser.OptionsFromConfig(&options))
	return faults, ok
}

// describe returns the error at which the parser stopped.
func (s *syntax) describe(faults []logger.MsgData) error {
	if len(faults) == 0 {
		return errors.New("the parser gave no reason")
	}
	last := faults[len(faults)-1]
	return fmt.Errorf("line %d: %s", s.lines.at(s.offsetOf(last)), last.Text)
}

// lineBreak matches what ends a line in the parser's messages.
var lineBreak = regexp.MustCompile(`\r\n|[\n\r\x{2028}\x{2029}]`)

func (s *syntax) offsetOf(fault logger.MsgData) int {
	if fault.Location == nil {
		return 0
	}
	start := 0
	if breaks := lineBreak.FindAllStringIndex(s.source, fault.Location.Line-1); len(breaks) > 0 {
		start = breaks[len(breaks)-1][1]
	}
	return min(start+fault.Location.Column, len(s.source))
}

func dropsDecorator(fault logger.MsgData) bool { return fault.Text == "Decorators are not valid here" }

var fieldModifier = regexp.MustCompile(`\b(declare|abstract)(?:\s+(?:public|protected|private|static|override|readonly))*\s+[\w$]+\s*[?!:;]`)

// undeclareDecorated blanks the modifier in "@Column declare name: string", and reports whether there
// was one. The parser drops such a field with its decorators, unless it is told to compile all of them away.
func (s *syntax) undeclareDecorated(faults []logger.MsgData) bool {
	if !slices.ContainsFunc(faults, dropsDecorator) {
		return false
	}
	text := []byte(s.source)
	modifiers := fieldModifier.FindAllSubmatchIndex(text, -1)
	for _, at := range modifiers {
		copy(text[at[2]:], blanked(text[at[2]:at[3]]))
	}
	s.source = string(text)
	return len(modifiers) > 0
}

// maxNesting keeps the parser, which recurses without a limit, from exhausting the stack.
const maxNesting = 20_000

// isTooDeep reports whether over [maxNesting] brackets are open at once, counting those in strings and comments.
func isTooDeep(code []byte) bool {
	if bytes.Count(code, []byte("("))+bytes.Count(code, []byte("["))+bytes.Count(code, []byte("{")) <= maxNesting {
		return false
	}
	depth := 0
	for _, c := range code {
		switch c {
		case '(', '[', '{':
			if depth++; depth > maxNesting {
				return true
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return false
}

// lexerAt returns a lexer at the first token from an offset on. Its places count from
// there, and it panics with a [js_lexer.LexerPanic] on text that is no token.
func (s *syntax) lexerAt(offset int32) js_lexer.Lexer {
	silent := logger.Log{Level: logger.LevelSilent, AddMsg: func(logger.Msg) {}}
	return js_lexer.NewLexer(silent, logger.Source{Contents: s.source[offset:]}, config.TSOptions{Parse: s.typed})
}

// start returns the place of the first token.
func (s *syntax) start() logger.Loc {
	lexer := s.lexerAt(0)
	if lexer.Token == js_lexer.THashbang {
		lexer.Next()
	}
	return logger.Loc{Start: min(lexer.Loc().Start, int32(max(len(s.source)-1, 0)))}
}

// statements returns the top-level code, with the directives that the parser took out of it.
func (s *syntax) statements() []js.Stmt {
	var all []js.Stmt
	for _, directive := range s.Directives {
		all = append(all, js.Stmt{Data: &js.SDirective{Value: helpers.StringToUTF16(directive)}})
	}
	for _, part := range s.Parts {
		all = append(all, part.Stmts...)
	}
	return all
}

// resolve returns the index of a name's symbol. All declarations of one variable share it.
func (s *syntax) resolve(name ast.Ref) uint32 {
	for s.Symbols[name.InnerIndex].Link != ast.InvalidRef {
		name = s.Symbols[name.InnerIndex].Link
	}
	return name.InnerIndex
}

func (s *syntax) symbol(name ast.Ref) *ast.Symbol { return &s.Symbols[s.resolve(name)] }

func (s *syntax) spelling(name ast.Ref) string { return s.symbol(name).OriginalName }

// nameOf returns a variable's name, or a member access's last.
func (s *syntax) nameOf(e js.Expr) string {
	if name, ok := reference(e); ok {
		return s.spelling(name)
	} else if dot, ok := e.Data.(*js.EDot); ok {
		return dot.Name
	}
	return ""
}

// reference returns the variable that an expression is.
func reference(e js.Expr) (ast.Ref, bool) {
	switch n := e.Data.(type) {
	case *js.EIdentifier:
		return n.Ref, true
	case *js.EImportIdentifier:
		return n.Ref, true
	}
	return ast.InvalidRef, false
}

// bare returns an expression without the parser's remarks on it.
func bare(e js.Expr) js.E {
	switch n := e.Data.(type) {
	case *js.EInlinedEnum:
		return bare(n.Value)
	case *js.EAnnotation:
		return bare(n.Value)
	}
	return e.Data
}

// is reports whether an expression is a node of type T.
func is[T js.E](e js.Expr) bool {
	_, ok := bare(e).(T)
	return ok
}

// stringValue returns a string literal's value.
func stringValue(e js.Expr) (string, bool) {
	if literal, ok := bare(e).(*js.EString); ok {
		return helpers.UTF16ToString(literal.Value), true
	}
	return "", false
}

// unspread returns the x in "...x", or else the expression itself.
func unspread(e js.Expr) (_ js.Expr, spread bool) {
	if rest, ok := e.Data.(*js.ESpread); ok {
		return rest.Value, true
	}
	return e, false
}

func hasSpread(list []js.Expr) bool { return slices.ContainsFunc(list, is[*js.ESpread]) }
