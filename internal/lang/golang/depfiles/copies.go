package depfiles

import (
	"cmp"
	"debug/buildinfo"
	"io"
	"path"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/vuln"
)

// readVendor reads vendor/modules.txt, whose modules are the ones that are built.
func readVendor(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	file := path.Join(f.Path, "modules.txt")
	text, _ := f.Open(file) // without it, this is another language's folder
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		// "# path version", then perhaps "=> path version". A module's packages follow, if any is used.
		fields := strings.Fields(line)
		if len(fields) < 3 || fields[0] != "#" || !semver.IsValid(fields[len(fields)-1]) || !hasPackages(lines[i+1:]) {
			continue
		}
		result.Copies = append(result.Copies, vuln.Package{
			Ecosystem: ecosystem.Go, Name: fields[len(fields)-2], Version: fields[len(fields)-1][1:], File: file, Line: i + 1,
			Unmanaged: "it is vendored at a version that go.mod does not require",
		})
	}
	return result, nil
}

func hasPackages(following []string) bool {
	for _, line := range following {
		if !strings.HasPrefix(line, "##") {
			return line != "" && line[0] != '#'
		}
	}
	return false
}

func mayBeProgram(file string) bool {
	ext := path.Ext(file)
	return ext == "" || ext == ".exe" || ext == ".bin" || strings.ContainsAny(ext, "-_") || strings.HasSuffix(ext, "64")
}

// readProgram reads the modules that were compiled into a program. One that was
// built from the module around it is passed over, as go.mod speaks for that.
func readProgram(f lockfile.File) (lockfile.Result, error) {
	var info *buildinfo.BuildInfo
	_ = f.ReadAt(func(content io.ReaderAt, _ int64) (err error) { // most files are no Go programs
		info, err = buildinfo.Read(content)
		return err
	})
	var result lockfile.Result
	if info == nil {
		return result, nil
	}
	if _, text := f.Nearest("go.mod"); text != nil && (info.Main.Path == "" || modfile.ModulePath(text) == info.Main.Path) {
		return result, nil
	}
	add := func(name, release string) {
		if semver.IsValid(release) {
			pkg := f.Package(ecosystem.Go, 1, name, release[1:])
			pkg.Dev, pkg.Unmanaged = lockfile.IsForDevelopers(f.Path), "it is compiled into a program in the project"
			result.Packages = append(result.Packages, pkg)
		}
	}
	add(stdlib, "v"+ecosystem.Release(info.GoVersion))
	add(info.Main.Path, info.Main.Version)
	for _, dep := range info.Deps {
		if dep.Replace != nil {
			dep = dep.Replace
		}
		add(dep.Path, dep.Version)
	}
	return result, nil
}

// forgeModule matches the module in the path of a package on a forge.
var forgeModule = regexp.MustCompile(`^(github\.com|bitbucket\.org)/[^/]+/[^/]+((/[^/]+)*/v\d+\b)?`)

// Installs reads "go install", "go run" and "go get" of a package at a version.
func Installs(c deploy.Command) (result lockfile.Result) {
	if c.Program() != "go" {
		return result
	}
	operands, _ := lockfile.ParseArguments(c.Args[1:], "").After("install", "run", "get")
	for _, operand := range operands {
		name, release, found := strings.Cut(operand, "@")
		if host, _, _ := strings.Cut(name, "/"); !found || !strings.Contains(strings.Trim(host, "."), ".") {
			continue
		}
		name, _, _ = strings.Cut(strings.TrimSuffix(name, "/...")+"/", "/cmd/")
		if semver.Canonical(release) != strings.TrimSuffix(release, "+incompatible") {
			release = ""
		}
		result.AddInstall(c, ecosystem.Go, cmp.Or(forgeModule.FindString(name), strings.TrimSuffix(name, "/")), strings.TrimPrefix(release, "v"))
	}
	return result
}
