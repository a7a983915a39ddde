package depfiles

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/vuln"
)

const (
	manifestName = "package.json"

	sectionProd     = "dependencies"
	sectionOptional = "optionalDependencies"
	sectionPeer     = "peerDependencies"
	sectionDev      = "devDependencies"

	makeLockfile = "run `npm install --package-lock-only` to make a lockfile"
)

// requirements are the dependency sections of package.json, which lockfiles
// repeat.
type requirements struct {
	Prod     specs `json:"dependencies"`
	Optional specs `json:"optionalDependencies"`
	Peer     specs `json:"peerDependencies"`
	Dev      specs `json:"devDependencies"`
}

// specs maps names to ranges.
type specs map[string]string

// UnmarshalJSON passes over what npm does, such as a comment held as a list,
// and takes a list of names as old packages have it.
func (s *specs) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	*s = specs{}
	switch value := value.(type) {
	case map[string]any:
		for name, spec := range value {
			if name != "" && !strings.HasPrefix(name, "//") {
				(*s)[name], _ = spec.(string)
			}
		}
	case []any:
		for _, item := range value {
			if text, _ := item.(string); text != "" {
				name, spec := splitName(text)
				(*s)[name] = spec
			}
		}
	}
	return nil
}

// A dependency is one entry of a section.
type dependency struct{ section, name, spec string }

func (r requirements) all() iter.Seq[dependency] {
	return func(yield func(dependency) bool) {
		sections := [...]string{sectionProd, sectionOptional, sectionPeer, sectionDev}
		for i, section := range [...]specs{r.Prod, r.Optional, r.Peer, r.Dev} {
			for name, spec := range section {
				if !yield(dependency{sections[i], name, spec}) {
					return
				}
			}
		}
	}
}

type manifest struct {
	requirements
	Name       any `json:"name"`
	Version    any `json:"version"`
	Private    any `json:"private"`
	Workspaces any `json:"workspaces"`

	path      string
	positions *lockfile.Positions
}

func (m *manifest) isPublishable() bool {
	return m.Name != nil && m.Version != nil && m.Private != true && m.Private != "true"
}

// release returns the name and the version that the manifest gives its own package.
func (m *manifest) release() (name, version string) {
	name, _ = m.Name.(string)
	version, _ = m.Version.(string)
	return name, pin(version)
}

func parseManifest(path string, text []byte) (*manifest, error) {
	m := &manifest{path: path}
	var err error
	if m.positions, err = lockfile.DecodeJSON(text, m); err != nil {
		return nil, err
	}
	return m, nil
}

// readManifest reads a package.json that no lockfile covers. What is installed
// beside it stands in for one.
func readManifest(f lockfile.File) (lockfile.Result, error) {
	m, err := parseManifest(f.Path, f.Text)
	if err != nil {
		return lockfile.Result{}, err
	}
	t := tree{file: f}
	installed := readInstalled(f)
	installed.addTo(&t, m)
	unlisted := false
	for dep := range m.all() {
		line := m.positions.Line(dep.section, dep.name)
		name, spec := unalias(dep.name, dep.spec)
		skip := func(why string) {
			t.result.Unchecked = append(t.result.Unchecked, vuln.Unchecked{File: f.Path, Line: line, Name: name, Why: why, Dev: dep.section == sectionDev})
		}
		switch from := originOf(spec, ""); {
		case strings.HasPrefix(spec, "workspace:"):
		case from != fromRegistry:
			skip(from.why(""))
		case installed.satisfies(dep):
		case pin(spec) == "":
			skip("no exact version, and no lockfile; " + makeLockfile)
		default:
			id := dep.section + " " + dep.name
			t.graph.Add(id, f.Package(ecosystem.NPM, line, name, pin(spec)))
			t.direct(dep, id)
			t.graph.Declare(id, f.Path)
			unlisted = true
		}
	}
	result := t.finish()
	result.Copies = copiedPackage(f, m)
	if unlisted {
		indirect := f.Unchecked(0, "", "indirect dependencies are not listed in package.json; "+makeLockfile)
		indirect.Dev = !slices.ContainsFunc(result.Packages, func(p vuln.Package) bool { return !p.Dev })
		result.Unchecked = append(result.Unchecked, indirect)
	}
	return result, nil
}
