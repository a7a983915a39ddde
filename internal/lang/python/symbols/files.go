package symbols

import (
	"path"
	"slices"
	"strings"
)

// A role is what a file of a release is for.
type role int

const (
	roleNone role = iota // tests, docs, translations, type stubs
	rolePython
	roleNativeSource
	roleBinary
	roleData
)

// roleOf judges a file by its path under site-packages.
func roleOf(file string) role {
	if isTestOrDoc(file) {
		return roleNone
	}
	base := path.Base(file)
	switch path.Ext(base) {
	case ".py":
		return rolePython
	case ".pyi", ".typed", ".pyc", ".pyo", ".po", ".mo", ".pot", ".md", ".rst", ".hash":
		return roleNone
	case ".so", ".pyd", ".dll", ".dylib", ".a", ".exe":
		return roleBinary
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".cu", ".f", ".f90":
		return roleNativeSource
	}
	if strings.Contains(base, ".so.") {
		return roleBinary
	}
	switch stem, _, _ := strings.Cut(strings.ReplaceAll(base, "-", "."), "."); stem {
	case "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS", "README", "CHANGELOG", "CHANGES", "VERSION":
		return roleNone
	}
	return roleData
}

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
