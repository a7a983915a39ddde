package inventory

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/source"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// A kind is a family of dependency files that salve does not read.
type kind struct {
	what, nextStep string
	// names holds patterns for paths in lower case, separated by spaces.
	names string
	// content, if set, is a pattern that the text must match, where a name is not enough.
	content string
	// unless names the files beside it that make an entry needless.
	unless string
	dev    bool
}

const otherScanner = "check them with another scanner"

// kinds is searched in order.
var kinds = []kind{
	{what: "Helm charts", names: "chart.lock requirements.lock requirements.yaml", content: `(?m)^dependencies:`},
	{what: "Helm charts", names: "chart.yaml", content: `(?m)^dependencies:\s*\n\s*-`, unless: "Chart.lock"},
	{what: "Ansible roles and collections", names: "requirements.yml requirements.yaml", content: `(?m)^(roles:|collections:|- (src|name|role):)`},
	{what: "pixi's manifest", nextStep: "run `pixi lock`", names: "pixi.toml", unless: "pixi.lock"},
	{what: "conda recipes", names: "meta.yaml recipe.yaml", content: `(?m)^requirements:`},
	{what: "Paket's manifest", nextStep: "run `paket install`", names: "paket.dependencies", unless: "paket.lock"},
	{what: "NuGet's archives and their manifests", names: "*.nupkg *.nuspec", content: `<dependency |^PK`},
	{what: "Bower's manifest", nextStep: "run `bower install`", names: "bower.json", content: `"dependencies"\s*:\s*\{\s*"`, unless: "bower_components"},
	{what: "gem specifications", nextStep: "run `bundle lock`", names: "*.gemspec", content: `add_(runtime_)?dependency`, unless: "Gemfile Gemfile.lock gems.rb"},
	{what: "Gradle's version catalogs", nextStep: "run `gradle dependencies --write-locks`", names: "*.versions.toml",
		unless: "../build.gradle ../build.gradle.kts ../gradle.lockfile verification-metadata.xml"},
	{what: "Dart dependencies", names: "pubspec.lock pubspec.yaml"},
	{what: "Elixir, Erlang and Gleam dependencies", names: "mix.lock mix.exs rebar.lock rebar.config gleam.toml"},
	{what: "Swift and Objective-C dependencies", names: "package.resolved package.swift podfile podfile.lock *.podspec cartfile cartfile.resolved"},
	{what: "C and C++ dependencies", names: "conan.lock conanfile.txt conanfile.py vcpkg.json subprojects/*.wrap platformio.ini idf_component.yml"},
	{what: "R dependencies", names: "renv.lock packrat.lock"},
	{what: "R dependencies", names: "description", content: `(?m)^(Imports|Depends):`},
	{what: "Haskell dependencies", names: "cabal.project.freeze stack.yaml.lock *.cabal"},
	{what: "Julia dependencies", names: "manifest.toml project.toml manifest-v*.toml juliamanifest.toml", content: `(?m)^(\[deps\]|uuid = )`},
	{what: "Perl dependencies", names: "cpanfile cpanfile.snapshot makefile.pl build.pl"},
	{what: "Lua, OCaml, Nim, Zig, Crystal, D and Elm dependencies", names: "*.rockspec *.opam *.opam.locked *.nimble build.zig.zon shard.yml shard.lock dub.json dub.sdl dub.selections.json elm.json"},
	{what: "sbt, Mill, Clojure and Ivy builds", nextStep: "generate a pom.xml", names: "build.sbt build.sc build.mill deps.edn project.clj ivy.xml"},
	{what: "Bazel's dependencies", names: "module.bazel module.bazel.lock workspace.bazel maven_install.json"},
	{what: "Bazel's dependencies", names: "workspace", content: `http_archive|git_repository|maven_install`},
	{what: "Buildout's pins", names: "buildout.cfg versions.cfg", content: `(?m)^(\[versions\]|eggs\s*\+?=)`},
	{what: "Terraform providers", names: ".terraform.lock.hcl"},
	{what: "Nix inputs", names: "flake.lock", dev: true},
	{what: "Unity and Meteor packages", names: "packages/packages-lock.json .meteor/versions"},
	{what: "Chef and Puppet modules", names: "berksfile berksfile.lock policyfile.lock.json puppetfile"},
	{what: "Go's files from before modules", nextStep: "run `go mod init`", names: "gopkg.lock gopkg.toml glide.lock glide.yaml godeps.json vendor/vendor.json vendor.conf"},
	{what: "the packages of the operating system", nextStep: "scan the image or the host", names: "aptfile apt.txt bindep.txt"},
	{what: "go.sum without its go.mod", nextStep: "restore that file", names: "go.sum", unless: "go.mod"},
	{what: "templates of requirements files", nextStep: "render it, and pass the result with --requirements",
		names: "*requirements*.j2 *requirements*.jinja* *requirements*.tmpl *requirements*.tpl *requirements*.template", content: `[=>~]=`},
	{what: "PHP archives", names: "*.phar"},
	{what: "an SBOM unless asked to", nextStep: "pass it with --from", names: "*.cdx.* *.spdx *.spdx.json *bom*.json *bom.xml", content: `bomFormat|cyclonedx\.org/schema|(?i:spdxVersion)`},
	{what: "a dependency file under this name", nextStep: "give it the name that its tool does",
		names:   "*.lock *.lockfile *.locked *lock*.json *lock*.yaml *lock*.yml *.lock.toml *shrinkwrap*.json shrinkwrap.yaml *.mod package.json package.*.json package-*.json composer*.json cargo*.toml pyproject*.toml pom?*.xml *-pom.xml *.pom",
		content: `(?m)lockfileVersion|yarn lockfile|^__metadata:|^\[\[package\]\]|"pipfile-spec"|"content-hash"|^require [(\w]|"dependencies"\s*:\s*\{\s*"|^dependencies\s*=|^\[dependencies\]|"require"\s*:\s*\{\s*"|<dependency>`},
	{what: "lockfiles of this kind", names: "*.lock *.lockfile *.lock.json *-lock.json *-lock.yaml *.lock.yaml *.lock.toml", content: `(?i)(version|rev|sha256|checksum)\W{1,5}\w`},
}

