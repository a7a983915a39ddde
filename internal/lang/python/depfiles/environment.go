package depfiles

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pydist"
	"salve/internal/lists"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A venv is an environment at Path that serves the folder Dir and all under it.
type venv struct{ Path, Dir string }

// rank puts the usual names first, for a folder that has several environments.
func (v venv) rank() int {
	return -slices.Index([]string{"env", "venv", ".venv"}, path.Base(v.Path))
}

// venvs returns the environments in the project. With named files, only one at
// the top counts.
func (s *scanner) venvs() []venv {
	var found []venv
	for _, folder := range s.Tree.SetAside {
		v := venv{Path: folder.Path, Dir: folder.Path}
		if !folder.Mixed {
			v.Dir = servedFolder(folder.Path)
		}
		if folder.Kind == source.Environment && !s.Distrust && !s.Resolution.PrefersLowest(true) && (len(s.Named) == 0 || v.Dir == ".") {
			found = append(found, v)
		}
	}
	return found
}

// servedFolder returns the folder that an environment is for: its parent, past
// folders such as .direnv and .pixi/envs that only hold environments.
func servedFolder(env string) string {
	dir := path.Dir(env)
	for dir != "." && (path.Base(dir)[0] == '.' || path.Base(dir) == "envs" || path.Base(dir) == "venvs") {
		dir = path.Dir(dir)
	}
	return dir
}

// withEnvironments gives each subproject its environment, and returns them all
// in order. An environment that serves none is a subproject by itself.
func (s *scanner) withEnvironments() []*subproject {
	all := lists.Map(sortedKeys(s.subprojects), func(dir string) *subproject { return s.subprojects[dir] })
	venvs := s.venvs()
	if s.namedEnv != nil {
		venvs = []venv{{Dir: "."}}
	}
	// The nearest comes first.
	slices.SortStableFunc(venvs, func(a, b venv) int {
		return cmp.Or(len(path.Join("/", b.Dir))-len(path.Join("/", a.Dir)), a.rank()-b.rank())
	})
	for _, venv := range venvs {
		env := s.openEnv(venv)
		if env == nil {
			continue
		}
		users := slices.DeleteFunc(slices.Clone(all), func(p *subproject) bool { return p.env != nil || !contains(venv.Dir, p.Dir) })
		if len(users) == 0 {
			users = []*subproject{newSubproject(venv.Dir)}
			all = append(all, users[0])
		}
		for _, p := range users {
			p.env = env
			for _, dist := range env.Distributions {
				p.installed[dist.Name] = append(p.installed[dist.Name], dist)
			}
			for _, broken := range env.Broken {
				p.addFaults([]vuln.Unchecked{{File: s.relative(broken.Path), Why: broken.Err.Error() + "; install the package again", Fault: true}})
			}
		}
	}
	return all
}

func (s *scanner) openEnv(venv venv) *pydist.Env {
	env := s.namedEnv
	if env == nil {
		var err error
		if env, err = pydist.OpenEnv(filepath.Join(s.Tree.Root, filepath.FromSlash(venv.Path))); err != nil {
			s.result.Unchecked = append(s.result.Unchecked, vuln.Unchecked{
				File: venv.Path, Why: "it looks like a Python environment, but has no site-packages that can be read; create it again", Dev: true,
			})
			return nil
		}
	}
	s.result.Files = append(s.result.Files, s.relative(env.Path))
	return env
}

