//go:build integration

package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/memory"
	"salve/internal/report/browsertest"
	"salve/internal/web/webtest"
)

// A visitor looks at a site in Chromium.
type visitor struct {
	*site
	page *browsertest.Page
}

func visit(t *testing.T) visitor {
	t.Parallel()
	v := visitor{newSite(t), browsertest.Start(t)}
	v.open("/?token=" + token)
	return v
}

func (v visitor) open(path string) { v.Helper(); v.page.Open(v.url + path) }

// sees waits until an element shows each of the texts.
func (v visitor) sees(selector string, texts ...string) {
	v.Helper()
	for _, text := range texts {
		v.page.Await(fmt.Sprintf(`document.querySelector(%q)?.innerText.toLowerCase().replace(/\s+/g, " ").includes(%q)`, selector, strings.ToLower(text)))
	}
}

// fits checks that nothing sticks out or comes from elsewhere, at two sizes and in both schemes.
func (v visitor) fits(name string) {
	v.Helper()
	v.page.Await(`document.readyState == "complete"`)
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"dark", 1280}, {"light", 390}, {"light", 1280}} {
		v.page.Prefer(view.scheme)
		v.page.Resize(view.width, 1000)
		v.page.Await(`document.documentElement.scrollWidth <= innerWidth && performance.getEntriesByType("resource").every(r => r.name.startsWith(origin))`)
		v.page.Await(fmt.Sprintf(`(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 99) == %t`, view.scheme == "dark"))
		v.page.Screenshot(fmt.Sprintf("%s-%s-%d", name, view.scheme, view.width))
	}
}

func TestTheTokenInChromium(t *testing.T) {
	v := visit(t)
	v.sees("main", "Nothing is recorded yet")
	v.page.Await(`location.search == "" && document.cookie == ""`)
	v.fits("empty")

	stranger := visitor{newSite(t), browsertest.Start(t)}
	stranger.page.Expect("401")
	for _, path := range []string{"/runs", "/?token=wrong"} {
		stranger.open(path)
		stranger.sees("body", "this needs the token")
	}
}

func TestEachPageInChromium(t *testing.T) {
	v := visit(t)
	triage, patch := v.populate()
	tips, err := (&memory.Memory{Store: v.store}).Tips(t.Context())
	v.must(err)
	other := tips[0].Lesson
	other.Text, other.Strategy, other.When.Cause, other.Actions = "When lib3 fails, refresh the index.", "refresh", "unclear", []memory.Action{{Name: "refresh"}}
	_, err = (&memory.Memory{Store: v.store}).Consolidate(t.Context(), []memory.Lesson{other}, nil)
	tips, _ = (&memory.Memory{Store: v.store}).Tips(t.Context())
	_, retireErr := v.store.RetireTip(t.Context(), tips[1].ID, "it failed three times")
	v.must(err, retireErr)

	v.open("/")
	v.sees(".tiles", "6 exploitable", "2 pending", "12 undecided")
	v.fits("overview")
	v.page.Click("nav [href='/hosts']")
	v.sees("tbody", "web1 patch 1 11")
	v.fits("hosts")
	v.page.Click("nav [href='/projects']")
	v.sees("tbody", "shop 3 6 21")
	v.fits("projects")

	v.page.Click("tbody a")
	v.sees("main", "Open findings over time", "Open 9")
	v.fits("project")
	v.page.Type("#q", "pillow\r")
	v.sees(".tabs", "All 4")
	v.page.Click("td.id a")
	v.sees(".story", "Exploitable (high confidence)", "pillow.load", "return load(request.data) # <b>as sent</b>")
	v.fits("finding")

	v.page.Type("#exposure", "cve-2099-1000\r")
	v.sees(".tiles.row", "3 exploitable", "2 pending")
	v.fits("exposure")
	v.page.Click("tbody tr:last-child td.id a")
	v.sees(".story", "Failed a health check")
	v.fits("host-finding")

	v.page.Click("nav [href='/runs']")
	v.sees("tbody", patch, "22 applied")
	v.fits("runs")
	v.open("/runs/" + triage)
	v.sees("main", "triage of shop", "CVE-2099-1020")
	v.open("/runs/" + patch)
	v.sees("#items", "updates", "11 applied", "1 failed a health check")
	v.sees("#changes", "reverted", "kept", "rebooting for the group kernel")
	v.sees("#events", "deferring 2 updates", "bisecting", "Reflector", "Auditor")
	v.fits("run")
	v.page.Click(".targets a:last-child")
	v.sees("#events", "as advised by tip")

	v.page.Click("nav [href='/memory']")
	v.sees("main", "An earlier transaction was cut short.", "100% utility", "retired just now: it failed three times")
	v.fits("memory")
}

