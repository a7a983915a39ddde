package depfiles

import (
	"slices"

	"salve/internal/inventory"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pydist"
	"salve/internal/vuln"
)

// A subproject is an [inventory.Group] while its versions are being settled.
type subproject struct {
	inventory.Group
	env                     *pydist.Env
	locks                   []*lock
	manifests, requirements []*list
	installed               map[string][]*pydist.Distribution
	// unmanaged is set for an environment that no folder of the project runs in, and
	// is as in [vuln.Package].
	unmanaged string
	// lowest is set when a range stands for its lowest release, whatever other files pin.
	lowest bool

	// pins are the versions that the subproject's files fix, by name.
	pins map[string][]pinned
	// own are the names of the project's own packages; direct are those that it
	// asks for itself; unreleased are those that no index serves.
	own, direct, unreleased map[string]bool
	// selective marks the files that leave out a transitive requirement. They are
	// no output of "pip freeze", so each of their pins is direct.
	selective map[string]bool
	// shipped are names that production asks for, though a dev file may pin them.
	shipped []string
	// requires holds the edges between names, from every source.
	requires map[string][]string
	// followed marks the installed releases whose requirements were read.
	followed map[followKey]bool
	// added marks the installed releases that are among the packages.
	added     map[*pydist.Distribution]bool
	pending   []pending
	unchecked []vuln.Unchecked
}

type pinned struct {
	version string
	// closed is set when all that this version requires is listed too.
	closed bool
}

func newSubproject(dir string) *subproject {
	return &subproject{
		Group:     inventory.Group{Ecosystem: ecosystem.PyPI, Dir: dir},
		installed: map[string][]*pydist.Distribution{}, pins: map[string][]pinned{},
		own: map[string]bool{}, direct: map[string]bool{}, unreleased: map[string]bool{}, selective: map[string]bool{},
		requires: map[string][]string{}, followed: map[followKey]bool{}, added: map[*pydist.Distribution]bool{},
	}
}

func (p *subproject) link(parent, child string) {
	p.requires[parent] = append(p.requires[parent], child)
}

func (p *subproject) addFaults(faults []vuln.Unchecked) {
	p.unchecked = append(p.unchecked, faults...)
	p.Incomplete = p.Incomplete || len(faults) > 0
}

// addUnknown lists a package that is installed, but cannot be looked up.
func (p *subproject) addUnknown(pkg vuln.Package, why string) {
	p.unchecked = append(p.unchecked, vuln.Unchecked{File: pkg.File, Line: pkg.Line, Name: pkg.Name, Why: why, Dev: pkg.Dev})
	if pkg.Version = ""; pkg.Name == "" {
		p.Incomplete = true
	} else {
		p.Unknown = append(p.Unknown, pkg)
	}
}

// settle gives each requirement the version that the files or the environment
// have for it, and leaves the rest pending.
func (p *subproject) settle() {
	// uv, too, sets a lockfile aside when the resolution changes.
	if p.lowest && slices.ContainsFunc(p.manifests, func(l *list) bool { return len(l.declarations) > 0 }) {
		p.locks = nil
	}
	for _, l := range p.locks {
		p.addLock(l)
	}
	lists := slices.Concat(p.requirements, p.manifests)
	// Compiled files go first, so that they give the place of a pin that their
	// .in file has too.
	for _, closed := range []bool{true, false} {
		for _, l := range lists {
			for _, d := range l.declarations {
				if d.closed == closed {
					p.declare(d)
				}
			}
		}
	}
	for _, l := range lists {
		if p.addFaults(l.faults); !p.isCovered(l) {
			p.addFaults(l.computed)
		}
	}
	p.answerAll(lists)
	for _, pkg := range p.Packages {
		if dist := p.installedAs(exactly(pkg.Name, pkg.Version)); dist != nil {
			p.linkInstalled(dist)
		}
	}
}

// isCovered reports whether something else says what a setup.py would install.
// A requirements file does if the manifest reads it, or if it was compiled.
func (p *subproject) isCovered(manifest *list) bool {
	return len(p.locks) > 0 || slices.ContainsFunc(p.requirements, func(l *list) bool {
		return slices.ContainsFunc(l.declarations, func(d declaration) bool { return !d.dev && d.origin.folder == "" && (manifest.readsFiles || d.closed) })
	})
}

