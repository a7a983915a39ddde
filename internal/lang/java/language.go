package java

import (
	"embed"
	"path/filepath"
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/gradle/upgrade"
	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/lang/java/pomfix"
	"salve/internal/lang/java/symbols"
	"salve/internal/notes"
	"salve/internal/skill/deps/manager"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Ecosystem is that of Maven's repositories. A name is "group:artifact".
var Ecosystem = vuln.Define("Maven", vuln.Rules{
	ParseVersion: version.OSVOrder("Maven", version.AsWritten),
	IsPrerelease: maven.IsPrerelease,
	IsMajor:      version.ChangesFirstNumber,
	PURLType:     "maven",
	Separator:    ":",
	ImportName:   importName,
	Aliases:      strings.Fields("java-archive jenkins-plugin jar pom gradle sbt"),
})

//go:embed notes/*.jsonl facts.jsonl
var builtInNotes embed.FS

// Language is Java, with Maven and Gradle.
var Language = lang.Language{
	Ecosystem: Ecosystem,
	Notes:     notes.Dialect{BuiltIn: builtInNotes, Vocabulary: notes.Configured},
	Settings: []lang.Setting{{
		Name: profilesSetting, Kind: lang.Choice, Usage: "check Maven's active `PROFILES`, or all", Choices: []string{"active", "all"},
	}},
	Open: open,
}

const profilesSetting = "maven-profiles"

func open(c lang.Config) (lang.Parts, error) {
	client := maven.NewClient(maven.Config{CacheDir: c.CacheDir, Offline: c.Offline, AllowIndexes: c.AllowIndexes, Status: c.Status})
	poms := pomfiles.Options{Ecosystem: Ecosystem, Client: client, NoResolve: c.NoResolve, AllProfiles: c.Settings[profilesSetting] == "all"}
	builds := &gradle.Reader{Ecosystem: Ecosystem, Client: client, NoResolve: c.NoResolve}
	fixes := symbols.NewDeriver(client.Resolver(), c.Downloader(), filepath.Join(c.CacheDir, "java", "fixes"))
	return lang.Parts{
		FrontEnd:  &FrontEnd{Client: client, Fixes: fixes, Notes: c.Notes, Status: c.Status, CacheDir: filepath.Join(c.CacheDir, "java", "jars")},
		DeriveFix: fixes.Derive,
		Named:     symbols.Named,
		Files:     readBuilds(inventory.Reader{Scan: poms.Scan, Scans: pomfiles.IsPOM}, inventory.Reader{Scan: builds.Scan, Scans: gradle.Scans}),
		Upgrades: upgrade.Beside(manager.Tool{
			New: func(p manager.Project) manager.Manager {
				if !p.Has(maven.FileName) {
					return nil
				}
				return pomfix.New(p, poms)
			},
			Owns: pomfiles.IsPOM,
		}, builds),
	}, nil
}

func importName(name string) string {
	group, _, _ := strings.Cut(name, ":")
	return strings.ReplaceAll(group, "-", ".")
}
