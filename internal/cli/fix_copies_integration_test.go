//go:build integration

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/lang/langtest"
)

// versionFor prints the version of a package that a holder gets.
const versionFor = `const [holder, name] = process.argv.slice(2)
console.log(require('module').createRequire(require.resolve(holder))(name + '/package.json').version)`

func TestFixMovesTheCopiesThatCanMove(t *testing.T) {
	for _, tool := range []struct{ variable, install, node string }{
		{"NPM", "npm install", "node"},
		{"PNPM", "pnpm install", "node"},
		{"YARN_CLASSIC", "yarn install", "node"},
		{"YARN_MODERN", "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install", "yarn node"},
	} {
		t.Run(tool.variable, func(t *testing.T) {
			p := newFixProject(t)
			if tool.variable != "NPM" {
				p.use("SALVE_TEST_" + tool.variable)
			}
			if tool.variable == "YARN_CLASSIC" {
				p.env = append(p.env, "YARN_REGISTRY="+p.index.URL+"/npm/", "YARN_DISABLE_SELF_UPDATE_CHECK=true", "YARN_CACHE_FOLDER="+t.TempDir())
			}
			for _, name := range []string{"pinned", "packed"} {
				p.flaw(langtest.NPM, "TEST-"+name, name, "0", "1.1.0")
				p.publishNPM(published{Name: name, Version: "1.0.0"})
			}
			p.publishNPM(published{Name: "easy", Version: "1.0.0", Requires: needs{"pinned": "^1.0.0", "packed": "^1.0.0"}},
				published{Name: "stubborn", Version: "1.0.0", Requires: needs{"pinned": "1.0.0"}},
				published{Name: "packer", Version: "1.0.0", Requires: needs{"packed": "1"}, Bundles: needs{"packed": "1.0.0"}})
			p.write("package.json", `{"name": "app", "dependencies": {"easy": "1.0.0", "packer": "1.0.0", "stubborn": "1.0.0"}}`)
			p.write("version.js", versionFor)
			p.shell(`HOME="$HOME/earlier" ` + tool.install + "; rm -rf node_modules")
			for _, version := range []string{"1.1.0", "1.2.0"} {
				p.publishNPM(published{Name: "pinned", Version: version}, published{Name: "packed", Version: version})
			}
			gets := func(holder, name, version string) string {
				return fmt.Sprintf(`test "$(%s version.js %s %s)" = %s`, tool.node, holder, name, version)
			}
			test := fmt.Sprintf(`test -e ../first || exec touch ../first; %s && %s && %s`,
				gets("easy", "pinned", "1.1.0"), gets("easy", "packed", "1.1.0"), gets("stubborn", "pinned", "1.0.0"))
			r := p.fix(1, "--yes", "--no-reach", "--test", strings.ReplaceAll(test, "../first", filepath.Join(p.home, "first")))
			if !r.has("pinned@1.0.0", harness.Applied, "pinned 1.0.0 → 1.1.0 (some copies)", "clears no finding").Partial {
				t.Error("the upgrade is not marked as partial")
			}
			r.has("pinned@1.0.0/parent_cap", harness.PackageConflict, "stubborn 1.0.0 requires pinned 1.0.0")
			if tool.variable == "YARN_MODERN" { // it installs no bundle
				r.has("packed@1.0.0", harness.Applied, "packed 1.0.0 → 1.1.0")
			} else if r.has("packed@1.0.0/bundled", harness.PackageConflict, "packer 1.0.0 bundles packed 1.0.0"); r.After.Findings != 2 {
				t.Errorf("findings after: %v", r.After)
			}
			if aliases := r.has("pinned@1.0.0", harness.Applied).Aliases; len(aliases) > 0 || strings.Contains(r.Diff, "package.json") {
				t.Errorf("it claims %q, with\n%s", aliases, r.Diff)
			}
		})
	}
}

func TestFixPlansInOnePassAndLeavesOutWhatSpoilsIt(t *testing.T) {
	p := newFixProject(t)
	names := []string{"one", "two", "three", "four", "risky"}
	for _, name := range names {
		p.flaw(langtest.NPM, "TEST-"+name, name, "0", "1.1.0")
		p.publishNPM(published{Name: name, Version: "1.0.0"})
	}
	p.shell("echo {} >package.json; npm install --package-lock-only " + strings.Join(names, " "))
	p.flaw(langtest.NPM, "TEST-flawed", "flawed", "0", "2.0.0")
	p.publishNPM(published{Name: "one", Version: "1.1.0"}, published{Name: "two", Version: "1.1.0"}, published{Name: "three", Version: "1.1.0"},
		published{Name: "extra", Version: "1.0.0"}, published{Name: "four", Version: "1.1.0", Requires: needs{"extra": "1"}},
		published{Name: "flawed", Version: "1.0.0"}, published{Name: "risky", Version: "1.1.0", Requires: needs{"flawed": "1"}})
	log, bin := filepath.Join(p.home, "runs"), t.TempDir()
	counter := fmt.Sprintf("#!/bin/sh\necho $1 >>%s\nexec %s \"$@\"\n", log, strings.TrimSpace(p.shell("command -v npm")))
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte(counter), 0o755); err != nil {
		t.Fatal(err)
	}
	p.prefer(bin)
	r := p.fix(0, "--dry-run", "--no-reach")
	r.has("risky@1.0.0", harness.PolicyViolation, "it would bring TEST-flawed")
	r.has("four@1.0.0", harness.Planned, "extra 1.0.0 added")
	if moves := r.has("one@1.0.0", harness.Planned).Moves; len(moves) != 1 || strings.Contains(r.Diff, "flawed") {
		t.Errorf("%v\n%s", moves, r.Diff)
	}
	// Two for all, two without the one that spoils it, and two for that alone.
	if runs := p.read("../runs"); runs != strings.Repeat("install\n", 6) {
		t.Errorf("npm ran for:\n%s", runs)
	}
}

func TestFixCommitsClaimOnlyWhatTheyClear(t *testing.T) {
	p := newFixProject(t)
	for _, name := range []string{"leaf", "packed"} {
		p.flaw(langtest.NPM, "TEST-"+name, name, "0", "1.1.0")
		p.publishNPM(published{Name: name, Version: "1.0.0"})
	}
	p.publishNPM(published{Name: "stubborn", Version: "1.0.0", Requires: needs{"leaf": "1.0.0"}},
		published{Name: "packer", Version: "1.0.0", Requires: needs{"packed": "1"}, Bundles: needs{"packed": "1.0.0"}})
	p.shell(`echo {} >package.json; npm install leaf stubborn packer; rm -r node_modules
		git init -q; git config user.name A; git config user.email a@example.test; git add .; git commit -qm Start`)
	p.publishNPM(published{Name: "leaf", Version: "1.1.0"}, published{Name: "packed", Version: "1.1.0"},
		published{Name: "packer", Version: "1.0.1", Requires: needs{"packed": "1"}, Bundles: needs{"packed": "1.0.0"}},
		published{Name: "packer", Version: "1.0.2", Requires: needs{"packed": "^1.1.0"}, Bundles: needs{"packed": "1.1.0"}})
	r := p.fix(1, "--yes", "--no-reach", "--commit")
	r.has("packed@1.0.0", harness.Applied, "packer 1.0.0 → 1.0.2")
	log := p.shell("git log")
	if p.holds(log, "Upgrade some copies of leaf 1.0.0", "stubborn 1.0.0 requires leaf 1.0.0", "Clears TEST-packed"); strings.Contains(log, "Clears TEST-leaf") || r.After.Findings != 1 {
		t.Errorf("%v\n%s", r.After, log)
	}
}