func (s *scanner) relative(file string) string {
	if rel, err := filepath.Rel(s.Tree.Root, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}

// installedAs returns the index release in the environment that satisfies d.
func (p *subproject) installedAs(d declaration) *pydist.Distribution {
	for _, dist := range p.installed[d.Name] {
		if dist.DirectURL == "" && d.allows(dist.Version) {
			return dist
		}
	}
	return nil
}

func (p *subproject) addInstalled(dist *pydist.Distribution, pkg vuln.Package) {
	p.added[dist] = true
	p.Packages = append(p.Packages, pkg)
}

// requirementsOf returns what dist requires when it is installed with extras.
func requirementsOf(dist *pydist.Distribution, extras []string) (requirements []pep508.Requirement, complete bool) {
	complete = true
	for _, text := range dist.Requires {
		if r, err := pep508.Parse(text); err != nil {
			complete = false
		} else if !r.NeedsExtra(extras) {
			requirements = append(requirements, r)
		}
	}
	return requirements, complete
}

// linkInstalled records dist's edges, and adds no package.
func (p *subproject) linkInstalled(dist *pydist.Distribution) {
	requirements, _ := requirementsOf(dist, nil)
	for _, r := range requirements {
		p.link(dist.Name, r.Name)
	}
}

type followKey struct {
	dist   *pydist.Distribution
	extras string
}

// follow adds the installed packages that dist requires and no file pins, at
// the line of the requirement d. It reports whether none of them is missing.
func (p *subproject) follow(dist *pydist.Distribution, d declaration) bool {
	key := followKey{dist, strings.Join(d.Extras, ",")}
	if complete, seen := p.followed[key]; seen {
		return complete
	}
	p.followed[key] = true
	requirements, complete := requirementsOf(dist, d.Extras)
	for _, r := range requirements {
		p.link(dist.Name, r.Name)
		child := declaration{Requirement: r, Location: d.Location, dev: d.dev, indexes: d.indexes, unmanaged: d.unmanaged}
		pins := p.pins[r.Name]
		if len(pins) > 0 && len(r.Extras) == 0 || p.own[r.Name] {
			continue
		}
		if child.Specifier = ""; len(pins) > 0 {
			child = child.pinnedTo(pins[0].version)
		}
		installed := p.installedAs(child)
		if installed == nil {
			// A marker that is false for this environment rightly leaves it out.
			complete = complete && r.Marker != "" && !r.NeedsExtra(nil)
			continue
		}
		if len(pins) == 0 && !p.added[installed] {
			p.selective[d.File] = true
			p.addInstalled(installed, child.release(installed.Version))
		}
		complete = p.follow(installed, child) && complete
	}
	p.followed[key] = complete
	return complete
}

// addUndeclared adds the installed packages that no user of their environment
// accounts for by name. [scanner.addStale] adds those at another version.
func (s *scanner) addUndeclared(subprojects []*subproject) {
	if len(s.Named) > 0 && s.namedEnv == nil {
		return
	}
	type install struct {
		env  *pydist.Env
		name string
	}
	declared := map[install]bool{}
	for _, p := range subprojects {
		for _, pkg := range slices.Concat(p.Packages, p.Unknown) {
			declared[install{p.env, pkg.Name}] = true
		}
		for _, open := range p.pending {
			for _, d := range open.declarations {
				declared[install{p.env, d.Name}] = true
			}
		}
		for name := range p.own {
			declared[install{p.env, name}] = true
		}
	}
	for _, p := range subprojects {
		for _, name := range sortedKeys(p.installed) {
			for _, dist := range p.installed[name] {
				// A second version of an installed name is as real as the first.
				twin := slices.ContainsFunc(p.installed[name], func(other *pydist.Distribution) bool { return p.added[other] })
				if !p.added[dist] && (twin || !declared[install{p.env, name}]) {
					s.addStray(p, dist)
				}
			}
		}
	}
}

func (s *scanner) addStray(p *subproject, dist *pydist.Distribution) {
	pkg := vuln.Package{Ecosystem: ecosystem.PyPI, Name: dist.Name, Version: dist.Version, File: s.relative(dist.MetadataFile), Line: 1}
	p.linkInstalled(dist)
	if dist.DirectURL == "" {
		p.addInstalled(dist, pkg)
		return
	}
	if from, err := url.Parse(dist.DirectURL); err == nil && from.Scheme == "file" {
		folder := from.Path
		if filepath.VolumeName(s.Tree.Root) != "" {
			folder = strings.TrimPrefix(folder, "/")
		}
		if resolved, err := filepath.EvalSymlinks(filepath.FromSlash(folder)); err == nil {
			folder = resolved
		}
		if o := originOf(".", s.relative(folder)); o.folder != "" {
			p.Folders, p.shipped = append(p.Folders, o.folder), append(p.shipped, dist.Name)
			return
		}
	}
	p.addUnknown(pkg, "installed from a URL or a folder"+pinARelease)
}

// addStale adds the installed releases that differ from what every user of their
// environment declares. Both count: one runs today, and the other after the next install.
func (s *scanner) addStale(subprojects []*subproject) {
	if len(s.Named) > 0 && s.namedEnv == nil {
		return
	}
	declared := map[*pydist.Distribution][]vuln.Package{}
	var dists []*pydist.Distribution
	for _, p := range subprojects {
		for _, pkg := range slices.Concat(p.Packages, p.Unknown) {
			for _, dist := range p.installed[pkg.Name] {
				if declared[dist] == nil && dist.DirectURL == "" {
					dists = append(dists, dist)
				}
				declared[dist] = append(declared[dist], pkg)
			}
		}
	}
	for _, dist := range dists {
		if !slices.ContainsFunc(declared[dist], func(pkg vuln.Package) bool {
			return pkg.Version != "" && exactly(pkg.Name, pkg.Version).allows(dist.Version)
		}) {
			s.addLoose(vuln.Package{
				Ecosystem: ecosystem.PyPI, Name: dist.Name, Version: dist.Version, File: s.relative(dist.MetadataFile), Line: 1,
				Dev: !slices.ContainsFunc(declared[dist], func(pkg vuln.Package) bool { return !pkg.Dev }),
			}, "it is installed at another version than the project declares")
		}
	}
}
