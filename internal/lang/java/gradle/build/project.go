package build

import (
	"path"
	"slices"
	"strings"
)

type (
	// settings is the object of a settings script, or of a section in it.
	settings struct{ section string }
	// extras is a project's `ext`, `extra` or `providers`.
	extras struct{ *Project }
	// A repository is the `repositories` block, or an entry of it.
	repository struct{}
	// A projectAccessor is a path such as `projects.coreApi`, in lower case.
	projectAccessor string
)

func (a projectAccessor) to(name string) projectAccessor {
	return a + ":" + projectAccessor(strings.ToLower(name))
}

func (l *loader) accessed(a projectAccessor) *Project {
	for _, p := range l.Projects {
		if strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(p.Path)) == string(a) {
			return p
		}
	}
	return nil
}

// below returns the projects under one, at any depth.
func (l *loader) below(top *Project) list {
	all := list{}
	for _, p := range l.Projects {
		if p != top && strings.HasPrefix(p.Path, strings.TrimSuffix(top.Path, ":")+":") {
			all = append(all, p)
		}
	}
	return all
}

func (s scope) projectField(p *Project, name string) (value, bool) {
	switch name {
	case "project":
		return p, true
	case "rootProject":
		return s.Projects[0], true
	case "parent":
		if p.parent == nil {
			return null{}, true
		}
		return p.parent, true
	case "name":
		return Plain(p.name), true
	case "path":
		return Plain(p.Path), true
	case "projectDir":
		return filePath(p.Dir), true
	case "rootDir", "settingsDir":
		return filePath(s.Dir), true
	case "ext", "extra", "properties", "providers":
		return extras{p}, true
	case "subprojects":
		return s.below(p), true
	case "allprojects":
		return append(list{p}, s.below(p)...), true
	case "children":
		return slices.DeleteFunc(s.below(p), func(child value) bool { return child.(*Project).parent != p }), true
	case "dependencies":
		return handler{Project: p}, true
	case "configurations":
		return configurations{Project: p}, true
	case "repositories":
		return repository{}, true
	case "plugins", "pluginManager":
		return plugins{Project: p}, true
	case "dependencyManagement":
		return manager{Project: p}, true
	case "projects":
		return projectAccessor(""), true
	case "versionCatalogs":
		return accessor{catalog: &catalog{}}, true
	}
	if v, ok := p.property(name); ok {
		return v, true
	}
	if c := s.catalogs[name]; c != nil {
		return accessor{catalog: c}, true
	}
	if p.Configurations[name] != nil || bucket.MatchString(name) {
		return configurations{p, []string{name}}, true
	}
	return nil, false
}

func (s scope) setOnProject(p *Project, name string, v value) {
	text, isText := v.(Text)
	switch dir, isPath := v.(filePath); {
	case name == "projectDir" && isPath:
		p.Dir = string(dir)
	case name == "buildFileName" && isText:
		p.scriptName = text.String()
	case name == "name" && isText:
		if p.name = text.String(); p.parent != nil {
			p.Path = strings.TrimSuffix(p.parent.Path, ":") + ":" + p.name
		}
	default:
		s.store(p.properties, name, v)
	}
}

// fileIn returns the path that a value names, from a folder. It is unknown for an address
// and for an absolute path.
func fileIn(dir string, v value) value {
	text, ok := v.(Text)
	if _, isPath := v.(filePath); isPath {
		return v
	} else if rest, marked := strings.CutPrefix(text.String(), treeMark); marked {
		return filePath(path.Clean(rest))
	} else if !ok || strings.Contains(text.String(), ":") || path.IsAbs(text.String()) {
		return nil
	}
	return filePath(path.Join(dir, text.String()))
}

func (s scope) callSettings(owner settings, c call) (value, bool) {
	switch c.name {
	case "include":
		paths, ok := texts(c.args)
		for _, projectPath := range paths {
			s.include(projectPath)
		}
		if !ok {
			s.gap(c.line, "which projects this includes cannot be worked out")
		}
	case "includeBuild":
		if dir, ok := fileIn(s.Dir, c.arg(0)).(filePath); ok {
			s.included = append(s.included, string(dir))
		}
		s.callUnknown(c)
	case "pluginManagement", "dependencyResolutionManagement", "versionCatalogs":
		s.configure(c.block, settings{section: c.name})
	case "plugins":
		s.configure(c.block, plugins{Project: s.project})
	case "allprojects", "beforeProject":
		if c.block != nil {
			s.everyProject = append(s.everyProject, c.block)
		}
	case "components":
		s.gap(c.line, "these rules change what packages depend on")
	default:
		if owner.section == "pluginManagement" && (c.name == "repositories" || c.name == "resolutionStrategy") {
			return nil, true
		} else if owner.section != "versionCatalogs" || c.block == nil {
			return s.callProject(s.Projects[0], c)
		} else if len(c.args) > 0 {
			c.name = c.text(0)
		}
		s.configure(c.block, catalogBuilder{catalog: s.catalog(c.name)})
	}
	return nil, true
}

