package java

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const (
	verificationPath = "gradle/verification-metadata.xml"
	writeLocks       = "run `gradle dependencies --write-locks`"
)

var (
	buildScripts = []string{"build.gradle", "build.gradle.kts"}
	// toolLocks pin the build's own plugins.
	toolLocks = []string{"buildscript-gradle.lockfile", "settings-gradle.lockfile"}

	testConfiguration = regexp.MustCompile(`(^test|Test)(Fixtures)?(Compile|Runtime|Implementation|AnnotationProcessor)`)
)

// isOldLock matches the locks from before Gradle 7, one per configuration.
func isOldLock(file string) bool {
	return path.Ext(file) == ".lockfile" && strings.HasSuffix("/"+path.Dir(file), "/gradle/dependency-locks")
}

func isGradleLock(file string) bool {
	return path.Base(file) == "gradle.lockfile" || slices.Contains(toolLocks, path.Base(file)) || isOldLock(file)
}

func isVerification(file string) bool { return strings.HasSuffix("/"+file, "/"+verificationPath) }

func readGradleLock(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	base, old, projectDir := path.Base(f.Path), isOldLock(f.Path), "."
	if old {
		projectDir = "../.."
	}
	tooling := strings.HasPrefix(base, "buildscript-") || slices.Contains(toolLocks, base)
	if !tooling {
		result.Covers = []string{f.Beside(projectDir, buildScripts[0]), f.Beside(projectDir, buildScripts[1])}
	}
	number, lastBreak := 0, bytes.Count(f.Text, []byte("\n"))
	for line := range strings.Lines(string(f.Text)) {
		number++
		line = strings.Join(strings.Fields(line), "")
		if line == "" || line[0] == '#' || strings.HasPrefix(line, "empty=") {
			continue
		}
		coordinates, configurations, listed := strings.Cut(line, "=")
		if old && !listed {
			configurations = base
		}
		parts := strings.SplitN(coordinates, ":", 3)
		if len(parts) != 3 || parts[1] == "" || parts[2] == "" || configurations == "" {
			const expected = `expected "group:name:version=configurations"`
			if number > lastBreak {
				return lockfile.Result{}, lockfile.Truncated(f.Text, expected)
			}
			result.Unchecked = append(result.Unchecked, f.Fault(number, "", expected+"; "+writeLocks))
			continue
		}
		pkg := f.Package(Ecosystem, number, parts[0]+":"+parts[1], parts[2])
		pkg.Dev = tooling || !slices.ContainsFunc(strings.Split(configurations, ","), func(name string) bool {
			return !testConfiguration.MatchString(name)
		})
		result.Packages = append(result.Packages, pkg)
	}
	if !old && !strings.Contains("\n"+string(f.Text), "\nempty") {
		result.Unchecked = append(result.Unchecked, f.Fault(number, "",
			`it does not end with "empty=", so it looks cut short and packages may be missing; `+writeLocks))
	}
	return result, nil
}

func readVerification(f lockfile.File) (lockfile.Result, error) {
	root, err := lockfile.ParseXML(f.Text, "verification-metadata")
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	for _, component := range root.List("components") {
		name, version := component.Attribute("group")+":"+component.Attribute("name"), component.Attribute("version")
		if component.Attribute("name") == "" || version == "" {
			result.Unchecked = append(result.Unchecked, f.Fault(component.Line, name,
				"the component lacks a name or a version; run `gradle --write-verification-metadata sha256`"))
			continue
		}
		result.Packages = append(result.Packages, f.Package(Ecosystem, component.Line, name, version))
	}
	return result, nil
}

// readBuildScript reads a build script that no lockfile covers.
func readBuildScript(f lockfile.File) (lockfile.Result, error) {
	if verified(f) {
		return lockfile.Result{}, nil
	}
	return lockfile.Result{Unchecked: []vuln.Unchecked{f.Unchecked(0, "",
		"no lockfile pins its dependencies; add `dependencyLocking { lockAllConfigurations() }`, then "+writeLocks)}}, nil
}

// verified reports whether verification metadata lists the components of the
// build that f is part of. A settings script marks a build's root.
func verified(f lockfile.File) bool {
	for dir := path.Dir(f.Path); ; dir = path.Dir(dir) {
		if text, err := f.Open(path.Join(dir, verificationPath)); err == nil {
			return strings.Contains(string(text), "<component ")
		}
		isRoot := slices.ContainsFunc([]string{"settings.gradle", "settings.gradle.kts"}, func(name string) bool {
			_, err := f.Open(path.Join(dir, name))
			return err == nil
		})
		if isRoot || dir == path.Dir(dir) {
			return false
		}
	}
}
