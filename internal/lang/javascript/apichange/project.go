package apichange

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/summary"
	"salve/internal/source"
)

const (
	// maxSteps bounds how far a value is followed from its import.
	maxSteps = 5
	// maxFileBytes is the size past which a project's file is taken to be generated.
	maxFileBytes = 1 << 20

	// The steps that are no names of properties.
	callStep = "()"
	newStep  = "(new)"
)

// An entry is one way in which a project loads a file of a dependency.
type entry struct {
	// name is the package as it is imported, and subpath is "." or starts with "./".
	name, subpath string
	// manifest is the nearest package.json above the code that declares the package.
	manifest string
	// imported is set for import syntax, and required if it runs as a require.
	imported, required bool
}

// An origin is the way from an entry to a value.
type origin struct {
	entry
	steps []string
	next  map[string]*object
	// assigned is set if the project stores a value there itself.
	assigned bool
}

func newOrigin(e entry, steps []string) *object {
	return &object{open: true, origin: &origin{entry: e, steps: steps, next: map[string]*object{}}}
}

func (o *origin) follow(step string) set {
	if len(o.steps) == maxSteps {
		return unknown
	}
	if o.next[step] == nil {
		o.next[step] = newOrigin(o.entry, append(slices.Clone(o.steps), step))
	}
	return only(o.next[step])
}

// A use is a place at which the project loads an entry, or takes a step from it.
type use struct {
	*origin
	file string
	line int
}

// A Project is the uses that a project's own code makes of its dependencies.
type Project struct {
	uses []use

	files     fs.FS
	solver    *solver
	modules   map[string]*module
	entries   map[entry]*object
	links     map[*summary.Op]*object
	manifests map[string]manifest
}

// ReadProject reads the code under root's folder dir, its tests too. It passes over hidden
// folders, and over the files that are minified or that it cannot parse.
func ReadProject(ctx context.Context, root, dir string) *Project {
	p := &Project{files: os.DirFS(root), modules: map[string]*module{}, entries: map[entry]*object{}, links: map[*summary.Op]*object{}, manifests: map[string]manifest{}}
	p.solver = newSolver(p.link)
	tree, err := source.Open(ctx, root, source.Options{Exclude: []string{".*"}})
	if err != nil {
		return &Project{}
	}
	for _, name := range tree.Files {
		if !summary.IsCode(name) || tree.Real(name) != name || dir != "." && !strings.HasPrefix(name, dir+"/") || strings.Contains("/"+name, "/node_modules/") {
			continue
		}
		if text, err := tree.Bytes(name, maxFileBytes); err == nil && !summary.IsOpaque(text) {
			if code := summary.Of(name, text); !code.Unparsed && !code.Outlined {
				p.modules[name] = p.solver.addModule(name, code)
			}
		}
	}
	p.solver.solve(ctx) // what was found before a limit is still so
	for _, m := range p.solver.modules {
		p.collect(m)
	}
	slices.SortStableFunc(p.uses, func(a, b use) int { return cmp.Or(cmp.Compare(a.file, b.file), a.line-b.line) })
	return &Project{uses: p.uses}
}

var packageSpecifier = regexp.MustCompile(`^((?:@[\w.~-]+/)?\w[\w.~-]*)(/[^?!#]*)?$`)

func (p *Project) link(from *module, op *summary.Op) set {
	if _, known := from.links[op]; !known {
		from.links[op] = nil
		if name := op.Name.Prefix; op.Name.Exact && strings.HasPrefix(name, ".") {
			// TypeScript names a file by what it compiles to.
			name = path.Join(path.Dir(from.file), name)
			from.links[op] = p.modules[cmp.Or(findFile(p.files, name, summary.Extensions), findFile(p.files, strings.TrimSuffix(name, ".js"), summary.Extensions))]
		} else if match := packageSpecifier.FindStringSubmatch(name); op.Name.Exact && match != nil && !op.Guarded {
			// An import in a try block is how code that supports several versions is written.
			e := entry{name: match[1], subpath: "." + match[2], manifest: p.declarer(from.file, match[1]), imported: op.Kind == summary.Import}
			if e.required = !e.imported || p.compilesToRequire(from.file); p.entries[e] == nil {
				p.entries[e] = newOrigin(e, nil)
			}
			p.links[op] = p.entries[e]
		}
	}
	if m := from.links[op]; m != nil {
		return p.solver.exports(m, op.Kind == summary.Import)
	} else if o := p.links[op]; o != nil {
		return only(o)
	}
	return unknown
}

