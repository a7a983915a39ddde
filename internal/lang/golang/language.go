package golang

import (
	"context"
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang"
	"salve/internal/lang/golang/depfiles"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/managers"
	"salve/internal/lang/golang/symbols"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

//go:embed notes/*.jsonl facts.jsonl
var builtInNotes embed.FS

// Language is Go, with its modules.
var Language = lang.Language{Ecosystem: ecosystem.Go, IDPrefix: "GO-", Vendored: vendored, Notes: notes.Dialect{BuiltIn: builtInNotes}, Open: open}

func open(c lang.Config) (lang.Parts, error) {
	tool := gotool.New(c.Offline)
	var installed depfiles.Toolchain
	if !c.NoResolve {
		installed = tool
	}
	fixes := symbols.NewDeriver(tool, c.Downloader(), filepath.Join(c.CacheDir, "go", "fixes"))
	return lang.Parts{
		Files: inventory.Reader{
			Formats:  func(d *deploy.Deployment) []lockfile.Format { return depfiles.Formats(installed, d) },
			Installs: depfiles.Installs,
		},
		FrontEnd: &FrontEnd{Tool: tool, Fixes: fixes, Notes: c.Notes, Status: c.Status, CacheDir: filepath.Join(c.CacheDir, "go")},
		DeriveFix: func(ctx context.Context, pkg string, flaw vuln.Advisory) (*fixdiff.Fix, error) {
			return fixes.Derive(ctx, vuln.Package{Name: pkg}, flaw)
		},
		Named:    symbols.Named,
		Upgrades: &manager.Tool{New: func(p manager.Project) manager.Manager { return managers.New(p) }},
	}, nil
}

func vendored(_ fs.FS, dir string, pkg vuln.Package) []lang.Copy {
	vendor := path.Join(dir, "vendor")
	return []lang.Copy{{Dir: path.Join(vendor, pkg.Name), ProofFile: vendor + "/modules.txt", Proof: pkg.Name + "v" + strings.TrimPrefix(pkg.Version, "v") + "\n"}}
}
