package scratch

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
	"unique"

	"github.com/aymanbagabas/go-udiff"

	"salve/internal/secret"
	"salve/internal/textfile"
)

// A State is the content of the dependency files at one moment, by their
// slash-separated paths in the project. States share what they have in common.
type State map[string]unique.Handle[string]

// Equal reports whether both hold the same files with the same bytes.
func (s State) Equal(other State) bool { return maps.Equal(s, other) }

// Digest identifies the files and their bytes.
func (s State) Digest() string {
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(digest, "%q %d\n%s", name, len(s[name].Value()), s[name].Value())
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// With returns the state that the changes lead to.
func (s State) With(changes []Change) State {
	next := maps.Clone(s)
	for _, c := range changes {
		if delete(next, c.Path); c.After != nil {
			next[c.Path] = unique.Make(string(c.After))
		}
	}
	return next
}

// A Change is one file's bytes before and after. Nil stands for no file.
type Change struct {
	Path   string `json:"path"`
	Before []byte `json:"before"`
	After  []byte `json:"after"`
}

// Changes returns what leads from s to next, sorted by path.
func (s State) Changes(next State) []Change {
	all := maps.Clone(s)
	maps.Copy(all, next)
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if s[name] != next[name] {
			changes = append(changes, Change{name, s.content(name), next.content(name)})
		}
	}
	return changes
}

func (s State) content(name string) []byte {
	if text, ok := s[name]; ok {
		return append([]byte{}, text.Value()...)
	}
	return nil
}

// Join returns the changes that do what the given ones do in their order.
func Join(changes []Change) []Change {
	return State{}.With(Reverse(changes)).Changes(State{}.With(changes))
}

// Reverse returns the changes that undo these.
func Reverse(changes []Change) []Change {
	reversed := make([]Change, len(changes))
	for i, c := range changes {
		reversed[len(changes)-1-i] = Change{c.Path, c.After, c.Before}
	}
	return reversed
}

// Diff returns the changes as a unified diff. `git apply` takes it, unless a
// file is not in UTF-8: that one is shown decoded. Nor does it take a hunk in which
// a secret was masked.
func Diff(changes []Change, secrets *secret.Masker) string {
	var diff strings.Builder
	for _, c := range changes {
		label := func(side string, content []byte) string {
			if content == nil {
				return "/dev/null"
			}
			return side + c.Path
		}
		before, after := readable(c.Before), readable(c.After)
		if strings.ContainsRune(before+after, 0) {
			fmt.Fprintf(&diff, "Binary files %s and %s differ\n", label("a/", c.Before), label("b/", c.After))
			continue
		}
		mask := secrets.Settings
		if strings.Contains("/"+c.Path, "/vendor/") {
			mask = secrets.Known // it is published code, and full of look-alikes
		}
		diff.WriteString(udiff.Unified(label("a/", c.Before), label("b/", c.After), mask(before), mask(after)))
	}
	return diff.String()
}

func readable(data []byte) string {
	if utf8.Valid(data) && !slices.Contains(data, 0) {
		return string(data)
	}
	return string(textfile.Decode(data))
}
