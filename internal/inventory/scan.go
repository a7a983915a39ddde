package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/cargo"
	"salve/internal/inventory/golang"
	"salve/internal/inventory/lockfile"
	"salve/internal/inventory/maven"
	"salve/internal/inventory/npm"
	"salve/internal/inventory/python"
	"salve/internal/inventory/rubygems"
	"salve/internal/pydist"
	"salve/internal/status"
	"salve/internal/vuln"
)

// ErrNoDependencyFiles is wrapped by the error for a project with nothing to check.
var ErrNoDependencyFiles = errors.New("no dependency files found")

// A Resolver chooses the Python versions that no file pins.
type Resolver = python.Resolver

// Options says what to scan.
type Options struct {
	Dir string
	// Requirements names pip requirements files, relative to the working
	// directory. They are read in place of the files that Dir holds.
	Requirements []string
	// PythonEnv is a venv, a conda prefix or a site-packages folder.
	PythonEnv string
	// Exclude holds globs for the files and folders to pass over. One with no
	// slash matches a name at any depth, and "**" matches any folders.
	Exclude []string
	// Distrust is for a project that may be hiding something. Environments inside
	// it are not used, and no marker file keeps a folder from being read.
	Distrust bool
	// MayBeEmpty makes a project with no dependency file no error.
	MayBeEmpty bool
	// Resolver, Go and Status may be nil.
	Resolver Resolver
	Go       golang.Toolchain
	Status   status.Sink
}

// Scan takes the inventory of a project, without running any of its code. A
// broken dependency file is a part of the result, and not an error.
func Scan(ctx context.Context, options Options) (*Inventory, error) {
	project, err := openProject(ctx, options)
	if err != nil {
		return nil, err
	}
	named, err := project.admit(options.Requirements)
	if err != nil {
		return nil, err
	}
	var env *pydist.Env
	if options.PythonEnv != "" {
		if env, err = pydist.OpenEnv(options.PythonEnv); err != nil {
			return nil, err
		}
	}
	inv := &Inventory{Tree: project.Tree}
	if inv.Deployment, err = deploy.Read(ctx, project.Tree); err != nil {
		return nil, err
	}
	inv.HasPython = slices.ContainsFunc(project.Files, func(file string) bool { return path.Ext(file) == ".py" || path.Ext(file) == ".ipynb" })
	if len(named) == 0 {
		formats := slices.Concat(npm.Formats(), golang.Formats(options.Go), cargo.Formats(), rubygems.Formats(), maven.Formats())
		inv.Unchecked = unsupported(project.Files)
		inv.readFormats(project, formats)
		inv.listGaps(project, formats)
	}
	result, err := python.Scan(ctx, python.Project{
		Tree: project.Tree, Deployment: inv.Deployment, Open: project.open, Explain: explain, Named: named, Env: env, Distrust: options.Distrust,
		Resolver: options.Resolver, Status: cmp.Or(options.Status, status.Discard),
	})
	if err != nil {
		return nil, err
	}
	inv.addPython(result)
	inv.excuseSamples()
	inv.sort()
	if len(inv.Files)+len(inv.Unreadable) == 0 && !options.MayBeEmpty {
		return nil, nothingFound(cmp.Or(options.Dir, "."), inv.Unchecked)
	}
	return inv, nil
}

func nothingFound(dir string, unchecked []vuln.Unchecked) error {
	if len(unchecked) > 0 {
		return fmt.Errorf("%w in %s that salve can read; %s: %s", ErrNoDependencyFiles, dir, unchecked[0].File, unchecked[0].Why)
	}
	return fmt.Errorf("%w in %s", ErrNoDependencyFiles, dir)
}

// readFormats reads the ecosystems whose files each stand alone: first the
// lockfiles, then the manifests that none of them covers.
func (inv *Inventory) readFormats(project *project, formats []lockfile.Format) {
	type groupKey struct {
		ecosystem vuln.Ecosystem
		dir       string
	}
	groups, covered := map[groupKey]Group{}, map[string]bool{}
	for _, manifests := range []bool{false, true} {
		for _, file := range project.Files {
			at := slices.IndexFunc(formats, func(f lockfile.Format) bool { return f.Manifest == manifests && f.Matches(file) })
			if at < 0 || manifests && covered[file] {
				continue
			}
			var result lockfile.Result
			text, err := project.open(file)
			if err == nil {
				result, err = formats[at].Read(lockfile.File{Path: file, Text: text, Open: project.open, Glob: project.glob})
			}
			if err != nil {
				inv.Unreadable, inv.Unchecked = append(inv.Unreadable, file), append(inv.Unchecked, explain(file, err))
				continue
			}
			inv.Files, inv.Unchecked = append(inv.Files, file), append(inv.Unchecked, result.Unchecked...)
			for _, manifest := range result.Covers {
				covered[manifest] = true
			}
			key := groupKey{formats[at].Ecosystem, path.Dir(file)}
			groups[key] = Group{Ecosystem: key.ecosystem, Dir: key.dir, Packages: append(groups[key].Packages, result.Packages...)}
		}
	}
	inv.Groups = slices.AppendSeq(inv.Groups, maps.Values(groups))
}

func (inv *Inventory) addPython(result python.Result) {
	inv.Files = append(inv.Files, result.Files...)
	inv.Unreadable = append(inv.Unreadable, result.Unreadable...)
	inv.Unchecked = append(inv.Unchecked, result.Unchecked...)
	for _, p := range result.Subprojects {
		inv.Groups = append(inv.Groups, Group{
			Ecosystem: vuln.PyPI, Dir: p.Dir, Packages: p.Packages, Env: p.Env,
			Unknown: merge(p.Unknown), Folders: sortedSet(p.Folders), Incomplete: p.Incomplete,
		})
	}
}

func (inv *Inventory) sort() {
	for i := range inv.Groups {
		inv.Groups[i].Packages = merge(inv.Groups[i].Packages)
	}
	slices.SortStableFunc(inv.Groups, func(a, b Group) int {
		return cmp.Or(strings.Compare(a.Dir, b.Dir), cmp.Compare(a.Ecosystem, b.Ecosystem))
	})
	slices.SortFunc(inv.Unchecked, func(a, b vuln.Unchecked) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Name, b.Name), strings.Compare(a.Why, b.Why),
			productionFirst(a.Dev)-productionFirst(b.Dev))
	})
	inv.Unchecked = append([]vuln.Unchecked{}, slices.CompactFunc(inv.Unchecked, func(a, b vuln.Unchecked) bool {
		b.Dev = a.Dev
		return a == b
	})...)
	inv.Files, inv.Unreadable = sortedSet(inv.Files), sortedSet(inv.Unreadable)
}

func productionFirst(dev bool) int {
	if dev {
		return 1
	}
	return 0
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return append([]string{}, slices.Compact(list)...)
}
