package pydist

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/source"
)

var (
	// installedScript is the way from site-packages to the prefix's commands.
	installedScript = regexp.MustCompile(`^(\.\./){2,3}(bin|Scripts)/[^/]+$`)
	// wheelData splits a path in an unpacked wheel's .data folder.
	wheelData = regexp.MustCompile(`^[^/]+\.data/(purelib|platlib|scripts)/(.+)$`)
)

func (in *install) findFiles() {
	listed := parseRecord(in.optional("RECORD"))
	if len(listed) == 0 {
		for _, line := range sections(in.optional("installed-files.txt")) {
			listed = append(listed, in.metadataDir+"/"+line)
		}
	}
	for _, name := range listed {
		in.addListed(path.Clean(strings.ReplaceAll(name, `\`, "/")))
	}
	switch {
	case len(listed) == 0, in.conda && len(in.Files) == 0:
		in.inferFromNames()
	case in.conda:
		in.inferFromPackages()
	}
}

// parseRecord returns the first column of RECORD, which is CSV.
func parseRecord(text string) []string {
	var names []string
	for line := range strings.Lines(text) {
		name, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ",")
		if end := strings.LastIndex(line, `",`); line[0] == '"' && end > 0 {
			name = strings.ReplaceAll(line[1:end], `""`, `"`)
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (in *install) addListed(name string) {
	if strings.HasPrefix(name, "../") || path.IsAbs(name) {
		in.Configures = in.Configures || strings.Contains(name, "../etc/")
		in.addScript(name)
		return
	}
	if strings.HasPrefix(name, in.metadataDir+"/") || strings.Contains(name, "__pycache__/") {
		return
	}
	kind := in.site.kind(name)
	if strings.Contains(name, ".data/") {
		switch parts := wheelData.FindStringSubmatch(name); {
		case parts == nil:
		case parts[1] == "scripts" && kind == regular:
			in.Scripts = append(in.Scripts, in.site.abs(name))
			return
		case parts[1] == "scripts":
			return
		case kind == absent:
			name, kind = parts[2], in.site.kind(parts[2])
		}
	}
	switch {
	case kind == regular:
		in.Files = append(in.Files, name)
	case kind == refused:
		in.doubt(name + " is a link that is not followed")
	case kind == absent && !in.conda && strings.HasSuffix(name, ".py"):
		in.doubt(name + " is listed as installed, but is missing")
	}
}

// addScript keeps a command that is not just an entry point's launcher.
func (in *install) addScript(name string) {
	command := strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".exe"), "-script.py")
	launches := func(e EntryPoint) bool { return e.Name == command && strings.HasSuffix(e.Group, "_scripts") }
	if !installedScript.MatchString(name) || slices.ContainsFunc(in.EntryPoints, launches) {
		return
	}
	file := in.site.abs(name)
	if target, err := source.RealPath(file); err == nil && target == file && isRegular(file) {
		in.Scripts = append(in.Scripts, file)
	}
}

// inferFromPackages adds what a repackager put beside the listed files.
func (in *install) inferFromPackages() {
	packages := map[string]bool{}
	for _, name := range in.Files {
		if dir := path.Dir(name); path.Base(name) == "__init__.py" && dir != "." {
			packages[dir] = true
		}
	}
	for dir := range packages {
		if !packages[path.Dir(dir)] {
			in.infer(dir)
		}
	}
}

// inferFromNames finds the files of an install that has no list of them.
func (in *install) inferFromNames() {
	modules := strings.Fields(in.optional("top_level.txt"))
	if len(modules) == 0 {
		in.doubt("its metadata does not list its files")
		modules = []string{strings.ReplaceAll(in.Name, "-", "_")}
	}
	wanted := map[string]bool{}
	for _, module := range modules {
		top, _, _ := strings.Cut(module, "/")
		wanted[strings.ToLower(top)] = true
	}
	for entry, kind := range in.site.list(".") {
		stem, _, dotted := strings.Cut(strings.ToLower(entry), ".")
		if wanted[stem] && (kind != directory || !dotted) && !isMetadata(entry) || in.ownsHook(entry, wanted) {
			in.infer(entry)
		}
	}
	if len(in.inferred) == 0 {
		in.doubt("none of its modules was found")
	}
}

// ownsHook reports whether entry is a .pth file that names one of the modules.
func (in *install) ownsHook(entry string, modules map[string]bool) bool {
	if !strings.HasSuffix(entry, ".pth") {
		return false
	}
	text, _ := in.site.read(entry)
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\n;,.()'\"", r) })
	return slices.ContainsFunc(words, func(word string) bool { return modules[word] })
}

func (in *install) infer(name string) {
	var links []string
	in.site.walk(name, func(file string, kind entryKind) {
		if kind == regular {
			in.inferred = append(in.inferred, file)
		} else {
			links = append(links, file)
		}
	})
	if len(links) > 0 {
		in.doubt(slices.Min(links) + " is a link that is not followed")
	}
}

// finish adds the inferred files that no other distribution has listed.
func (in *install) finish(listed map[string]bool) *Distribution {
	dist := in.Distribution
	for _, name := range in.inferred {
		if !listed[name] {
			dist.Files = append(dist.Files, name)
		}
	}
	dist.Files = lists.Set(dist.Files)
	return &dist
}

func isMetadata(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".dist-info") || strings.HasSuffix(name, ".egg-info")
}
