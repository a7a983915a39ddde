package checkout

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Role says when a file runs. Whatever production code imports is production code too.
type Role int

// The roles.
const (
	Production Role = iota
	// Auxiliary code is tooling if it imports a development package.
	Auxiliary
	// Build settings can put the packages that they name into what is shipped.
	Build
	// Test stands for tests, and for tools that only check the project.
	Test
)

var (
	testFolders = strings.Fields(`test tests __tests__ __mocks__ __fixtures__ spec specs e2e cypress coverage lcov-report
		.github .circleci .buildkite .ci .devcontainer .codesandbox .vscode .husky .storybook .changeset`)
	// routeFolders hold files that a framework serves, whatever they are called.
	routeFolders     = []string{"pages", "routes", "api", "app", "public", "static"}
	auxiliaryFolders = strings.Fields("script scripts tools tasks dev ci hack docs doc bench benchmark benchmarks example examples")

	testFile  = regexp.MustCompile(`[._-](test|tests|spec|e2e|cy|stories|bench)\.[cm]?[jt]sx?$|^(tests?|setuptests)\.[cm]?[jt]sx?$|^\.(travis|gitlab-ci)\.yml$|^(jenkinsfile|appveyor\.yml|azure-pipelines\.yml)$`)
	checkTool = regexp.MustCompile(`^\.?(eslint|prettier|stylelint|jest|vitest|karma|mocha|ava|nyc|c8|playwright|cypress|protractor|wdio|commitlint|lint-?staged|release|renovate|dependabot|typedoc|jshint|tslint|markdownlint|knip|biome)(rc)?([._-]|$)`)
	buildTool = regexp.MustCompile(`^\.?(webpack|rollup|vite|vue\.config|svelte\.config|esbuild|tsup|rspack|babel|swc|postcss|tailwind|craco|metro|gulpfile|gruntfile|browserslist|tsconfig|jsconfig|nodemon)(rc)?([._-]|$)`)
)

// isInTestFolder reports whether a folder of tests holds a file, and no router serves that folder.
func isInTestFolder(file string) bool {
	folders := strings.Split(path.Dir(strings.ToLower(file)), "/")
	tests := slices.IndexFunc(folders, func(name string) bool { return slices.Contains(testFolders, name) })
	routes := slices.IndexFunc(folders, func(name string) bool { return slices.Contains(routeFolders, name) })
	return tests >= 0 && (routes < 0 || routes > tests || strings.HasPrefix(folders[tests], "__"))
}

// isSettings reports whether a file is named as a tool's settings are: it is hidden, or
// says what it is, as jest.config.js does and release.js does not.
func isSettings(base string) bool {
	return base[0] == '.' || strings.Contains(base, "conf") || strings.Contains(base, "file.") || strings.Contains(base, ".setup.") ||
		strings.HasPrefix(base, "webpack.") || !strings.ContainsAny(path.Ext(base), "t") && path.Ext(base) != ".js"
}

func isToolSettings(file string) bool {
	base := strings.ToLower(path.Base(file))
	return isSettings(base) && (checkTool.MatchString(base) || buildTool.MatchString(base)) || strings.HasPrefix(base, "setuptests.")
}

// roleOf returns the role that a path alone suggests.
func roleOf(file string) Role {
	dir, base := path.Split(strings.ToLower(file))
	folders := strings.Split(dir, "/")
	among := func(names []string) bool {
		return slices.ContainsFunc(folders, func(name string) bool { return slices.Contains(names, name) })
	}
	switch {
	case isInTestFolder(file), testFile.MatchString(base) && !among(routeFolders),
		strings.Contains(base, ".test."), strings.Contains(base, ".spec."), strings.Contains(base, ".stories."), isSettings(base) && checkTool.MatchString(base):
		return Test
	case isSettings(base) && buildTool.MatchString(base):
		return Build
	case slices.Contains(auxiliaryFolders, folders[0]), among(testFolders), testFile.MatchString(base):
		return Auxiliary
	}
	return Production
}

