package inventory_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"salve/internal/inventory"
	"salve/internal/lang/python/pypi"
	"salve/internal/vuln"
)

// TestProjects runs the archives in testdata. A file named "== title" starts a
// project, and holds all that its inventory must list:
//
//	name version file [dev] [resolved] [unmanaged] [unpublished]
//	? [name] file [fault] [dev]: part of the reason
//	range name specifier version
//
// Its other lines are settings: "index a 1|b, b 2" and "resolution lowest". A file
// named "a.jar!member" is packed into a.jar, and one that holds "-> target" is a link.
func TestProjects(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for rest := archive.Files; len(rest) > 0; {
			end := 1 + slices.IndexFunc(append(slices.Clone(rest[1:]), txtar.File{Name: "=="}), func(f txtar.File) bool { return strings.HasPrefix(f.Name, "==") })
			for _, windows := range []bool{false, true} {
				t.Run(fmt.Sprint(filepath.Base(name), rest[0].Name[2:], "/windows=", windows), func(t *testing.T) {
					checkProject(t, string(rest[0].Data), writeProject(t, rest[1:end], windows))
				})
			}
			rest = rest[end:]
		}
	}
}

// writeProject saves the files, as Windows tools do if asked to.
func writeProject(t *testing.T, entries []txtar.File, windows bool) string {
	plain, packed, links := files{}, map[string][]txtar.File{}, map[string]string{}
	for _, entry := range entries {
		name, text := "project/"+entry.Name, string(entry.Data)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			links[name] = strings.TrimSpace(target)
		} else if archive, member, isMember := strings.Cut(name, "!"); isMember {
			packed[archive] = append(packed[archive], txtar.File{Name: member, Data: entry.Data})
		} else if plain[name] = text; windows {
			plain[name] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
		}
	}
	for name, members := range packed {
		plain[name] = string(pack(t, name, members))
	}
	dir := plain.write(t)
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	return filepath.Join(dir, "project")
}

func pack(t *testing.T, name string, members []txtar.File) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	zipped, tarred, isTar := zip.NewWriter(&out), tar.NewWriter(compressed), strings.HasSuffix(name, "gz")
	for _, member := range members {
		if inner, rest, nested := strings.Cut(member.Name, "!"); nested {
			member = txtar.File{Name: inner, Data: pack(t, inner, []txtar.File{{Name: rest, Data: member.Data}})}
		}
		var into io.Writer = tarred
		var err error
		if isTar {
			err = tarred.WriteHeader(&tar.Header{Name: member.Name, Size: int64(len(member.Data))})
		} else {
			into, err = zipped.Create(member.Name)
		}
		if err == nil {
			_, err = into.Write(member.Data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	closeAll := zipped.Close
	if isTar {
		closeAll = func() error { return errors.Join(tarred.Close(), compressed.Close()) }
	}
	if err := closeAll(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func checkProject(t *testing.T, spec, dir string) {
	o := options{Dir: dir, MayBeEmpty: true}
	var want []string
	for line := range strings.Lines(spec) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "":
		case "index":
			o.Resolver = localIndex(t, strings.Split(rest, ", ")...)
		case "resolution":
			o.Resolution = pypi.Resolution(rest)
		default:
			want = append(want, strings.TrimSpace(line))
		}
	}
	inv := scan(t, o)
	flag := func(set bool, word string) string { return map[bool]string{true: " " + word}[set] }
	var got []string
	for _, p := range inv.Packages() {
		got = append(got, p.Name+" "+p.Version+" "+p.File+flag(p.Dev, "dev")+flag(p.Resolved, "resolved")+flag(p.Unmanaged != "", "unmanaged")+flag(p.Unpublished, "unpublished"))
		// Past the first, a line must be the one that names the package or its version.
		text, _ := inv.Tree.Text(p.File, inventory.MaxFileSize)
		if lines := strings.Split(strings.ToLower(string(text)), "\n"); p.Line < 1 || p.Line > len(lines) ||
			p.Line > 1 && len(p.Via) == 0 && !strings.Contains(lines[p.Line-1], p.Name) && !strings.Contains(lines[p.Line-1], p.Version[:min(3, len(p.Version))]) {
			t.Errorf("%s is placed at %s:%d", p.Name, p.File, p.Line)
		}
	}
	for _, u := range inv.Unchecked {
		// Every Dockerfile has an image, which only one project is about.
		if strings.Contains(u.Why, "container images") && !strings.Contains(spec, "container images") {
			continue
		}
		start := "?" + flag(u.Name != "", u.Name) + " " + u.File + flag(u.Fault, "fault") + flag(u.Dev, "dev") + ": "
		line := start + u.Why
		if at := slices.IndexFunc(want, func(w string) bool { return strings.HasPrefix(w, start) && strings.Contains(u.Why, w[len(start):]) }); at >= 0 {
			line = want[at]
		}
		got = append(got, line)
	}
	for _, r := range inv.Ranges {
		got = append(got, "range "+r.Name+" "+r.Specifier+" "+r.Version)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestModulesOfAGoProgram(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	packages := scan(t, options{Dir: files{"bin/tool": string(program)}.write(t)}).Packages()
	if !slices.ContainsFunc(packages, func(p vuln.Package) bool { return p.Name == "stdlib" && p.File == "bin/tool" && p.Unmanaged != "" }) {
		t.Errorf("got %v", packages)
	}
	if own := scan(t, options{Dir: files{"bin/tool": string(program), "go.mod": "module salve\n"}.write(t)}).Packages(); len(own) > 0 {
		t.Errorf("the project's own program gave %v", own)
	}
}
