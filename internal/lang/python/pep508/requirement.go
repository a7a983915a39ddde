// Package pep508 reads Python requirements (PEP 508), with their version
// specifiers (PEP 440) and environment markers.
package pep508

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"salve/internal/lists"
)

// MaxLength is the size in bytes of the longest requirement that Parse reads.
const MaxLength = 16 << 10

// A Requirement asks for a package by version or by URL.
type Requirement struct {
	// Name and Extras are normalised. Extras are sorted.
	Name   string
	Extras []string
	// Specifier is a comma-separated list of clauses, without spaces.
	Specifier string
	Marker    string
	URL       string
}

var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?`)
})

// ValidName reports whether name can be a package's or an extra's name.
func ValidName(name string) bool {
	return name != "" && namePattern().FindString(name) == name
}

// Parse reads one requirement, such as `name[extra]>=1,<2; os_name=="posix"`
// or `name @ URL`. Its errors never quote a URL, which may hold credentials.
func Parse(text string) (Requirement, error) {
	if len(text) > MaxLength {
		return Requirement{}, fmt.Errorf("the requirement has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	text = strings.TrimSpace(text)
	name := namePattern().FindString(text)
	if name == "" {
		return Requirement{}, fmt.Errorf("expected a package name, found %s", excerpt(text))
	}
	r := Requirement{Name: Normalize(name)}
	rest, err := r.readExtras(strings.TrimSpace(text[len(name):]))
	if err != nil {
		return Requirement{}, err
	}
	if url, ok := strings.CutPrefix(rest, "@"); ok {
		r.URL, r.Marker = splitURL(url)
		if !strings.ContainsAny(r.URL, ":/.$") || r.URL[0] == ';' {
			return Requirement{}, fmt.Errorf("expected a URL after %q", name+" @")
		}
	} else {
		rest, r.Marker, _ = strings.Cut(rest, ";")
		rest = strings.TrimSpace(rest)
		if strings.HasPrefix(rest, "(") && strings.HasSuffix(rest, ")") {
			rest = rest[1 : len(rest)-1]
		}
		specifier, err := ParseSpecifier(rest)
		if err != nil {
			return Requirement{}, err
		}
		r.Specifier = specifier.String()
	}
	r.Marker = strings.TrimSpace(r.Marker)
	if _, err := parseMarker(r.Marker); err != nil {
		return Requirement{}, err
	}
	return r, nil
}

// readExtras reads a leading "[a, b]", if there is one, and returns the rest.
func (r *Requirement) readExtras(text string) (string, error) {
	if !strings.HasPrefix(text, "[") {
		return text, nil
	}
	list, rest, closed := strings.Cut(text[1:], "]")
	if !closed {
		return "", fmt.Errorf("the extras of %s lack their closing bracket", r.Name)
	}
	for extra := range strings.SplitSeq(list, ",") {
		if extra = strings.TrimSpace(extra); extra == "" {
			continue
		}
		if !ValidName(extra) {
			return "", fmt.Errorf("expected the name of an extra, found %s", excerpt(extra))
		}
		r.Extras = append(r.Extras, Normalize(extra))
	}
	r.Extras = lists.Set(r.Extras)
	return strings.TrimSpace(rest), nil
}

// splitURL cuts at the first semicolon beside a space; others are the URL's.
func splitURL(text string) (url, marker string) {
	for i := range len(text) {
		if text[i] == ';' && (i > 0 && unicode.IsSpace(rune(text[i-1])) || i+1 < len(text) && unicode.IsSpace(rune(text[i+1]))) {
			return strings.TrimSpace(text[:i]), text[i+1:]
		}
	}
	return strings.TrimSpace(text), ""
}

// excerpt quotes the start of bad input for a message.
func excerpt(text string) string {
	switch {
	case text == "":
		return "nothing"
	case strings.Contains(text, "://"), strings.Contains(text, "@"):
		return "a URL"
	}
	return fmt.Sprintf("%.40q", text)
}

// String returns the requirement in a form that Parse reads back.
func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	text += r.Specifier
	if r.URL != "" {
		text += " @ " + r.URL
	}
	if r.Marker != "" {
		text += " ; " + r.Marker
	}
	return text
}

// Pin returns the one version that r asks for: == without a wildcard, or ===.
func (r Requirement) Pin() (version string, ok bool) {
	specifier, _ := ParseSpecifier(r.Specifier)
	return specifier.Pin()
}

// Allows reports whether version satisfies r's specifier. Whether to take a
// pre-release is the installer's choice, so those in range are allowed.
func (r Requirement) Allows(version string) bool {
	specifier, err := ParseSpecifier(r.Specifier)
	if err != nil {
		return false
	}
	v, err := ParseVersion(version)
	if err != nil {
		return specifier.allowsLegacy(version)
	}
	return specifier.Allows(v)
}

// NeedsExtra reports whether r's marker asks for an extra that is not among
// extras: on no platform would it hold with these alone.
func (r Requirement) NeedsExtra(extras []string) bool {
	return strings.Contains(r.Marker, "extra") && !r.Applies(nil, extras)
}

// Applies reports whether r's marker can hold in env, for a parent installed
// with extras. What env leaves out could be anything, and a marker that cannot
// be read applies, so that doubt never drops a dependency.
func (r Requirement) Applies(env Environment, extras []string) bool {
	m, err := parseMarker(r.Marker)
	if err != nil || m == nil {
		return true
	}
	return m.holds(env, "") || slices.ContainsFunc(extras, func(extra string) bool { return m.holds(env, extra) })
}
