package symbols

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/syntax"
	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
	"salve/internal/textfile"
)

// A pair is the last vulnerable release and the first fixed one, unpacked.
type pair struct{ before, after *pydist.Distribution }

// compare reads the files of two releases, and parses those that differ.
func (p pair) compare(ctx context.Context) (fixdiff.Difference, error) {
	var diff fixdiff.Difference
	var changed [][]Symbol
	files := lists.Set(p.before.Files, p.after.Files)
	for _, file := range files {
		role := roleOf(file)
		if role == roleNone || isGenerated(file, files) {
			continue
		}
		same, err := p.same(file)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return diff, fmt.Errorf("comparing %s: %w", file, err)
		}
		switch {
		case same:
		case role == roleNativeSource:
			diff.Native = append(diff.Native, file)
		case role == roleBinary:
			diff.Rebuilt = append(diff.Rebuilt, file)
		case role == roleData:
			diff.Data = append(diff.Data, file)
		default:
			symbols, err := p.compareFile(file)
			if err != nil {
				diff.Unparsed = append(diff.Unparsed, file)
			}
			changed = append(changed, symbols)
		}
	}
	diff.Changed = fixdiff.Join(changed...)
	diff.Native = lists.Set(diff.Native, p.replacedLibraries())
	scripts, err := p.changedScripts()
	diff.Data = lists.Set(diff.Data, scripts)
	return diff, err
}

func (p pair) compareFile(file string) ([]Symbol, error) {
	before, beforeErr := read(p.before, file)
	after, afterErr := read(p.after, file)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return compareModule(file, before, after)
}

// changedScripts names the commands, shipped as files, that differ.
func (p pair) changedScripts() (changed []string, err error) {
	for _, before := range p.before.Scripts {
		var after string
		for _, script := range p.after.Scripts {
			if filepath.Base(script) == filepath.Base(before) {
				after = script
			}
		}
		same, err := sameBytes(before, after)
		if err != nil {
			return nil, err
		}
		if !same {
			changed = append(changed, "bin/"+filepath.Base(before))
		}
	}
	return changed, nil
}

// hasNativeCode reports whether either release holds compiled code, or may once built.
func (p pair) hasNativeCode() bool {
	isBinary := func(file string) bool { return roleOf(file) == roleBinary }
	return p.before.Partial != "" || p.after.Partial != "" ||
		slices.ContainsFunc(p.before.Files, isBinary) || slices.ContainsFunc(p.after.Files, isBinary)
}

// replacedLibraries returns the other projects' libraries that the earlier wheel
// bundles and the later one does not. Their names hold a hash of their contents,
// and the package's own sources say nothing of them.
func (p pair) replacedLibraries() (replaced []string) {
	for _, file := range p.before.Files {
		dir := path.Dir(file)
		bundled := strings.HasSuffix(dir, ".libs") || strings.HasSuffix(dir, ".dylibs")
		if bundled && roleOf(file) == roleBinary && locate(p.after, file) == "" {
			replaced = append(replaced, file)
		}
	}
	return replaced
}

// isGenerated reports whether a file is Cython's output for one of the sorted files.
func isGenerated(file string, files []string) bool {
	ext := path.Ext(file)
	if ext != ".c" && ext != ".cpp" && ext != ".html" {
		return false
	}
	_, found := slices.BinarySearch(files, strings.TrimSuffix(file, ext)+".pyx")
	return found
}

// locate returns where a release's file is on disk, or "" if it has no such file.
func locate(release *pydist.Distribution, file string) string {
	if _, found := slices.BinarySearch(release.Files, file); !found {
		return ""
	}
	return filepath.Join(release.Root, filepath.FromSlash(file))
}

// read returns a release's Python file, which is empty if it has none.
func read(release *pydist.Distribution, file string) ([]byte, error) {
	if name := locate(release, file); name != "" {
		return textfile.ReadBytes(name, syntax.MaxSize)
	}
	return nil, nil
}

// sameBytes compares two files of any size. A name of "" is a missing file.
func sameBytes(a, b string) (bool, error) {
	if a == "" || b == "" {
		return false, nil
	}
	var files [2]*os.File
	var sizes [2]int64
	for i, name := range []string{a, b} {
		file, err := os.Open(name)
		if err != nil {
			return false, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return false, err
		}
		files[i], sizes[i] = file, info.Size()
	}
	if sizes[0] != sizes[1] {
		return false, nil
	}
	const chunk = 256 << 10
	buffer := make([]byte, 2*min(sizes[0], chunk))
	for left := sizes[0]; left > 0; left -= chunk {
		n := min(left, chunk)
		_, firstErr := io.ReadFull(files[0], buffer[:n])
		_, secondErr := io.ReadFull(files[1], buffer[n:2*n])
		if err := errors.Join(firstErr, secondErr); err != nil || !bytes.Equal(buffer[:n], buffer[n:2*n]) {
			return false, err
		}
	}
	return true, nil
}
