package python_test

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"salve/internal/lang/python/program"
)

// A layout is the folder that a case was written to.
type layout string

func (l layout) path(parts ...string) string {
	return filepath.Join(append([]string{string(l)}, parts...)...)
}

func layOut(t *testing.T, c testCase) layout {
	l := layout(t.TempDir())
	for _, dir := range []string{"project", "site-packages", "wheels"} {
		must(t, os.Mkdir(l.path(dir), 0o750))
	}
	dists := map[string]map[string]string{}
	// In order, so that a case's "FILE | FILTER" replaces a shared FILE.
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		text := c.files[name]
		parts := strings.SplitN(name, "/", 3)
		if parts[0] != "site" && parts[0] != "wheels" {
			writeSection(t, l.path("project"), name, text)
			continue
		}
		folder := parts[0] + "/" + parts[1]
		if dists[folder] == nil {
			dists[folder] = map[string]string{}
		}
		dists[folder][parts[2]] = text
	}
	var pins string
	for _, folder := range slices.Sorted(maps.Keys(dists)) {
		place, dist, _ := strings.Cut(folder, "/")
		name, version, _ := strings.Cut(dist, "@")
		version = cmp.Or(version, "1.0")
		files := withMetadata(name, version, dists[folder])
		if place == "wheels" {
			writeWheel(t, l.path("wheels", name+"-"+version+"-py3-none-any.whl"), files)
			continue
		}
		pins += name + "==" + version + "\n"
		for _, file := range slices.Sorted(maps.Keys(files)) {
			writeSection(t, l.path("site-packages"), file, files[file])
		}
	}
	if _, given := c.files["requirements.txt"]; !given {
		writeSection(t, l.path("project"), "requirements.txt", pins)
	}
	return l
}

// withMetadata adds a dist-info folder, which takes in METADATA and entry_points.txt.
func withMetadata(name, version string, files map[string]string) map[string]string {
	info := strings.ReplaceAll(name, "-", "_") + "-" + version + ".dist-info/"
	files[info+"METADATA"] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, files["METADATA"])
	files[info+"entry_points.txt"] = files["entry_points.txt"]
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	delete(files, "METADATA")
	delete(files, "entry_points.txt")
	var record string
	for _, file := range slices.Sorted(maps.Keys(files)) {
		record += strings.Fields(file)[0] + ",,\n"
	}
	files[info+"RECORD"] = record
	return files
}

func writeWheel(t *testing.T, path string, files map[string]string) {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	file, err := os.Create(path)
	must(t, err)
	wheel := zip.NewWriter(file)
	must(t, wheel.AddFS(tree))
	must(t, wheel.Close())
	must(t, file.Close())
}

func writeSection(t *testing.T, dir, section, text string) {
	name, filter, _ := strings.Cut(section, " | ")
	name, target, isLink := strings.Cut(name, " -> ")
	path := filepath.Join(dir, filepath.FromSlash(name))
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	if isLink {
		if err := os.Symlink(filepath.FromSlash(target), path); err != nil {
			t.Skipf("links cannot be made here: %v", err)
		}
		return
	}
	must(t, os.WriteFile(path, []byte(text), 0o600))
	if filter != "" {
		must(t, filters[filter](path, text))
	}
}

// filters remake a file that was just written into what an archive cannot hold.
var filters = map[string]func(path, text string) error{
	"crlf":    func(path, text string) error { return rewrite(path, strings.ReplaceAll(text, "\n", "\r\n")) },
	"cr":      func(path, text string) error { return rewrite(path, strings.ReplaceAll(text, "\n", "\r")) },
	"huge":    func(path, _ string) error { return os.Truncate(path, program.MaxSourceSize+1) },
	"padded":  func(path, text string) error { return rewrite(path, text+strings.Repeat("\n", program.MaxTextSize)) },
	"deleted": func(path, _ string) error { return os.Remove(path) },
	"escaped": func(path, text string) error {
		text, err := strconv.Unquote(`"` + strings.NewReplacer("\n", `\n`, `"`, `\"`).Replace(text) + `"`)
		return cmp.Or(err, rewrite(path, text))
	},
	"utf16": func(path, text string) error {
		data, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
		return cmp.Or(err, rewrite(path, string(data)))
	},
	"cc": func(path, text string) error {
		cc := exec.Command("cc", "-shared", "-fPIC", "-x", "c", "-o", path, "-")
		cc.Stdin, cc.Stderr = strings.NewReader(text), os.Stderr
		return cc.Run()
	},
}

func rewrite(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }
