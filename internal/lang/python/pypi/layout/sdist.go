package layout

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/archive"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pydist"
	"salve/internal/textfile"
)

// A project is an unpacked sdist. Its paths are relative to root.
type project struct {
	name, root string
	archive.Contents
	// eggInfo is the folder that setuptools left in the sdist, or "".
	eggInfo string
	build   build
	release Release
}

// Sdist lays out the sdist of the named package under dir.
func Sdist(ctx context.Context, name, sdist, dir string) (*Release, error) {
	raw := filepath.Join(dir, "sdist")
	defer func() { _ = os.RemoveAll(raw) }()
	contents, err := archive.Unpack(ctx, sdist, raw, archive.DefaultLimits)
	if err != nil {
		return nil, err
	}
	top := topFolder(contents.Files)
	p := &project{name: name, root: filepath.Join(raw, top)}
	p.Files, p.Skipped = below(contents.Files, top), below(contents.Skipped, top)
	p.findEggInfo()
	p.build = readBuild(p.read)
	if p.build.compiles || p.build.customised && slices.ContainsFunc(p.Files, isNativeSource) {
		p.release.doubt("its sdist compiles extensions, which were not built")
	}
	p.release.doubt(p.build.doubt)
	p.readMetadata()
	if err := p.install(dir); err != nil {
		return nil, err
	}
	return &p.release, nil
}

// topFolder returns the folder that holds all of files, or ".".
func topFolder(files []string) string {
	top := ""
	for _, file := range files {
		first, _, nested := strings.Cut(file, "/")
		switch {
		case strings.HasPrefix(first, "._"), first == "__MACOSX": // macOS adds these.
		case !nested, top != "" && first != top:
			return "."
		default:
			top = first
		}
	}
	return cmp.Or(top, ".")
}

// below returns those of the sorted files that are in dir, relative to it.
func below(files []string, dir string) []string {
	if dir == "." {
		return files
	}
	var found []string
	i, _ := slices.BinarySearch(files, dir+"/")
	for ; i < len(files) && strings.HasPrefix(files[i], dir+"/"); i++ {
		found = append(found, files[i][len(dir)+1:])
	}
	return found
}

func (p *project) has(file string) bool {
	_, found := slices.BinarySearch(p.Files, file)
	return found
}

// read returns a file's text, or "" if there is no such file.
func (p *project) read(file string) string {
	if !p.has(file) {
		return ""
	}
	text, err := textfile.Read(filepath.Join(p.root, file), MaxMetadataSize)
	if err != nil {
		p.release.doubt("its " + file + " cannot be read")
	}
	return string(text)
}

func (p *project) findEggInfo() {
	for _, file := range p.Files {
		stem, ok := strings.CutSuffix(file, ".egg-info/PKG-INFO")
		if ok && ecosystem.PyPI.Normalize(path.Base(stem)) == p.name &&
			(p.eggInfo == "" || strings.Count(stem, "/") < strings.Count(p.eggInfo, "/")) {
			p.eggInfo = path.Dir(file)
		}
	}
}

// readMetadata prefers what a build wrote to what the build files declare.
func (p *project) readMetadata() {
	r := &p.release
	info := p.read("PKG-INFO")
	r.Metadata = ParseMetadata([]byte(info))
	if p.eggInfo != "" {
		if egg, err := pydist.Read(filepath.Join(p.root, path.Dir(p.eggInfo)), path.Base(p.eggInfo)); err == nil {
			if r.EntryPoints = egg.EntryPoints; len(r.Requires) == 0 {
				r.Requires = egg.Requires
			}
			return
		}
	}
	r.EntryPoints = p.build.entryPoints
	if p.build.computedEntryPoints {
		r.doubt("only running its setup.py would tell its entry points")
	}
	// From version 2.2 on, a field that is not marked dynamic is final.
	headers := pydist.ParseHeaders(info)
	final := cmp.Or(headers["metadata-version"]...) >= "2.2" &&
		!slices.ContainsFunc(headers["dynamic"], func(name string) bool { return strings.EqualFold(name, "Requires-Dist") })
	if len(r.Requires) == 0 && !final {
		r.Requires, r.Computed = p.build.requires, p.build.computedRequires
	}
	if r.Computed {
		r.doubt("only running its build would tell its requirements")
	}
}

func (p *project) install(dir string) error {
	site := filepath.Join(dir, SiteDir)
	if err := os.MkdirAll(site, 0o750); err != nil {
		return err
	}
	// One file can be installed under two names; the second becomes a link.
	moved := map[string]string{}
	put := func(from, to string) error {
		if first, again := moved[from]; again {
			return cmp.Or(os.MkdirAll(filepath.Dir(to), 0o750), os.Link(first, to))
		}
		moved[from] = to
		return move(filepath.Join(p.root, from), to)
	}
	plan := p.plan()
	p.release.Files = slices.Sorted(maps.Keys(plan))
	for _, file := range p.release.Files {
		if err := put(plan[file], filepath.Join(site, file)); err != nil {
			return err
		}
	}
	for _, script := range p.scripts() {
		if name := path.Base(script); !slices.Contains(p.release.Scripts, name) {
			p.release.Scripts = append(p.release.Scripts, name)
			if err := put(script, filepath.Join(dir, ScriptsDir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *project) scripts() []string {
	return slices.DeleteFunc(slices.Clone(p.Files), func(file string) bool {
		usual := path.Dir(file) == "bin" || path.Dir(file) == "scripts"
		return !slices.Contains(p.build.scripts, file) && (!usual || !p.build.computedScripts)
	})
}
