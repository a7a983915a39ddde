package ruby

import (
	"io/fs"
	"path"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Ecosystem is that of Ruby's gems.
var Ecosystem = vuln.Define("RubyGems", vuln.Rules{
	ParseVersion: version.OSVOrder("RubyGems", version.Numeric),
	PURLType:     "gem",
	Aliases:      []string{"bundler", "gemspec"},
})

// Language is Ruby, with Bundler.
var Language = lang.Language{
	Ecosystem: Ecosystem,
	Vendored:  vendored,
	Open:      lang.FilesOnly(inventory.Reader{Formats: inventory.Always(Formats), Installs: Installs}),
}

func vendored(tree fs.FS, dir string, pkg vuln.Package) (copies []lang.Copy) {
	bundle := path.Join(dir, "vendor/bundle/ruby")
	rubies, _ := fs.ReadDir(tree, bundle)
	for _, ruby := range rubies {
		copies = append(copies, lang.Copy{Dir: path.Join(bundle, ruby.Name(), "gems", pkg.Name+"-"+pkg.Version)})
	}
	return copies
}
