// Package ruby reads Gemfile.lock and gems.locked. A Gemfile or gems.rb
// with no lockfile is unchecked.
//
// A platform suffix is dropped from the version. The gem in the lockfile's own
// folder is the project, and what it depends on is direct; other PATH gems are
// unchecked. A GIT gem is unchecked, and also matched by the version it
// declares. A gem that the Gemfile or a locked gem names, but that the lockfile
// lacks, is unchecked.
//
// A gem is dev only if nothing but the Gemfile's development and test groups
// leads to it. The Gemfile is read as text and never run. If its blocks cannot
// be followed, or it loads another file, nothing is dev.
package ruby

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// Formats returns the RubyGems ecosystem's dependency files.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: Ecosystem, Matches: isLock, Read: lockfile.Reader(readLock)},
		{Ecosystem: Ecosystem, Matches: lockfile.Named("Gemfile", "gems.rb"), Manifest: true, Read: lockfile.Reader(readGemfile)},
		{Ecosystem: Ecosystem, Matches: lockfile.Ending(".gem"), Probe: true, Unopened: true, Read: readArchive},
		{Ecosystem: Ecosystem, Matches: lockfile.Named("bundle"), Folder: true, Read: readBundle},
	}
}

// isLock also matches the locks of other Gemfiles, such as Gemfile_next.lock and
// gemfiles/rails7.gemfile.lock.
func isLock(file string) bool {
	name := strings.ToLower(path.Base(file))
	return name == "gems.locked" || strings.Contains(name, "gemfile") && path.Ext(name) == ".lock"
}

const (
	sectionDirect = "DEPENDENCIES"
	// maxVersions bounds the versions of one gem that an edge leads to.
	maxVersions = 16
)

type spec struct {
	name, version   string
	section, remote string
	line            int
	needs           []string
}

type lock struct {
	specs  []spec
	direct map[string]bool // nil when the section is missing
	lines  int
}

var (
	heading  = regexp.MustCompile(`^[A-Z][A-Z ]*$`)
	gemEntry = regexp.MustCompile(`^([^\s()!]+)\s*(?:\(([^()]*)\))?!?$`)
)

func parseLock(text []byte) (lock, error) {
	var l lock
	var section, remote string
	inSpecs, specIndent := false, 0
	for raw := range strings.Lines(string(text)) {
		l.lines++
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch {
		case line == "" || line[0] == '#':
		case indent == 0 && heading.MatchString(line):
			section, remote, inSpecs, specIndent = line, "", false, 0
			if section == sectionDirect && l.direct == nil {
				l.direct = map[string]bool{}
			}
		case indent == 0 || section == "":
			return l, lockfile.Malformed(l.lines, "expected a section such as GEM or DEPENDENCIES")
		case line == "specs:":
			inSpecs = true
		case strings.HasPrefix(line, "remote:"):
			remote = strings.TrimSpace(line[len("remote:"):])
		case inSpecs || section == sectionDirect:
			match := gemEntry.FindStringSubmatch(line)
			isSpec := inSpecs && (specIndent == 0 || indent <= specIndent)
			switch {
			case match == nil || isSpec && match[2] == "":
				return l, lockfile.Malformed(l.lines, `expected "name (version)", so the file looks cut short`)
			case isSpec:
				version, _, _ := strings.Cut(strings.TrimSpace(match[2]), "-")
				l.specs, specIndent = append(l.specs, spec{match[1], version, section, remote, l.lines, nil}), indent
			case inSpecs:
				last := &l.specs[len(l.specs)-1]
				last.needs = append(last.needs, match[1])
			default:
				l.direct[match[1]] = true
			}
		}
	}
	if l.direct == nil && len(l.specs) == 0 {
		return l, lockfile.Truncated(text, "it lists no gems")
	}
	return l, nil
}

func readLock(f lockfile.File) (lockfile.Result, error) {
	l, err := parseLock(f.Text)
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	if l.direct == nil {
		result.Unchecked = append(result.Unchecked,
			f.Fault(l.lines, "", "it has no DEPENDENCIES section, so it looks cut short and gems may be missing; run `bundle lock`"))
	}
	gemfilePath := strings.TrimSuffix(f.Path, path.Ext(f.Path))
	if path.Base(f.Path) == "gems.locked" {
		gemfilePath = f.Beside("gems.rb")
	}
	var declared map[string]declaration
	if text, err := f.Open(gemfilePath); err == nil {
		declared, result.Covers = parseGemfile(text), []string{gemfilePath}
	}

	var graph lockfile.Graph
	locked := map[string]bool{"bundler": true} // it never lists itself
	ids := map[string][]string{}               // by name; platforms can differ in version
	for _, s := range l.specs {
		locked[s.name] = true
		if known := ids[s.name]; len(known) >= maxVersions {
			graph.Root(s.id()) // it misses its edges, so it must not count as dev
		} else if !slices.Contains(known, s.id()) {
			ids[s.name] = append(known, s.id())
		}
	}
	missing := func(file string, line int, name string) {
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: file, Line: line, Name: name, Fault: true, Dev: declared[name].dev,
			Why: "required, but missing from " + f.Path + ", which is out of date or cut short; run `bundle lock`"})
	}
	for _, s := range l.specs {
		if why := s.add(f, &graph); why != "" {
			result.Unchecked = append(result.Unchecked, f.Unchecked(s.line, s.name, why))
		}
		if gem, ok := declared[s.name]; gem.dev {
			graph.DevRoot(s.id())
		} else if ok || l.direct[s.name] {
			graph.Root(s.id())
		}
		for _, name := range s.needs {
			if !locked[name] {
				missing(f.Path, s.line, name)
			}
			for _, id := range ids[name] {
				graph.Link(s.id(), id)
				if s.isProject() {
					graph.Root(id)
				}
			}
		}
	}
	for name, gem := range declared {
		if gem.certain && !locked[name] && !l.direct[name] {
			missing(gemfilePath, gem.line, name)
		}
	}
	result.Packages = graph.Packages()
	graph.MarkDev(result.Unchecked)
	return result, nil
}

// id is shared by the builds of one version for several platforms.
func (s spec) id() string { return s.name + " " + s.version }

func (s spec) isProject() bool { return s.section == "PATH" && path.Clean(s.remote) == "." }

// add adds the gem to graph, and returns why it is unchecked, if it is.
func (s spec) add(f lockfile.File, graph *lockfile.Graph) (why string) {
	version := s.version
	switch {
	case s.isProject():
		return ""
	case s.section == "PATH":
		version, why = "", "installed from a local folder, which no advisory describes; review that code yourself"
	case s.section != "GEM":
		why = "installed from a " + strings.ToLower(strings.TrimSuffix(s.section, " SOURCE")) + " source; matched as version " + version + ", but its code may differ from that release"
	}
	pkg := f.Package(Ecosystem, s.line, s.name, version)
	pkg.Unpublished = s.section != "GEM"
	graph.Add(s.id(), pkg)
	return why
}
