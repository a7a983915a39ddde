package advisory

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

func TestTitleStatesTheFlaw(t *testing.T) {
	for details, want := range map[string]string{
		"PyJWT is a JSON Web Token implementation in Python. Prior to 2.12.0, PyJWT does not validate the crit header. This is fixed in 2.12.0.":  "PyJWT does not validate the crit header.",
		"An issue was discovered in Django 4.2 before 4.2.14 and 5.0 before 5.0.7. urlize() is subject to a denial of service.":                   "urlize() is subject to a denial of service.",
		"An issue was discovered in 6.0 before 6.0.2, and 4.2 before 4.2.28.\n`ASGIRequest` joins repeated headers slowly.":                       "`ASGIRequest` joins repeated headers slowly.",
		"Demo keeps a cache. The cache has no bound, which allows a denial of service.":                                                           "The cache has no bound, which allows a denial of service.",
		"Demo is a parser. Versions 5.4.0 through 5.11.0 contain a memory leak.":                                                                  "It contains a memory leak.",
		"Scan is a tool that finds malicious pickles. In versions 0.8.0 up to but excluding 0.9.0, a long name kills the server.":                 "A long name kills the server.",
		"** DISPUTED ** In Supervisor through 4.0.2, any user can read log files. Note: it is off by default.":                                    "In Supervisor, any user can read log files.",
		"Keras versions prior to 3.14.0 are vulnerable to path traversal.":                                                                        "Keras is vulnerable to path traversal.",
		"A buffer overflow in Salt v1.2 and earlier allows code execution.":                                                                       "A buffer overflow in Salt allows code execution.",
		"A flaw has been found in gdal up to 3.1. It affects the function Find of the file a.c. The manipulation leads to use after free. Patch.": "Use after free in Find",
		"There is a SEGV in Parser::find. A crafted input leads to it.":                                                                           "There is a SEGV in Parser::find.",
		"The server binds to 0.0.0.0 and accepts TLS 1.0 from up to 100 clients.":                                                                 "The server binds to 0.0.0.0 and accepts TLS 1.0 from up to 100 clients.",
		"### Impact\n```\nrun(this) or that.\n```\nA name, e.g. a long one, crashes it. More.":                                                    "A name, e.g. a long one, crashes it.",
		"Demo is a library.": "Demo is a library.",
		"":                   "",
	} {
		if got := titleFrom(details); got != want {
			t.Errorf("%q:\n got %q\nwant %q", details, got, want)
		}
	}
}

func TestTitlePrefersTheSummaryOfAnyAlias(t *testing.T) {
	const details = "Demo is a parser. Before 2.0, a long name crashes it."
	for want, other := range map[string]object{
		"Crash in the parser":     osv("B", "introduced 5, fixed 6", "CVE-2024-1").with("summary", "Crash in the parser"),
		"Crash in the twin":       osv("B", "introduced 0", "CVE-2024-1").with("summary", "Crash in the twin").about(langtest.PyPI, "demo-gpu"),
		"A long name crashes it.": osv("B", "introduced 0, fixed 2", "CVE-2024-1").with("summary", "High severity vulnerability that affects demo"),
	} {
		db := openRecords(t, osv("A", "introduced 0, fixed 2", "CVE-2024-1").with("details", details), other)
		if got := match(t, db, pypi("demo", "1"))[0]; got.Summary != want || got.Untitled != (want == "A long name crashes it.") {
			t.Errorf("got %q (untitled: %t), want %q", got.Summary, got.Untitled, want)
		}
	}
}

func TestRelapsesAreTheFixedRangesAboveTheFix(t *testing.T) {
	db := openRecords(t, osv("A", "introduced 0, fixed 1.5, introduced 2.0, fixed 2.3, introduced 3.0"))
	if got := match(t, db, pypi("demo", "1"))[0].Relapses; !slices.Equal(got, []vuln.Relapse{{From: "2.0", FixedIn: "2.3"}}) {
		t.Errorf("got %v", got)
	}
}

// TestRealTitles measures the titles of the records that have no summary. Its patterns are
// its own, so that it does not hold the code to the code's idea of boilerplate.
func TestRealTitles(t *testing.T) {
	db, _ := open(t, realData(t))
	product := regexp.MustCompile(`(?i)^[^,]{1,50} is (an?|the) [^,]*\b(library|framework|implementation|platform|tool|toolkit|server|client|system|package|engine|application)\b`)
	empty := regexp.MustCompile(`(?i)^an? (issue|vulnerability|flaw) (was|has been) \w+ in( \S+){0,4}$`)
	versions := regexp.MustCompile(`(?i)\b(before|prior to|through|up to) (versions? )?v?\d+\.\d`)
	isPoor := func(title string) bool {
		return title == "" || product.MatchString(title) || empty.MatchString(title) || versions.MatchString(title)
	}
	records, poorOpenings, poor := 0, 0, []string{}
	for _, eco := range []vuln.Ecosystem{langtest.PyPI, langtest.NPM, langtest.Go} {
		var id, details string
		err := db.useRecords(t.Context(), eco, func(ix *index) error {
			return ix.each(t.Context(), `SELECT id, details FROM record WHERE summary = '' AND details != ''`, nil, []any{&id, &details}, func() error {
				if records++; isPoor(oneLine(append(sentences(details), "")[0])) {
					poorOpenings++
				}
				if title := titleFrom(details); isPoor(title) {
					poor = append(poor, fmt.Sprintf("%s: %s\n", id, title))
				}
				return nil
			})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("of %d records with no summary, %d open with boilerplate, and %d keep some in their title", records, poorOpenings, len(poor))
	if records < 1000 || len(poor)*100 > records {
		t.Errorf("more than 1%% of %d titles are poor:\n%v", records, poor[:min(len(poor), 60)])
	}
}
