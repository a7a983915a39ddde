//go:build integration

package report

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"salve/internal/report/browsertest"
	"salve/internal/triage"
	"salve/internal/vuln"
)

func TestHTMLInChromium(t *testing.T) {
	page := browsertest.Start(t)
	open := func(d Document, fragment string) {
		path := filepath.Join(t.TempDir(), "report.html")
		if err := os.WriteFile(path, []byte(written(t, d.HTML)), 0o666); err != nil {
			t.Fatal(err)
		}
		page.Open("file://" + path + fragment)
	}
	shows := func(rows int) {
		t.Helper()
		page.Await(fmt.Sprintf(`[...document.querySelectorAll(".finding")].filter(row => row.checkVisibility()).length == %d`, rows))
	}
	text := func(selector string) string {
		return browsertest.Eval[string](page, fmt.Sprintf(`document.querySelector(%q).innerText`, selector))
	}
	// fits checks that nothing is fetched or sticks out, at any size and in both schemes.
	fits := func(name string) {
		t.Helper()
		backgrounds := map[string]bool{}
		for _, view := range []struct {
			scheme string
			width  int64
		}{{"dark", 1280}, {"light", 390}, {"light", 1280}} {
			page.Prefer(view.scheme)
			page.Resize(view.width, 1000)
			page.Await(`document.documentElement.scrollWidth <= innerWidth && performance.getEntriesByType("resource").length == 0`)
			backgrounds[browsertest.Eval[string](page, `getComputedStyle(document.body).backgroundColor`)] = true
			page.Screenshot(fmt.Sprintf("%s-%s-%d", name, view.scheme, view.width))
		}
		if len(backgrounds) != 2 {
			t.Errorf("%s: the backgrounds are %v", name, backgrounds)
		}
	}

	open(documentOf(), "")
	expect(t, text("h1"), "o known vulnerabilities")
	fits("empty")

	open(largeDocument(5), "")
	shows(5)
	expect(t, text("[open] .path"), "app.py:12", "yaml.load", "return loader.get_single_data()", "A guess: by its name")
	fits("5")

	open(reachableDocument(), "#CVE-2-h11-1.0")
	expect(t, text("#CVE-2-h11-1\\.0"), proxyQuestion, "POST /login")
	expect(t, text("#questions pre"), "[facts]\n# "+proxyQuestion)
	page.Click("[value=reachable]")
	shows(3)
	fits("reachable")

	open(largeDocument(1000), "")
	shows(100)
	expect(t, text("#funnel"), "1000", "600", "300", "100")
	fits("1000")
	page.Click("#more")
	shows(500)
	page.Click("[value=undecided]")
	expect(t, text("#shown"), "100 of 200")
	page.Click("[name=fails]")
	shows(len(triage.GateUrgent.Failures(answered(largeDocument(1000).Findings, vuln.Undecided))))
	page.Click("#upgrades button")
	expect(t, text("#shown"), "Showing")
	page.Await(`document.querySelector("[name=search]").value != "" && !document.querySelector("[name=fails]").checked`)
	page.Type("[name=search]", " nothing")
	shows(0)
	expect(t, text("#shown"), "No finding matches")

	open(largeDocument(1000), "#CVE-2024-10999-pyyaml-1.12.0")
	expect(t, text("[open] summary"), "CVE-2024-10999")
	page.Type("[name=search]", "ghsa-0010")
	shows(1)
	page.Click(".finding:not([hidden]) summary")
	expect(t, text(".finding:not([hidden]) .story"), "The request's body reaches the loader.")

	open(hostileDocument(), "")
	shows(3)
	page.Await(`!window.hacked && document.images.length == 0 && document.scripts.length == 1 &&
		[...document.links].every(a => a.href.startsWith("https://osv.dev/vulnerability/") || a.href.startsWith("file:"))`)
	expect(t, text("[open] pre"), `<img src=x onerror="window.hacked=1">`, `\u202e`)
	fits("hostile")
}
