//go:build unix

package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/harness"
)

// refuses checks that a fix ends with an error which holds the texts, and changes nothing.
func (p *fixProject) refuses(test string, texts ...string) {
	p.Helper()
	before := p.files()
	run := p.salve("fix", "--yes", "--all", "--no-reach", "--test", test)
	if p.holds(run.stderr, texts...); run.code != 2 {
		p.Errorf("%s: %+v", test, run)
	}
	p.isUnchanged(before)
}

// newWrongGoProject has one upgrade, with which the program fails.
func newWrongGoProject(t *testing.T) *fixProject {
	p := newFixProject(t)
	p.goModule("wrong")
	p.index.Go(published{Name: "wrong", Version: "1.0.1", Code: "func Answer() int { return 41 }"})
	p.env = append(p.env, "SALVE_NO_REACH=true")
	return p
}

func TestFixRefusesGoTestsThatRunInTheUsersTree(t *testing.T) {
	p := newWrongGoProject(t)
	p.write("cd.sh", "cd "+p.dir+" && go run .")
	p.write("flag.sh", "go -C "+p.dir+" run .")
	for _, script := range []string{"cd.sh", "flag.sh"} {
		p.refuses("sh "+script, "the tests took modules.test/wrong 1.0.0 from ", filepath.Join("app", "go.mod"))
	}
}

func TestFixSeesThroughASecondGoModFile(t *testing.T) {
	p := newWrongGoProject(t)
	p.shell("cp go.mod test.mod; cp go.sum test.sum")
	p.fix(1, "--yes", "--test", "go run -modfile=test.mod .").has(modules+"wrong@1.0.0", harness.StillVulnerable, "still got modules.test/wrong 1.0.0, from test.mod")
}

func TestFixTestsNoProgramThatWasBuiltEarlier(t *testing.T) {
	p := newWrongGoProject(t)
	p.shell("go build -o bin/app .")
	p.fix(1, "--yes", "--test", "test -e bin/app || go build -o bin/app .; bin/app").has(modules+"wrong@1.0.0", harness.HealthFailure, "wrong is wrong")
}

func TestFixDoesNotCallTestedWhatTheTestsNeverBuilt(t *testing.T) {
	p := newGoodGoProject(t)
	if item := p.fix(0, "--yes", "--test", "go version").has(goodItem, harness.Applied, "not tested: the tests were not seen to build go.mod"); item.Tested {
		t.Errorf("%+v", item)
	}
}

func TestFixKeepsLocalChangesInAVendorFolder(t *testing.T) {
	for name, vendor := range map[string]string{"module": "go mod vendor", "workspace": "go work init .; go work vendor"} {
		t.Run(name, func(t *testing.T) {
			p := newFixProject(t)
			p.goModule("good", "patched", "extended")
			for _, name := range []string{"good", "patched", "extended"} {
				p.index.Go(published{Name: name, Version: "1.0.1", Code: goAnswers + "// newer\n"})
			}
			p.shell(vendor + `; cd vendor; echo notes >README; cd modules.test
				echo '// our patch' >>patched/code.go; echo 'package extended' >extended/ours.go; printf 'package good\r\n` +
				strings.TrimSpace(goAnswers) + `\r\n' >good/code.go`)
			want := p.files()

			r := p.fix(1, "--yes", "--no-reach", "--test", "go run .")
			r.has(goodItem, harness.Applied)
			r.has(modules+"patched@1.0.0", harness.PolicyViolation, "vendor/modules.test/patched/code.go is not as")
			r.has(modules+"extended@1.0.0", harness.PolicyViolation, "vendor/modules.test/extended/ours.go is not as")
			for _, file := range []string{"go.mod", "go.sum", "vendor/modules.txt", "vendor/modules.test/good/code.go"} {
				want[file] = p.read(file)
			}
			p.isUnchanged(want)
			p.holds(p.read("vendor/modules.test/good/code.go"), "// newer")
			p.shell("go vet -mod=vendor .")
		})
	}
}

func TestFixKeepsToTheGoOfTheDeployment(t *testing.T) {
	p := newFixProject(t)
	p.goModule("good", "modern")
	p.index.Go(published{Name: "good", Version: "1.0.1", Code: goAnswers, Runtime: "1.22.5"}, published{Name: "modern", Version: "1.0.1", Code: goAnswers, Runtime: "1.23"})
	p.shell("mkdir deploy")
	p.write("deploy/Dockerfile", "FROM golang:1.22-alpine AS build\nCOPY . .\nRUN go build -o /app .\nFROM scratch\nCOPY --from=build /app /app\n")
	r := p.fix(0, "--dry-run", "--no-reach")
	r.has(goodItem, harness.Planned, "raises the go line from 1.21 to 1.22.5")
	r.has(modules+"modern@1.0.0", harness.PackageConflict, "needs Go 1.23", "deploy/Dockerfile:1 has 1.22")
}

func TestFixSaysEarlyThatThePackageManagerIsMissing(t *testing.T) {
	for program, files := range map[string]map[string]string{
		"go":     {"go.mod": "module app\ngo 1.21\nrequire modules.test/good v1.0.0\n"},
		"npm":    {"package.json": `{"dependencies": {"good": "1.0.0"}}`},
		"yarn":   {"package.json": `{"dependencies": {"good": "1.0.0"}}`, "yarn.lock": "# yarn lockfile v1\n\ngood@1.0.0:\n  version \"1.0.0\"\n"},
		"uv":     {"uv.lock": "version = 1\n[[package]]\nname = \"good\"\nversion = \"1.0.0\"\nsource = { registry = \"https://pypi.org/simple\" }\n"},
		"poetry": {"poetry.lock": "[[package]]\nname = \"good\"\nversion = \"1.0.0\"\n[metadata]\nlock-version = \"2.0\"\n"},
	} {
		t.Run(program, func(t *testing.T) {
			p := newFixProject(t)
			p.flaw("Go", "TEST-go", modules+"good", "0", "1.0.1")
			p.flaw("npm", "TEST-npm", "good", "0", "1.0.1")
			p.flaw("PyPI", "TEST-python", "good", "0", "1.0.1")
			for name, text := range files {
				p.write(name, text)
			}
			p.env = append(p.env, "PATH="+t.TempDir(), "SALVE_NO_RESOLVE=true")
			p.refuses("true", program+" is not installed, or not on PATH", "install it")
		})
	}
}

func TestFixSaysWhyItPassedOverTheFirstFixedRelease(t *testing.T) {
	p := newGoodGoProject(t)
	p.flaw("Go", "TEST-later", modules+"good", "1.0.1", "1.0.2")
	p.index.Go(published{Name: "good", Version: "1.0.2", Code: goAnswers, Runtime: "1.999"})
	p.fix(0, "--dry-run").has(goodItem, harness.PackageConflict, "good 1.0.1 would bring TEST-later, so it takes 1.0.2; ", "needs Go 1.999")
}