var (
	// looseTestName matches the names that programs have as often as tests do, such as speed-test.js.
	looseTestName = regexp.MustCompile(`[_-](test|tests|spec|e2e|cy|stories|bench)\.\w+$`)
	servedFolder  = regexp.MustCompile(`(^|/)(pages|routes|api|public|static)/`)
	testSigns     = regexp.MustCompile(`\b(describe|it|test|suite|expect|bench|storiesOf)(\.\w+)?\(|assert|["'](node:test|tape?|ava|mocha|chai|vitest|benchmark)["']|@storybook`)
)

// presume returns a file's role by its name. A loose name counts only if the file holds
// a test, and so does any name in a folder that a framework serves.
func (c *Checkout) presume(file string) Role {
	role, served := roleOf(file), servedFolder.MatchString(file)
	if role == Production || role == Build || isInTestFolder(file) || isToolSettings(file) || javascript.HasSubject(c.tree, file) ||
		!served && (role != Test || !looseTestName.MatchString(file)) {
		return role
	}
	if text, _ := c.tree.Text(file, maxDataBytes); testSigns.Match(text) { // one that cannot be read is no known test
		return role
	}
	if served && !slices.Contains(auxiliaryFolders, strings.Split(file, "/")[0]) {
		return Production
	}
	return Auxiliary
}

// A Kind says how a file that is not code can name code.
type Kind int

// The kinds.
const (
	Plain    Kind = iota
	Manifest      // package.json
	Commands      // the words of the commands that it runs
	Script        // a shell script, whose commands are read apart
	Settings      // its values can be modules, and its words methods
	Template      // its words can be methods, and its paths scripts for a browser
	Source        // of another language: its paths can be scripts for a browser
	Served        // words near the name of node_modules, whose packages may be served as files
)

var kinds = map[Kind][]string{
	Script:   strings.Fields(".sh .bash .zsh .bat .cmd .ps1 .mk .service .cron"),
	Settings: strings.Fields(".json .json5 .jsonc .yml .yaml .toml .ini .conf .cfg .env .properties .tf"),
	Template: strings.Fields(".html .htm .ejs .pug .jade .hbs .handlebars .mustache .njk .nunjucks .liquid .twig .swig .dust .eta .erb .haml .slim .jinja .jinja2 .j2 .tmpl .tpl .gohtml .cshtml .jsp .heex .xhtml .phtml .razor .ftl .vm .md"),
	Source:   strings.Fields(".py .rb .php .go .java .kt .cs .rs .ex .exs .xml .gradle .scala .clj .pl .lua .r"),
}

var translations = regexp.MustCompile(`(^|/)(locales?|langs?|languages|i18n|intl|l10n|translations?)/(.*/)?[a-z]{2,3}([_-]\w+)?(/[^/]+)?\.(json|ya?ml)$`)

// kindOf takes dependency files, translations and served data for plain: that they name a package is no use of it.
func kindOf(file string) Kind {
	base := strings.ToLower(path.Base(file))
	switch {
	case base == "package.json":
		return Manifest
	case strings.Contains(base, "-lock.") && !slices.Contains(kinds[Template], path.Ext(base)), strings.HasSuffix(base, ".lock"), slices.Contains([]string{"npm-shrinkwrap.json", "bower.json", "salve.toml", "pnpm-workspace.yaml"}, base):
		return Plain
	case translations.MatchString(strings.ToLower(file)), path.Ext(base) == ".json" && strings.Contains("/"+file, "/public/"):
		return Plain
	case strings.Contains(base, "dockerfile"), slices.Contains([]string{"makefile", "justfile"}, base):
		return Script
	case strings.HasPrefix(base, ".env"), strings.HasPrefix(base, ".") && strings.HasSuffix(base, "rc"):
		return Settings
	}
	for kind, extensions := range kinds {
		if slices.Contains(extensions, path.Ext(base)) {
			return kind
		}
	}
	return Plain
}
