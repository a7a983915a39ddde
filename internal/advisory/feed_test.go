package advisory

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	kevFile  = `{"vulnerabilities": [{"cveID": "CVE-2024-1002"}]}`
	epssFile = "cve,epss,percentile\nCVE-2024-1001,0.25,0.9\nCVE-2024-1002,0.5,0.9\nCVE-2024-10030,0.75,0.9\n"
)

func feedConfig(t *testing.T, kev, epss string) Config {
	config := Config{Dir: t.TempDir(), Source: t.TempDir(), KEV: kev, EPSS: epss}
	write(t, config.Source, "A.json", osv("A", "introduced 0", "CVE-2024-1001", "CVE-2024-1002").json())
	write(t, config.Source, "B.json", osv("B", "introduced 0", "CVE-2024-1003").json())
	return config
}

func expectEnriched(t *testing.T, db *DB) {
	t.Helper()
	if f := match(t, db, demo); !f[0].KEV.Listed() || f[0].EPSS == nil || *f[0].EPSS != 0.5 || f[1].KEV.Listed() || f[1].EPSS != nil {
		t.Errorf("got %+v", f)
	}
}

func TestFeedFiles(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte("#model_version:v1,score_date:" + time.Now().UTC().Format("2006-01-02T15:04:05-0700") + "\n" + epssFile))
	must(t, packer.Close())
	for _, scores := range []string{
		epssFile, packed.String(),
		"\uFEFF" + strings.NewReplacer("\n", "\r\n", ",", " , ", "CVE", "cve").Replace(epssFile),
		"percentile,EPSS,CVE\n0.9,0.5,\"CVE-2024-1002\"",
	} {
		dir := t.TempDir()
		db, sink := open(t, feedConfig(t, write(t, dir, "kev", []byte(kevFile)), write(t, dir, "epss", []byte(scores))))
		expectEnriched(t, db)
		sink.expect(t)
	}
}

func TestFeedURLs(t *testing.T) {
	s := serve(t)
	s.change(func() { s.files["kev"], s.files["epss"] = []byte(kevFile), []byte(epssFile) })
	config := feedConfig(t, s.URL+"/PyPI/kev", s.URL+"/PyPI/epss")
	for range 2 {
		db, _ := open(t, config)
		expectEnriched(t, db)
	}
	s.expectAsked(t, "epss", "kev")

	s.change(func() { s.files["kev"] = []byte("<html>") })
	db, sink := openLater(t, config, 2*day)
	expectEnriched(t, db)
	sink.expect(t, "could not refresh the KEV data")
}

func TestAbsentFeedsAreWarnings(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		kev, epss string
		want      []string
	}{
		{"", "", []string{"no KEV or EPSS data; set --kev and --epss"}},
		{None, "", []string{"no EPSS data; set --epss"}},
		{None, None, nil},
		{Default, Default, []string{"no KEV or EPSS data; run `salve db update` online"}},
		{filepath.Join(dir, "absent"), write(t, dir, "epss", []byte("cve,epss\nCVE-2024-1,high\n")), []string{"absent: ", "epss: line 2"}},
	} {
		config := feedConfig(t, c.kev, c.epss)
		config.Offline = true
		db, sink := open(t, config)
		if got := match(t, db, demo); len(got) != 2 {
			t.Errorf("got %v", got)
		}
		sink.expect(t, c.want...)
	}
}
