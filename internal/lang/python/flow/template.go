package flow

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/framework"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/notes"
	"salve/internal/vuln"
)

// templateCompilers are the names under which engines make a template of a string.
var templateCompilers = wordSet(`render_template_string stream_template_string render_string from_string Template`)

// fileWriters are the methods that fill a file.
var fileWriters = wordSet(`write writelines write_text write_bytes`)

var (
	templateFolder     = regexp.MustCompile(`(?i)^templates$|templates?_?(dir|folder|path|root)`)
	templateVocabulary = regexp.MustCompile(`filters|tags`)
)

// UnseenTemplate returns a place where the project makes a template out of text
// that is not a constant, if one of the names is a filter or a tag of the engine.
// Such a template can use what no file names.
func (s *Solver) UnseenTemplate(engine *program.Owner, names []string) (vuln.Evidence, bool) {
	at, found := s.madeTemplate(engine)
	if !found {
		return vuln.Evidence{}, false
	}
	for _, name := range names {
		if slices.ContainsFunc(s.ResolveWithin(engine, name), func(sym Symbol) bool { return templateVocabulary.MatchString(sym.module.Name) }) {
			place := s.nodes[at.node].place(at.line)
			place.Symbol = name
			return place, true
		}
	}
	return vuln.Evidence{}, false
}

func (s *Solver) madeTemplate(engine *program.Owner) (site, bool) {
	in := s.inquire(Question{Until: Doubt}, nil)
	for _, m := range s.owner(s.program.Project).modules {
		if s.isService && slices.ContainsFunc(s.routes, func(r route) bool {
			return r.kind == framework.Operator && r.file == m.File && s.nodes[r.target].class != nil
		}) {
			continue // a management command writes the operator's templates
		}
		for _, f := range m.frames {
			if !f.running || !in.counts(site{node: f.node}) {
				continue
			}
			for i := range f.def.Code {
				read := &f.def.Code[i]
				if read.Op == summary.Attr && fileWriters[read.Name] && f.namesTemplateFolder() ||
					templateCompilers[read.Name] && in.compilesInput(instruction{read, f}, engine) {
					return f.at(read), true
				}
			}
		}
	}
	return site{}, false
}

func (f *frame) namesTemplateFolder() bool {
	return slices.ContainsFunc(f.def.Mentions, func(m summary.Mention) bool { return templateFolder.MatchString(m.Text) }) ||
		slices.ContainsFunc(f.def.Code, func(in summary.Instr) bool {
			return (in.Op == summary.Attr || in.Op == summary.Global) && strings.ToLower(in.Name) != "templates" && templateFolder.MatchString(in.Name)
		})
}

// compilesInput reports whether what an instruction reads may be the engine's,
// and is called with anything but a constant.
func (in *inquiry) compilesInput(read instruction, engine *program.Owner) bool {
	f := read.frame
	if read.Dst == summary.Nothing || !in.holds(in.reg(f, read.Dst), func(v *value) bool { return v.mayRun(engine) }) {
		return false
	}
	return slices.ContainsFunc(f.def.Code, func(call summary.Instr) bool {
		if call.Op != summary.Call || call.A != read.Dst || len(call.Args) == 0 {
			return false
		}
		d := in.trace(f, call.Args[0].Reg, &notes.Clause{From: notes.FromOutside})
		return d.floor > Refuted || len(d.inputs) > 0
	})
}

// mayRun reports whether v is unknown, or is code of o or of a package built on o.
func (v *value) mayRun(o *program.Owner) bool {
	f := v.frame
	if f == nil && v.class != nil {
		f = v.class.frame
	}
	if f == nil {
		return v.kind == unknownValue
	}
	maker := f.module.owner
	return maker.Owner == o || !maker.IsProject() && maker.Needs(o)
}
