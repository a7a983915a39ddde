// Package depfiles takes the inventory of Python projects. Their files cannot be
// read one by one: a range in a manifest gets its version from a lockfile, an
// installed environment or an index.
package depfiles

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi"
	"salve/internal/vuln"
)

// Options say where versions come from that no file pins.
type Options struct {
	// Env is the folder of an environment that serves every subproject, or empty.
	Env string
	// Resolver may be nil.
	Resolver   Resolver
	Resolution pypi.Resolution
}

// Reader returns the reader of Python's dependency files.
func Reader(options Options) inventory.Reader {
	return inventory.Reader{Formats: inventory.Always(Formats), Scan: options.scan, Scans: Matches, Explains: IsManifest}
}

type scanner struct {
	inventory.Project
	Options
	// namedEnv is the environment that the user named, or nil.
	namedEnv *pydist.Env
	// files are those of the tree that are to be read.
	files  []string
	result inventory.Inventory
	// projectDirs are the folders that have a manifest or a lockfile.
	projectDirs map[string]bool
	manifests   map[string][]*list
	parsed      map[string]*list
	subprojects map[string]*subproject
	// loose are the environments that no folder of the project runs in.
	loose     []*subproject
	extraPins []extraPin
	installs  []install
	// installedBy gives the installs that name a requirements file or a folder.
	installedBy map[string][]install
	// members gives the folder of the workspace that locks a folder.
	members map[string]string
	// unanswered is what the index did not say, and indexAnswered is set once it
	// has given the requirements of any release.
	unanswered    []unanswered
	indexAnswered bool
}

// scan is the [inventory.Reader.Scan]. It fails when ctx ends, or the named environment is none.
func (o Options) scan(ctx context.Context, project inventory.Project) (_ inventory.Inventory, err error) {
	s := &scanner{
		Project: project, Options: o, projectDirs: map[string]bool{}, manifests: map[string][]*list{},
		parsed: map[string]*list{}, subprojects: map[string]*subproject{}, members: map[string]string{},
		installedBy: map[string][]install{},
	}
	if o.Env != "" {
		if s.namedEnv, err = pydist.OpenEnv(o.Env); err != nil {
			return s.result, err
		}
	}
	if len(s.Named) == 0 {
		s.files = s.Tree.Files
		s.readCommands()
	}
	s.readLocks()
	s.readManifests()
	owners := s.readRequirements()
	s.readConda()
	s.addInstalls(owners)
	s.readScripts()
	s.readUnnamed()
	s.readTools()
	subprojects := s.withEnvironments()
	for _, p := range slices.Concat(subprojects, s.loose) {
		p.lowest = s.Resolution.PrefersLowest(true)
		p.settle()
	}
	s.addUndeclared(subprojects)
	for _, p := range slices.Concat(subprojects, s.loose) {
		if err := s.resolve(ctx, p); err != nil {
			return s.result, err
		}
		p.trace()
		s.result.Unchecked, s.result.Ranges = append(s.result.Unchecked, p.unchecked...), append(s.result.Ranges, p.ranges()...)
	}
	s.addStale(subprojects)
	s.placeExtraPins()
	for _, p := range subprojects {
		if p.env != nil {
			p.Env = p.env
		}
		s.result.Groups = append(s.result.Groups, p.Group)
	}
	for _, p := range s.loose {
		for _, pkg := range p.Packages {
			s.addLoose(pkg, p.unmanaged)
		}
	}
	s.listUnanswered()
	return s.result, nil
}

func (s *scanner) open(file string) (lockfile.File, error) {
	text, err := s.Open(file)
	return lockfile.File{Path: file, Text: text, Open: s.Open}, err
}

func (s *scanner) subproject(dir string) *subproject {
	if s.subprojects[dir] == nil {
		s.subprojects[dir] = newSubproject(dir)
	}
	return s.subprojects[dir]
}

// looseSubproject returns a new environment. how is as [vuln.Package.Unmanaged].
func (s *scanner) looseSubproject(dir, how string) *subproject {
	p := newSubproject(dir)
	p.unmanaged, s.loose = how, append(s.loose, p)
	return p
}

// readFile records a file as read or as unreadable. It returns nil for one that
// is broken, or that turns out to declare nothing.
func readFile[T any](s *scanner, file string, read func(lockfile.File) (*T, error)) *T {
	var content *T
	f, err := s.open(file)
	if err == nil {
		content, err = read(f)
	}
	if err != nil {
		s.fail(path.Dir(file), file, err)
	} else if content != nil {
		s.result.Files = append(s.result.Files, file)
		s.projectDirs[path.Dir(file)] = s.projectDirs[path.Dir(file)] || !isScriptLock(file)
	}
	return content
}

