package symbols

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A role is what a file of a release is for.
type role int

const (
	roleNone role = iota // tests, docs, CI files, translations, type stubs
	rolePython
	roleNativeSource
	roleBinary
	roleData
)

// roleOf judges a file by its path under site-packages.
func roleOf(file string) role {
	if isTestOrDoc(file) || isForDevelopers(file) {
		return roleNone
	}
	base := path.Base(file)
	switch path.Ext(base) {
	case ".py":
		return rolePython
	case ".pyi", ".typed", ".pyc", ".pyo", ".po", ".mo", ".pot", ".md", ".rst", ".adoc", ".hash":
		return roleNone
	case ".so", ".pyd", ".dll", ".dylib", ".a", ".exe":
		return roleBinary
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".cu", ".f", ".f90":
		return roleNativeSource
	}
	if strings.Contains(base, ".so.") {
		return roleBinary
	}
	stem, _, _ := strings.Cut(strings.ReplaceAll(base, "-", "."), ".")
	// A history.html or a version.js is a part of the product.
	if ext := path.Ext(base); ext == "" || ext == ".txt" {
		stem = strings.ToUpper(stem)
	}
	switch stem {
	case "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS", "CONTRIBUTORS", "README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "VERSION":
		return roleNone
	}
	return roleData
}

// forDevelopers matches, at any depth, what builds a package's documents, sets up its CI or
// describes a vendored distribution. Pages and scripts under docs/ may be served, and do not match.
var forDevelopers = regexp.MustCompile(`(?:^|/)(?:` +
	`docs?/(?:conf\.py|Makefile|make\.bat|_ext(?:s|ensions)?/.*|.*\.(?:txt|png|jpe?g|gif|ico))|` +
	`(?:\w+[-_])?requirements(?:[-_]\w+)?\.(?:txt|in)|` +
	`\.(?:github|circleci|gitlab)/.*|\.(?:travis|gitlab-ci|readthedocs|pre-commit-config)\.ya?ml|` +
	`tox\.ini|pytest\.ini|mypy\.ini|\.?ruff\.toml|MANIFEST\.in|\.(?:gitignore|gitattributes|coveragerc|flake8|editorconfig)|` +
	`[^/]+\.dist-info/(?:METADATA|RECORD|WHEEL|INSTALLER|REQUESTED|top_level\.txt))$`)

func isForDevelopers(file string) bool { return forDevelopers.MatchString(file) }

// isTestOrDoc is careful inside a package, where django/test, jinja2/tests.py and
// botocore/docs are all part of the product.
func isTestOrDoc(file string) bool {
	folders := strings.Split(path.Dir(file), "/")
	base := path.Base(file)
	switch folders[0] {
	case "test", "doc", "docs", "example", "examples", "benchmarks":
		return true
	}
	if file == "setup.py" || base == "conftest.py" || slices.Contains(folders, "tests") {
		return true
	}
	return slices.Contains(folders, "test") && (strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py"))
}
