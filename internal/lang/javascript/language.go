package javascript

import (
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/lang"
	"salve/internal/lang/javascript/depfiles"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/lang/javascript/managers"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/javascript/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

//go:embed notes/*.jsonl facts.jsonl
var builtInNotes embed.FS

// Language is JavaScript and TypeScript, with npm, pnpm and Yarn.
var Language = lang.Language{
	Ecosystem: ecosystem.NPM,
	Notes:     notes.Dialect{BuiltIn: builtInNotes, Vocabulary: notes.Bundled, Check: checkNote},
	Reports:   []scanreport.Format{npmAudit, npm6Audit},
	Vendored:  vendored,
	Open:      open,
}

func open(c lang.Config) (lang.Parts, error) {
	registry := npm.New(npm.Config{CacheDir: filepath.Join(c.CacheDir, "npm"), Offline: c.Offline, AllowRegistries: c.AllowIndexes, Status: c.Status})
	fixes := symbols.NewDeriver(registry, c.Downloader(), filepath.Join(c.CacheDir, "javascript", "fixes"))
	return lang.Parts{
		Files:     inventory.Reader{Formats: inventory.Always(depfiles.Formats), Installs: depfiles.Installs},
		FrontEnd:  &FrontEnd{Registry: registry, Fixes: fixes, Notes: c.Notes, CacheDir: filepath.Join(c.CacheDir, "javascript", "summaries"), Status: c.Status},
		DeriveFix: fixes.Derive,
		Named:     symbols.Named,
		Upgrades:  &manager.Tool{New: func(p manager.Project) manager.Manager { return managers.New(p, registry) }, SeveralVersions: true},
	}, nil
}

func vendored(_ fs.FS, dir string, pkg vuln.Package) (copies []lang.Copy) {
	stored := ".pnpm/" + strings.ReplaceAll(reach.Label(pkg), "/", "+") + "/node_modules/" + pkg.Name
	for _, name := range append([]string{pkg.Name, stored}, pkg.ImportAs...) {
		at := path.Join(dir, "node_modules", name)
		copies = append(copies, lang.Copy{Dir: at, ProofFile: at + "/package.json", Proof: `"version":"` + pkg.Version + `"`})
	}
	return copies
}
