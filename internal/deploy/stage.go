package deploy

import (
	"path"
	"slices"
	"strings"

	"salve/internal/lists"
)

// A Stage says when a command runs. The higher, the nearer to production.
type Stage uint8

// The stages.
const (
	// Develop commands test, check or document the project, or serve a developer.
	Develop Stage = iota + 1
	// Build commands make what is shipped, as a Dockerfile's RUN does.
	Build
	// Manual commands are in a script or a target that nothing is known to start.
	// An operator may run them in production.
	Manual
	// Run commands are those of the deployed project.
	Run
)

// String returns the stage's name in lower case.
func (s Stage) String() string { return [...]string{"", "develop", "build", "manual", "run"}[s] }

var (
	developFolders = strings.Fields(`test tests unittests unit_tests integration_tests functional_tests e2e_tests __tests__ e2e testdata
		.github .gitlab .circleci .buildkite .woodpecker .ci .devcontainer .codesandbox .vscode .idea .husky`)
	developFiles = strings.Fields(`.travis.yml .gitlab-ci.yml azure-pipelines.yml appveyor.yml .appveyor.yml bitbucket-pipelines.yml .drone.yml
		.woodpecker.yml .cirrus.yml jenkinsfile .pre-commit-config.yaml .pre-commit-hooks.yaml lefthook.yml .readthedocs.yml .readthedocs.yaml
		.gitpod.yml .devcontainer.json tox.ini`)
	// developWords name the scripts and targets that by custom only serve developers.
	developWords = strings.Fields(`test runtest unittest lint format fmt prettier eslint check typecheck tsc types cover coverage cov e2e unit cypress ci
		bench benchmark storybook dev devel development debug watch clean doc commit`)
	buildWords = strings.Fields("build compile bundle dist release publish publishonly version prepare pack package deploy generate gen")
	// variantWords name the variant of a Dockerfile, or the stage or service, that only serves developers.
	variantWords = strings.Fields("test tests testing lint ci e2e dev devel development debug docs")
	// checkers are the programs that test or check the files that they are given.
	checkers = strings.Fields(`pytest py.test unittest nosetests nose2 tox nox coverage flake8 pyflakes pycodestyle pylint mypy pyright ruff black isort
		yapf autopep8 bandit pre-commit doctest jest vitest mocha _mocha ava tap tape jasmine karma nyc c8 playwright cypress eslint prettier tsc
		standard stylelint biome golangci-lint gofmt shellcheck`)
)

// IsForDevelopment reports whether a path is presumed to serve only tests and
// checks: it lies in a folder of tests, or it sets up CI. Any evidence that
// production reaches the file outranks this.
func IsForDevelopment(file string) bool {
	dir, base := path.Split(strings.ToLower(file))
	return slices.Contains(developFiles, base) ||
		lists.Overlap(strings.Split(dir, "/"), developFolders)
}

// stageOfName returns the stage presumed of a script or a target that nothing starts.
func stageOfName(name string) Stage {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(":_.-/ ", r) })
	among := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			bare := strings.TrimPrefix(strings.TrimPrefix(word, "pre"), "post")
			return slices.Contains(list, word) || slices.Contains(list, bare) || slices.Contains(list, strings.TrimSuffix(bare, "s"))
		})
	}
	switch {
	case among(developWords):
		return Develop
	case among(buildWords):
		return Build
	}
	return Manual
}

// isDevelopVariant reports whether a file is one such as Dockerfile.test or
// compose.dev.yml. A name that only holds such a word, as speed-test.service does, is not.
func isDevelopVariant(file string) bool {
	base := strings.ToLower(path.Base(file))
	for _, family := range []string{"dockerfile", "containerfile", "docker-compose", "compose", "procfile"} {
		if before, after, found := strings.Cut(base, family); found {
			after = strings.TrimSuffix(strings.TrimSuffix(after, ".yml"), ".yaml")
			return slices.Contains(variantWords, strings.Trim(before+after, ".-_"))
		}
	}
	return false
}

// IsCheck reports whether the command is a test runner or a linter.
func (c Command) IsCheck() bool {
	args := c.Args
	if at := slices.Index(args, "-m"); at > 0 && at+1 < len(args) && slices.Contains(checkers, args[at+1]) {
		return true
	}
	// As in "node --test", "go test" and "python manage.py test".
	return slices.Contains(checkers, programName(args[0])) || len(args) > 1 && (args[1] == "--test" || args[1] == "test") ||
		len(args) > 2 && args[2] == "test" && slices.Contains([]string{"manage.py", "setup.py"}, path.Base(args[1]))
}
