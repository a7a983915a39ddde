package summary

import (
	"strings"

	"github.com/ije/esbuild-internal/ast"
	"github.com/ije/esbuild-internal/js_lexer"
	"github.com/ije/esbuild-internal/logger"
)

// An importedName is one that an import binds, as a type or as a value.
type importedName struct {
	// export is "*" for the whole module.
	local, module, export string
	place                 logger.Loc
}

// importedNames reads the file's imports by their tokens, since the parser drops those of types without a trace.
func (s *syntax) importedNames() map[string]importedName {
	all := map[string]importedName{}
	for end := 0; ; {
		next := strings.Index(s.source[end:], "import")
		if next < 0 {
			return all
		}
		start := end + next
		end = start + len("import")
		if before := strings.TrimRight(s.source[:start], " \t\ufeff"); before != "" && !strings.ContainsAny(before[len(before)-1:], ";\r\n") {
			continue
		}
		s.scan(int32(start), func(r *typeReader) {
			for _, name := range r.importStatement() {
				// Where the parser has the name, its place tells an import from one in a comment.
				name.place.Start += int32(start)
				if declared, known := s.ModuleScope.Members[name.local]; !known || declared.Loc == name.place || s.symbol(declared.Ref).Kind == ast.SymbolUnbound {
					all[name.local] = name
				}
			}
		})
	}
}

func (r *typeReader) importStatement() (names []importedName) {
	bind := func(export string) {
		place := r.Loc()
		names = append(names, importedName{local: r.word(), export: export, place: place})
	}
	r.Expect(js_lexer.TImport)
	if r.skipTypeModifier("from"); r.Token == js_lexer.TIdentifier {
		bind("default")
		r.accept(js_lexer.TComma)
	}
	if r.accept(js_lexer.TAsterisk) {
		r.ExpectContextualKeyword("as")
		bind("*")
	} else if r.accept(js_lexer.TOpenBrace) {
		for !r.accept(js_lexer.TCloseBrace) {
			r.skipTypeModifier("as")
			if bind(r.Identifier.String); r.IsContextualKeyword("as") {
				export := names[len(names)-1].export
				names = names[:len(names)-1]
				r.Next()
				bind(export)
			}
			r.accept(js_lexer.TComma)
		}
	}
	if len(names) == 1 && r.accept(js_lexer.TEquals) {
		r.ExpectContextualKeyword("require")
		r.Expect(js_lexer.TOpenParen)
		names[0].export = "*"
	} else {
		r.ExpectContextualKeyword("from")
	}
	module := r.quoted()
	for i := range names {
		names[i].module = module
	}
	return names
}

// skipTypeModifier moves past "type", unless what follows shows that it is a name.
func (r *typeReader) skipTypeModifier(afterName string) {
	if ahead := *r; ahead.IsContextualKeyword("type") {
		ahead.Next()
		if ahead.IsIdentifierOrKeyword() && !ahead.IsContextualKeyword(afterName) || ahead.Token == js_lexer.TOpenBrace || ahead.Token == js_lexer.TAsterisk {
			*r = ahead
		}
	}
}
