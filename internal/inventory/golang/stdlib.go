package golang

import (
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"salve/internal/version"
	"salve/internal/vuln"
)

// stdlib is the name that advisories give the standard library.
const stdlib = "stdlib"

func (b *build) addStdlib(mod *modfile.File, work *modfile.WorkFile, workPath string) {
	toolchain, file := mod.Toolchain, b.file.Path
	if work.Toolchain != nil {
		toolchain, file = work.Toolchain, workPath
	}
	minimum, at := "", vuln.Location{File: b.file.Path, Line: 1}
	if mod.Go != nil {
		minimum, at.Line = version.GoRelease(mod.Go.Version), mod.Go.Syntax.Start.Line
	}
	// The go command passes over a toolchain that is older than the minimum.
	add := func(name string, at vuln.Location, resolved bool) bool {
		release := version.GoRelease(name)
		usable := release != "" && semver.Compare("v"+release, "v"+minimum) >= 0
		if usable {
			b.result.Packages = append(b.result.Packages,
				vuln.Package{Ecosystem: vuln.Go, Name: stdlib, Version: release, File: at.File, Line: at.Line, Resolved: resolved})
		}
		return usable
	}
	if toolchain != nil && add(toolchain.Name, vuln.Location{File: file, Line: toolchain.Syntax.Start.Line}, false) {
		return
	}
	if b.installed != nil && add(b.installed.Release(), at, true) {
		return
	}
	b.unchecked(at, stdlib, "the go line is only a minimum; name the release that you build with: `go mod edit -toolchain=$(go env GOVERSION)`")
}
