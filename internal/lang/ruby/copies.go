package ruby

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// gemFile matches "name-version", then perhaps a platform.
var gemFile = regexp.MustCompile(`^(.+?)-(\d+\.[0-9A-Za-z.]+?)(-[a-z].*)?\.gem(spec)?$`)

func copyAt(file string) []vuln.Package {
	match := gemFile.FindStringSubmatch(path.Base(file))
	if match == nil {
		return nil
	}
	return []vuln.Package{{
		Ecosystem: Ecosystem, Name: match[1], Version: match[2], File: file, Line: 1,
		Dev: lockfile.IsForDevelopers(file), Unmanaged: "the project holds a copy that no lockfile lists",
	}}
}

// readArchive reads a packed gem, unless the project builds it.
func readArchive(f lockfile.File) (lockfile.Result, error) {
	copies := copyAt(f.Path)
	if len(copies) > 0 {
		if own, _ := f.Nearest(copies[0].Name + ".gemspec"); own != "" {
			copies = nil
		}
	}
	return lockfile.Result{Copies: copies}, nil
}

// readBundle reads the gems that Bundler installed into vendor/bundle.
func readBundle(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	folder, err := fs.Sub(f.FS, f.Path)
	if err != nil {
		return result, err
	}
	files, err := fs.Glob(folder, "*/*/specifications/*.gemspec")
	for _, file := range files {
		result.Copies = append(result.Copies, copyAt(path.Join(f.Path, file))...)
	}
	return result, err
}

var exactVersion = regexp.MustCompile(`^\d[0-9A-Za-z.]*$`)

// Installs reads "gem install".
func Installs(c deploy.Command) (result lockfile.Result) {
	if c.Program() != "gem" {
		return result
	}
	args := lockfile.ParseArguments(c.Args[1:], "-v --version -i --install-dir -n --bindir -s --source --platform -g --file")
	operands, _ := args.After("install", "i")
	for _, operand := range operands {
		name, version, _ := strings.Cut(operand, ":")
		version = exactVersion.FindString(strings.TrimLeft(cmp.Or(append(args.Values("-v", "--version"), version)...), "= "))
		if path.Ext(name) != ".gem" && (name != "bundler" || version != "") {
			result.AddInstall(c, Ecosystem, name, version)
		}
	}
	return result
}
