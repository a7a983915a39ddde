package usage

import (
	"slices"
	"strings"

	"salve/internal/vuln"
)

// isHeld reports whether anything is done with a node but to import it.
func (v *value) isHeld() bool { return len(v.holders)+len(v.handed)+len(v.lost) > 0 }

// place stands for a unit as a whole.
func (u *unit) place() vuln.Evidence {
	return vuln.Evidence{File: "package.json", Line: 1, Package: u.pkg.Label()}
}

// dotted returns an exported node's path, without its package.
func (v *value) dotted() string {
	if !v.exported {
		return ""
	}
	return strings.Join(v.spelling(), ".")
}

// index records where each value goes, once the unit is solved.
func (u *unit) index() {
	if u.indexed {
		return
	}
	u.indexed = true
	hold := func(of Var, h holder) {
		for _, v := range u.valuesOf(of) {
			if v != u.unknown {
				v.holders = append(v.holders, h)
			}
		}
	}
	for _, v := range u.values[1:] {
		for _, name := range v.names {
			if name != "prototype" || v.kind != closure {
				hold(v.fields[name], holder{value: v, step: name})
			}
		}
		if hold(v.parents, holder{value: v}); v.kind == closure {
			hold(v.function.result, holder{value: v, step: result})
		}
		if v.class != nil {
			v.holders = append(v.holders, holder{value: v.class, step: result})
		}
	}
	for _, m := range u.order {
		if u.isOffered(m) || u.importsUnseen && u.pkg.IsProject() {
			hold(m.exports, holder{exporter: m})
		}
	}
	for _, c := range u.calls {
		for i, argument := range append(slices.Clip(c.arguments), c.more) {
			for _, v := range u.valuesOf(argument) {
				if len(c.nodes) > 0 && v != u.unknown {
					v.handed = append(v.handed, handing{c, i})
				}
			}
		}
	}
}
