package rust

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// readVendored reads a crate that "cargo vendor" copied from a registry.
func readVendored(f lockfile.File) (lockfile.Result, error) {
	var checksums struct{ Package string }
	text, err := f.Open(path.Join(f.Path, ".cargo-checksum.json"))
	if err == nil {
		_, err = lockfile.DecodeJSON(text, &checksums)
	}
	// A crate from git has no checksum.
	if err != nil || checksums.Package == "" {
		return lockfile.Result{}, nil //nolint:nilerr // the folder is something else
	}
	file := path.Join(f.Path, manifestName)
	if text, err = f.Open(file); err != nil {
		return lockfile.Result{}, err
	}
	m, err := parseManifest(file, text, nil)
	if err != nil {
		return lockfile.Result{}, err
	}
	own := m.content.At("package")
	if own.Text("name") == "" || own.Text("version") == "" {
		return lockfile.Result{}, nil
	}
	return lockfile.Result{Copies: []vuln.Package{{
		Ecosystem: Ecosystem, Name: own.Text("name"), Version: own.Text("version"), File: file, Line: 1, Unmanaged: "it is vendored, and no lockfile lists it",
	}}}, nil
}

var exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+\S*$`)

// Installs reads "cargo install" of a crate from the registry.
func Installs(c deploy.Command) (result lockfile.Result) {
	if c.Program() != "cargo" {
		return result
	}
	args := lockfile.ParseArguments(c.Args[1:], "--version --vers --git --branch --tag --rev --path --root --registry --index --features -F --bin --target --target-dir --profile -j --jobs")
	operands, _ := args.After("install", "binstall")
	for _, operand := range operands {
		name, version, _ := strings.Cut(operand, "@")
		version = exactVersion.FindString(strings.TrimPrefix(cmp.Or(append(args.Values("--version", "--vers"), version)...), "="))
		if len(args.Values("--git", "--registry", "--index")) > 0 {
			version = ""
		}
		if len(args.Values("--path")) == 0 {
			result.AddInstall(c, Ecosystem, name, version)
		}
	}
	return result
}