func TestARunLiveAndReplayedInChromium(t *testing.T) {
	v := visit(t)
	m, proceed, finished := machine(), make(chan struct{}), make(chan struct{})
	m.Around = func(method string, _ harness.Change, call func() error) error {
		if method == "Apply" {
			select {
			case <-proceed:
			case <-t.Context().Done():
			}
		}
		return call()
	}
	run, work := v.begin(harnesstest.Skill{"web1": m}, "web1")
	v.open("/runs/" + run)
	v.sees("#position", "event 0 of 0")
	v.page.Await(`window.loadedOnce = true`)
	go func() { defer close(finished); work("web1") }()
	v.sees("#items", "10 under way", "2 deferred")
	v.page.Click("#items summary")
	proceed <- struct{}{}
	v.sees("#changes", "reverted")
	v.sees("#items", "5 under way", "5 waiting")
	v.fits("live")
	close(proceed)
	<-finished
	v.sees("#state", "finished")
	v.page.Await(`window.loadedOnce && !document.querySelector("[data-live]")`)

	v.page.Click("#play")
	v.sees("#items", "12 planned")
	v.sees("#items", "under way")
	v.page.Click("#play")
	v.sees("#play", "Replay")
	v.page.Await(`(at.value = at.max, at.dispatchEvent(new Event("input")))`)
	v.sees("#items", "11 applied")
	v.open("/runs/" + run + "?at=1")
	v.sees("#position", "event 1 of")
}

func TestHostileTextInChromium(t *testing.T) {
	v := visit(t)
	findings := webtest.Findings(1)
	f := &findings[0]
	f.ID, f.Summary, f.Package.Name, f.Verdict.Justification, f.Verdict.Evidence[0].Symbol = hostile, hostile, hostile, hostile, hostile
	triage := webtest.Triage(t, v.store, hostile, time.Now(), findings)
	m := &harnesstest.Machine{Updates: harnesstest.Updates(2)}
	for i := range m.Updates {
		u := &m.Updates[i]
		u.ID, u.Title, u.Aliases, u.Notes = fmt.Sprint(i, hostile), hostile, []string{hostile}, []string{hostile}
		u.Fails, u.Cure = &harness.Failure{Outcome: harness.CleanFailure, Cause: "interrupted", Detail: hostile, Output: hostile}, []harness.Action{{Name: "repair"}}
	}
	m.Updates[0].Cure = nil
	patch, work := v.begin(harnesstest.Skill{hostile: m, "javascript:hacked=1": {}}, hostile, "javascript:hacked=1")
	work(hostile)
	surveys, err := v.store.SurveysOf(t.Context(), patch)
	v.must(err)

	asked := url.QueryEscape(hostile)
	for _, path := range []string{
		"/", "/projects", "/hosts", "/findings", "/findings?q=img&name=" + asked, "/exposure?id=" + asked, "/findings/" + triage + "/0", "/findings/" + surveys[0].ID + "/0",
		"/runs?target=" + asked, "/runs/" + triage, "/runs/" + patch + "?target=" + asked, "/memory",
	} {
		v.open(path)
		v.sees("main", `<script>window.hacked=1</script>{{.}}\u202e\x1b[2J`)
		v.page.Await(`!window.hacked && !document.querySelector("main img, main script") && !/[\u202e\x1b]/.test(document.body.innerText)`)
		v.page.Await(`[...document.links].every(a => a.origin == origin || a.host == "osv.dev") && document.documentElement.scrollWidth <= innerWidth`)
	}
}

func TestAHundredThousandFindingsInChromium(t *testing.T) {
	v := visit(t)
	webtest.Fill(t, v.store, 500)
	v.open("/")
	v.sees(".tiles", "10,000 exploitable")
	v.fits("large")
	v.open("/findings?standing=all")
	v.page.Click("[rel=next]")
	v.sees(".pager", "51–100 of 100,000")
	v.page.Await(`document.querySelectorAll("*").length < 2000`)
	v.page.Type("#q", "service-499 django\r")
	v.sees(".tabs", "All 28")
	v.page.Type("#exposure", "CVE-2099-1010\r")
	v.sees(".tiles.row", "500 exploitable")
}
