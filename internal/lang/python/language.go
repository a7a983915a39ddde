package python

import (
	"context"
	"embed"
	"path/filepath"

	"salve/internal/inventory/scanreport"
	"salve/internal/lang"
	"salve/internal/lang/python/depfiles"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/managers"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/symbols"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

//go:embed notes/*.jsonl facts.jsonl
var builtInNotes embed.FS

const (
	envSetting         = "python-env"
	resolutionSetting  = "resolution"
	interpreterSetting = "python"
)

// Language is Python, with pip, uv and Poetry.
var Language = lang.Language{
	Ecosystem: ecosystem.PyPI,
	Settings: []lang.Setting{
		{Name: envSetting, Kind: lang.Folder, Usage: "`DIR` of a venv, a conda prefix or site-packages"},
		{
			Name: resolutionSetting, Kind: lang.Choice, Usage: "Python's ranges take the highest, lowest or lowest-direct `VERSIONS`",
			Choices: []string{string(pypi.Highest), string(pypi.Lowest), string(pypi.LowestDirect)},
		},
		{Name: interpreterSetting, Kind: lang.Program, Usage: "make Python environments with this `PROGRAM`"},
	},
	Notes:   notes.Dialect{BuiltIn: builtInNotes, Default: true, Check: checkNote},
	Reports: []scanreport.Format{pipAudit, pipAuditList},
	Open:    open,
}

func open(c lang.Config) (lang.Parts, error) {
	index, err := pypi.New(pypi.Config{CacheDir: filepath.Join(c.CacheDir, "pypi"), Offline: c.Offline, AllowIndexes: c.AllowIndexes, Status: c.Status})
	if err != nil {
		return lang.Parts{}, err
	}
	files := depfiles.Options{Env: c.Settings[envSetting], Resolution: pypi.Resolution(c.Settings[resolutionSetting])}
	if !c.NoResolve {
		files.Resolver = index
	}
	fixes := &symbols.Deriver{Index: index, Download: c.Downloader(), CacheDir: filepath.Join(c.CacheDir, "fixes")}
	return lang.Parts{
		Files:    depfiles.Reader(files),
		FrontEnd: &FrontEnd{Index: index, Fixes: fixes, Notes: c.Notes, CacheDir: filepath.Join(c.CacheDir, "python"), Status: c.Status},
		DeriveFix: func(ctx context.Context, pkg string, flaw vuln.Advisory) (*fixdiff.Fix, error) {
			return fixes.Derive(ctx, pkg, nil, flaw)
		},
		Named:       symbols.Named,
		OpenRelease: func(ctx context.Context, pkg vuln.Package) (lang.Release, error) { return openRelease(ctx, index, pkg) },
		Upgrades:    managers.Tool(managers.Config{Index: index, Interpreter: c.Settings[interpreterSetting]}),
	}, nil
}
