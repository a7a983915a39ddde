// Package dotnet reads .NET's dependency files: packages.lock.json,
// project.assets.json, *.deps.json, packages.config, paket.lock, the manifest of
// local tools, and MSBuild's project files with central package management.
//
// NuGet takes the lowest version that a reference allows, so "1.2.3" and
// "[1.2.3, 2)" are both 1.2.3. A floating version is unchecked, and so are the
// indirect dependencies of a project that was never restored or locked. Names are
// compared in lower case.
package dotnet

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/source"
	"salve/internal/vuln"
)

var projectEndings = []string{".csproj", ".fsproj", ".vbproj"}

// Formats returns the NuGet ecosystem's dependency files.
func Formats() []lockfile.Format {
	named := func(pattern string) func(string) bool {
		return func(file string) bool { return source.Match(pattern, strings.ToLower(path.Base(file))) }
	}
	return []lockfile.Format{
		{Ecosystem: Ecosystem, Matches: named("packages.*lock.json"), Read: lockfile.Reader(readLock)},
		{Ecosystem: Ecosystem, Matches: lockfile.Ending(".deps.json", "project.assets.json"), Read: lockfile.Reader(readLibraries)},
		{Ecosystem: Ecosystem, Matches: named("packages.*config"), Read: lockfile.Reader(readConfig)},
		{Ecosystem: Ecosystem, Matches: named("paket.lock"), Read: lockfile.Reader(readPaket)},
		{Ecosystem: Ecosystem, Matches: named("dotnet-tools.json"), Read: lockfile.Reader(readTools)},
		{Ecosystem: Ecosystem, Matches: lockfile.Ending(projectEndings...), Read: lockfile.Reader(readProject)},
		{Ecosystem: Ecosystem, Matches: lockfile.Ending(".props", ".targets"), Probe: true, Read: lockfile.Reader(readShared)},
	}
}

var lowerBound = regexp.MustCompile(`^\[?\s*(\d+(?:\.\d+){0,3}(?:-[0-9A-Za-z.-]+)?)(?:\+[0-9A-Za-z.-]+)?\s*(?:$|[,\]])`)

// release returns a package at the version that NuGet takes for a reference. It
// has no version if that depends on what the feed holds.
func release(f lockfile.File, line int, name, version string) vuln.Package {
	pkg := f.Package(Ecosystem, line, Ecosystem.Normalize(strings.TrimSpace(name)), "")
	if match := lowerBound.FindStringSubmatch(strings.TrimSpace(version)); match != nil {
		// 1.0, 1.0.0 and 1.0.0.0 are one release.
		numbers, label, _ := strings.Cut(match[1], "-")
		if numbers += strings.Repeat(".0", max(0, 2-strings.Count(numbers, "."))); strings.Count(numbers, ".") == 3 {
			numbers = strings.TrimSuffix(numbers, ".0")
		}
		pkg.Version = strings.TrimSuffix(numbers+"-"+label, "-")
	}
	return pkg
}

// add lists a package, as unchecked if it has no version.
func add(result *lockfile.Result, pkg vuln.Package) {
	switch {
	case pkg.Name == "":
	case pkg.Version == "" || strings.Contains(pkg.Name, "$("):
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: pkg.File, Line: pkg.Line, Name: pkg.Name, Dev: pkg.Dev,
			Why: "its version floats, or is not set in the project; " + makeLockfile})
	default:
		result.Packages = append(result.Packages, pkg)
	}
}

const makeLockfile = "run `dotnet restore --use-lock-file` to make a lockfile"

func readLock(f lockfile.File) (lockfile.Result, error) {
	var lock struct {
		// Dependencies is keyed by framework, then by name.
		Dependencies map[string]map[string]struct {
			Type, Resolved string
			Dependencies   map[string]string
		}
	}
	positions, err := lockfile.DecodeJSON(f.Text, &lock)
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	var graph lockfile.Graph
	for framework, entries := range lock.Dependencies {
		id := func(name string) string { return framework + " " + strings.ToLower(name) }
		for name, entry := range entries {
			pkg := release(f, positions.Line("dependencies", framework, name), name, entry.Resolved)
			if entry.Type == "Project" {
				continue
			} else if pkg.Version == "" {
				add(&result, pkg)
			}
			if graph.Add(id(name), pkg); entry.Type == "Direct" {
				graph.Root(id(name))
			}
			for child := range entry.Dependencies {
				graph.Link(id(name), id(child))
			}
		}
	}
	result.Packages = graph.Packages()
	return result, nil
}

// readLibraries reads what a restore or a build wrote, whose libraries are keyed "name/version".
func readLibraries(f lockfile.File) (lockfile.Result, error) {
	var doc struct {
		Libraries map[string]struct{ Type string }
	}
	positions, err := lockfile.DecodeJSON(f.Text, &doc)
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	for key, library := range doc.Libraries {
		if name, version, _ := strings.Cut(key, "/"); library.Type == "package" || library.Type == "runtimepack" {
			add(&result, release(f, positions.Line("libraries", key), strings.TrimPrefix(name, "runtimepack."), version))
		}
	}
	return result, nil
}

func readConfig(f lockfile.File) (lockfile.Result, error) {
	root, err := lockfile.ParseXML(f.Text, "packages")
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	for _, entry := range root.Children {
		pkg := release(f, entry.Line, entry.Attribute("id"), entry.Attribute("version"))
		pkg.Dev = strings.EqualFold(entry.Attribute("developmentDependency"), "true")
		add(&result, pkg)
	}
	return result, nil
}

// paketEntry matches a locked package. What it depends on is indented further.
var paketEntry = regexp.MustCompile(`^ {4}(\S+)(?: \(([^)]*)\))?`)

func readPaket(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	section, dev, number := "", false, 0
	for line := range strings.Lines(string(f.Text)) {
		number++
		switch match := paketEntry.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "GROUP "):
			group := strings.ToLower(strings.TrimSpace(line[len("GROUP "):]))
			dev = group == "test" || group == "tests" || group == "build" || group == "docs"
		case line[0] >= 'A' && !strings.Contains(line, ":"):
			section = strings.TrimSpace(line)
		case match == nil:
		case section == "NUGET":
			pkg := release(f, number, match[1], match[2])
			pkg.Dev = dev
			add(&result, pkg)
		default:
			result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: f.Path, Line: number, Name: match[1], Dev: dev,
				Why: "taken from a repository or a URL, which no advisory describes; review that code yourself"})
		}
	}
	return result, nil
}

func readTools(f lockfile.File) (lockfile.Result, error) {
	var manifest struct {
		Tools map[string]struct{ Version string }
	}
	positions, err := lockfile.DecodeJSON(f.Text, &manifest)
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	for name, tool := range manifest.Tools {
		pkg := release(f, positions.Line("tools", name), name, tool.Version)
		pkg.Dev = true
		add(&result, pkg)
	}
	return result, nil
}

// Installs reads "dotnet tool install" and "dotnet add package".
func Installs(c deploy.Command) (result lockfile.Result) {
	if c.Program() != "dotnet" {
		return result
	}
	args := lockfile.ParseArguments(c.Args[1:], "-v --version --tool-path --add-source -s --source -f --framework --configfile")
	if operands, _ := args.After("tool install", "add package", "package add"); len(operands) > 0 {
		name, version, _ := strings.Cut(operands[0], "@")
		pkg := release(lockfile.File{}, 0, name, cmp.Or(append(args.Values("-v", "--version"), version)...))
		result.AddInstall(c, Ecosystem, pkg.Name, pkg.Version)
	}
	return result
}
