package java

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A FrontEnd is the [reach.FrontEnd] for Maven and Gradle builds. It needs no JVM.
type FrontEnd struct {
	Client *maven.Client
	Fixes  *symbols.Deriver
	Notes  *notes.Set
	Status status.Sink
	// CacheDir keeps the reduced form of each jar. None is kept if it is empty.
	CacheDir string
}

// Units implements [reach.FrontEnd]. It gives one unit for each program of each build.
func (f *FrontEnd) Units(_ context.Context, project reach.Project, findings []vuln.Finding) (units []reach.Unit, _ error) {
	var builds []string
	for _, group := range project.Groups {
		builds = append(builds, foldersOf(group)...)
	}
	within := func(packages []vuln.Package) []vuln.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(finding vuln.Finding) bool { return !slices.ContainsFunc(packages, finding.Package.SameRelease) })
	}
	for _, group := range project.Groups {
		if len(within(group.Packages)) == 0 {
			continue
		}
		for _, p := range programsOf(group, checkout.List(project.Tree, project.Deployment, foldersOf(group), builds)) {
			u := &unit{frontEnd: f, project: project, part: p, findings: within(p.judged), list: func() *checkout.Files {
				return checkout.List(project.Tree, project.Deployment, foldersOf(p.group), slices.Concat(builds, p.outside))
			}}
			if len(u.findings) > 0 {
				units = append(units, u)
			}
		}
	}
	return units, nil
}

func foldersOf(group inventory.Group) []string { return append([]string{group.Dir}, group.Folders...) }

// versionStamp matches the initializers and constants that change with every release.
var versionStamp = regexp.MustCompile(`(Version|BuildInfo|DriverInfo)[^.]*\.[^.]+$|\.\w*(VERSION|BUILD)\w*$`)

// onlyStamps reports whether all that changed in existing code looks like a version stamp. Beside
// any other change such a symbol is kept, as it may be the fix: a pattern in a parser of versions, say.
func onlyStamps(changed []fixdiff.Symbol) bool {
	return !slices.ContainsFunc(changed, func(s fixdiff.Symbol) bool {
		return s.Change != fixdiff.Added && (s.Kind == fixdiff.Function || !versionStamp.MatchString(s.Name))
	})
}

// Locate implements [reach.FrontEnd].
func (f *FrontEnd) Locate(ctx context.Context, finding vuln.Finding) reach.Flaw {
	fix, err := f.Fixes.Derive(ctx, finding.Package.Name, finding.Advisory)
	// An advisory may name a release that only follows the real fix. That changes nothing, and so dismisses nothing.
	if err == nil && onlyStamps(fix.Changed) {
		fix.Changed = nil
	}
	return reach.Derived(finding.Advisory, fix, err, symbols.Named)
}

// Hunks implements [reach.FrontEnd].
func (f *FrontEnd) Hunks(ctx context.Context, finding vuln.Finding) ([]reach.Hunk, error) {
	note, _ := f.Notes.For(finding.Package, finding.Advisory)
	return f.Fixes.Hunks(ctx, finding.Package.Name, finding.Advisory, slices.Concat(note.Symbols, finding.Symbols))
}

// isWrapper matches the scripts that start a build tool, which every project has for Windows too.
func isWrapper(file string) bool {
	return strings.HasSuffix(file, "mvnw.cmd") || strings.HasSuffix(file, "gradlew.bat")
}
