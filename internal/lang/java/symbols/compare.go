package symbols

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
)

var versionedFolder = regexp.MustCompile(`^META-INF/versions/\d+/`)

// compare returns what differs between two jars.
func compare(ctx context.Context, before, after *archive) (fixdiff.Difference, error) {
	diff := fixdiff.Difference{Before: before.version, After: after.version}
	members := membersOf(before, after)
	bundles, changed := messageBundles(members), map[string]bool{}
	for _, name := range members {
		if err := ctx.Err(); err != nil {
			return diff, err
		} else if isInert(name) || bundles[name] {
			continue
		}
		was, errBefore := before.read(name, maxMemberBytes)
		now, errAfter := after.read(name, maxMemberBytes)
		switch inBoth := before.members[name] != nil && after.members[name] != nil; {
		case errBefore != nil || errAfter != nil:
			diff.Unparsed = append(diff.Unparsed, name)
		case inBoth && bytes.Equal(was, now):
		case isClass(name):
			changed[name] = true
		case nativeLibrary.MatchString(name):
			diff.Native = append(diff.Native, name)
		case !inBoth || !isRestamped(name, was, now, before.version, after.version):
			diff.Data = append(diff.Data, name)
		}
	}
	var symbols [][]fixdiff.Symbol
	for _, files := range byTopLevelClass(members) {
		if err := ctx.Err(); err != nil {
			return diff, err
		} else if !slices.ContainsFunc(files, func(name string) bool { return changed[name] }) {
			continue
		}
		found, unread := compareClasses(before, after, files)
		diff.Unparsed = append(diff.Unparsed, slices.DeleteFunc(unread, func(name string) bool { return !changed[name] })...)
		// A package's annotations are read by frameworks, and are no code that a path could reach.
		if path.Base(files[0]) != "package-info.class" {
			symbols = append(symbols, found)
		} else if len(found) > 0 {
			diff.Data = append(diff.Data, files[0])
		}
	}
	diff.Changed, diff.Data, diff.Unparsed = fixdiff.Join(symbols...), lists.Set(diff.Data), lists.Set(diff.Unparsed)
	return diff, nil
}

func isClass(name string) bool { return strings.HasSuffix(name, ".class") }

// byTopLevelClass groups the class files that were compiled together, with those for later JVMs.
func byTopLevelClass(members []string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range members {
		if isClass(name) && !isInert(name) {
			folder, base := path.Split(versionedFolder.ReplaceAllString(strings.TrimSuffix(name, ".class"), ""))
			top, _, _ := strings.Cut(base, "$")
			groups[folder+top] = append(groups[folder+top], name)
		}
	}
	return groups
}

// compareClasses compares one group of class files, and returns those that it could not read too.
func compareClasses(before, after *archive, files []string) (changed []fixdiff.Symbol, unread []string) {
	var tables [2]fixdiff.Table
	var nests [2][]*nest
	for i, a := range []*archive{before, after} {
		var failed []string
		nests[i], failed = readNests(a, files, false)
		tables[i], unread = fixdiff.Table{}, append(unread, failed...)
		for _, n := range nests[i] {
			for _, d := range n.definitions() {
				tables[i].Add(d.name, d.kind, []byte(n.folder+"\n"+d.form))
			}
		}
	}
	return fixdiff.Join(fixdiff.Compare(tables[0], tables[1]), withNewOverrides(before, nests[0], nests[1])), unread
}