// declare records what a line says by itself.
func (p *subproject) declare(d declaration) {
	p.direct[d.Name] = p.direct[d.Name] || d.direct
	for _, parent := range d.parents {
		p.link(parent, d.Name)
	}
	if !d.dev {
		p.shipped = append(p.shipped, d.Name)
	}
	version, isPin := d.pin()
	switch {
	case d.origin.folder != "":
		p.Folders = append(p.Folders, d.origin.folder)
		if d.origin.why != "" && !p.own[d.Name] || d.Name == "" {
			p.unchecked = append(p.unchecked, vuln.Unchecked{File: d.File, Line: d.Line, Name: d.Name, Why: d.origin.why, Dev: d.dev})
		}
		p.own[d.Name] = true
	case d.origin.isSet():
		if d.Name == "" || !p.unreleased[d.Name] {
			p.addUnknown(d.release(""), d.origin.why)
		}
	case isPin && (len(p.locks) == 0 || !p.own[d.Name]):
		p.addPin(d, version)
	}
}

func (p *subproject) addPin(d declaration, version string) {
	// A lockfile may spell the pin 1.0 as 1.0.0, or add a local version to it.
	if at := slices.IndexFunc(p.pins[d.Name], func(pin pinned) bool { return pin.closed && d.allows(pin.version) }); at >= 0 && !d.closed {
		version = p.pins[d.Name][at].version
	}
	p.Packages = append(p.Packages, d.release(version))
	if pin := (pinned{version, d.closed}); !slices.Contains(p.pins[d.Name], pin) {
		p.pins[d.Name] = append(p.pins[d.Name], pin)
	}
}

// answerAll takes production first, so that it gives the place of an installed
// package that development needs too.
func (p *subproject) answerAll(lists []*list) {
	for _, l := range lists {
		constraints := map[string][]declaration{}
		for _, c := range l.constraints {
			constraints[c.Name] = append(constraints[c.Name], c)
		}
		p.pending = append(p.pending, pending{list: l, constraints: constraints})
	}
	for _, dev := range []bool{false, true} {
		for i := range p.pending {
			open := &p.pending[i]
			for _, d := range open.list.declarations {
				if d.dev == dev && !d.origin.isSet() && !p.unreleased[d.Name] && !p.own[d.Name] {
					open.declarations = append(open.declarations, p.answer(d, open)...)
				}
			}
		}
	}
}

// answer finds d's version without an index. It returns what an index must
// still be asked about: d, d's version, or nothing.
func (p *subproject) answer(d declaration, in *pending) []declaration {
	constraints := in.constraints[d.Name]
	fits := slices.DeleteFunc(slices.Clone(p.pins[d.Name]), func(pin pinned) bool { return !d.allows(pin.version) })
	if p.lowest && !in.list.pins(d.Name) {
		fits = nil
	}
	if d.closed || slices.ContainsFunc(fits, func(pin pinned) bool { return pin.closed }) {
		return nil
	}
	var open []declaration
	if _, isPin := d.pin(); isPin {
		open = append(open, d)
	} else {
		for _, c := range constraints {
			if version, ok := c.pin(); ok && d.allows(version) {
				open = append(open, d.pinnedTo(version))
				pkg := d.release(version)
				pkg.File, pkg.Line, pkg.AlsoIn = c.File, c.Line, []vuln.Location{d.Location}
				p.Packages = append(p.Packages, pkg)
			}
		}
		if len(open) == 0 && len(fits) > 0 {
			// The pin's own list looks for its requirements, but not for d's extras.
			if len(d.Extras) == 0 {
				return nil
			}
			open = append(open, d.pinnedTo(fits[0].version))
		}
	}
	if len(open) > 0 {
		return slices.DeleteFunc(open, func(pin declaration) bool {
			dist := p.installedAs(pin)
			return dist != nil && p.follow(dist, pin)
		})
	}
	dist := p.installedAs(d)
	if dist == nil || slices.ContainsFunc(constraints, func(c declaration) bool { return !c.allows(dist.Version) }) {
		return []declaration{d}
	}
	p.addInstalled(dist, d.release(dist.Version))
	if p.follow(dist, d) {
		return nil
	}
	return []declaration{d.pinnedTo(dist.Version)}
}

func (d declaration) pinnedTo(version string) declaration {
	d.Specifier, d.alternatives = "=="+version, nil
	if _, err := pep508.ParseVersion(version); err != nil {
		d.Specifier = "===" + version
	}
	return d
}

func exactly(name, version string) declaration {
	return declaration{Requirement: pep508.Requirement{Name: name}}.pinnedTo(version)
}
