package depfiles

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"salve/internal/deploy"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/source"
	"salve/internal/vuln"
)

// stdlib is the name that advisories give the standard library.
const stdlib = "stdlib"

// lastPatches gives the last release of each series that gets no more. An image
// such as golang:1.21 stays at it for good.
var lastPatches = map[string]string{
	"1.11": "13", "1.12": "17", "1.13": "15", "1.14": "15", "1.15": "15", "1.16": "15", "1.17": "13",
	"1.18": "10", "1.19": "13", "1.20": "14", "1.21": "13", "1.22": "12", "1.23": "12",
}

// addStdlib adds the releases of Go that the project builds with. The first of
// these that the project has decides: the images that it builds in, which never
// switch to another toolchain; the toolchain line or a version manager's file,
// whichever is newer; the release that CI sets up; and a go line that names a
// patch release.
func (b *build) addStdlib(mod *modfile.File, work *modfile.WorkFile, workPath string) {
	minimum, at := "", vuln.Location{File: b.file.Path, Line: 1}
	if mod.Go != nil {
		minimum, at.Line = ecosystem.Release(mod.Go.Version), mod.Go.Syntax.Start.Line
	}
	var images, chosen, inCI []deploy.Runtime
	if toolchain, file := mod.Toolchain, b.file.Path; toolchain != nil || work.Toolchain != nil {
		if work.Toolchain != nil {
			toolchain, file = work.Toolchain, workPath
		}
		chosen = append(chosen, deploy.Runtime{Version: ecosystem.Release(toolchain.Name), File: file, Line: toolchain.Syntax.Start.Line})
	}
	for _, runtime := range b.runtimes {
		switch {
		case !b.isSpokenForBy(runtime.File):
		case runtime.Stage == deploy.Develop:
			inCI = append(inCI, runtime)
		case slices.ContainsFunc(b.images, func(image deploy.Image) bool { return image.File == runtime.File && image.Line == runtime.Line }):
			images = append(images, runtime)
		default:
			chosen = append(chosen, runtime)
		}
	}
	for _, runtimes := range [][]deploy.Runtime{usable(images, minimum), newest(usable(chosen, minimum)), newest(usable(inCI, minimum))} {
		for _, runtime := range runtimes {
			b.addRelease(runtime)
		}
		if len(runtimes) > 0 {
			return
		}
	}
	if mod.Go != nil && strings.Count(mod.Go.Version, ".") == 2 && !strings.HasSuffix(minimum, ".0") {
		b.result.Packages = append(b.result.Packages, vuln.Package{Ecosystem: ecosystem.Go, Name: stdlib, Version: minimum, File: at.File, Line: at.Line, Resolved: true})
		return
	}
	b.unchecked(at, stdlib, "the go line is only a minimum; name the release that you build with: `go mod edit -toolchain=$(go env GOVERSION)`")
}

// isSpokenForBy reports whether a file's choice of Go holds for this module. It
// does unless the file lies in another module that does not hold this one.
func (b *build) isSpokenForBy(file string) bool {
	other := b.file
	other.Path = file
	owner, _ := other.Nearest("go.mod")
	return owner == "" || owner == b.file.Path || source.IsBelow(b.file.Path, path.Dir(owner))
}

// isSeries reports whether a version leaves the patch release open, as "1.21" does.
func isSeries(text string) bool {
	return strings.Count(text, ".") < 2 && !strings.ContainsAny(text, "rb")
}

// highest returns the highest release that a runtime's version may mean, for comparing.
func highest(runtime deploy.Runtime) string {
	if isSeries(runtime.Version) {
		return "v" + runtime.Version + strings.Repeat(".999", 2-strings.Count(runtime.Version, "."))
	}
	if strings.Contains(runtime.Version, "-") {
		return "v" + runtime.Version
	}
	return "v" + ecosystem.Release(runtime.Version)
}

// usable leaves out the releases below the module's minimum, which the go command passes over.
func usable(runtimes []deploy.Runtime, minimum string) []deploy.Runtime {
	return slices.DeleteFunc(runtimes, func(runtime deploy.Runtime) bool {
		return !semver.IsValid(highest(runtime)) || semver.Compare(highest(runtime), "v"+minimum) < 0
	})
}

func newest(runtimes []deploy.Runtime) []deploy.Runtime {
	// An exact release says more than a series that holds it.
	slices.SortStableFunc(runtimes, func(a, b deploy.Runtime) int {
		return cmp.Or(semver.Compare(semver.MajorMinor(highest(b)), semver.MajorMinor(highest(a))),
			strings.Count(b.Version, ".")-strings.Count(a.Version, "."), semver.Compare(highest(b), highest(a)))
	})
	return runtimes[:min(1, len(runtimes))]
}

func (b *build) addRelease(runtime deploy.Runtime) {
	pkg := vuln.Package{Ecosystem: ecosystem.Go, Name: stdlib, Version: highest(runtime)[1:], File: runtime.File, Line: runtime.Line}
	if isSeries(runtime.Version) {
		patch, ended := lastPatches[runtime.Version]
		if !ended {
			b.unchecked(vuln.Location{File: runtime.File, Line: runtime.Line}, stdlib,
				"Go "+runtime.Version+" stands for whichever release is newest when you build; name a patch release to have it checked")
			return
		}
		pkg.Version, pkg.Resolved = runtime.Version+"."+patch, true
	}
	b.result.Packages = append(b.result.Packages, pkg)
}