// sourceEndings spares most files a match against every pattern.
var sourceEndings = strings.Fields(".go .js .jsx .ts .tsx .rs .java .c .h .cpp .cs .php .rb .html .css .md .rst .png .jpg .svg .po .mo")

func (k kind) fitsName(file string) bool {
	for pattern := range strings.FieldsSeq(k.names) {
		name := path.Base(file)
		if strings.Contains(pattern, "/") {
			name = path.Join(path.Base(path.Dir(file)), name)
		}
		if source.Match(pattern, name) {
			return true
		}
	}
	return false
}

// unreadKind returns the kind that a file's name alone gives it, or nil.
func unreadKind(file string) *kind {
	if at := slices.IndexFunc(kinds, func(k kind) bool { return k.content == "" && k.fitsName(strings.ToLower(file)) }); at >= 0 {
		return &kinds[at]
	}
	return nil
}

// listUnsupported lists the dependency files that nothing has read, so that their
// packages are not taken for checked.
func (r *reading) listUnsupported() {
	read := map[string]bool{}
	for _, file := range slices.Concat(r.Files, r.Unreadable) {
		read[file] = true
	}
	for _, file := range r.project.Files {
		lower := strings.ToLower(file)
		if read[file] || r.covered[file] || slices.Contains(sourceEndings, path.Ext(lower)) || r.isInstalled(file) || r.isExplained(file) {
			continue
		}
		at := slices.IndexFunc(kinds, func(k kind) bool { return k.fitsName(lower) && r.fitsContent(k, file) })
		if at >= 0 && !r.hasBeside(file, kinds[at].unless) {
			k := kinds[at]
			r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: file, Dev: k.dev, Why: "salve does not read " + k.what + "; " + cmp.Or(k.nextStep, otherScanner)})
		}
	}
}

func (r *reading) fitsContent(k kind, file string) bool {
	if k.content == "" {
		return true
	}
	text, err := r.project.open(file) // after another error only its name speaks for it, which is not enough
	return errors.Is(err, textfile.ErrEncoding) || regexp.MustCompile(k.content).Match(text[:min(len(text), 1<<20)])
}

func (r *reading) hasBeside(file, names string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		name = path.Join(path.Dir(file), name)
		return r.project.Has(name) || slices.ContainsFunc(r.project.SetAside, func(f source.Folder) bool { return f.Path == name })
	})
}