func (s scope) callProject(p *Project, c call) (value, bool) {
	switch c.name {
	case "dependencies":
		return s.configure(c.block, s.handlerFor(p)), true
	case "configurations", "ext", "repositories", "dependencyManagement":
		part, _ := s.projectField(p, c.name)
		if c.name == "repositories" && slices.ContainsFunc(s.receivers, isForeign) {
			return nil, true // those of plugins, or where the project is published to
		}
		return s.configure(c.block, part), true
	case "resolutionStrategy":
		return s.configure(c.block, strategy{}), true
	case "plugins":
		s.applyBlock(p, c.block)
	case "apply":
		s.callApply(p, c)
	case "buildscript":
		s.configure(c.block, buildscript)
	case "allprojects", "subprojects":
		c.args = list{s.member(p, c.name)}
		fallthrough
	case "configure":
		targets, _ := flatten(c.args)
		if len(c.args) == 0 || slices.ContainsFunc(targets, func(v value) bool { return !isProject(v) }) {
			return nil, false
		}
		for _, target := range targets {
			s.configure(c.block, target)
		}
	case "project", "findProject":
		if other := s.projectAt(p, c); other != nil {
			return s.configure(c.block, other), true
		}
		return nil, false
	case "afterEvaluate":
		p.deferred = append(p.deferred, func() { s.configure(c.block, p) })
	case "file", "files":
		return fileIn(p.Dir, c.arg(0)), true
	case "File":
		if dir, ok := c.arg(0).(filePath); ok {
			return fileIn(string(dir), c.arg(1)), true
		}
	case "property", "findProperty", "getProperty", "hasProperty":
		return s.callExtras(extras{p}, c)
	case "the":
		// In a convention plugin, this is how the catalog is had. Nothing else has its entries.
		if libs := s.catalogs["libs"]; libs != nil {
			return accessor{catalog: libs}, true
		}
	default:
		return nil, false
	}
	return nil, true
}

// buildscript is the block of that name, whose dependencies are plugins.
const buildscript = foreign("buildscript")

func isForeign(v value) bool {
	_, ok := v.(foreign)
	return ok
}

// projectAt returns the project that a call names by its path, or nil.
func (s scope) projectAt(from *Project, c call) *Project {
	v, _ := c.option("path", 0)
	text, ok := v.(Text)
	if !ok {
		return nil
	} else if strings.HasPrefix(text.String(), ":") {
		return s.Project(text.String())
	}
	return s.Project(strings.TrimSuffix(from.Path, ":") + ":" + text.String())
}

// callExtras lets findProperty fall back on a script's default, as in a plain run of the build.
func (s scope) callExtras(e extras, c call) (value, bool) {
	v, defined := e.property(c.text(0))
	switch c.name {
	case "set":
		if c.text(0) == "" {
			s.gap(c.line, "the name of this property cannot be worked out")
		}
		s.store(e.properties, c.text(0), c.arg(1))
		return nil, true
	case "has", "hasProperty":
		if defined && v != nil {
			return true, true
		}
		return nil, true
	case "findProperty":
		if !defined && c.text(0) != "" {
			return null{}, true
		}
		return v, true
	case "get", "property", "getProperty", "gradleProperty":
		return v, true
	}
	return nil, false
}

func (s scope) callRepository(c call) (value, bool) {
	switch c.name {
	case "maven", "url", "setUrl":
		address, _ := c.option("url", 0)
		s.addRepository(address)
		return s.configure(c.block, repository{}), true
	case "exclusiveContent", "forRepository":
		return s.configure(c.block, repository{}), true
	}
	return nil, false
}

func (s scope) addRepository(address value) {
	if text, ok := address.(Text); ok && strings.HasPrefix(text.String(), "http") && !slices.Contains(s.Repositories, text.String()) {
		s.Repositories = append(s.Repositories, text.String())
	}
}