func (s *scanner) fail(dir, file string, err error) {
	s.result.Unreadable = append(s.result.Unreadable, file)
	fault := inventory.Explain(file, err)
	fault.Dev = s.isDevFile(file) && isRequirementsFile(file)
	s.subproject(dir).addFaults([]vuln.Unchecked{fault})
}

func (s *scanner) readLocks() {
	for _, file := range s.files {
		read := lockReader(file)
		if read == nil {
			continue
		}
		l := readFile(s, file, read)
		if l == nil {
			continue
		}
		if isScriptLock(file) {
			s.looseSubproject(path.Dir(file), byScript).locks = []*lock{l}
			continue
		}
		p := s.subproject(path.Dir(file))
		p.locks = append(p.locks, l)
		for _, e := range l.entries {
			if folder := e.origin.folder; folder != "" && contains(p.Dir, folder) && len(p.Dir) >= len(s.members[folder]) {
				s.members[folder] = p.Dir
			}
		}
	}
}

// contains reports whether folder is dir or lies under it.
func contains(dir, folder string) bool {
	return dir == "." || dir == folder || strings.HasPrefix(folder, dir+"/")
}

func manifestReader(file string) func(lockfile.File) (*list, error) {
	switch strings.ToLower(path.Base(file)) {
	case "pyproject.toml":
		return readPyproject
	case "pipfile":
		return readPipfile
	case "setup.cfg":
		return readSetupCfg
	case "setup.py":
		return readSetupPy
	}
	return nil
}

// namesRequirements matches a string that names a requirements file or folder.
var namesRequirements = regexp.MustCompile(`(?i)["'][\w./{}%-]*(requirements|reqs)[\w./{}%-]*["']`)

func (s *scanner) readManifests() {
	for _, file := range s.files {
		if read := manifestReader(file); read != nil {
			if l := readFile(s, file, read); l != nil {
				text, _ := s.Open(file) // it was just read
				l.readsFiles, l.includes = len(l.computed) > 0 && namesRequirements.Match(text), append(l.includes, s.constraintsOn(path.Dir(file))...)
				s.manifests[path.Dir(file)] = append(s.manifests[path.Dir(file)], l)
			}
		}
	}
	for _, dir := range sortedKeys(s.manifests) {
		owner := cmp.Or(s.members[dir], dir)
		if own := s.subprojects[dir]; own != nil && len(own.locks) > 0 {
			owner = dir
		}
		p := s.subproject(owner)
		for _, manifest := range s.manifests[dir] {
			expanded, _ := s.expand(manifest, visit{path: dir})
			p.manifests = append(p.manifests, expanded)
			p.own[manifest.project] = true
		}
	}
}

// readRequirements makes a list of each file that no other file of its
// subproject includes, since that list says the same and more. It returns each
// file's subproject.
func (s *scanner) readRequirements() map[string]string {
	owners := map[string]string{}
	for _, file := range s.files {
		if isRequirementsFile(file) && lockReader(file) == nil && !s.isOtherList(file) {
			owners[file] = s.ownerOf(file)
		}
	}
	for _, in := range s.installs {
		for _, file := range in.files {
			if owners[file] == "" {
				owners[file] = s.homeOf(in, owners)
			}
		}
	}
	for _, file := range s.Named {
		owners[file] = "."
	}
	included, constraining := map[string]bool{}, map[string]bool{}
	for _, file := range sortedKeys(owners) {
		l, err := s.requirementsFile(file)
		if err != nil {
			s.fail(owners[file], file, err)
			delete(owners, file)
			continue
		}
		for _, inc := range l.includes {
			if target := cmp.Or(inc.file, path.Join(path.Dir(file), inc.target)); inc.constraint {
				constraining[target] = strings.Contains(strings.ToLower(stem(target)), "constraint")
			} else if owners[target] == owners[file] {
				included[target] = true
			}
		}
	}
	// Included files come last. Only those in a cycle are still uncovered then.
	files := sortedKeys(owners)
	files = slices.Concat(
		slices.DeleteFunc(slices.Clone(files), func(file string) bool { return included[file] }),
		slices.DeleteFunc(files, func(file string) bool { return !included[file] }))
	covered := map[visit]bool{}
	for _, file := range files {
		as := visit{path: file, dev: s.isDevFile(file)}
		if covered[as] || constraining[file] && !slices.Contains(s.Named, file) {
			continue
		}
		expanded, visited := s.expand(s.parsed[file], as)
		for v := range visited {
			covered[v] = covered[v] || owners[v.path] == owners[file]
		}
		p := s.subproject(owners[file])
		p.requirements = append(p.requirements, expanded)
	}
	return owners
}
