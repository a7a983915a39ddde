package builds

import (
	"fmt"
	"go/build"
	"go/build/constraint"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/golang/gotool"
	"salve/internal/vuln"
)

var (
	knownSystems    = strings.Fields("linux darwin windows freebsd openbsd netbsd dragonfly solaris illumos aix android ios js wasip1 plan9")
	knownProcessors = strings.Fields("amd64 arm64 arm 386 ppc64 ppc64le s390x riscv64 loong64 mips mipsle mips64 mips64le wasm")
)

// Possible holds settings that some build may have: those that the project's
// files mention, where variables, conditions or another tool hide the command.
// They can keep a finding open, and never make it exploitable.
type Possible struct {
	Systems, Processors, Tags []string
	// AnyTag is set when a command takes its tags from outside.
	AnyTag, NoCgo bool
	// Releases are the minor versions of the toolchains that the project builds with.
	Releases []int
	// At lists the first place in each file that adds to them.
	At []vuln.Evidence
}

func (p *Possible) note(at vuln.Evidence) {
	if !slices.ContainsFunc(p.At, func(known vuln.Evidence) bool { return known.File == at.File }) {
		p.At = append(p.At, at)
	}
}

// maxFreeTags bounds the combinations of a constraint's tags that are tried.
const maxFreeTags = 6

// Compiles reports whether some build with these settings has a file. The standard
// library's files count only for what is spelled out, as it is read at one release.
func (p Possible) Compiles(f File, std bool) bool {
	var free []string
	for _, tag := range tagsOf(f.Rule) {
		if slices.Contains(p.Tags, tag) || p.AnyTag && !std && isCustom(tag) {
			free = append(free, tag)
		}
	}
	if len(free) > maxFreeTags {
		return true
	}
	toolchains := [][]string{build.Default.ReleaseTags}
	for _, minor := range p.Releases {
		if !std && f.Rule != nil && strings.Contains(f.Rule.String(), "go1.") {
			toolchains = append(toolchains, releaseTags(minor))
		}
	}
	for chosen := range 1 << len(free) {
		var tags []string
		for i, tag := range free {
			if chosen>>i&1 == 1 {
				tags = append(tags, tag)
			}
		}
		for _, system := range append([]string{Plain.OS}, p.Systems...) {
			for _, processor := range append([]string{Plain.Arch}, p.Processors...) {
				for _, releases := range toolchains {
					b := Build{Target: gotool.Target{OS: system, Arch: processor, Tags: tags}}
					if p.NoCgo && b.compiles(f, releases) {
						return true
					}
					if b.Cgo = true; b.compiles(f, releases) {
						return true
					}
				}
			}
		}
	}
	return false
}

func releaseTags(minor int) (tags []string) {
	for i := range minor {
		tags = append(tags, fmt.Sprint("go1.", i+1))
	}
	return tags
}

func tagsOf(rule constraint.Expr) []string {
	if rule == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(tagName.FindAllString(rule.String(), -1))))
}

// ToolTags are those that by custom no product is built with.
var ToolTags = []string{"ignore", "tools", "mage", "generate"}

// isCustom reports whether a tag is one that only -tags sets.
func isCustom(tag string) bool {
	return !strings.Contains(tag, ".") && !slices.Contains(slices.Concat(knownSystems, knownProcessors, ToolTags, []string{"cgo", "unix", "gc", "gccgo", "zos", "hurd"}), tag)
}

var (
	settingsName = regexp.MustCompile(`(?i)(\.(ya?ml|toml|mk|sh|bash|bat|cmd|ps1|nix|bazel|bzl|bazelrc|hcl|tf|env|spec|ebuild)$|` +
		`(^|/)(\.env[^/]*|[^/]*(dockerfile|containerfile|makefile|justfile|earthfile|jenkinsfile|tiltfile)[^/]*|build|pkgbuild|apkbuild|rules|` +
		`(mage[^/]*|build|make)\.go|magefiles/[^/]*\.go|(build|release)[^/]*\.py)$)`)
	// tagSetting matches -tags, or a variable or key that is named for tags, with its value.
	tagSetting = regexp.MustCompile(`(?i)(-tags["']?[=, ]+|tags?\w*["']?\s*[:+?]*[=:]\s*)("[^"]*"|'[^']*'|.*)`)
	// aboutChecks matches a line that tests or lints.
	aboutChecks = regexp.MustCompile(`(?i)go\S*["', ]+(test|vet|generate)\b|lint|staticcheck|gotestsum|^\W*\w*test\w*\s*[:+?]*=`)
	noCgo       = regexp.MustCompile(`(?i)cgo\w*["']?\s*[:?]*[=:]\s*["']?(0|false|off)|pure\s*=\s*"on"`)
	experiment  = regexp.MustCompile(`GOEXPERIMENT\W+([\w,]+)`)
	level       = regexp.MustCompile(`(?i)goamd64\W+v([234])`)
	platformSet = regexp.MustCompile(`(?i)goos|goarch|\bgox\b|\bxgo\b|platforms?\b`)
)

