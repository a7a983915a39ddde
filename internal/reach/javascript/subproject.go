package javascript

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/reach/flaw"
	"salve/internal/reach/javascript/checkout"
	"salve/internal/reach/javascript/flow"
	"salve/internal/reach/javascript/program"
	"salve/internal/reach/recall"
	"salve/internal/registry/npm"
	"salve/internal/source"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// A subproject is one lockfile's packages, with the code that can import them.
type subproject struct {
	tree  *source.Tree
	files *checkout.Checkout
	group inventory.Group
	// inner are the subprojects inside or beside this one, whose own packages come first.
	inner []inventory.Group
	roots flow.Roots
	// places holds each finding's index among all.
	findings []vuln.Finding
	places   []int
}

func label(pkg vuln.Package) string { return pkg.Name + "@" + pkg.Version }

func newSubproject(tree *source.Tree, files *checkout.Checkout, group inventory.Group, groups []inventory.Group, findings []vuln.Finding) *subproject {
	sub := &subproject{tree: tree, files: files, group: group, roots: flow.Roots{Dir: group.Dir, Watched: map[string]bool{}}}
	own, dirs := map[string]bool{}, []string{group.Dir}
	for _, pkg := range group.Packages {
		own[label(pkg)] = true
		for _, parent := range pkg.RequiredBy {
			if dir := path.Dir(parent); strings.HasPrefix(parent, "./") && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	for i, f := range findings {
		if own[label(f.Package)] {
			sub.findings, sub.places = append(sub.findings, f), append(sub.places, i)
			sub.roots.Watched[label(f.Package)] = true
		}
	}
	for _, other := range groups {
		if !source.IsBelow(group.Dir+"/x", other.Dir) {
			sub.inner = append(sub.inner, other)
		}
	}
	isOwn := func(file string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return source.IsBelow(file, dir) })
	}
	for _, code := range files.Code {
		if isOwn(code.Path) || slices.ContainsFunc(code.StartedFrom, isOwn) || slices.ContainsFunc(code.Imports, func(name string) bool { return sub.lends(name, code.Path, groups) }) {
			sub.roots.Code = append(sub.roots.Code, code)
		}
	}
	for _, text := range files.Texts {
		// A Dockerfile or a template elsewhere can use this subproject, but another manifest cannot.
		if isOwn(text.Path) || text.Kind != checkout.Settings && path.Base(text.Path) != "package.json" {
			sub.roots.Texts = append(sub.roots.Texts, text)
		}
	}
	return sub
}

// lends reports whether a file outside the subproject gets a package from it: the
// subproject installs that, and no manifest or lockfile above the file does.
func (sub *subproject) lends(name, file string, groups []inventory.Group) bool {
	has := func(group inventory.Group) bool {
		return slices.ContainsFunc(group.Packages, func(pkg vuln.Package) bool { return pkg.Name == name })
	}
	if !has(sub.group) {
		return false
	}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if slices.Contains(sub.files.Declared[dir], name) || slices.ContainsFunc(groups, func(other inventory.Group) bool { return other.Dir == dir && has(other) }) {
			return false
		}
		if dir == "." {
			return true
		}
	}
}

// elsewhere reports whether another subproject provides what a file imports.
func (sub *subproject) elsewhere(file, name string) bool {
	return slices.ContainsFunc(sub.inner, func(inner inventory.Group) bool {
		return source.IsBelow(file, inner.Dir) && slices.ContainsFunc(inner.Packages, func(pkg vuln.Package) bool {
			return pkg.Name == name && len(pkg.Via) == 0 && path.Base(pkg.File) != "package.json"
		})
	})
}

// packages returns the locked packages, each with the registry that the project's
// .npmrc gives it where the lockfile names none.
func (sub *subproject) packages() []vuln.Package {
	var settings map[string]string
	if file := path.Join(sub.group.Dir, ".npmrc"); slices.Contains(sub.files.Files, file) {
		text, _ := sub.tree.Text(file, program.MaxFileBytes) // npm passes over one that it cannot read
		settings = npm.ParseSettings(text)
	}
	packages := slices.Clone(sub.group.Packages)
	for i, pkg := range packages {
		for _, key := range []string{npm.ScopeKey(pkg.Name), "registry"} {
			if settings[key] != "" && len(packages[i].Indexes) == 0 {
				packages[i].Indexes = []string{settings[key]}
			}
		}
	}
	return packages
}

// slot names the one answer that is kept for a subproject.
func (sub *subproject) slot() string { return fmt.Sprintf("%q %q", sub.tree.Root, sub.group.Dir) }

// digest identifies all that the verdicts depend on, apart from the content of
// dependencies' files and of fixes.
func (a *Analyzer) digest(sub *subproject, p *program.Program) string {
	question := recall.NewQuestion()
	question.Add(sub.files.Files, sub.files.Unread, sub.files.Absent, sub.roots, sub.packages(), p.Installed(), sub.tree.Gaps, sub.tree.Excluded)
	for _, inner := range sub.inner {
		question.Add(inner.Dir, inner.Packages)
	}
	for _, file := range sub.files.Files {
		if path.Ext(file) == ".json" || path.Base(file) == ".gitignore" {
			question.AddFile(filepath.Join(sub.tree.Root, file))
		}
	}
	for _, f := range sub.findings {
		note, _ := a.Notes.For(f.Package, f.Advisory)
		question.Add(f.IDs(), label(f.Package), note, flaw.AllNoted(a.Notes, f))
	}
	return question.Digest()
}

// stamp returns the digest of a file's content, or of the names in a package's folder.
func stamp(file string) string {
	if folder, isFolder := strings.CutSuffix(file, "/"); isFolder {
		files, err := program.ListFiles(folder)
		return recall.Digest(files, fmt.Sprint(err))
	}
	text, err := textfile.ReadBytes(file, program.MaxFileBytes)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func stamps(files []string) map[string]string {
	all := make(map[string]string, len(files))
	for _, file := range files {
		all[file] = stamp(file)
	}
	return all
}

// recall returns the kept verdicts on a subproject, if they still stand.
func (a *Analyzer) recall(ctx context.Context, sub *subproject, question string) ([]vuln.Verdict, bool) {
	return recall.Cache(a.CacheDir).Get(sub.slot(), recall.Current{
		Question: question, Findings: len(sub.findings),
		Unchanged: func(code map[string]string) bool {
			for file, kept := range code {
				if stamp(file) != kept {
					return false
				}
			}
			return true
		},
		Fix: func(i int) string { return a.derive(ctx, sub.findings[i]).Digest() },
	})
}
