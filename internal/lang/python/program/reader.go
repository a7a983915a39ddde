package program

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"salve/internal/lang/python/summary"
	"salve/internal/textfile"
)

// Larger files are not read, and count as unread code.
const (
	MaxSourceSize = 32 << 20
	MaxNativeSize = 512 << 20
)

// Code is what a module's file holds. At most one of Summary and Text is set.
type Code struct {
	Summary *summary.Module
	// Text holds the names in a file that could not be summarised.
	Text *Text
	// Problem says why there is no summary.
	Problem string
	digest  string
}

// A Reader reads each file once, and can read ahead on every core.
type Reader struct {
	cache summary.Cache
	// files holds a func() *Code by absolute path, and asked those of them that this Reader was asked for.
	files   *sync.Map
	asked   sync.Map
	slots   chan struct{}
	pending sync.WaitGroup
}

// NewReader returns a Reader that keeps summaries in cache.
func NewReader(cache summary.Cache) *Reader {
	return &Reader{cache: cache, files: new(sync.Map), slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Fork returns a Reader that shares r's files, and has [Reader.Digests] of its own.
func (r *Reader) Fork() *Reader { return &Reader{cache: r.cache, files: r.files, slots: r.slots} }

// Read returns the code of a module's source, or else of its compiled form.
func (r *Reader) Read(m *Module) *Code {
	read, _ := r.reading(m)
	return read()
}

// ReadAhead starts to read a module in the background.
func (r *Reader) ReadAhead(m *Module) {
	if read, started := r.reading(m); !started {
		r.pending.Go(func() {
			r.slots <- struct{}{}
			defer func() { <-r.slots }()
			read()
		})
	}
}

// Wait returns once nothing is being read in the background.
func (r *Reader) Wait() { r.pending.Wait() }

// Digests returns the SHA-256 of each file read so far, by path. That of a file which
// could not be read is empty.
func (r *Reader) Digests() map[string]string {
	digests := map[string]string{}
	for path, read := range r.asked.Range {
		digests[path.(string)] = read.(func() *Code)().digest
	}
	return digests
}

func (r *Reader) reading(m *Module) (read func() *Code, started bool) {
	if m.Inline != "" {
		return func() *Code { return r.inline(m) }, true
	}
	file, limit, load := m.File, int64(MaxSourceSize), r.source
	if file == "" {
		file, limit, load = m.Native, MaxNativeSize, native
	}
	if file == "" {
		return func() *Code {
			return &Code{Summary: &summary.Module{Funcs: []summary.Func{{Regs: int32(summary.FirstParam)}}}}
		}, true
	}
	path := filepath.Join(m.Owner.Root, filepath.FromSlash(file))
	known, started := r.files.LoadOrStore(path, sync.OnceValue(func() *Code {
		if dist := m.Owner.Dist; dist != nil && dist.Unread[file] != "" {
			return &Code{Problem: "was not downloaded"}
		}
		data, err := textfile.ReadBytes(path, limit)
		if err != nil {
			return unreadable(err)
		}
		code := load(path, data)
		code.digest = fmt.Sprintf("%x", sha256.Sum256(data))
		return code
	}))
	r.asked.LoadOrStore(path, known)
	return known.(func() *Code), started
}

func (r *Reader) source(path string, data []byte) *Code {
	if isObjectFile(data) { // a command that is shipped as a file may be compiled
		var found runs
		found.scan(data)
		slices.Sort(found.names)
		return &Code{Text: &Text{Names: slices.Compact(found.names)}, Problem: "is a compiled program"}
	}
	text, err := textfile.Text(data)
	if err != nil {
		return unreadable(err)
	}
	code := data
	switch {
	case strings.EqualFold(filepath.Ext(path), ".ipynb"):
		code, err = notebookCode(text)
	case strings.HasSuffix(path, ".pth"):
		code = startupCode(text)
	case bytes.IndexByte(data, 0) >= 0:
		code = text
	}
	var module *summary.Module
	if err == nil {
		module, err = r.cache.Summarize(code)
	}
	if err != nil {
		return &Code{Text: sourceText(bytes.ReplaceAll(text, []byte(`\n`), []byte(" "))), Problem: fmt.Sprintf("does not parse (%v)", err)}
	}
	return &Code{Summary: module}
}

func (r *Reader) inline(m *Module) *Code {
	if m.Opaque {
		return &Code{Text: sourceText([]byte(m.Inline)), Problem: "holds Python that cannot be parsed on its own"}
	}
	return r.source("", []byte(strings.Join(withoutMagics(strings.Split(m.Inline, "\n")), "\n")))
}

func unreadable(err error) *Code {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Code{Problem: fmt.Sprintf("could not be read (%v)", err)}
}

// IsStartupFile reports whether Python reads a dependency's file when it starts.
func IsStartupFile(file string) bool {
	return strings.HasSuffix(file, ".pth") && !strings.Contains(file, "/")
}

// pathFolders returns the folders that a dependency's .pth files put on the path,
// each with a slash at its end.
func (o *Owner) pathFolders() []string {
	var folders []string
	for _, file := range o.Dist.Files {
		if !IsStartupFile(file) {
			continue
		}
		// One that cannot be read is reported when it is run.
		text, _ := textfile.Read(filepath.Join(o.Root, file), MaxTextSize)
		for line := range strings.Lines(string(text)) {
			folders = append(folders, path.Clean(strings.ReplaceAll(strings.TrimSpace(line), `\`, "/"))+"/")
		}
	}
	return folders
}

// startupCode keeps the lines of a .pth file that Python runs when it starts.
func startupCode(text []byte) []byte {
	lines := bytes.Split(text, []byte("\n"))
	for i, line := range lines {
		if !bytes.HasPrefix(line, []byte("import ")) && !bytes.HasPrefix(line, []byte("import\t")) {
			lines[i] = nil
		}
	}
	return bytes.Join(lines, []byte("\n"))
}
