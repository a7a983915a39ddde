package dotnet

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// sharedFiles are imported by every project below them.
var sharedFiles = []string{"Directory.Build.props", "Directory.Packages.props", "Directory.Build.targets"}

// maxImports bounds the files that one project takes its properties from.
const maxImports = 100

// A project is an MSBuild file with what it imports. Conditions are not
// evaluated: every item counts, and a property has its last value.
type project struct {
	file lockfile.File
	// properties and central, the centrally managed versions, are keyed in lower case.
	properties, central map[string]string
	imported            map[string]bool
}

func openProject(f lockfile.File, root *lockfile.Element) *project {
	p := &project{file: f, properties: map[string]string{}, central: map[string]string{}, imported: map[string]bool{f.Path: true}}
	for _, name := range sharedFiles {
		if file, _ := f.Nearest(name); file != "" {
			p.include(file)
		}
	}
	p.define(f.Path, root)
	return p
}

// include takes the definitions of another file. One that is broken is reported by itself.
func (p *project) include(file string) {
	if p.imported[file] || len(p.imported) > maxImports {
		return
	}
	p.imported[file] = true
	if text, err := p.file.Open(file); err == nil {
		if root, err := lockfile.ParseXML(text, "Project"); err == nil {
			p.define(file, root)
		}
	}
}

func (p *project) define(file string, parent *lockfile.Element) {
	for _, e := range parent.Children {
		switch {
		case parent.Name == "PropertyGroup":
			// A default, as in Condition="'$(X)' == ''", leaves a value that is set.
			if name := strings.ToLower(e.Name); e.Attribute("Condition") == "" || p.properties[name] == "" {
				p.properties[name] = e.Text()
			}
		case e.Name == "Import":
			p.follow(file, e.Attribute("Project"))
		case e.Name == "PackageVersion", e.Name == "PackageReference" && e.Attribute("Update") != "":
			p.central[strings.ToLower(itemName(e))] = metadata(e, "Version")
		default:
			p.define(file, e)
		}
	}
}

func (p *project) follow(from, target string) {
	if strings.Contains(target, "GetPathOfFileAbove") || strings.Contains(target, "GetDirectoryNameOfFileAbove") {
		above := p.file
		above.Path = path.Dir(from)
		if file, _ := above.Nearest(path.Base(from)); file != "" {
			p.include(file)
		}
		return
	}
	p.include(path.Join(path.Dir(from), strings.NewReplacer("$(MSBuildThisFileDirectory)", "", `\`, "/").Replace(target)))
}

var property = regexp.MustCompile(`\$\(([\w.-]+)\)`)

// expand replaces the properties that are defined, which may be in terms of others.
func (p *project) expand(text string) string {
	const maxRounds, maxLength = 10, 1000
	for round := 0; round < maxRounds && len(text) < maxLength; round++ {
		text = property.ReplaceAllStringFunc(text, func(use string) string {
			value := p.properties[strings.ToLower(use[2:len(use)-1])]
			return cmp.Or(value[:min(len(value), maxLength)], use)
		})
	}
	return text
}

func itemName(item *lockfile.Element) string {
	return cmp.Or(item.Attribute("Include"), item.Attribute("Update"))
}

// metadata returns what an item gives as an attribute or as a child.
func metadata(item *lockfile.Element, name string) string {
	return cmp.Or(item.Attribute(name), item.Attribute(strings.ToLower(name)), item.Text(name))
}

// references adds the packages that the items under an element name.
func (p *project) references(parent *lockfile.Element, result *lockfile.Result) {
	for _, e := range parent.Children {
		if !slices.Contains([]string{"PackageReference", "PackageVersion", "GlobalPackageReference", "PackageDownload"}, e.Name) || parent.Name == "PropertyGroup" {
			p.references(e, result)
			continue
		}
		for name := range strings.SplitSeq(p.expand(itemName(e)), ";") {
			own, central := cmp.Or(metadata(e, "VersionOverride"), metadata(e, "Version")), p.central[strings.ToLower(name)]
			if own == "" && e.Attribute("Update") != "" {
				continue
			}
			pkg := release(p.file, e.Line, name, p.expand(cmp.Or(own, central)))
			pkg.Dev = e.Name == "GlobalPackageReference" || strings.EqualFold(p.properties["istestproject"], "true")
			add(result, pkg)
		}
	}
}

// readProject reads a project file. Where a lockfile or a restore lists what it
// resolves to, only its exact references are added.
func readProject(f lockfile.File) (lockfile.Result, error) {
	result, err := readItems(f)
	resolved := slices.ContainsFunc([]string{"packages.lock.json", "obj/project.assets.json"}, func(name string) bool {
		_, err := f.Open(f.Beside(name))
		return err == nil
	})
	switch {
	case resolved:
		result.Unchecked = nil
	case len(result.Packages) > 0:
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: f.Path, Dev: !slices.ContainsFunc(result.Packages, func(p vuln.Package) bool { return !p.Dev }),
			Why: "a project file does not list indirect dependencies; " + makeLockfile})
	}
	return result, err
}

// readShared reads a file that projects import. Other tools use its endings too.
func readShared(f lockfile.File) (lockfile.Result, error) {
	if !bytes.Contains(f.Text, []byte("<Package")) && !bytes.Contains(f.Text, []byte("<GlobalPackage")) {
		return lockfile.Result{}, nil
	}
	return readItems(f)
}

func readItems(f lockfile.File) (result lockfile.Result, err error) {
	root, err := lockfile.ParseXML(f.Text, "Project")
	if err == nil {
		openProject(f, root).references(root, &result)
	}
	return result, err
}
