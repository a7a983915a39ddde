// Command gradle compares the packages that salve resolves in Gradle builds with those that
// `gradle dependencies` prints. It runs each build's scripts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"salve/internal/lang/java"
	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/maven"
	"salve/internal/source"
	"salve/internal/status"
)

// everyReport gives each project a task that prints what `dependencies` does.
const everyReport = `allprojects { tasks.register("everyDependency", DependencyReportTask) }`

var (
	program = flag.String("gradle", "gradle", "the Gradle command, with any options")
	cache   = flag.String("cache", filepath.Join(os.TempDir(), "salve-bench-gradle"), "salve's cache folder")
	reports = flag.String("reports", "", "a folder that keeps Gradle's reports, as NAME.out; one that is there is used again")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	accounted := true
	for _, dir := range flag.Args() {
		ok, err := compare(context.Background(), dir)
		if err != nil {
			log.Fatalf("%s: %v", dir, err)
		}
		accounted = accounted && ok
	}
	if !accounted {
		os.Exit(1)
	}
}

func report(ctx context.Context, dir string) ([]byte, error) {
	kept := filepath.Join(*reports, filepath.Base(dir)+".out")
	if out, err := os.ReadFile(kept); *reports != "" && err == nil {
		return out, nil
	}
	temporary, err := os.MkdirTemp("", "salve-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temporary)
	script := filepath.Join(temporary, "report.gradle")
	if err := os.WriteFile(script, []byte(everyReport), 0o600); err != nil {
		return nil, err
	}
	words := append(strings.Fields(*program), "--no-daemon", "--no-parallel", "--no-configuration-cache", "--quiet", "--init-script", script, "everyDependency")
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Stderr = dir, os.Stderr
	out, err := command.Output()
	if err == nil && *reports != "" {
		err = os.WriteFile(kept, out, 0o600)
	}
	return out, err
}

// compared are the classpaths of the main and test code. The others are mostly those of plugins' tools.
var compared = strings.Fields("compileClasspath runtimeClasspath productionRuntimeClasspath annotationProcessor testCompileClasspath testRuntimeClasspath")

// compare prints the differences and what is unchecked. It reports false if there are some of
// the first and none of the second.
func compare(ctx context.Context, dir string) (bool, error) {
	out, err := report(ctx, dir)
	if err != nil {
		return false, err
	}
	theirs, ours := map[gradle.Reported]bool{}, map[gradle.Reported]bool{}
	for _, r := range gradle.ParseReport(string(out)) {
		if slices.Contains(compared, r.Configuration) {
			theirs[r] = true
		}
	}
	start := time.Now()
	tree, err := source.Open(ctx, dir, source.Options{})
	if err != nil {
		return false, err
	}
	builds := build.LoadAll(build.Files{All: tree.Files, Open: func(name string) ([]byte, error) { return tree.Text(name, 1<<24) }})
	at := slices.IndexFunc(builds, func(b *build.Build) bool { return b.Dir == "." })
	if at < 0 {
		return false, errors.New("no Gradle build")
	}
	reader := gradle.Reader{Ecosystem: java.Ecosystem, Client: maven.NewClient(maven.Config{CacheDir: *cache, Status: status.Discard})}
	all, err := reader.Resolve(ctx, builds[at])
	if err != nil {
		return false, err
	}
	elapsed := time.Since(start)
	var notes []string
	for _, r := range all {
		if !slices.Contains(compared, r.Classpath.Name) || r.Project.Presumed {
			continue
		}
		for _, p := range r.Packages {
			if ours[gradle.Reported{Project: r.Project.Path, Configuration: r.Classpath.Name, Name: p.Name, Version: p.Version}] = true; p.Err != nil {
				notes = append(notes, fmt.Sprintf("unchecked %s: %v", p.Name, p.Err))
			}
		}
	}
	for _, gap := range builds[at].Gaps {
		notes = append(notes, fmt.Sprintf("unchecked %s:%d %s: %s", gap.File, gap.Line, gap.Name, gap.Why))
	}
	hasUnchecked := len(notes) > 0
	only := func(who string, these, others map[gradle.Reported]bool) (count int) {
		for r := range these {
			if !others[r] {
				count, notes = count+1, append(notes, fmt.Sprintf("only %s: %s %s %s:%s", who, r.Project, r.Configuration, r.Name, r.Version))
			}
		}
		return count
	}
	missed, extra := only("Gradle", theirs, ours), only("salve", ours, theirs)
	fmt.Printf("%s: %d entries in Gradle's report, %d missed, %d extra, in %.2f s\n", filepath.Base(dir), len(theirs), missed, extra, elapsed.Seconds())
	slices.Sort(notes)
	for _, note := range slices.Compact(notes) {
		fmt.Println("  " + note)
	}
	return (missed+extra == 0 || hasUnchecked) && len(theirs) > 0, nil
}
