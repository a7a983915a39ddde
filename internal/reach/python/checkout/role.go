package checkout

import (
	"path"
	"slices"
	"strings"

	"salve/internal/reach/python/program"
)

var (
	toolingFolders = []string{
		"test", "tests", "unittests", "unit_tests", "integration_tests", "functional_tests", "e2e_tests",
		".github", ".circleci", ".buildkite", ".ci", ".devcontainer", ".vscode",
	}
	toolingFiles = []string{
		"conftest.py", "tests.py", "setup.py", "noxfile.py", "runtests.py", "versioneer.py",
		"tox.ini", "pytest.ini", "mypy.ini", "mkdocs.yml", ".travis.yml", ".gitlab-ci.yml", "azure-pipelines.yml", "appveyor.yml",
		".pre-commit-config.yaml", ".readthedocs.yml", ".readthedocs.yaml", "jenkinsfile",
	}
)

// isTooling reports whether a path is a test, or only builds or checks the
// project. Such a file still counts as production code if that imports it.
func isTooling(file string) bool {
	dir, base := path.Split(strings.ToLower(file))
	folders := strings.Split(dir, "/")
	inDocs := slices.Contains(folders, "docs") || slices.Contains(folders, "doc")
	return slices.ContainsFunc(folders, func(name string) bool { return slices.Contains(toolingFolders, name) }) ||
		slices.Contains(toolingFiles, base) ||
		program.IsSource(base) && (strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py") || strings.HasSuffix(base, "_tests.py")) ||
		inDocs && (base == "conf.py" || base == "makefile" || base == "make.bat")
}

var auxiliaryFolders = []string{"script", "scripts", "tools", "dev", "ci", "hack", "docs", "doc", "benchmarks", "examples"}

func isAuxiliary(file string) bool {
	top, _, inFolder := strings.Cut(file, "/")
	return inFolder && slices.Contains(auxiliaryFolders, top)
}

// A fileKind says how a file that is not Python can name code.
type fileKind int

const (
	plainFile     fileKind = iota
	deployFile             // commands that start the project in production
	scriptFile             // other commands
	settingsFile           // values, and perhaps commands
	dataFile               // values that name code only if they are dotted
	templateFile           //
	packagingFile          // entry points, among names of dependencies
)

// classify tells a file's kind from its path. Dependency files are plain: that
// they name a package is no use of it.
func classify(file string) fileKind {
	base := strings.ToLower(path.Base(file))
	ext := path.Ext(base)
	// start.sh.j2 becomes start.sh.
	if rendered := strings.TrimSuffix(base, ext); slices.Contains([]string{".j2", ".jinja", ".tmpl", ".tpl", ".template", ".in"}, ext) {
		if kind := classify(rendered); kind == deployFile || kind == scriptFile || kind == settingsFile {
			return kind
		}
	}
	among := func(name string, options ...string) bool { return slices.Contains(options, name) }
	switch {
	case among(base, "pyproject.toml", "setup.cfg", "setup.py", "pipfile"):
		return packagingFile
	case isCode(base), strings.HasSuffix(base, ".lock"), strings.Contains(base, "-lock."), strings.HasPrefix(base, "pylock."), strings.Contains(strings.ToLower(file), "requirements"),
		among(base, "environment.yml", "environment.yaml", "meta.yaml", "salve.toml", "dependabot.yml"):
		return plainFile
	case strings.Contains(base, "dockerfile"), strings.HasPrefix(base, "containerfile"), strings.HasPrefix(base, "procfile"),
		strings.Contains(base, "compose") && among(ext, ".yml", ".yaml"), strings.Contains(base, "supervisor"),
		strings.Contains(base, "entrypoint"), strings.Contains(base, ".service"):
		return deployFile
	case among(ext, ".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1", ".mk", ".cron"),
		among(base, "makefile", "gnumakefile", "justfile", "crontab", "jenkinsfile", "package.json"):
		return scriptFile
	case among(ext, ".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".config", ".env", ".properties", ".tf", ".hcl", ".nomad"),
		strings.HasPrefix(base, ".env"), ext == ".json" && (strings.Contains(base, "config") || strings.Contains(base, "settings")):
		return settingsFile
	case among(ext, ".json", ".zcml") && base != "npm-shrinkwrap.json":
		return dataFile
	case program.IsTemplate(file), among(ext, ".md", ".rst", ".sql", ".eml", ".csv", ".ics", ".text", ".mjml"):
		return templateFile
	}
	return plainFile
}
