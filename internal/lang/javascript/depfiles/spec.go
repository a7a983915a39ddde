package depfiles

import (
	"regexp"
	"strings"
)

var exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`)

// pin returns the one version that spec allows, or "".
func pin(spec string) string {
	if version := strings.TrimLeft(strings.TrimSpace(spec), "=v "); exactVersion.MatchString(version) {
		return version
	}
	return ""
}

// splitName splits "name@rest", where the name may have a scope.
func splitName(s string) (name, rest string) {
	if s == "" {
		return "", ""
	}
	name, rest, _ = strings.Cut(s[1:], "@")
	return s[:1] + name, rest
}

// unalias returns the package and range that a dependency really asks for.
func unalias(name, spec string) (realName, realSpec string) {
	target, ok := strings.CutPrefix(spec, "npm:")
	if !ok {
		return name, spec
	}
	if realName, realSpec = splitName(target); realSpec != "" {
		return realName, realSpec
	}
	// Without "@", yarn means a range, and npm a name.
	if target == "" || strings.ContainsAny(target[:1], "^~<>=*0123456789") {
		return name, target
	}
	return realName, ""
}

// An origin is where a package comes from. Its value completes "installed from".
type origin string

const (
	fromRegistry origin = ""
	fromGit      origin = "a git repository"
	fromArchive  origin = "an archive"
	fromFolder   origin = "a local folder"
)

var (
	gitSource   = regexp.MustCompile(`^(git[+:@]|ssh:|github:|gitlab:|bitbucket:|gist:|https?://codeload\.|[\w-][\w.-]*/[\w.-]+(#|$))|\.git(#|$)`)
	localSource = regexp.MustCompile(`^(file:|link:|portal:|exec:|\.\.?(/|$)|~?/)`)
	archiveName = regexp.MustCompile(`\.(tgz|tar\.gz|tar)($|[#?:])`)
)

// originOf classifies a dependency's spec or a locked package's address. An
// address that names the version is taken for a registry's.
func originOf(source, version string) origin {
	switch {
	case !strings.ContainsAny(source, ":/") && source != "." && source != "..":
		return fromRegistry
	case localSource.MatchString(source) && archiveName.MatchString(source):
		return fromArchive
	case localSource.MatchString(source):
		return fromFolder
	case gitSource.MatchString(source):
		return fromGit
	case version != "" && strings.Contains(source, version):
		return fromRegistry
	case strings.HasPrefix(source, "http:"), strings.HasPrefix(source, "https:"):
		return fromArchive
	}
	return fromRegistry
}

// why explains what is unchecked about a package that is no registry release.
func (o origin) why(version string) string {
	switch {
	case o == fromRegistry:
		return "the lockfile gives it no version; generate the lockfile again"
	case o == fromFolder:
		return "installed from " + string(o) + ", which no advisory describes; review that code yourself"
	case version == "":
		return "installed from " + string(o) + ", with no known version; depend on a published release to have it checked"
	}
	return "installed from " + string(o) + "; matched as version " + version + ", but its code may differ from that release"
}
