package program

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/textfile"
)

// MaxPickleSize is the size of the largest pickle that is searched for names.
const MaxPickleSize = 256 << 20

// MayBePickle reports whether a file is named as pickles are.
func MayBePickle(file string) bool {
	return slices.Contains([]string{".pkl", ".pickle", ".pck", ".p", ".dat", ".joblib", ".sav"}, strings.ToLower(path.Ext(file)))
}

// PickleNames returns the "module.name" paths that loading a pickle imports. It
// goes by how they are spelled, and does not run the pickle's program.
func PickleNames(data []byte) []string {
	if len(data) == 0 || !bytes.ContainsAny(data[:1], "\x80(c]}") && data[0] != 0x80 {
		return nil
	}
	found := map[string]bool{}
	// Up to protocol 3, a class is "cmodule\nname\n". From 4 it is two short
	// strings, of which the module may be a reference to an earlier one.
	module := ""
	for i := 0; i < len(data)-2; i++ {
		switch data[i] {
		case 'c':
			first := nameAt(data[i+1:])
			if rest := data[i+1+len(first):]; len(first) > 0 && len(rest) > 0 && rest[0] == '\n' {
				if second := nameAt(rest[1:]); len(second) > 0 {
					found[string(first)+"."+string(second)] = true
				}
			}
			i += len(first)
		case 0x8c:
			text := nameAt(data[i+2 : min(len(data), i+2+int(data[i+1]))])
			end := i + 2 + len(text)
			if len(text) == 0 || len(text) != int(data[i+1]) {
				continue
			}
			if bytes.HasPrefix(data[end:], []byte("\x94\x93")) {
				found[module+"."+string(text)] = true
			}
			module, i = string(text), end-1
		}
	}
	var names []string
	for name := range found {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func nameAt(data []byte) []byte {
	n := 0
	for n < len(data) && isNameByte[data[n]] {
		n++
	}
	return data[:n]
}

// PickleNames returns the paths that a dependency's own pickles import.
func (o *Owner) PickleNames() []string {
	var names []string
	for _, file := range o.Dist.Files {
		if MayBePickle(file) {
			data, _ := textfile.ReadBytes(filepath.Join(o.Root, filepath.FromSlash(file)), MaxPickleSize) // it cannot be loaded either
			names = append(names, PickleNames(data)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
