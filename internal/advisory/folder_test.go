package advisory

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

var demo = pypi("demo", "1")

func TestFolderIsIndexedAgainOnlyWhenItChanges(t *testing.T) {
	config := configFor(t, t.TempDir())
	write(t, config.Source, "PyPI/all.zip", zipOf(osv("A", "introduced 0, fixed 2"), osv("B", "introduced 0, fixed 2")))
	db, _ := open(t, config)
	expect(t, db, demo, "A>2", "B>2")
	before, err := os.Stat(db.pathOf(db.osvSource(langtest.PyPI)))
	must(t, err)
	write(t, config.Source, "npm/all.zip", []byte("another ecosystem's"))
	again, _ := open(t, config)
	expect(t, again, demo, "A>2", "B>2")
	if after, _ := os.Stat(db.pathOf(db.osvSource(langtest.PyPI))); !os.SameFile(before, after) {
		t.Error("the index was rebuilt")
	}

	newer := write(t, config.Source, "ours/deep/B.JSON", osv("B", "introduced 0, fixed 3").with("modified", "2024-06-01T00:00:00Z").json())
	write(t, config.Source, "ours/A.json", osv("A", "introduced 0, fixed 9").with("modified", "2020-01-01T00:00:00Z").json())
	expect(t, db, demo, "A>2", "B>3")
	must(t, os.Remove(newer))
	expect(t, db, demo, "A>2", "B>2")
}

func TestFolderVariants(t *testing.T) {
	record := osv("A", "introduced 0, fixed 2").json()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(record)
	must(t, err)
	for name, data := range map[string][]byte{
		"bom.json":     append([]byte("\uFEFF"), record...),
		"utf16.json":   wide,
		"crlf.json":    bytes.ReplaceAll(record, []byte(","), []byte(",\r\n")),
		"pypi/ALL.ZIP": zipOf(osv("A", "introduced 0, fixed 2").with("modified", time.Now())),
	} {
		config := configFor(t, t.TempDir())
		config.Dir = filepath.Join(config.Dir, "odd ?#%20 name")
		write(t, config.Source, name, data)
		write(t, config.Source, "package.json", []byte(`{"name": "no advisory"}`))
		must(t, os.Symlink(config.Source, filepath.Join(config.Source, "cycle")))
		db, sink := open(t, config)
		expect(t, db, demo, "A>2")
		sink.expect(t)
	}
}

func TestBadRecordsAreNamedAtEveryUse(t *testing.T) {
	config := configFor(t, t.TempDir())
	write(t, config.Source, "good.json", osv("A", "introduced 0, fixed 2").json())
	write(t, config.Source, "broken.json", []byte("{\n\"id\": oops"))
	write(t, config.Source, "mistyped.json", osv("B", "introduced 0").with("aliases", "CVE-2024-1").json())
	for range 2 {
		db, sink := open(t, config)
		expect(t, db, demo, "A>2", "B>")
		sink.expect(t, `broken.json: line 2: invalid character 'o' looking for beginning of value; mistyped.json: line 1: unexpected string in "aliases"`)
	}
}

func TestMissingEcosystemIsNoCleanBill(t *testing.T) {
	config := configFor(t, t.TempDir())
	write(t, config.Source, "A.json", osv("A", "introduced 5").json())
	db, sink := open(t, config)
	match(t, db, demo, pkg(langtest.NPM, "left-pad", "1.0.0"))
	if got := db.Uncovered(); !slices.Equal(got, []vuln.Ecosystem{langtest.NPM}) {
		t.Errorf("Uncovered is %q", got)
	}
	sink.expect(t, "no npm advisories")
	statuses, err := db.Update(t.Context(), nil)
	if err != nil || len(statuses) != 1 || statuses[0].Name != "PyPI" || statuses[0].Records != 1 {
		t.Errorf("Update gave %+v, %v", statuses, err)
	}
	_, err = db.Update(t.Context(), []vuln.Ecosystem{langtest.NPM})
	expectError(t, err, "npm", "no advisories")
}

func TestBadSources(t *testing.T) {
	dir := t.TempDir()
	for source, want := range map[string]string{
		filepath.Join(dir, "absent"):    "absent does not exist",
		write(t, dir, "file", nil):      "is not a folder",
		"ftp://user:secret@127.0.0.1/x": "ftp://127.0.0.1/x is not a valid",
	} {
		_, err := Open(configFor(t, source))
		expectError(t, err, want)
	}

	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "A.json", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	must(t, err)
	must(t, archive.Close())
	for want, data := range map[string][]byte{"expands past its limit": bomb.Bytes(), "is corrupt": []byte("no zip")} {
		write(t, dir, "PyPI/all.zip", data)
		db, _ := open(t, configFor(t, dir))
		_, err := db.Match(t.Context(), []vuln.Package{demo})
		expectError(t, err, "all.zip", want)
	}
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":        func([]byte) []byte { return nil },
		"truncated":      func(data []byte) []byte { return data[:len(data)/2] },
		"overwritten":    func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) },
		"tables zeroed":  func(data []byte) []byte { clear(data[8192:]); return data },
		"another format": func(data []byte) []byte { return bytes.Replace(data, []byte(`"Format":`), []byte(`"Formal":`), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			config := configFor(t, t.TempDir())
			write(t, config.Source, "A.json", osv("A", "introduced 0, fixed 2").json())
			db, _ := open(t, config)
			expect(t, db, demo, "A>2")
			must(t, db.Close())
			path := db.pathOf(db.osvSource(langtest.PyPI))
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, damage(data), 0o644))
			db, _ = open(t, config)
			expect(t, db, demo, "A>2")
		})
	}
}

func TestOldSnapshotIsStale(t *testing.T) {
	config := configFor(t, t.TempDir())
	write(t, config.Source, "PyPI/all.zip", zipOf(osv("A", "introduced 0"), osv("B", "introduced 5").with("modified", "2999-01-01T00:00:00Z")))
	db, sink := open(t, config)
	db.now = func() time.Time { return parseTime("2024-03-01") }
	expect(t, db, demo, "A>")
	sink.expect(t, "stale: PyPI (60 days old)")
}
