package gradle

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/vuln"
)

const (
	verificationPath = "gradle/verification-metadata.xml"
	writeLocks       = "run `gradle dependencies --write-locks`"
)

// toolLocks pin the build's own plugins.
var toolLocks = []string{"buildscript-gradle.lockfile", "settings-gradle.lockfile"}

// A lock is what one lockfile holds.
type lock struct {
	lockfile.Result
	// versions has each locked configuration, with its versions by name.
	versions map[string]map[string]string
}

// isVerification reports whether it is verification metadata that lists any components.
func (l lock) isVerification() bool { return l.versions == nil && len(l.Packages) > 0 }

// lockedProject returns the folder of the project that a lockfile is of.
func lockedProject(file string) string {
	if isOldLock(file) {
		return path.Join(file, "../../..")
	}
	return path.Dir(file)
}

// isOldLock matches the locks from before Gradle 7, one per configuration.
func isOldLock(file string) bool {
	return path.Ext(file) == ".lockfile" && strings.HasSuffix("/"+path.Dir(file), "/gradle/dependency-locks")
}

func isLock(file string) bool {
	return path.Base(file) == "gradle.lockfile" || slices.Contains(toolLocks, path.Base(file)) || isOldLock(file)
}

func isVerification(file string) bool { return strings.HasSuffix("/"+file, "/"+verificationPath) }

func readLock(eco vuln.Ecosystem, f lockfile.File) (lock, error) {
	result := lock{versions: map[string]map[string]string{}}
	base, old := path.Base(f.Path), isOldLock(f.Path)
	tooling := strings.HasPrefix(base, "buildscript-") || slices.Contains(toolLocks, base)
	in := func(configuration string) map[string]string {
		if result.versions[configuration] == nil {
			result.versions[configuration] = map[string]string{}
		}
		return result.versions[configuration]
	}
	number, lastBreak := 0, bytes.Count(f.Text, []byte("\n"))
	for line := range strings.Lines(string(f.Text)) {
		number++
		line = strings.Join(strings.Fields(line), "")
		if line == "" || line[0] == '#' {
			continue
		}
		coordinates, configurations, listed := strings.Cut(line, "=")
		if old && !listed {
			configurations = strings.TrimSuffix(base, ".lockfile")
		}
		if coordinates == "empty" && listed {
			for name := range strings.SplitSeq(configurations, ",") {
				in(name)
			}
			continue
		}
		parts := strings.SplitN(coordinates, ":", 3)
		if len(parts) != 3 || parts[1] == "" || parts[2] == "" || configurations == "" {
			const expected = `expected "group:name:version=configurations"`
			if number > lastBreak {
				return lock{}, lockfile.Truncated(f.Text, expected)
			}
			result.Unchecked = append(result.Unchecked, f.Fault(number, "", expected+"; "+writeLocks))
			continue
		}
		pkg := f.Package(eco, number, parts[0]+":"+parts[1], parts[2])
		pkg.Dev = true
		for name := range strings.SplitSeq(configurations, ",") {
			in(name)[pkg.Name], pkg.Dev = pkg.Version, pkg.Dev && (tooling || build.IsForDevelopment(name))
		}
		result.Packages = append(result.Packages, pkg)
	}
	if !old && !strings.Contains("\n"+string(f.Text), "\nempty") {
		result.Unchecked = append(result.Unchecked, f.Fault(number, "",
			`it does not end with "empty=", so it looks cut short and packages may be missing; `+writeLocks))
	}
	return result, nil
}

func readVerification(eco vuln.Ecosystem, f lockfile.File) (lock, error) {
	root, err := lockfile.ParseXML(f.Text, "verification-metadata")
	if err != nil {
		return lock{}, err
	}
	var result lock
	for _, component := range root.List("components") {
		name, version := component.Attribute("group")+":"+component.Attribute("name"), component.Attribute("version")
		if component.Attribute("name") == "" || version == "" {
			result.Unchecked = append(result.Unchecked, f.Fault(component.Line, name,
				"the component lacks a name or a version; run `gradle --write-verification-metadata sha256`"))
			continue
		}
		result.Packages = append(result.Packages, f.Package(eco, component.Line, name, version))
	}
	return result, nil
}
