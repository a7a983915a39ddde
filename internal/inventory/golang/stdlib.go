package golang

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"salve/internal/vuln"
)

// stdlib is the name that advisories give the standard library.
const stdlib = "stdlib"

var release = regexp.MustCompile(`^(\d+\.\d+)(\.\d+)?(?:(rc|beta)(\d+))?(?:$|[-+ ])`)

// releaseVersion returns a Go release as advisories write it, so that "1.22rc1"
// is "1.22.0-rc.1". It returns "" for anything else.
func releaseVersion(name string) string {
	match := release.FindStringSubmatch(strings.TrimPrefix(name, "go"))
	if match == nil {
		return ""
	}
	version := match[1] + cmp.Or(match[2], ".0")
	if match[3] != "" {
		version += "-" + match[3] + "." + match[4]
	}
	return version
}

func (b *build) addStdlib(mod *modfile.File, work *modfile.WorkFile, workPath string) {
	toolchain, file := mod.Toolchain, b.file.Path
	if work.Toolchain != nil {
		toolchain, file = work.Toolchain, workPath
	}
	minimum, at := "", vuln.Location{File: b.file.Path}
	if mod.Go != nil {
		minimum, at.Line = releaseVersion(mod.Go.Version), mod.Go.Syntax.Start.Line
	}
	if toolchain != nil {
		// The go command passes over a toolchain that is older than the minimum.
		version := releaseVersion(toolchain.Name)
		if version != "" && semver.Compare("v"+version, "v"+minimum) >= 0 {
			b.result.Packages = append(b.result.Packages,
				vuln.Package{Ecosystem: vuln.Go, Name: stdlib, Version: version, File: file, Line: toolchain.Syntax.Start.Line})
			return
		}
	}
	b.unchecked(at, stdlib, "the go line is only a minimum; name the release that you build with: `go mod edit -toolchain=$(go env GOVERSION)`")
}
