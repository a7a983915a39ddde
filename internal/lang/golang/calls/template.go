package calls

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/templates"
)

func isTemplatePackage(path string) bool { return path == "text/template" || path == "html/template" }

func isTemplateMethod(fn *ssa.Function) bool {
	return fn.Signature.Recv() != nil && isTemplatePackage(packageOf(fn))
}

// templateCalls returns the methods that a template may call on the data of a site
// that executes it: those that its text names, or any if that text is not known.
func (f *flows) templateCalls(site ssa.CallInstruction) []call {
	args := operandsOf(site.Common())
	e := f.newExposure()
	e.parts, e.results = true, true
	e.follow(args[len(args)-1])
	source := f.templateSource(site, e)
	names, known := f.templates.Names(source)
	why := "a template may call it"
	if !known {
		why = "a template whose text is not in the code may call it"
	}
	// A template prints values as fmt does.
	methods := e.methods(func(_ types.Type, name string) bool {
		return !known || names[name] || name == "String" || name == "Error"
	})
	return doubts(slices.Concat(methods, e.funcs), site, why)
}

// templateSource returns where the text of a site's template comes from, and adds
// the template's functions to what is exposed.
func (f *flows) templateSource(site ssa.CallInstruction, e *exposure) (source templates.Source) {
	if site.Common().StaticCallee() == nil || len(site.Common().Args) < 3 {
		return templates.Source{Outside: true}
	}
	parsed := false
	f.trace(site.Common().Args[0], func(node any) bool {
		if typed, ok := node.(interface{ Type() types.Type }); ok && !hidesType(typed.Type(), 0) && !strings.Contains(typed.Type().Underlying().String(), "/template.Template") {
			return false
		}
		call, ok := node.(*ssa.Call)
		if !ok || call.Call.StaticCallee() == nil || !isTemplatePackage(packageOf(call.Call.StaticCallee())) || len(call.Call.Args) == 0 {
			return true
		}
		args := call.Call.Args
		last := args[len(args)-1]
		switch name := call.Call.StaticCallee().Name(); {
		case name == "Parse":
			t := f.textOf(last)
			source.Texts, source.Paths = append(source.Texts, t.constants...), append(source.Paths, t.paths...)
			source.Outside, source.Embedded, parsed = source.Outside || t.outside, source.Embedded || t.embedded, true
		case name == "ParseFS" && f.isEmbedded(args[len(args)-2]):
			source.Embedded, parsed = true, true
		case name == "ParseFiles", name == "ParseGlob":
			source.Paths, parsed = append(source.Paths, f.pathOf(last)), true
		case name == "ParseFS", name == "AddParseTree":
			source.Outside = true
		case name == "Delims":
			source.Delimited = true
		case name == "Funcs":
			e.follow(last)
		}
		return true
	})
	source.Outside = source.Outside || !parsed
	return source
}
