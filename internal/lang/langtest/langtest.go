// Package langtest gives the languages to the tests of packages that know none.
package langtest

import (
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/all"
	"salve/internal/lang/dotnet"
	golang "salve/internal/lang/golang/ecosystem"
	"salve/internal/lang/java"
	javascript "salve/internal/lang/javascript/ecosystem"
	"salve/internal/lang/php"
	python "salve/internal/lang/python/ecosystem"
	"salve/internal/lang/ruby"
	"salve/internal/lang/rust"
	"salve/internal/status"
)

// The ecosystems, with their rules defined.
var (
	PyPI      = python.PyPI
	NPM       = javascript.NPM
	Go        = golang.Go
	Cargo     = rust.Ecosystem
	RubyGems  = ruby.Ecosystem
	Maven     = java.Ecosystem
	Packagist = php.Ecosystem
	NuGet     = dotnet.Ecosystem
)

// Readers returns every language's reader of dependency files. None asks an index or a tool.
func Readers(t testing.TB) []inventory.Reader {
	t.Helper()
	languages, err := all.Languages().Open(lang.Config{CacheDir: t.TempDir(), Offline: true, NoResolve: true, Status: status.Discard})
	if err != nil {
		t.Fatal(err)
	}
	return languages.Readers()
}
