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
		.github .circleci .buildkite .ci .devcontainer .vscode .husky .storybook .changeset`)
	// routeFolders hold files that a framework serves, whatever they are called.
	routeFolders     = []string{"pages", "routes", "api", "app"}
	auxiliaryFolders = strings.Fields("script scripts tools tasks dev ci hack docs doc bench benchmark benchmarks example examples")

	testFile  = regexp.MustCompile(`[._-](test|tests|spec|e2e|cy|stories|bench)\.[cm]?[jt]sx?$|^(tests?|setuptests)\.[cm]?[jt]sx?$|^\.(travis|gitlab-ci)\.yml$|^(jenkinsfile|appveyor\.yml|azure-pipelines\.yml)$`)
	checkTool = regexp.MustCompile(`^\.?(eslint|prettier|stylelint|jest|vitest|karma|mocha|ava|nyc|c8|playwright|cypress|protractor|wdio|commitlint|lint-?staged|release|renovate|dependabot|typedoc|jshint|tslint|markdownlint|knip|biome)(rc)?([._-]|$)`)
	buildTool = regexp.MustCompile(`^\.?(webpack|rollup|vite|vue\.config|svelte\.config|esbuild|tsup|rspack|babel|swc|postcss|tailwind|craco|metro|gulpfile|gruntfile|browserslist|tsconfig|jsconfig|nodemon)(rc)?([._-]|$)`)
)

func roleOf(file string) Role {
	dir, base := path.Split(strings.ToLower(file))
	folders := strings.Split(dir, "/")
	tests := slices.IndexFunc(folders, func(name string) bool { return slices.Contains(testFolders, name) })
	routes := slices.IndexFunc(folders, func(name string) bool { return slices.Contains(routeFolders, name) })
	// A tool's settings are hidden, or say what they are: jest.config.js, but not release.js.
	settings := base[0] == '.' || strings.Contains(base, "conf") || strings.Contains(base, "file.") || strings.Contains(base, ".setup.") ||
		strings.HasPrefix(base, "webpack.") || !strings.ContainsAny(path.Ext(base), "t") && path.Ext(base) != ".js"
	switch {
	case tests >= 0 && (routes < 0 || routes > tests || strings.HasPrefix(folders[tests], "__")), testFile.MatchString(base) && routes < 0,
		strings.Contains(base, ".test."), strings.Contains(base, ".spec."), strings.Contains(base, ".stories."), settings && checkTool.MatchString(base):
		return Test
	case settings && buildTool.MatchString(base):
		return Build
	case slices.Contains(auxiliaryFolders, folders[0]), tests >= 0, testFile.MatchString(base):
		return Auxiliary
	}
	return Production
}

// A Kind says how a file that is not code can name code.
type Kind int

// The kinds.
const (
	Plain    Kind = iota
	Manifest      // package.json
	Commands      // it starts programs
	Settings      // its values can be modules, and its words methods
	Template      // its words can be methods, and its paths scripts for a browser
	Source        // of another language: its paths can be scripts for a browser
)

var kinds = map[Kind][]string{
	Commands: strings.Fields(".sh .bash .zsh .bat .cmd .ps1 .mk .service .cron"),
	Settings: strings.Fields(".json .json5 .jsonc .yml .yaml .toml .ini .conf .cfg .env .properties .tf"),
	Template: strings.Fields(".html .htm .ejs .pug .jade .hbs .handlebars .mustache .njk .nunjucks .liquid .twig .swig .dust .eta .erb .haml .slim .jinja .jinja2 .j2 .tmpl .tpl .gohtml .cshtml .jsp .heex"),
	Source:   strings.Fields(".py .rb .php .go .java .kt .cs .rs .ex .exs .xml .gradle"),
}

// kindOf takes dependency files for plain: that they name a package is no use of it.
func kindOf(file string) Kind {
	base := strings.ToLower(path.Base(file))
	switch {
	case base == "package.json":
		return Manifest
	case strings.Contains(base, "-lock."), strings.HasSuffix(base, ".lock"), slices.Contains([]string{"npm-shrinkwrap.json", "bower.json", "salve.toml", "pnpm-workspace.yaml"}, base):
		return Plain
	case strings.Contains(base, "dockerfile"), strings.HasPrefix(base, "containerfile"), strings.HasPrefix(base, "procfile"),
		strings.Contains(base, "compose") && strings.HasSuffix(base, "ml"), slices.Contains([]string{"makefile", "justfile", "crontab"}, base):
		return Commands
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
