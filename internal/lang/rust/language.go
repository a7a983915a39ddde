package rust

import (
	"io/fs"
	"path"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/lang"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Ecosystem is that of Cargo's registry.
var Ecosystem = vuln.Define("crates.io", vuln.Rules{
	ParseVersion: version.OSVOrder("crates.io", version.Numeric),
	PURLType:     "cargo",
	ImportName:   func(name string) string { return strings.ReplaceAll(name, "-", "_") },
	Aliases:      []string{"rust-crate", "rustbinary"},
})

// Language is Rust, with Cargo.
var Language = lang.Language{
	Ecosystem: Ecosystem,
	Reports:   []scanreport.Format{cargoAudit},
	Vendored:  vendored,
	Open:      lang.FilesOnly(inventory.Reader{Formats: inventory.Always(Formats), Installs: Installs}),
}

func vendored(_ fs.FS, dir string, pkg vuln.Package) []lang.Copy {
	at := path.Join(dir, "vendor", pkg.Name)
	return []lang.Copy{{Dir: at + "-" + pkg.Version}, {Dir: at, ProofFile: at + "/Cargo.toml", Proof: "\nversion=\"" + pkg.Version + `"`}}
}
