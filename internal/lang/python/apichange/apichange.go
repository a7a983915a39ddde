// Package apichange finds the places where a project uses something that a
// dependency's new release has dropped, or calls it in a way that no longer fits.
//
// Names that the project imports are followed through both releases' re-exports.
// Methods are found through the call graph, which knows their receivers. Doubt
// gives no warning: the tests have the last word.
package apichange

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/syntax"
	"salve/internal/reach"
)

// dynamic matches a module that makes up its names as it runs.
var dynamic = regexp.MustCompile(`\b(globals|locals|vars)\(\)(\[[^\]\n]*\]\s*=[^=]|\.(update|setdefault))|=\s*(globals|locals)\(\)\s*\n|sys\.modules\[[^\]\n]*\]\s*=[^=]|sys\.meta_path|setattr\(sys\.modules`)

type comparison struct {
	*Project
	old, new *release
	breaks   []problem
}

type problem struct {
	site
	what string
}

// Compare returns a warning for each name at risk, at its first place. The graph
// is that of the project with the old release, and may be nil.
func (p *Project) Compare(ctx context.Context, old, new *pydist.Distribution, graph reach.Explorer) []string {
	c := &comparison{Project: p, old: newRelease(old), new: newRelease(new)}
	for _, u := range p.uses {
		c.judge(u)
	}
	if graph != nil {
		c.followMethods(ctx, graph)
	}
	slices.SortStableFunc(c.breaks, func(a, b problem) int { return cmp.Or(cmp.Compare(a.file, b.file), a.line-b.line) })
	var warnings []string
	seen := map[string]bool{}
	for _, b := range c.breaks {
		if !seen[b.name] {
			seen[b.name] = true
			warnings = append(warnings, fmt.Sprintf("%s:%d uses %s, which %s in %s %s", b.file, b.line, b.name, b.what, new.Name, new.Version))
		}
	}
	return warnings
}

func (c *comparison) judge(u use) {
	name := ""
	var was, is definition
	var isMethod bool
	for part := range strings.SplitSeq(u.name, ".") {
		name = strings.TrimPrefix(name+"."+part, ".")
		isMethod = was.scope != nil && was.scope != was.scope.module
		var before, after answer
		if was, before = c.old.lookup(name, 0); before != found {
			return
		}
		if is, after = c.new.lookup(name, 0); after == absent || after == unknown && name == part {
			c.breaks = append(c.breaks, problem{site{u.file, u.line, name}, "is gone"})
		}
		if after != found {
			return
		}
	}
	if u.call != nil {
		c.judgeCall(u.site, u.call, was, is, isMethod)
	}
}

func (c *comparison) judgeCall(at site, call *syntax.Node, was, is definition, isMethod bool) {
	before, knew := c.old.signatureOf(was, isMethod)
	after, knows := c.new.signatureOf(is, isMethod)
	if knew && knows && before.upsets(after, call) {
		c.breaks = append(c.breaks, problem{at, "takes " + after.String()})
	}
}

// followMethods asks the graph about each changed method whose name the project calls.
func (c *comparison) followMethods(ctx context.Context, graph reach.Explorer) {
	called := map[string]bool{}
	for at := range c.calls {
		called[at.name] = true
	}
	for _, class := range c.old.classes() {
		for _, name := range slices.Sorted(maps.Keys(class.names)) {
			was, symbol := class.names[name], class.name+"."+name
			if was.function == nil || !called[name] {
				continue
			}
			// A class that is gone may only have moved, with its methods.
			owner, _ := c.new.lookup(class.name, 0)
			if owner.scope == nil {
				continue
			}
			is, after := c.new.member(owner.scope, name, 0)
			before, _ := c.old.signatureOf(was, true)
			if now, _ := c.new.signatureOf(is, true); after == unknown || after == found && before.String() == now.String() {
				continue
			}
			for _, route := range graph.Routes(ctx, symbol) {
				if len(route.Steps) == 0 {
					continue
				}
				last := route.Steps[len(route.Steps)-1]
				at, call := site{last.File, last.Line, symbol}, c.calls[site{last.File, last.Line, name}]
				switch {
				case last.Package != "", last.Guess != "", call == nil:
				case after == absent:
					c.breaks = append(c.breaks, problem{at, "is gone"})
				default:
					c.judgeCall(at, call, was, is, true)
				}
			}
		}
	}
}

// classes returns those at the top level of the release's modules.
func (r *release) classes() []*scope {
	var all []*scope
	for _, file := range r.Files {
		stem, isSource := strings.CutSuffix(file, ".py")
		if !isSource {
			continue
		}
		if m := r.module(strings.ReplaceAll(strings.TrimSuffix(stem, "/__init__"), "/", ".")); m != nil {
			for _, name := range slices.Sorted(maps.Keys(m.names)) {
				if class := m.names[name].scope; class != nil {
					all = append(all, class)
				}
			}
		}
	}
	return all
}
