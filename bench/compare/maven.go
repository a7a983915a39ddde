//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/java"
	"salve/internal/lang/java/maven"
	"salve/internal/status"
	"salve/internal/vuln"
)

var (
	// listedArtifact captures the name, the version and the scope.
	listedArtifact = regexp.MustCompile(`(?m)^\[INFO\]\s+([\w.-]+:[\w.-]+):[\w.-]+(?::[\w.-]+)?:([\w.+-]+):(compile|provided|runtime|system|test)\b`)
	builtModule    = regexp.MustCompile(`(?m)^\[INFO\] -+< (\S+) >-+`)
)

// compareMaven times everything first, since reading an inventory here makes this process larger.
func compareMaven(out io.Writer, t *tools, dirs []string) error {
	measured := make([][]measurement, len(dirs))
	for i, dir := range dirs {
		// Maven cannot list a module whose sibling is not built. The goal "collect" prints the same
		// list from the POMs alone.
		peer := mvn("list", dir, 0)
		if _, _, err := t.run(peer); err != nil {
			peer = mvn("collect", dir, 0, 1)
		}
		flags := []string{"--no-record", "--allow-incomplete", "--kev=none", "--epss=none"}
		// Each starts with the jars downloaded. The first has reduced none of them, and the second has no graph.
		first, edited := t.salve("first triage", dir, flags...), t.salve("after an edit", dir, flags...)
		first.before, edited.before = t.forget(filepath.Join("java", "jars"), "graphs"), t.forget("graphs")
		var err error
		if measured[i], err = t.measure(peer, t.salve("--no-reach", dir, append(flags, "--no-reach")...), first, edited, t.salve("repeat", dir, flags...)); err != nil {
			return err
		}
	}
	var differences []string
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "project\tgoal\tmodules\tmvn's releases\tthe same\tonly salve's\tmvn\t--no-reach\tfirst triage\tafter an edit\trepeat")
	for i, dir := range dirs {
		theirs, modules, err := readMavenList(measured[i][0].output)
		if err != nil {
			return err
		}
		inv, err := t.javaInventory(dir)
		if err != nil {
			return err
		}
		same, extra, lines := compareReleases(theirs, inv)
		for _, line := range lines {
			differences = append(differences, filepath.Base(dir)+": "+line)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d", filepath.Base(dir), measured[i][0].label, modules, len(theirs), same, extra)
		for _, m := range measured[i] {
			fmt.Fprintf(table, "\t%.2f s, %.2f CPU s, %.0f MB", m.wall.Seconds(), m.cpu.Seconds(), m.megabytes())
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "\n%s\n", strings.Join(differences, "\n"))
	return table.Flush()
}

// mvn passes MAVEN_ARGS on, which Maven itself reads only from 3.9.
func mvn(goal, dir string, exitCodes ...int) command {
	argv := slices.Concat([]string{"mvn", "-B", "--fail-at-end", "-f", dir}, strings.Fields(os.Getenv("MAVEN_ARGS")), []string{"dependency:" + goal})
	return command{label: goal, argv: argv, env: []string{"MAVEN_ARGS="}, exitCodes: exitCodes}
}

// readMavenList returns each "group:artifact:version" that is no module of the build, with
// whether only tests have it.
func readMavenList(output string) (dev map[string]bool, modules int, _ error) {
	text, err := os.ReadFile(output)
	own, dev := map[string]bool{}, map[string]bool{}
	for _, match := range builtModule.FindAllStringSubmatch(string(text), -1) {
		own[match[1]] = true
	}
	for _, match := range listedArtifact.FindAllStringSubmatch(string(text), -1) {
		if release := match[1] + ":" + match[2]; !own[match[1]] {
			soFar, seen := dev[release]
			dev[release] = match[3] == "test" && (soFar || !seen)
		}
	}
	return dev, len(own), err
}

func (t *tools) javaInventory(dir string) (*inventory.Inventory, error) {
	parts, err := java.Language.Open(lang.Config{CacheDir: filepath.Join(t.scratch, "home", "cache"), Status: status.Discard})
	if err != nil {
		return nil, err
	}
	// A project that has both builds is compared by its POMs.
	return inventory.Scan(context.Background(), inventory.Options{Dir: dir, Readers: []inventory.Reader{parts.Files}, Exclude: []string{"*.gradle", "*.gradle.kts"}})
}

// compareReleases returns the counts, and a line for each difference and each unchecked entry of a POM.
func compareReleases(theirs map[string]bool, inv *inventory.Inventory) (same, extra int, lines []string) {
	missing := maps.Clone(theirs)
	for _, pkg := range inv.Packages() {
		release := pkg.Name + ":" + pkg.Version
		dev, listed := theirs[release]
		switch delete(missing, release); {
		case !listed && pkg.Unmanaged != "":
		case !listed:
			extra, lines = extra+1, append(lines, fmt.Sprintf("only salve has %s, at %s:%d", release, pkg.File, pkg.Line))
		case dev != pkg.Dev:
			lines = append(lines, fmt.Sprintf("%s is for tests alone: mvn says %t", release, dev))
		default:
			same++
		}
	}
	for _, release := range slices.Sorted(maps.Keys(missing)) {
		lines = append(lines, "only mvn has "+release)
	}
	for _, u := range slices.DeleteFunc(inv.Unchecked, func(u vuln.Unchecked) bool { return filepath.Base(u.File) != maven.FileName }) {
		lines = append(lines, "unchecked: "+u.String())
	}
	return same, extra, lines
}
