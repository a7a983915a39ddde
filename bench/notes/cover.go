package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
)

// releaseNumber matches the values that only hold a release's number or date.
var releaseNumber = regexp.MustCompile(`(?i)\._*(version|version_info|version_tuple|build)_*$|\._*version_*\.[A-Z]+$`)

// uncovered says what keeps the symbols from covering a fix, or returns "". They
// cover it if the fix changed only code that was compared, and each definition
// that it changed or removed is one of them. A class is reached by making an
// instance, so it stands for those of its methods that need one.
func uncovered(symbols []string, fix *fixdiff.Fix, needsInstance func(method string) (bool, error)) (string, error) {
	if files := slices.Concat(fix.Native, fix.Data, fix.Unparsed); len(files) > 0 {
		return "the fix may be in " + reach.First(files), nil
	}
	var left []string
	covered := 0
	for _, changed := range fix.Changed {
		// What a fix adds is not in the vulnerable release.
		if changed.Change == fixdiff.Added || changed.Kind == fixdiff.Value && releaseNumber.MatchString(changed.Name) {
			continue
		}
		named := changed.Kind != fixdiff.Module && slices.Contains(symbols, changed.Name)
		if at := strings.LastIndex(changed.Name, "."); !named && changed.Kind == fixdiff.Function && at > 0 && slices.Contains(symbols, changed.Name[:at]) {
			var err error
			if named, err = needsInstance(changed.Name); err != nil {
				return "", err
			}
		}
		if named {
			covered++
		} else {
			left = append(left, changed.Name)
		}
	}
	switch {
	case len(left) > 0:
		return fmt.Sprintf("it covers %d of %d changes, and not %s", covered, covered+len(left), reach.First(left)), nil
	case covered == 0:
		return "the fixed release changes none of the existing code", nil
	}
	return "", nil
}

// takesSelf reports whether a Python module defines a function of this name, and
// each that it defines has self as its first parameter.
func takesSelf(source, name string) bool {
	definitions := regexp.MustCompile(`\bdef `+regexp.QuoteMeta(name)+`\(\s*(self\b)?`).FindAllStringSubmatch(source, -1)
	return len(definitions) > 0 && !slices.ContainsFunc(definitions, func(match []string) bool { return match[1] == "" })
}
