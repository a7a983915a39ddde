package inventory

import (
	"path"
	"strings"

	"salve/internal/vuln"
)

// unsupported lists the dependency files of kinds that salve does not read, so
// that their packages are not taken for checked.
func unsupported(files []string) []vuln.Unchecked {
	var unchecked []vuln.Unchecked
	for _, file := range files {
		if kind, nextStep := unsupportedKind(strings.ToLower(path.Base(file))); kind != "" {
			unchecked = append(unchecked, vuln.Unchecked{File: file, Why: "salve does not read " + kind + "; " + nextStep})
		}
	}
	return unchecked
}

func unsupportedKind(name string) (kind, nextStep string) {
	const otherScanner = "check them with another scanner"
	switch name {
	case "environment.yml", "environment.yaml", "conda-lock.yml", "pixi.lock", "pixi.toml":
		return "conda's files", "create the environment, and pass it with --python-env"
	case "composer.lock", "composer.json":
		return "PHP dependencies", otherScanner
	case "packages.lock.json", "packages.config", "paket.lock", "directory.packages.props":
		return ".NET dependencies", otherScanner
	case "deno.lock":
		return "Deno dependencies", otherScanner
	case "pubspec.lock", "pubspec.yaml":
		return "Dart dependencies", otherScanner
	case "mix.lock", "rebar.lock":
		return "Elixir and Erlang dependencies", otherScanner
	case "package.resolved", "podfile.lock", "cartfile.resolved":
		return "Swift and Objective-C dependencies", otherScanner
	case "conan.lock", "conanfile.txt", "vcpkg.json":
		return "C and C++ dependencies", otherScanner
	case "renv.lock":
		return "R dependencies", otherScanner
	case "cabal.project.freeze", "stack.yaml.lock":
		return "Haskell dependencies", otherScanner
	case "build.sbt", "deps.edn", "project.clj", "ivy.xml":
		return "sbt, Clojure and Ivy builds", "generate a pom.xml"
	case "gopkg.lock", "glide.lock":
		return "Go's files from before modules", "run `go mod init`"
	}
	if ext := path.Ext(name); ext == ".csproj" || ext == ".fsproj" || ext == ".vbproj" {
		return ".NET dependencies", otherScanner
	}
	return "", ""
}
