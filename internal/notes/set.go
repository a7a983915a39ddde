package notes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// maxFileSize leaves room for some ten thousand notes in one file.
const maxFileSize = 16 << 20

// A Set is the notes in force. It is read-only, and so safe for concurrent use:
// callers must not change the slices inside the notes that it hands out.
type Set struct {
	// builtIn has keys with no id.
	builtIn map[key]func() []Note
	users   map[key]entry
}

// A key names what a note is about, in the spelling under which it is compared.
type key struct {
	ecosystem vuln.Ecosystem
	name, id  string
}

func keyOf(ecosystem vuln.Ecosystem, name, id string) key {
	return key{ecosystem, ecosystem.Normalize(name), strings.ToUpper(id)}
}

func (n Note) key() key { return keyOf(n.Ecosystem, n.Package, n.CVE) }

type entry struct {
	note Note
	// rank is 0 for a built-in note, and rises with each user's file.
	rank int
}

// Load returns the built-in notes and those in files. For the same flaw and
// package, a file's note replaces the built-in one and any earlier file's.
func Load(dialects Dialects, files ...string) (*Set, error) {
	set := &Set{builtIn: dialects.builtInReaders(), users: map[key]entry{}}
	for i, path := range files {
		notes, err := dialects.readFile(path)
		if err != nil {
			return nil, err
		}
		for _, note := range notes {
			set.users[note.key()] = entry{note: note, rank: i + 1}
		}
	}
	return set, nil
}

func (d Dialects) readFile(path string) ([]Note, error) {
	text, err := textfile.ReadStored(path, maxFileSize)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w; split the notes into several files", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give --notes a readable file with one JSON note on each line", path, status.Cause(err))
	}
	return d.parse(path, text)
}

func (s *Set) lookUp(k key) (entry, bool) {
	if found, ok := s.users[k]; ok {
		return found, true
	}
	if read, ok := s.builtIn[key{ecosystem: k.ecosystem, name: k.name}]; ok {
		for _, note := range read() {
			if note.key() == k {
				return entry{note: note}, true
			}
		}
	}
	return entry{}, false
}

// For returns the note on an advisory in a package, under any of its ids. Where
// the advisory's ids lead to several notes of equal standing, the result covers
// them all.
func (s *Set) For(pkg vuln.Package, adv vuln.Advisory) (Note, bool) {
	var best []Note
	bestRank := 0
	seen := map[key]bool{}
	for _, id := range adv.IDs() {
		k := keyOf(pkg.Ecosystem, pkg.Name, id)
		found, ok := s.lookUp(k)
		if !ok || seen[k] || found.rank < bestRank {
			continue
		}
		seen[k] = true
		if found.rank > bestRank {
			best, bestRank = nil, found.rank
		}
		best = append(best, found.note)
	}
	if len(best) == 0 {
		return Note{}, false
	}
	note := best[0]
	for _, other := range best[1:] {
		note = join(note, other)
	}
	return note, true
}

// Find returns the notes filed under id, in any letter case, in the order of
// [Set.All]. It knows no aliases.
func (s *Set) Find(id string) []Note {
	id = strings.TrimSpace(id)
	return slices.DeleteFunc(s.All(), func(note Note) bool { return !strings.EqualFold(note.CVE, id) })
}

// All returns every note, by ecosystem, package and id.
func (s *Set) All() []Note { return s.In("") }

// In is like [Set.All] for one ecosystem, and reads no notes of another. The empty one stands for all.
func (s *Set) In(ecosystem vuln.Ecosystem) []Note {
	byKey := map[key]Note{}
	for k, read := range s.builtIn {
		if ecosystem != "" && k.ecosystem != ecosystem {
			continue
		}
		for _, note := range read() {
			byKey[note.key()] = note
		}
	}
	for k, user := range s.users {
		if ecosystem == "" || k.ecosystem == ecosystem {
			byKey[k] = user.note
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Package, b.Package), cmp.Compare(a.CVE, b.CVE))
	})
}
