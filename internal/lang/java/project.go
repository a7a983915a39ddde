package java

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"salve/internal/inventory/lockfile"
)

const pomName = "pom.xml"

type pom struct {
	*lockfile.Element
	path string
}

// inherited returns a coordinate, which a pom may leave to its parent.
func (p *pom) inherited(field string) string {
	return cmp.Or(p.Text(field), p.Text("parent", field))
}

func (p *pom) name() string { return p.inherited("groupId") + ":" + p.Text("artifactId") }

// is reports whether p has these coordinates. A version that holds a property
// is taken to match.
func (p *pom) is(name, version string) bool {
	if p == nil || p.name() != name {
		return false
	}
	own := p.inherited("version")
	return own == version || version == "" || strings.Contains(own+version, "${")
}

// reactors remembers where the modules of the last multi-module build are, so
// that each module need not read all the others. What it finds is checked
// against the file, so a stale entry can only be missed.
type reactors struct {
	mu      sync.Mutex
	top     string // the top pom's path and text
	modules map[string]string
}

// A project finds the other poms while one is being read.
type project struct {
	file     lockfile.File
	reactors *reactors
	poms     map[string]*pom
	modules  map[string]string // paths by name; nil until needed
}

// open returns the pom at a project path, which may be its folder, or nil.
func (p *project) open(file string) *pom {
	if path.Ext(file) != ".xml" {
		file = path.Join(file, pomName)
	}
	if known, ok := p.poms[file]; ok {
		return known
	}
	p.poms[file] = nil
	if text, err := p.file.Open(file); err == nil {
		if root, err := lockfile.ParseXML(text, "project"); err == nil {
			p.poms[file] = &pom{root, file}
		}
	}
	return p.poms[file]
}

// module returns the project's own pom with these coordinates, or nil.
func (p *project) module(name, version string) *pom {
	if p.modules == nil {
		p.modules = p.reactors.index(p)
	}
	if file, ok := p.modules[name]; ok && p.open(file).is(name, version) {
		return p.open(file)
	}
	return nil
}

func (r *reactors) index(p *project) map[string]string {
	top, text := p.file.Path, p.file.Text
	for dir := path.Dir(top); dir != path.Dir(dir); {
		dir = path.Dir(dir)
		if above, err := p.file.Open(path.Join(dir, pomName)); err == nil {
			top, text = path.Join(dir, pomName), above
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if key := top + "\x00" + string(text); r.top != key {
		r.top, r.modules = key, p.listModules(top)
	}
	return r.modules
}

func (p *project) listModules(top string) map[string]string {
	modules, seen := map[string]string{}, map[*pom]bool{nil: true}
	for queue := []*pom{p.open(top)}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if seen[next] {
			continue
		}
		seen[next], modules[next.name()] = true, next.path
		for _, section := range append([]*lockfile.Element{next.Element}, next.List("profiles")...) {
			for _, module := range slices.Concat(section.List("modules"), section.List("subprojects")) {
				queue = append(queue, p.open(path.Join(path.Dir(next.path), module.Text())))
			}
		}
	}
	return modules
}

// lineage returns child, then its parents as far as the project holds them.
func (p *project) lineage(child *pom) []*pom {
	poms := []*pom{child}
	for len(poms) < lockfile.MaxDepth && child.Find("parent") != nil {
		declared := child.Find("parent")
		name, version := declared.Text("groupId")+":"+declared.Text("artifactId"), declared.Text("version")
		relative := strings.ReplaceAll(cmp.Or(declared.Text("relativePath"), ".."), `\`, "/")
		parent := p.open(path.Join(path.Dir(child.path), relative))
		if !parent.is(name, version) {
			parent = p.module(name, version)
		}
		if parent == nil || slices.Contains(poms, parent) {
			break
		}
		poms, child = append(poms, parent), parent
	}
	return poms
}
