package checkout

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/program"
)

var (
	toolingFiles = []string{"conftest.py", "tests.py", "noxfile.py", "runtests.py", "versioneer.py", "pytest.ini", "mypy.ini", "mkdocs.yml", "sconstruct", "sconscript"}
	// loadedFolders are those whose files a framework or a platform loads, whatever they are called.
	loadedFolders = []string{"templates", "templatetags", "management", "migrations", "versions", "dags", "pages", "spiders"}
	// testSigns are what a test holds, and a program that is only named like one does not.
	testSigns = []string{"def test", "class Test", "TestCase", "pytest", "unittest", "assert "}
)

// presumeTooling reports whether a path is named as a test, or as what only builds
// or checks the project. Such a file is still production code if anything there reaches it.
func (c *Checkout) presumeTooling(file string) bool {
	dir, base := path.Split(strings.ToLower(file))
	folders := strings.Split(dir, "/")
	loaded := slices.IndexFunc(folders, func(name string) bool { return slices.Contains(loadedFolders, name) })
	inDocs := slices.Contains(folders, "docs") || slices.Contains(folders, "doc")
	switch {
	case loaded >= 0 && folders[loaded] == "templates" && !isCode(base):
		return deploy.IsForDevelopment(strings.Join(folders[:loaded+1], "/") + "/")
	case deploy.IsForDevelopment(file), inDocs && (base == "conf.py" || base == "makefile" || base == "make.bat"):
		return true
	case base == "setup.py":
		return c.isSetupScript(file)
	case slices.Contains(toolingFiles, base), program.IsSource(base) && strings.HasPrefix(base, "test_"):
		return loaded < 0 || base == "conftest.py" || python.HasSubject(c.tree, file)
	case strings.HasSuffix(base, "_test.py"), strings.HasSuffix(base, "_tests.py"):
		return python.HasSubject(c.tree, file) || loaded < 0 && c.holds(file, testSigns...)
	}
	return false
}

// isSetupScript reports whether a file is the setup.py that builds a distribution.
func (c *Checkout) isSetupScript(file string) bool {
	return path.Base(file) == "setup.py" && c.holds(file, "setuptools", "distutils", "skbuild", "cx_Freeze", "install_requires", "\nsetup(")
}

func (c *Checkout) holds(file string, words ...string) bool {
	text, _ := c.tree.Text(file, program.MaxSourceSize) // it is then taken for production code, and reported
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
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
	deployFile             // says how the project is started in production
	scriptFile             // other commands
	settingsFile           // values
	dataFile               // values that name code only if they are dotted, or the file is short
	templateFile           // a template, or a list of words
	otherFile              // of no known kind, and so perhaps a template
	packagingFile          // entry points, among names of dependencies
)

func among(name string, options ...string) bool { return slices.Contains(options, name) }

// classify tells a file's kind from its path. Dependency files are plain: that
// they name a package is no use of it.
func classify(file string) fileKind {
	base := strings.ToLower(path.Base(file))
	ext := path.Ext(base)
	// start.sh.j2 becomes start.sh.
	if rendered := strings.TrimSuffix(base, ext); among(ext, ".j2", ".jinja", ".tmpl", ".tpl", ".template", ".in") {
		if kind := classify(rendered); kind == deployFile || kind == scriptFile || kind == settingsFile {
			return kind
		}
	}
	switch {
	case among(base, "pyproject.toml", "setup.cfg", "setup.py", "pipfile"):
		return packagingFile
	case isCode(base), isDependencyFile(file):
		return plainFile
	case among(ext, ".html", ".htm"):
		return templateFile
	case strings.Contains(base, "dockerfile"), strings.HasPrefix(base, "containerfile"), strings.HasPrefix(base, "procfile"),
		strings.Contains(base, "compose") && among(ext, ".yml", ".yaml"), strings.Contains(base, "supervisor"),
		strings.Contains(base, "entrypoint"), strings.HasSuffix(base, ".service"):
		return deployFile
	case among(ext, ".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1", ".mk", ".cron"),
		among(base, "makefile", "gnumakefile", "justfile", "crontab", "jenkinsfile"):
		return scriptFile
	case among(ext, ".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".config", ".env", ".flaskenv", ".properties", ".tf", ".hcl", ".nomad"),
		strings.HasPrefix(base, ".env"), ext == ".json" && (strings.Contains(base, "config") || strings.Contains(base, "settings")):
		return settingsFile
	case among(ext, ".json", ".zcml", ".xml", ".plist", ".jsonc", ".json5", ".hocon"):
		return dataFile
	case program.IsTemplate(file), among(ext, ".md", ".rst", ".sql", ".eml", ".csv", ".ics", ".text", ".mjml"):
		return templateFile
	}
	return plainFile
}

func isDependencyFile(file string) bool {
	file = strings.ToLower(file)
	base, ext := path.Base(file), path.Ext(file)
	if strings.Contains("/"+file, "/templates/") {
		return false
	}
	return ext == ".lock" || strings.HasPrefix(base, "pylock.") || strings.Contains(base, "-lock.") && among(ext, ".json", ".yml", ".yaml") ||
		(strings.Contains(file, "requirements") || strings.Contains(base, "constraints")) && among(ext, "", ".txt", ".in", ".pip", ".yml", ".yaml") ||
		among(base, "environment.yml", "environment.yaml", "meta.yaml", "salve.toml", "dependabot.yml", "package.json", "npm-shrinkwrap.json")
}

// isBulkData reports whether a file's ending is that of data, which names no code when it is large.
func isBulkData(file string) bool {
	return among(strings.ToLower(path.Ext(file)), ".json", ".xml", ".csv", ".txt", ".sql", ".kml", ".eml", ".ics")
}

// isForeignSource reports whether a file is source code of another language.
func isForeignSource(file string) bool {
	return among(strings.ToLower(path.Ext(file)), ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".css", ".scss", ".less", ".map",
		".go", ".rs", ".rb", ".php", ".java", ".kt", ".scala", ".swift", ".cs", ".c", ".h", ".cc", ".cpp", ".hpp", ".r", ".jl", ".hs", ".pyi", ".po", ".pot")
}

// isMedia reports whether a file's ending says that it holds no text.
func isMedia(file string) bool {
	return among(strings.ToLower(path.Ext(file)), ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".woff", ".woff2", ".ttf", ".otf", ".eot", ".mp3", ".mp4",
		".wav", ".zip", ".gz", ".tar", ".whl", ".jar", ".mo", ".bin", ".db", ".sqlite", ".sqlite3", ".parquet", ".npy", ".npz", ".onnx", ".safetensors", ".pkl", ".h5")
}
