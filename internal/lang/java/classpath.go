package java

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/download"
	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/jar"
	"salve/internal/lang/java/maven"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

const parallelDownloads = 16

// A fetched is one jar of production's class path.
type fetched struct {
	pkg vuln.Package
	// file is empty if err or kept is set, or the release has no code. kept is its path in the project.
	file, kept string
	err        error
}

// fetchJars finds each production package's files, and downloads those that the machine lacks.
func (u *unit) fetchJars(ctx context.Context, files *checkout.Files) []*fetched {
	if u.jars != nil {
		return u.jars
	}
	u.jars = []*fetched{}
	packages := slices.DeleteFunc(slices.Concat(u.group.Packages, u.compileOnly), func(pkg vuln.Package) bool { return pkg.Dev })
	task := u.frontEnd.Status.Begin("Fetching jars", int64(len(packages)), status.Items)
	defer task.Done()
	var downloads errgroup.Group
	downloads.SetLimit(parallelDownloads)
	for _, pkg := range packages {
		variants := pkg.Variants
		if len(variants) == 0 {
			variants = []string{""}
		}
		for _, variant := range variants {
			a := maven.ArtifactOf(pkg.Name, pkg.Version, variant)
			j := &fetched{pkg: pkg, kept: files.Kept(a.ID, inRepository(a))}
			if u.jars = append(u.jars, j); j.kept != "" {
				continue
			}
			downloads.Go(func() error {
				j.file, j.err = u.frontEnd.fetch(ctx, a)
				return nil
			})
		}
		task.Add(1)
	}
	_ = downloads.Wait() // each holds its own error
	return u.jars
}

// inRepository returns the path that a release's jar has in any repository.
func inRepository(a maven.Artifact) string {
	return path.Join(strings.ReplaceAll(a.Group, ".", "/"), a.ID, a.Version, strings.TrimSuffix(a.ID+"-"+a.Version+"-"+a.Classifier, "-")+".jar")
}

// notOnClassPath are the types of file that hold no classes for the program.
var notOnClassPath = []string{"pom", "zip", "tar.gz", "gz", "so", "dll", "dylib", "exe", "xml", "properties"}

// fetch returns "" for a release that is only a POM.
func (f *FrontEnd) fetch(ctx context.Context, a maven.Artifact) (string, error) {
	if slices.Contains(notOnClassPath, a.Type) {
		return "", nil
	}
	home := f.Client.HomeOf(a)
	file, err := home.File(ctx, a)
	if a.Type == "" && (errors.Is(err, download.ErrNotFound) || errors.Is(err, download.ErrOffline)) {
		if model, modelErr := home.Model(ctx, a); modelErr == nil && (model.Type == "pom" || model.Relocation != nil) {
			return "", nil
		}
	}
	return file, err
}

// openArchives reduces the jars of the packages and those in the project. Any that cannot be read whole is a gap.
func (a *analysis) openArchives(ctx context.Context) []*callgraph.Archive {
	type opening struct {
		callgraph.Archive
		at   vuln.Evidence
		read func() ([]byte, error)
		err  error
	}
	var all []*opening
	kept := map[string]vuln.Package{}
	for _, j := range a.fetchJars(ctx, a.files) {
		at := vuln.Evidence{File: j.pkg.File, Line: j.pkg.Line, Symbol: j.pkg.Name}
		if j.err != nil {
			a.missing = append(a.missing, reach.MissingSource{Package: j.pkg, Why: j.err.Error()})
			a.gaps = append(a.gaps, reach.Gap{Why: fmt.Sprintf("the jar of %s was not read: %v", reach.Label(j.pkg), j.err), Steps: []vuln.Evidence{at}})
		} else if j.kept != "" {
			kept[j.kept] = j.pkg
		} else if j.file != "" {
			all = append(all, &opening{Archive: callgraph.Archive{Name: j.pkg.Name, Version: j.pkg.Version}, at: at,
				read: func() ([]byte, error) { return textfile.ReadBytes(j.file, jar.MaxBytes) }})
		}
	}
	for _, file := range a.files.Archives {
		all = append(all, &opening{Archive: callgraph.Archive{Name: cmp.Or(kept[file].Name, file), Version: kept[file].Version}, at: vuln.Evidence{File: file, Line: 1, Symbol: file},
			read: func() ([]byte, error) { return a.project.Tree.Bytes(file, jar.MaxBytes) }})
	}
	task := a.frontEnd.Status.Begin("Reading jars", int64(len(all)), status.Items)
	defer task.Done()
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, o := range all {
		readers.Go(func() error {
			o.Jar, o.err = jar.Open(ctx, a.frontEnd.CacheDir, o.read)
			task.Add(1)
			return nil
		})
	}
	_ = readers.Wait() // each holds its own error
	var archives []*callgraph.Archive
	for _, o := range all {
		if o.err == nil {
			if archives = append(archives, &o.Archive); len(o.Unread) > 0 {
				o.err = errors.New(reach.First(o.Unread))
			}
		}
		if o.err != nil {
			why := fmt.Sprintf("the jar %s is corrupt (%v); replace it, or delete it from the local repository so that it is downloaded again", o.Label(), o.err)
			a.corruptIn[o.Label()] = why
			a.corrupt, a.gaps = append(a.corrupt, why), append(a.gaps, reach.Gap{Why: why, Steps: []vuln.Evidence{o.at}})
		}
	}
	return archives
}
