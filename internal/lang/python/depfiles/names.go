package depfiles

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// devWords name what only developers install. Any other word, such as "prod",
// "local" or "build", may name something that ships.
var devWords = strings.Fields(`dev devel develop development test tests testing unittest pytest tox nox
	lint linter linters linting flake8 pylint ruff style format formatting mypy pyright typing types typecheck
	doc docs documentation sphinx mkdocs coverage cov ci qa precommit benchmark benchmarks`)

// neutralWord matches the words that say nothing about a list's purpose.
var neutralWord = regexp.MustCompile(`^(requirements?|reqs?|deps|dependencies|packages|environment|pylock|lock|min|unit|integration|(py|python)?\d+)$`)

func words(name string) []string {
	name = strings.ReplaceAll(strings.ToLower(name), "pre-commit", "precommit")
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_. ", r) })
}

// isDevName reports whether the name of a group, an extra or a file can only
// mean development: "test-py311" does, and "test-server" does not.
func isDevName(name string) bool {
	dev := false
	for _, word := range words(name) {
		if slices.Contains(devWords, word) {
			dev = true
		} else if !neutralWord.MatchString(word) {
			return false
		}
	}
	return dev
}

func allDevNames(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !isDevName(name) })
}

func stem(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

func isRequirementsFolder(name string) bool {
	name = strings.ToLower(name)
	return name == "reqs" || slices.Contains(words(name), "requirements")
}

func isRequirementsFile(file string) bool {
	ext, name := strings.ToLower(path.Ext(file)), strings.ToLower(stem(file))
	switch {
	case ext == ".lock":
		return strings.HasPrefix(name, "requirements")
	case ext != ".txt" && ext != ".in" && ext != ".pip":
		return false
	case strings.Contains(name, "requirement"), slices.Contains(words(name), "reqs"):
		return true
	case strings.Contains(name, "constraint"), slices.Contains([]string{"readme", "license", "manifest", "cmakelists"}, name):
		return false
	}
	dir := path.Dir(file)
	return isRequirementsFolder(path.Base(dir)) || isRequirementsFolder(path.Base(path.Dir(dir)))
}

// Matches reports whether the file at a project path may declare Python packages.
func Matches(file string) bool {
	return lockReader(file) != nil || IsManifest(file) || isRequirementsFile(file) || isCondaName(file)
}

// IsManifest reports whether a file is named as a Python project's own description is.
func IsManifest(file string) bool { return manifestReader(file) != nil }

// supportFolders hold files for the project above them, and are no projects of
// their own unless they have a manifest.
var supportFolders = strings.Fields("test tests doc docs ci .ci .github .devcontainer deps deploy docker config conf")

// ownerOf returns the folder of the subproject that a requirements file serves.
func (s *scanner) ownerOf(file string) string {
	dir := path.Dir(file)
	for dir != "." && !s.projectDirs[dir] {
		name := path.Base(dir)
		nested := isRequirementsFolder(path.Base(path.Dir(dir)))
		if !nested && !isRequirementsFolder(name) && !slices.Contains(supportFolders, strings.ToLower(name)) {
			break
		}
		dir = path.Dir(dir)
	}
	return dir
}

// isDevFile reports whether only developers install a requirements file.
func (s *scanner) isDevFile(file string) bool {
	// What installs a file outranks its name.
	switch installs := s.installedBy[file]; {
	case slices.ContainsFunc(installs, install.buildsImage):
		return false
	case len(installs) > 0 && !isRequirementsFile(file) && !slices.ContainsFunc(installs, func(in install) bool { return !in.isDev() }):
		return true
	}
	if isDevName(stem(file)) {
		return true
	}
	dir := path.Dir(file)
	if s.projectDirs[dir] || slices.ContainsFunc(words(stem(file)), func(w string) bool { return !neutralWord.MatchString(w) }) {
		return false
	}
	switch strings.ToLower(path.Base(dir)) {
	case "test", "tests":
		return true
	case "doc", "docs":
		// A service can be called "docs" too, so look for a documentation tool.
		return slices.ContainsFunc([]string{"conf.py", "source/conf.py", "mkdocs.yml", "../mkdocs.yml"}, func(name string) bool {
			_, err := s.Open(path.Join(dir, name))
			return err == nil
		})
	}
	return false
}
