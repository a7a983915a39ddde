package report

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/vuln"
)

// uncheckedCauses is the most causes shown for single packages, unless verbose.
// Whole files are always shown: each can hide any number of findings.
const uncheckedCauses = 8

// unchecked lists what could not be checked, under each cause.
func (t *text) unchecked() {
	if len(t.result.Unchecked) == 0 {
		return
	}
	files := slices.DeleteFunc(slices.Clone(t.result.Unchecked), func(u vuln.Unchecked) bool { return u.Name != "" })
	packages := slices.DeleteFunc(slices.Clone(t.result.Unchecked), func(u vuln.Unchecked) bool { return u.Name == "" })
	var counts []string
	if len(files) > 0 {
		counts = append(counts, prose.Count(len(files), "file"))
	}
	if len(packages) > 0 {
		counts = append(counts, prose.Count(len(packages), "package"))
	}
	t.gap()
	t.line(0, span{Caution, "UNCHECKED"}, span{Plain, strings.Join(counts, " and ")})

	why := func(u vuln.Unchecked) string { return u.Why }
	for _, alike := range lists.GroupBy(files, why) {
		for _, u := range alike {
			t.line(2, span{cyan, Place(u.File, u.Line)})
		}
		t.paragraph(detailIndent, Faint, alike[0].Why, unlimited)
	}
	causes := lists.GroupBy(packages, why)
	for i, alike := range causes {
		if i == uncheckedCauses && !t.opts.Verbose {
			t.line(2, span{Plain, fmt.Sprintf("and %d more", len(slices.Concat(causes[i:]...)))})
			t.shortened = true
			return
		}
		t.uncheckedPackages(alike)
		t.paragraph(detailIndent, Faint, alike[0].Why, unlimited)
	}
}

// uncheckedPackages gives each package a line, or each file when there are many.
func (t *text) uncheckedPackages(packages []vuln.Unchecked) {
	if t.opts.Verbose || len(packages) <= crowdedRows {
		for _, u := range packages {
			t.line(2, span{cyan, Place(u.File, u.Line)}, span{Plain, u.Name})
		}
		return
	}
	t.shortened = true
	files := lists.GroupBy(packages, func(u vuln.Unchecked) string { return u.File })
	for i, inFile := range files {
		if i == crowdedRows {
			t.line(2, span{Plain, fmt.Sprintf("and %d more in %s", len(slices.Concat(files[i:]...)), prose.Count(len(files)-i, "file"))})
			return
		}
		names := lists.Map(inFile, func(u vuln.Unchecked) string { return u.Name })
		t.names(2, span{cyan, inFile[0].File}, names)
	}
}
