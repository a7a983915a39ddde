package usage

import (
	"slices"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
)

// lostIn ends a trace that cannot be followed in a package. Whatever a dependency holds, it
// was given or has received. So if none of that is an attacker's, there is no doubt.
func (t *tracer) lostIn(c cursor, pkg *program.Package, source string) {
	if pkg.IsProject() || c.mode == wholeValue {
		t.doubted(source)
	} else if t.doubt == "" {
		t.wholeFor = source
		t.given(c, pkg)
	}
}

// given follows all that other packages give to one.
func (t *tracer) given(c cursor, pkg *program.Package) {
	if t.whole[pkg] || t.isTool(pkg) || t.doubt != "" {
		return
	}
	t.whole = put(t.whole, pkg, true)
	if pkg.IsProject() || framework.Of(pkg.Name).Generates || t.receives(&origin{pkg.Name, pkg}, nil) ||
		t.places.packages[pkg]&Browser != 0 && t.solver.SpellsBelow(pkg, "location", "cookie", "innerHTML", "textContent", "addEventListener", "querySelector", "responseText") {
		t.doubted("what " + pkg.Name + " receives")
		return
	}
	c.state = state{mode: anyPart, unsure: true}
	for _, file := range t.solver.Running(pkg) {
		importers, referrals := t.solver.Importers(file)
		for _, referral := range referrals {
			if referral.By != pkg && (!referral.ByString || referral.Started) {
				t.given(c, referral.By)
			}
		}
		for _, importer := range importers {
			if importer.Package != pkg && !t.isTool(importer.Package) && t.unitOf(importer.Package).modules[importer] == nil {
				t.given(c, importer.Package)
			}
		}
	}
	for _, importer := range t.solver.ImportersOf(pkg) {
		if !t.isTool(importer) && t.doubt == "" {
			t.givenBy(c, t.unitOf(importer), pkg)
		}
	}
}

// givenBy follows what one unit gives to a package, or lets others give.
func (t *tracer) givenBy(c cursor, u *unit, pkg *program.Package) {
	u.index()
	c.unit = u
	for _, v := range u.values[1:] {
		if v.kind != node || v.origin == nil || v.origin.release != pkg || !t.counts(v.at.module()) {
			continue
		}
		t.stores(c, v)
		for _, made := range v.calls {
			for _, argument := range append(slices.Clip(made.arguments), made.more) {
				if c.at = made.at; argument != nothing {
					t.to(c, argument)
				}
			}
		}
		if v.mayLeave(map[*value]bool{}) {
			t.given(c, u.pkg)
		}
	}
}

// mayLeave reports whether a value may come to another package, which could give it more.
func (v *value) mayLeave(seen map[*value]bool) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	// What the project's call returns is mostly data, unless it is mounted or registered.
	isData := v.unit.pkg.IsProject() && v.kind == node && !v.exported
	return len(v.lost) > 0 && !isData || slices.ContainsFunc(v.handed, func(h handing) bool {
		return h.route != nil || slices.ContainsFunc(h.nodes, func(callee *value) bool {
			return !h.callsBack(h.index, v, callee) && (callee.step == "pipe" || callee.step == "pipeline" || callee.origin == nil && !textMethods[callee.step] && !dataless[callee.step] && !isData ||
				callee.origin != nil && !callee.origin.isPlatform() && (v.kind != node || callee.origin != v.origin) && (!isData || writer.MatchString(callee.step) || isInjector(callee)))
		})
	}) || slices.ContainsFunc(v.holders, func(h holder) bool {
		return h.exporter != nil && !isData || h.exporter == nil && (h.step != result || !isData) && h.mayLeave(seen)
	})
}