// readMentions notes the settings that a file of build settings mentions.
func (r *reader) readMentions(file string) {
	holdsCommand := func(c deploy.Command) bool { return c.File == file && compilers.MatchString(c.Program()) }
	if !settingsName.MatchString(file) && (path.Ext(file) != "" || !slices.ContainsFunc(r.deployment.Commands, holdsCommand)) ||
		deploy.IsForDevelopment(file) && !isCI(file) || strings.Contains(file, "golangci") || r.onlyDevelops(file) {
		return
	}
	text, _ := r.tree.Text(file, 1<<20) // a larger one is data
	p, namesPlatforms := &r.Possible, platformSet.Match(text)
	// inList is set while the lines go on with a value of tags.
	inList, number := false, 0
	for line := range strings.Lines(string(text)) {
		number++
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || aboutChecks.MatchString(line) {
			continue
		}
		add := func(list *[]string, values ...string) {
			for _, value := range values {
				if !slices.Contains(*list, value) {
					*list = append(*list, value)
					p.note(vuln.Evidence{File: file, Line: number})
				}
			}
		}
		var values string
		if inList = inList && !strings.ContainsAny(line, ":="); inList {
			values = line
		}
		for _, match := range tagSetting.FindAllStringSubmatch(line, -1) {
			values, inList = values+" "+match[2], strings.Trim(match[2], `[(|>-`) == "" || strings.HasSuffix(line, `\`)
		}
		add(&p.Tags, slices.DeleteFunc(tagName.FindAllString(values, -1), func(tag string) bool { return !isCustom(tag) })...)
		if match := experiment.FindStringSubmatch(line); match != nil {
			for name := range strings.SplitSeq(match[1], ",") {
				add(&p.Tags, "goexperiment."+name)
			}
		}
		if level.MatchString(line) {
			add(&p.Tags, "amd64.v2", "amd64.v3", "amd64.v4")
		}
		if noCgo.MatchString(line) {
			p.NoCgo = true
			p.note(vuln.Evidence{File: file, Line: number})
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\"',/[]()=:;_{}", r) }) {
			switch {
			case !namesPlatforms && word != "windows-latest" && word != "macos-latest":
			case word == "windows-latest" && r.keepsBinary(file):
				add(&p.Systems, "windows")
			case word == "macos-latest" && r.keepsBinary(file):
				add(&p.Systems, "darwin")
			case slices.Contains(knownSystems, word) && word != Plain.OS:
				add(&p.Systems, word)
			case slices.Contains(knownProcessors, word) && word != Plain.Arch:
				add(&p.Processors, word)
			}
		}
	}
}

// onlyDevelops reports whether a file compiles Go code, and none of it for production.
func (r *reader) onlyDevelops(file string) (only bool) {
	for _, c := range r.deployment.Commands {
		if c.Origin != file && c.File != file {
			continue
		}
		in, compiles := parse(c)
		if compiles && in.isProduction() || c.Stage > deploy.Develop || isCI(file) {
			return false
		}
		only = only || compiles
	}
	return only
}

// keepsBinary reports whether a file starts a build whose output is kept.
func (r *reader) keepsBinary(file string) bool {
	return slices.ContainsFunc(r.deployment.Commands, func(c deploy.Command) bool {
		in, compiles := parse(c)
		return c.Origin == file && compiles && in.has("o")
	})
}

// readReleases notes the toolchains, which select files by tags such as go1.21.
func (r *reader) readReleases() {
	for _, runtime := range r.deployment.Runtimes("go", "golang") {
		parts := append(strings.Split(runtime.Version, "."), "")
		if minor, err := strconv.Atoi(parts[1]); err == nil && minor < 1000 && runtime.Stage > deploy.Develop && !slices.Contains(r.Possible.Releases, minor) {
			r.Possible.Releases = append(r.Possible.Releases, minor)
			r.Possible.note(vuln.Evidence{File: runtime.File, Line: runtime.Line})
		}
	}
}
