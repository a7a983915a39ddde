package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"

	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/resolve"
	"salve/internal/lang/java/gradle/script"
	"salve/internal/skill/deps/edit"
)

// A remedy is one edit that may move a package.
type remedy struct {
	file, remark string
	edit         editor
	// wide is set if it moves a whole platform.
	wide bool
}

// maxTries is how many versions one place is tried with. Packages that share a version
// are not always released together.
const maxTries = 3

// remedies yields the edits in the order in which a maintainer would think of them.
func (r *raising) remedies(ctx context.Context, u use) iter.Seq[remedy] {
	return func(yield func(remedy) bool) {
		tries := r.versions[:min(len(r.versions), maxTries)]
		if u.Cause != nil {
			for _, to := range tries {
				if own, ok := rewrite(u.Cause.Version, to); ok && !build.IsDynamic(u.Cause.Version.String()) && !yield(own) {
					return
				}
			}
		}
		managed, isManaged := u.on.Managed[u.Name]
		if platform := cmp.Or(managed.BOM, u.Through); platform != nil {
			if _, ok := platform.Version.Origin(); ok {
				// Spring Boot stays in its series unless the user allows more, as the next is a migration.
				if to := r.lowestWithFix(ctx, platform, isManaged && !r.Major); to != "" {
					raised, _ := rewrite(platform.Version, to)
					raised.wide, raised.remark = true, fmt.Sprintf("raises %s from %s to %s", platform.Name, platform.Version, to)
					if !yield(raised) {
						return
					}
				}
			}
		}
		p := u.on.Project
		if p.Script == "" {
			return
		}
		if managed.Property != "" {
			versions := tries
			if managed.Governs.Name != u.Name {
				versions = []string{r.lowestWithFix(ctx, managed.Governs, false)}
			}
			for _, to := range versions {
				if to != "" && !yield(setProperty(p, managed.Property, managed.Governs.Version, to)) {
					return
				}
			}
		}
		if isManaged {
			yield(manage(p, u.Name+":"+tries[0]))
		} else {
			yield(constrain(u, u.Name+":"+tries[0]))
		}
	}
}

var (
	series   = regexp.MustCompile(`^\d+\.\d+\.`)
	unstable = regexp.MustCompile(`(?i)[.-](alpha|beta|rc|cr|m|pr|snapshot|build-snapshot)[.-]?\d*$`)
)

// lowestWithFix returns the lowest release of a BOM that gives the package one of the goal's
// versions, or "". It takes a later release never to give a lower version.
func (r *raising) lowestWithFix(ctx context.Context, bom *build.Dependency, inSeries bool) string {
	from := bom.Version.String()
	releases, _ := r.reader.Source(r.now.Build).Versions(ctx, bom.Name) // without them, the next remedy is tried
	releases = slices.DeleteFunc(slices.Clone(releases), func(v string) bool {
		return resolve.Compare(v, from) <= 0 || unstable.MatchString(v) || inSeries && series.FindString(v) != series.FindString(from) ||
			!r.Major && r.Ecosystem.Rules().IsMajor(from, v)
	})
	slices.SortFunc(releases, resolve.Compare)
	gives := func(i int) string {
		version, _ := r.reader.Manages(ctx, r.now.Build, bom.Name, releases[i], r.pkg.Name)
		return version
	}
	first := sort.Search(len(releases), func(i int) bool { return resolve.Compare(gives(i), r.versions[0]) >= 0 })
	for i := first; i < min(first+maxTries, len(releases)); i++ {
		if slices.Contains(r.versions, gives(i)) {
			return releases[i]
		}
	}
	return ""
}

// rewrite changes a version where it is written, if that is one place.
func rewrite(version build.Text, to string) (remedy, bool) {
	piece, ok := version.Origin()
	return remedy{file: piece.File, edit: func(f *edit.File) (edit.Change, bool) { return replacePiece(f, piece, to) }}, ok
}

func setProperty(p *build.Project, name string, old build.Text, to string) remedy {
	remark := fmt.Sprintf("sets the property %s to %s", name, to)
	if own, ok := rewrite(old, to); ok {
		own.remark = remark
		return own
	}
	return remedy{file: p.Script, remark: remark, edit: func(f *edit.File) (edit.Change, bool) {
		owner := "ext"
		if script.IsKotlin(p.Script) {
			owner = "extra"
		}
		st := styleOf(p.Script, f)
		return beforeDependencies(f, p, fmt.Sprintf("%s[%s] = %s\n", owner, st.quoted(name), st.quoted(to))), true
	}}
}

// manage sets a version in Spring's dependency management, which overrules any constraint.
func manage(p *build.Project, coordinates string) remedy {
	return remedy{file: p.Script, remark: "adds it to dependencyManagement in " + p.Script, edit: func(f *edit.File) (edit.Change, bool) {
		st := styleOf(p.Script, f)
		return atEnd(f, st.block("dependencyManagement", st.block("dependencies", st.call("dependency", coordinates)))), true
	}}
}

func constrain(u use, coordinates string) remedy {
	p, path := u.on.Project, u.on.Classpath
	// A constraint on `api` reaches the projects that use this one. Any other goes where
	// the classpath's source set both compiles and runs.
	name := path.Name
	if set, ok := sourceSetOf(path.Name); u.declaredIn() == "api" {
		name = "api"
	} else if ok && set == "" {
		name = "implementation"
	} else if ok {
		name = set + "Implementation"
	}
	return remedy{file: p.Script, remark: "adds a constraint to " + p.Script, edit: func(f *edit.File) (edit.Change, bool) {
		st := styleOf(p.Script, f)
		line := st.call(name, coordinates)
		// Kotlin has a function for a configuration only if the script's own plugins block made it.
		if st.kotlin && !regexp.MustCompile(`(?m)^\s*(`+regexp.QuoteMeta(name)+`|implementation|api)\(`).MatchString(f.Text) || st.kotlin && !usual[name] {
			line = fmt.Sprintf("add(%q, %q)\n", name, coordinates)
		}
		return addConstraint(f, p, st, line), true
	}}
}

var usual = map[string]bool{"api": true, "implementation": true, "testImplementation": true, "annotationProcessor": true}

func sourceSetOf(classpath string) (set string, ok bool) {
	switch classpath {
	case "compileClasspath", "runtimeClasspath", "productionRuntimeClasspath":
		return "", true
	}
	if set, ok = strings.CutSuffix(classpath, "CompileClasspath"); ok {
		return set, true
	}
	return strings.CutSuffix(classpath, "RuntimeClasspath")
}
