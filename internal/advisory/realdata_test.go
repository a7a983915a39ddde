package advisory

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

// realData returns a configuration for the public data under SALVE_TEST_DATA.
func realData(t testing.TB) Config {
	t.Helper()
	data := os.Getenv("SALVE_TEST_DATA")
	if data == "" {
		t.Skip("set SALVE_TEST_DATA to a folder of real OSV, KEV and EPSS data")
	}
	scores, _ := filepath.Glob(filepath.Join(data, "epss", "*.csv.gz"))
	if len(scores) == 0 {
		t.Fatalf("%s has no epss/*.csv.gz", data)
	}
	return Config{
		Dir:    t.TempDir(),
		Source: filepath.Join(data, "osv"),
		KEV:    filepath.Join(data, "kev", "known_exploited_vulnerabilities.json"),
		EPSS:   scores[0],
	}
}

func TestRealData(t *testing.T) {
	db, _ := open(t, realData(t))
	find := func(p vuln.Package, id string) *vuln.Finding {
		findings := match(t, db, p)
		if i := slices.IndexFunc(findings, func(f vuln.Finding) bool { return slices.Contains(f.IDs(), id) }); i >= 0 {
			return &findings[i]
		}
		return nil
	}
	for _, c := range []struct {
		pkg         vuln.Package
		id, fixedIn string
	}{
		{pypi("PyYAML", "5.3"), "CVE-2020-1747", "5.3.1"},
		{pypi("jinja2", "2.7.2"), "CVE-2014-0012", "2.7.3"},
		{pkg(langtest.Go, "golang.org/x/text", "v0.3.5"), "CVE-2021-38561", "v0.3.7"},
		{pkg(langtest.Go, "stdlib", "1.21.2"), "CVE-2023-39325", "1.21.3"},
		{pkg("Rocky Linux:8", "openssl", "1:1.1.1k-4.el8"), "CVE-2022-0778", "1:1.1.1k-6.el8_5"},
	} {
		if f := find(c.pkg, c.id); f == nil || f.ID != c.id || f.FixedIn != c.fixedIn || f.EPSS == nil || f.Summary == "" {
			t.Errorf("%s %s: want %s fixed in %s, got %+v", c.pkg.Name, c.pkg.Version, c.id, c.fixedIn, f)
		}
	}
	if f := find(pypi("pillow", "9.5.0"), "CVE-2023-4863"); f == nil || !f.KEV.Listed() {
		t.Errorf("libwebp's overflow is in KEV, got %+v", f)
	}
}

// oldPins returns pins of the packages with the most advisories, each at a
// version a third of the way through its fixes.
func oldPins(b *testing.B, config Config, count int) []vuln.Package {
	db, _ := open(b, config)
	match(b, db, pypi("django", "2.2"))
	ix := db.open[db.pathOf(db.osvSource(langtest.PyPI))]
	var pins []vuln.Package
	var name, fixes string
	const query = `SELECT package, group_concat(fixes, '') FROM entry WHERE fixes != '' AND package NOT LIKE 'tensorflow-%'
		GROUP BY package ORDER BY count(*) DESC, package LIMIT ?`
	o := newOrder(langtest.PyPI)
	err := ix.each(b.Context(), query, []any{count}, []any{&name, &fixes}, func() error {
		versions := splitList(fixes)
		slices.SortFunc(versions, func(a, b string) int { return compare(o.parse(a), o.parse(b)) })
		pins = append(pins, pypi(name, versions[len(versions)/3]))
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	return pins
}

func BenchmarkOpenAndMatch(b *testing.B) {
	config := realData(b)
	worst := oldPins(b, config, 1500)
	var mixed []vuln.Package
	for i := 0; i < len(worst); i += 10 {
		mixed = append(mixed, worst[i])
	}
	for _, c := range []struct {
		name string
		pins []vuln.Package
	}{{"150", mixed}, {"150-worst", worst[:150]}, {"1500", worst}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				db, _ := open(b, config)
				b.ReportMetric(float64(len(match(b, db, c.pins...))), "findings")
				_ = db.Close()
			}
		})
	}
}

func BenchmarkFirstUse(b *testing.B) {
	config := realData(b)
	for b.Loop() {
		config.Dir = b.TempDir()
		db, _ := open(b, config)
		match(b, db, pypi("django", "2.2"))
	}
}
