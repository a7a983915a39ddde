package flow

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// checkFilter decides a clause on the filters that templates apply.
func (in *inquiry) checkFilter(c notes.Clause, engine *program.Owner) reach.Check {
	check := in.checkNames(c.Filter, c.Except, engine)
	if at, made := in.madeTemplate(engine); made && check.Outcome == Refuted {
		check = reach.Check{Outcome: Open, Says: fmt.Sprintf("the template made at %s could use %s", in.where(at), reach.List(c.Filter))}
	}
	for _, text := range in.roots.Texts {
		for _, applied := range text.Filters {
			if text.Tooling || !slices.Contains(c.Filter, applied.Name) {
				continue
			}
			at := vuln.Evidence{File: text.Path, Line: applied.Line, Symbol: applied.Name}
			found := reach.Check{Outcome: Shown, Says: fmt.Sprintf("%s applies %s to %s", reach.Place(at), applied.Name, applied.Operand)}
			path, renderers := in.pathToTemplate(text.Path)
			fact := ""
			if c.From != "" && !applied.Shortened {
				fact = in.templateValue(applied.Operand, renderers, &c)
			}
			if fact != "" {
				found.Says += ", which " + fact
			} else if c.HasTest() {
				found.Outcome = Open
			}
			found.Path = in.Record(Use{Path: path})
			if found.Path.Trail = in.graph.Extend(found.Path.Trail, at); path.Phase == Unreached {
				found.Path = reach.Path{Phase: Production, Trail: found.Path.Trail, Unexposed: true}
			}
			if found.Outcome > check.Outcome || found.Outcome == check.Outcome && found.Path.Before(check.Path) {
				check = found
			}
		}
	}
	return check
}

// templateValue says how a dotted name in a template gets an attacker's data, or returns "".
// renderers are the functions that name the template.
func (in *inquiry) templateValue(operand string, renderers []*frame, c *notes.Clause) string {
	first, _, _ := strings.Cut(operand, ".")
	if first == "request" && !strings.HasPrefix(operand, "request.user") {
		return "comes from " + fromRequest
	}
	t := &tracer{inquiry: in, clause: c}
	if fact := t.storedField(summary.LastPart(operand)); fact != "" && first != operand {
		return fact
	}
	for _, given := range in.assignments(first) {
		if !slices.Contains(renderers, given.frame) && !strings.HasSuffix(given.frame.def.Name, ".get_context_data") || given.Op == summary.SetAttr {
			continue
		}
		if d := t.fresh().elsewhere(given.frame, given.value); d.floor == Shown {
			in.threat.stored[operand] = d.fact
			return d.fact
		}
	}
	return ""
}

// pathToTemplate returns the best path to code that names a template, or one that includes or extends it,
// and all the functions that do.
func (s *Solver) pathToTemplate(file string) (best Path, renderers []*frame) {
	isNamed := func(name string, files []string) bool {
		return strings.Contains(name, ".") && slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix("/"+file, "/"+name) })
	}
	files := []string{file}
	for range maxCallDepth {
		for _, text := range s.roots.Texts {
			if !slices.Contains(files, text.Path) && slices.ContainsFunc(text.Includes, func(name string) bool { return isNamed(name, files) }) {
				files = append(files, text.Path)
			}
		}
	}
	for _, f := range s.projectFrames() {
		for i := range f.def.Code {
			in := instruction{&f.def.Code[i], f}
			for _, r := range in.operands() {
				if name, _ := f.module.code.Text(r); isNamed(name, files) {
					path, at := s.pathToUse(in)
					best, renderers = best.or(path.then(lastStep{at: at, symbol: name})), append(renderers, f)
				}
			}
		}
	}
	return best, renderers
}
