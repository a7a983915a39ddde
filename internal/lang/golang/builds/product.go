package builds

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A Product is a program that production runs. One of Files, Folder, Path and Tool is set.
type Product struct {
	// Files are compiled by name, so their build constraints do not count.
	Files  []string
	Folder string
	// Path is an import path, and Tool the name of one of go.mod's tools.
	Path, Tool string
	// Tests is set for a test binary, and Plugin if any exported function may be called.
	Tests, Plugin bool
	At            vuln.Evidence
}

func (r *reader) readProducts(in invocation) {
	at := placeOf(in.Command)
	for _, dir := range in.flags["C"] {
		if found := r.deployment.ResolveFolder(in.Command, dir); len(found) > 0 {
			in.Command = deploy.Command{Args: in.Args, Dir: found[0], File: in.File, Line: in.Line}
		}
	}
	if in.has("overlay") {
		r.lack(in.Dir, at, "the build at %s:%d takes files from an overlay", at.File, at.Line)
	}
	base := Product{Tests: in.verb == "test", Plugin: slices.Contains(in.flags["buildmode"], "plugin"), At: at}
	named := base
	if len(in.targets) == 0 {
		in.targets = []string{"."}
	}
	for _, target := range in.targets {
		product := base
		switch first, _, _ := strings.Cut(target, "/"); {
		case path.Ext(target) == ".go" && (!strings.Contains(first, ".") || first[0] == '.' || first == target):
			found := r.deployment.Resolve(in.Command, target)
			if named.Files = append(named.Files, found...); len(found) == 0 {
				r.missing(in, target)
			}
			continue
		case first == "" || first[0] == '.' || first[0] == '$':
			r.readFolders(in, target, base)
			continue
		case in.verb == "install" && target == "tool":
			r.Products = append(r.Products, r.startedTools(base)...)
			continue
		case in.verb == "install" && !r.isStarted(BinaryName(target)):
			continue
		case in.verb == "tool" && first == target:
			product.Tool = target
		default:
			product.Path = target
		}
		r.Products = append(r.Products, product)
	}
	if len(named.Files) > 0 {
		r.Products = append(r.Products, named)
	}
}

// readFolders adds the folders that a pattern such as ./cmd/... stands for.
func (r *reader) readFolders(in invocation, pattern string, product Product) {
	target, below := strings.CutSuffix(pattern, "/...")
	// A loop's variable may stand for any folder.
	if before, _, varies := strings.Cut(target, "/${"); varies && before != "." {
		target, below = before, true
	}
	found := r.deployment.ResolveFolder(in.Command, target)
	if before, _, isGlob := strings.Cut(target, "/*"); isGlob {
		found, below = r.deployment.ResolveFolder(in.Command, before), true
	}
	if len(found) == 0 {
		r.missing(in, target)
	}
	for _, dir := range found {
		folders := []string{dir}
		for _, gap := range r.tree.Gaps {
			// Without -o, "go build ./..." keeps no binary.
			if gap.Path == dir || below && (in.verb != "build" || in.has("o")) && source.IsBelow(gap.Path, dir) && gap.MayHold(isGo) {
				r.lack(path.Dir(gap.Path), product.At, "%s %s", gap.Path, gap.Why)
			}
		}
		for _, file := range r.tree.Below(dir) {
			if folder := path.Dir(file); below && isGo(file) && !passedOver.MatchString(strings.TrimPrefix("/"+folder, "/"+dir+"/")) {
				folders = append(folders, folder)
			}
		}
		for _, product.Folder = range slices.Compact(slices.Sorted(slices.Values(folders))) {
			r.Products = append(r.Products, product)
		}
	}
}

// passedOver matches the paths that "..." leaves out.
var passedOver = regexp.MustCompile(`(^|/)([._][^/]|(testdata|vendor)(/|$))`)

// missing records a target that is not in the checkout, if there is a reason for that.
func (r *reader) missing(in invocation, target string) {
	name, at := path.Join(in.Dir, target), placeOf(in.Command)
	for _, gap := range r.tree.Gaps {
		if gap.Path == name || source.IsBelow(name, gap.Path) {
			r.lack(path.Dir(gap.Path), at, "%s %s", gap.Path, gap.Why)
		}
	}
	if r.tree.IsIgnored(name) && !r.tree.IsExcluded(name) {
		r.lack(path.Dir(name), at, "%s is built, and git ignores it; generate it first", name)
	}
}

func (r *reader) lack(folder string, at vuln.Evidence, format string, args ...any) {
	r.Absent = append(r.Absent, Absence{Folder: folder, Why: fmt.Sprintf(format, args...), At: at})
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// BinaryName returns the name that the go command gives a package's program.
func BinaryName(importPath string) string {
	return path.Base(majorVersion.ReplaceAllString(importPath, ""))
}

// isStarted reports whether production starts a program, or an image is given it.
// One that is only installed serves the build.
func (r *reader) isStarted(name string) bool {
	return name == "..." || slices.ContainsFunc(r.commands, func(c deploy.Command) bool {
		_, compiles := parse(c)
		return !compiles && (c.Stage == deploy.Run || c.Stage == deploy.Manual && !isGenerator(name) || c.Stage == deploy.Build && c.Program() == "cp") &&
			slices.ContainsFunc(c.Args, func(arg string) bool { return path.Base(arg) == name })
	})
}

// startedTools returns a product for each program that production starts, as any may be one of go.mod's tools.
func (r *reader) startedTools(product Product) (all []Product) {
	for _, c := range r.commands {
		if product.Tool = c.Program(); c.Stage == deploy.Run {
			all = append(all, product)
		}
	}
	return all
}

func isGo(name string) bool { return path.Ext(name) == ".go" }
