package python

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/pep508"
	"salve/internal/vuln"
)

// A declaration is one requirement, at the line that states it.
type declaration struct {
	pep508.Requirement
	vuln.Location
	// alternatives are the other specifiers of a Poetry "a || b".
	alternatives []string
	// variant numbers the entries that Poetry lists for different platforms.
	variant int
	origin  origin
	dev     bool
	// direct is set when the project is known to ask for it itself. A bare pin
	// may just be a line of "pip freeze".
	direct bool
	// closed is set when its file also lists all that it requires.
	closed  bool
	parents []string
	hashes  []string
	indexes []string
}

func (d declaration) allows(version string) bool {
	return d.Allows(version) || slices.ContainsFunc(d.alternatives, func(specifier string) bool {
		return pep508.Requirement{Specifier: specifier}.Allows(version)
	})
}

func (d declaration) pin() (string, bool) {
	if len(d.alternatives) > 0 || d.origin.isSet() {
		return "", false
	}
	return d.Pin()
}

// release returns the package that d stands for at a version.
func (d declaration) release(version string) vuln.Package {
	return vuln.Package{
		Ecosystem: vuln.PyPI, Name: d.Name, Version: version, File: d.File, Line: d.Line,
		Dev: d.dev, Hashes: d.hashes, Indexes: d.indexes,
	}
}

// A list is a set of requirements that are installed together: a manifest, or
// a requirements file with all that it includes.
type list struct {
	declarations []declaration
	constraints  []declaration
	indexes      []string
	// includes are the requirements files that a manifest takes its lists from.
	includes []include
	// faults are the entries that could not be read.
	faults []vuln.Unchecked
	// computed are the lists that only running the project's code would give.
	computed []vuln.Unchecked
	// project is the name that a manifest gives its own package.
	project string
}

// An include is a reference to another requirements file.
type include struct {
	vuln.Location
	target          string
	constraint, dev bool
}

// add parses a manifest's requirement string.
func (l *list) add(f lockfile.File, line int, text string, group group) {
	d, err := parseRequirement(f, line, text)
	if err != nil {
		l.faults = append(l.faults, invalid(f, line, text, err))
		return
	}
	d.direct, d.dev = true, group.dev
	l.declarations = append(l.declarations, d)
}

// An origin says where a package comes from, when that is not an index.
type origin struct {
	// why is the explanation for the unchecked list.
	why string
	// folder is set for a folder of the project, as a project path.
	folder string
}

func (o origin) isSet() bool { return o != origin{} }

const pinARelease = ", so its release is unknown; pin a release from an index, or review it yourself"

var (
	fromVCS     = origin{why: "installed from a git URL" + pinARelease}
	vcsURL      = regexp.MustCompile(`(?i)^(git|hg|svn|bzr)[+:@]`)
	projectRoot = regexp.MustCompile(`^(file:/*)?(\$\{PROJECT_ROOT\}|\{root:uri\})`)
	archiveName = regexp.MustCompile(`(?i)\.(whl|zip|egg|tgz|tar(\.\w+)?)$`)
)

// originOf classifies a URL, or a path relative to the folder base.
func originOf(base, target string) origin {
	target, _, _ = strings.Cut(projectRoot.ReplaceAllString(target, "."), "#")
	target = strings.ReplaceAll(strings.TrimPrefix(target, "file:"), `\`, "/")
	switch {
	case strings.HasPrefix(strings.ToLower(target), "git") && vcsURL.MatchString(target):
		return fromVCS
	case vcsURL.MatchString(target):
		return origin{why: "installed from version control" + pinARelease}
	case strings.Contains(target, "://"), strings.Contains(target, "${"):
		return origin{why: "installed from a URL" + pinARelease}
	case archiveName.MatchString(target):
		return origin{why: "installed from a local archive" + pinARelease}
	}
	folder := path.Join(base, target)
	if isAbsolute(target) || isOutside(folder) {
		return origin{why: "installed from a folder outside the project; run salve in that folder too"}
	}
	return origin{folder: folder, why: "installed from a folder of this project, so it has no release to look up"}
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || len(name) > 1 && name[1] == ':'
}

func isOutside(name string) bool {
	return name == ".." || strings.HasPrefix(name, "../") || isAbsolute(name)
}

// privateIndexes returns the indexes other than the public one, without the
// credentials that their URLs may hold.
func privateIndexes(indexes ...string) []string {
	var private []string
	for _, index := range indexes {
		if scheme, rest, ok := strings.Cut(index, "://"); ok {
			index = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
		}
		index, _, _ = strings.Cut(index, "?")
		if parsed, err := url.Parse(index); index == "" || err == nil && isPublicHost(parsed.Hostname()) {
			continue
		}
		private = append(private, index)
	}
	return private
}

func isPublicHost(host string) bool {
	return strings.EqualFold(host, "pypi.org") || strings.EqualFold(host, "pypi.python.org")
}
