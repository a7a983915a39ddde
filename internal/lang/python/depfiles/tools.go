package depfiles

import (
	"path"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// An extraPin is a pin that takes no part in settling a subproject's versions: that
// of a developer's tool, or of a constraints file that may or may not be used.
type extraPin struct {
	dir string
	vuln.Package
	// constraint is set when it counts only if the subproject installs that name.
	constraint bool
}

// addTool records a requirement of a tool's own environment. One that is no pin is
// left out, as each run takes the newest release.
func (s *scanner) addTool(dir string, d declaration) {
	if version, pinned := d.pin(); pinned {
		d.dev = true
		s.extraPins = append(s.extraPins, extraPin{dir: dir, Package: d.release(version)})
	}
}

func (s *scanner) addToolEntries(f lockfile.File, entries []entry) {
	for _, e := range entries {
		if d, err := parseRequirement(f, e.line, e.text); err == nil {
			s.addTool(path.Dir(f.Path), d)
		}
	}
}

// addPossibleConstraints records the pins of a constraints file that production is
// not known to use.
func (s *scanner) addPossibleConstraints(dir, file string, dev bool) {
	l, err := s.requirementsFile(file)
	if err != nil {
		entry := inventory.Explain(file, err)
		entry.Dev = dev
		s.result.Unchecked = append(s.result.Unchecked, entry)
		return
	}
	for _, d := range l.declarations {
		if version, pinned := d.pin(); pinned {
			d.dev = dev
			s.extraPins = append(s.extraPins, extraPin{dir: dir, Package: d.release(version), constraint: true})
		}
	}
}

// readTools reads the pins of the environments that tox, Hatch, pre-commit and
// build backends make. A broken file of these hides nothing that ships.
func (s *scanner) readTools() {
	for _, file := range s.files {
		var read func(lockfile.File) []entry
		switch strings.ToLower(path.Base(file)) {
		case "tox.ini":
			read = toxEntries
		case "pyproject.toml", "hatch.toml":
			read = backendEntries
		case ".pre-commit-config.yaml":
			read = hookEntries
		default:
			continue
		}
		if f, err := s.open(file); err == nil {
			s.addToolEntries(f, read(f))
		}
	}
}

func toxEntries(f lockfile.File) (entries []entry) {
	for _, o := range parseINI(string(f.Text)) {
		for _, value := range o.Values {
			// A line may start with the environments that it is for, as in "py311,lint: a==1".
			if _, requirement, found := strings.Cut(value.Text, ":"); found {
				value.Text = requirement
			}
			if o.Key == "deps" || o.Key == "requires" {
				entries = append(entries, entry{value.Number, value.Text})
			}
		}
	}
	return entries
}

func backendEntries(f lockfile.File) (entries []entry) {
	type environments map[string]map[string]any
	var doc struct {
		Build struct{ Requires any } `toml:"build-system"`
		Envs  environments
		Tool  struct{ Hatch struct{ Envs environments } }
	}
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil
	}
	add := func(items any, keys ...any) {
		for i, item := range oneOrMany(items) {
			text, _ := item.(string)
			entries = append(entries, entry{at.Line(append(keys, i)...), text})
		}
	}
	add(doc.Build.Requires, "build-system", "requires")
	for _, key := range []string{"dependencies", "extra-dependencies"} {
		for _, name := range sortedKeys(doc.Envs) {
			add(doc.Envs[name][key], "envs", name, key)
		}
		for _, name := range sortedKeys(doc.Tool.Hatch.Envs) {
			add(doc.Tool.Hatch.Envs[name][key], "tool", "hatch", "envs", name, key)
		}
	}
	return entries
}

func hookEntries(f lockfile.File) (entries []entry) {
	documents, _ := lockfile.ParseYAML(f.Text)
	for _, document := range documents {
		for _, repo := range document.Get("repos").Items() {
			for _, hook := range repo.Get("hooks").Items() {
				for _, item := range hook.Get("additional_dependencies").Items() {
					entries = append(entries, entry{item.Line(), item.Text()})
				}
			}
		}
	}
	return entries
}

// placeExtraPins adds the extra pins to the settled subprojects. A tool joins the
// subproject around it, where the analysis can tell that production does not load
// it. A second version of one of its packages cannot.
func (s *scanner) placeExtraPins() {
	for _, pin := range s.extraPins {
		var home *subproject
		for dir, top := pin.dir, false; home == nil && !top; dir, top = path.Dir(dir), dir == "." {
			home = s.subprojects[dir]
		}
		var namesakes []vuln.Package
		if home != nil {
			namesakes = slices.DeleteFunc(slices.Concat(home.Packages, home.Unknown), func(pkg vuln.Package) bool { return pkg.Name != pin.Name })
		}
		switch {
		case pin.constraint && home != nil && len(namesakes) == 0, home != nil && home.own[pin.Name]:
			continue
		case slices.ContainsFunc(namesakes, func(pkg vuln.Package) bool { return exactly(pin.Name, pin.Version).allows(pkg.Version) }):
			continue
		case home != nil && len(namesakes) == 0:
			home.Packages = append(home.Packages, pin.Package)
		case pin.constraint:
			pin.Dev = pin.Dev || len(namesakes) > 0 && !slices.ContainsFunc(namesakes, func(pkg vuln.Package) bool { return !pkg.Dev })
			s.addLoose(pin.Package, "a constraints file pins it")
		default:
			s.addLoose(pin.Package, "a tool installs it into an environment of its own")
		}
		s.result.Files = append(s.result.Files, pin.File)
	}
}

func (s *scanner) addLoose(pkg vuln.Package, how string) {
	pkg.Unmanaged = how
	s.result.Loose = append(s.result.Loose, pkg)
}
