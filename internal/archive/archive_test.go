package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func file(name string, size int64) tar.Header {
	return tar.Header{Name: name, Size: size, Typeflag: tar.TypeReg}
}

func link(name, target string) tar.Header {
	return tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
}

func tarOf(members ...tar.Header) []byte {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	w := tar.NewWriter(packed)
	for _, member := range members {
		_ = w.WriteHeader(&member)
		_, _ = w.Write(make([]byte, member.Size))
	}
	_, _ = w.Close(), packed.Close()
	return data.Bytes()
}

func zipOf(members ...tar.Header) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, member := range members {
		header := &zip.FileHeader{Name: member.Name, Method: zip.Deflate}
		header.SetMode(member.FileInfo().Mode())
		body, _ := w.CreateHeader(header)
		_, _ = body.Write(append(make([]byte, member.Size), member.Linkname...))
	}
	_ = w.Close()
	return data.Bytes()
}

var small = Limits{Files: 8, Bytes: 1000, Ratio: 200, Depth: 3}

// unpack also checks that only plain files were written, and only in the folder.
func unpack(t *testing.T, data []byte, limits Limits) (Contents, error) {
	t.Helper()
	dir := t.TempDir()
	source, out := filepath.Join(dir, "archive"), filepath.Join(dir, "out")
	if err := os.WriteFile(source, data, 0o600); err != nil {
		t.Fatal(err)
	}
	contents, err := Unpack(t.Context(), source, out, limits)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if path != dir && path != source && (!strings.HasPrefix(path, out) || entry.Type()&^fs.ModeDir != 0) {
			t.Errorf("wrote %s", path)
		}
		return nil
	})
	return contents, err
}

func TestUnpack(t *testing.T) {
	for _, pack := range []func(...tar.Header) []byte{tarOf, zipOf} {
		contents, err := unpack(t, pack(
			file("./a/b", 3), file(`a\c`, 0), link("a/copy", "b"), link("up", ".."), file("up/x", 1),
			tar.Header{Name: "pipe", Typeflag: tar.TypeFifo}, link("self", "self"),
		), small)
		if got := fmt.Sprint(contents, err); got != "{[a/b a/c a/copy up/x] [pipe self up]} <nil>" {
			t.Error(got)
		}
		for want, archives := range map[error][][]tar.Header{
			ErrUnsafePath: {{file("../x", 0)}, {file("a/../../x", 0)}, {file(`..\x`, 0)}, {file("/x", 0)}, {file("C:/x", 0)}},
			ErrLimit: {
				{file("a", 600), file("b", 600)}, {file("a", 600), link("b", "a")}, {file("a/b/c/d", 0)},
				{file("1", 0), file("2", 0), file("3", 0), file("4", 0), file("5", 0), file("6", 0), file("7", 0), file("8", 0), file("9", 0)},
			},
		} {
			for _, members := range archives {
				if _, err := unpack(t, pack(members...), small); !errors.Is(err, want) {
					t.Errorf("%s: got %v, want %v", members[0].Name, err, want)
				}
			}
		}
		whole := pack(file("a", 900))
		if _, err := unpack(t, whole[:len(whole)/2], small); err == nil {
			t.Error("half an archive was accepted")
		}
	}
}

func TestExpansionIsRefusedFromTheHeader(t *testing.T) {
	var data bytes.Buffer
	bomb := file("a", 1<<30)
	_ = tar.NewWriter(&data).WriteHeader(&bomb)
	if _, err := unpack(t, data.Bytes(), DefaultLimits); !errors.Is(err, ErrLimit) {
		t.Error(err)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(zipOf(file("a/b", 3), link("c", "a/b")))
	f.Add(tarOf(file("a/b", 3), link("c", "..")))
	f.Fuzz(func(t *testing.T, data []byte) {
		contents, _ := unpack(t, data, small)
		for _, name := range contents.Files {
			if !filepath.IsLocal(name) {
				t.Errorf("listed %q", name)
			}
		}
	})
}