// declarer returns the nearest package.json above a file that asks for a package, or "".
func (p *Project) declarer(file, name string) string {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		m, known := p.manifests[dir]
		if !known {
			m, _ = readManifest(p.files, dir)
			p.manifests[dir] = m
		}
		if m.Dependencies[name] != nil || m.DevDependencies[name] != nil || m.OptionalDependencies[name] != nil {
			return path.Join(dir, manifestName)
		}
	}
	return ""
}

var commonJSOutput = regexp.MustCompile(`(?im)^[^/\n]*"module"\s*:\s*"commonjs"`)

// compilesToRequire goes by the nearest tsconfig.json alone, and not by those that it extends.
func (p *Project) compilesToRequire(file string) bool {
	if ending := path.Ext(file); ending != ".ts" && ending != ".tsx" {
		return ending == ".cts"
	}
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		if text, err := fs.ReadFile(p.files, path.Join(dir, "tsconfig.json")); err == nil {
			return commonJSOutput.Match(text)
		}
	}
	return false
}

// collect notes a module's uses. It leaves out those in a try block that only read, and
// those that test for a feature, as in "if (lib.a)" and "lib.a || lib.b".
func (p *Project) collect(m *module) {
	needed, probed := neededRegisters(m), map[*origin]bool{}
	var found []use
	for _, f := range m.Functions {
		for i := range f.Ops {
			op := &f.Ops[i]
			note := func(values set) {
				for _, o := range values.objects {
					found = append(found, use{o.origin, m.file, int(op.Line)})
				}
			}
			if o := p.links[op]; o != nil {
				note(only(o))
			}
			receiver := m.registers[op.X].objects
			if len(receiver) != 1 || receiver[0].origin == nil {
				continue
			}
			switch from := receiver[0].origin; {
			case op.Kind == summary.Call:
				note(from.follow(callStep))
			case op.Kind == summary.New:
				note(from.follow(newStep))
			case !op.Name.Exact:
			case op.Kind == summary.Method, op.Kind == summary.Load && needed[op.Dst] && !op.Guarded:
				note(from.follow(op.Name.Prefix))
			case op.Kind == summary.Load, slices.Contains(definitions, op.Kind):
				for _, o := range from.follow(op.Name.Prefix).objects {
					probed[o.origin], o.origin.assigned = true, o.origin.assigned || op.Kind != summary.Load
				}
			}
		}
	}
	for _, u := range found {
		isOptional := false
		for probe := range probed {
			isOptional = isOptional || probe.entry == u.entry && len(probe.steps) <= len(u.steps) && slices.Equal(probe.steps, u.steps[:len(probe.steps)])
		}
		if !isOptional {
			p.uses = append(p.uses, u)
		}
	}
}

// neededRegisters returns those whose value is used for more than a test or one of several alternatives.
func neededRegisters(m *module) map[summary.Reg]bool {
	needed, sources := map[summary.Reg]bool{}, map[summary.Reg][]summary.Reg{}
	for _, f := range m.Functions {
		for _, op := range f.Ops {
			if op.Kind == summary.Copy {
				sources[op.Dst] = append(sources[op.Dst], op.X)
				continue
			}
			needed[op.X], needed[op.Y] = true, true
			if op.Call != nil {
				for _, r := range op.Call.Regs {
					needed[r] = true
				}
			}
		}
	}
	for _, from := range sources {
		if len(from) == 1 {
			needed[from[0]] = true
		}
	}
	return needed
}
