package deploy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Runtime is a version of a language's runtime or toolchain that the project asks for.
type Runtime struct {
	// Name is as the project spells it, such as "nodejs" or "golang".
	Name string
	// Version may be partial, such as "3.11" or "20".
	Version string
	Stage   Stage
	// File is an image's Dockerfile, a file such as .python-version, or a
	// platform's settings. It speaks for the code in and below its folder.
	File string
	Line int
}

// Runtimes returns the versions that the project gives for a runtime under any of
// its names, those nearest to production first. They come from base images, from
// version managers' files, and from the settings of platforms and CI.
func (d *Deployment) Runtimes(names ...string) []Runtime {
	all := slices.Clone(d.runtimes)
	for _, image := range d.Images {
		all = append(all, Runtime{path.Base(image.Name), version.FindString(image.Tag), image.Stage, image.File, image.Line})
		// As in "uv:python3.12-bookworm".
		for _, match := range namedVersion.FindAllStringSubmatch(image.Tag, -1) {
			all = append(all, Runtime{match[1], match[2], image.Stage, image.File, image.Line})
		}
	}
	all = slices.DeleteFunc(all, func(runtime Runtime) bool { return runtime.Version == "" || !slices.Contains(names, runtime.Name) })
	slices.SortStableFunc(all, func(a, b Runtime) int { return int(b.Stage) - int(a.Stage) })
	return all
}

var (
	version      = regexp.MustCompile(`^\d+(\.\d+)*((rc|beta)\d+)?`)
	namedVersion = regexp.MustCompile(`([a-z]+)[-:@]?(\d+(?:\.\d+)*)`)
)

func (r *reader) addImage(reference, platform string, s scope) {
	name, _, _ := strings.Cut(reference, "@")
	image := Image{Name: name, Platform: platform, Stage: s.stage, File: s.file, Line: s.line}
	if at := strings.LastIndexByte(name, ':'); at > strings.LastIndexByte(name, '/') {
		image.Name, image.Tag = name[:at], name[at+1:]
	}
	if image.Name != "" && !strings.Contains(name, " ") {
		r.Images = append(r.Images, image)
	}
}

func (r *reader) addRuntime(name, written string, s scope) {
	if found := version.FindString(strings.TrimLeft(strings.TrimPrefix(written, name), `v-"' `)); found != "" {
		r.runtimes = append(r.runtimes, Runtime{name, found, s.stage, s.file, s.line})
	}
}

// readRuntime reports whether a key names an image or a runtime's version, and records it.
func (r *reader) readRuntime(key, value string, s scope) bool {
	switch name, isVersion := strings.CutSuffix(key, "version"); {
	case key == "image":
		r.addImage(value, "", s)
	case key == "runtime":
		if match := namedVersion.FindStringSubmatch(value); match != nil {
			// App Engine writes 3.11 as "python311".
			if !strings.Contains(match[2], ".") && match[1] != "nodejs" && match[1] != "java" && len(match[2]) > 1 {
				match[2] = match[2][:1] + "." + match[2][1:]
			}
			r.addRuntime(match[1], match[2], s)
		}
	case isVersion && name != "":
		r.addRuntime(name, value, s)
	default:
		return false
	}
	return true
}

// versionFileOf returns the runtime whose version a file holds, "*" if its lines name theirs, or "".
func versionFileOf(base string) string {
	switch base {
	case ".tool-versions", "runtime.txt", "mise.toml", ".mise.toml":
		return "*"
	case ".nvmrc":
		return "node"
	}
	if name, found := strings.CutSuffix(base, "-version"); found && len(name) > 1 && name[0] == '.' {
		return name[1:]
	}
	return ""
}

var toolVersion = regexp.MustCompile(`^\s*([a-z]+)[\s="'-]+(\d\S*)`)

// readVersions reads a version manager's file. It is the developers' choice, which
// platforms follow unless an image says otherwise.
func (r *reader) readVersions(text string, s scope) {
	s.stage = min(s.stage, Build)
	runtime := versionFileOf(strings.ToLower(path.Base(unrendered(s.file))))
	for i, line := range strings.Split(text, "\n") {
		if runtime != "*" {
			r.addRuntime(runtime, strings.TrimSpace(line), s.at(i+1))
		} else if match := toolVersion.FindStringSubmatch(line); match != nil {
			r.addRuntime(match[1], match[2], s.at(i+1))
		}
	}
}
