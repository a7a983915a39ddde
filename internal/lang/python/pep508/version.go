package pep508

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Version is a PEP 440 version. Numbers are kept as digits without leading
// zeros, so that none overflows; "" stands for a part that is absent.
type Version struct {
	text           string
	epoch          string
	release        []string
	phase          string // "a", "b" or "rc"
	pre, post, dev string
	local          []string
}

// publicVersion matches a version in lower case, up to its local part.
const publicVersion = `^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
	`(?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?` +
	`(?:[-_.]?(dev)[-_.]?(\d*))?`

var (
	versionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(publicVersion + `(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)
	})
	longestPublicVersion = sync.OnceValue(func() *regexp.Regexp {
		pattern := regexp.MustCompile(publicVersion)
		pattern.Longest()
		return pattern
	})
)

// ParseLegacyVersion is [ParseVersion], but what follows the valid start of an invalid
// version becomes its local part, so "2.0.0-final" sorts just above 2.0.0. Installers put
// such versions below all others, which would make a range that ends at one affect nothing.
func ParseLegacyVersion(text string) (Version, error) {
	if v, err := ParseVersion(text); err == nil {
		return v, nil
	}
	isLetter := func(r rune) bool { return 'a' <= r && r <= 'z' }
	text = strings.ToLower(text)
	public := longestPublicVersion().FindString(text)
	if strings.IndexFunc(text[len(public):], isLetter) == 0 {
		// The match ended inside a word, as at the "r" of "1.0-release".
		public = longestPublicVersion().FindString(strings.TrimRightFunc(public, isLetter))
	}
	local := strings.FieldsFunc(text[len(public):], func(r rune) bool { return !isLetter(r) && (r < '0' || r > '9') })
	return ParseVersion(strings.TrimSuffix(public+"+"+strings.Join(local, "."), "+"))
}

// ParseVersion reads a version in any spelling that PEP 440 accepts.
func ParseVersion(text string) (Version, error) {
	text = strings.TrimSpace(text)
	m := versionPattern().FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return Version{}, fmt.Errorf("expected a version, found %s", excerpt(text))
	}
	v := Version{text: text, epoch: number(m[1]), release: strings.Split(m[2], ".")}
	for i, part := range v.release {
		v.release[i] = number(part)
	}
	switch m[3] {
	case "":
	case "a", "alpha", "b", "beta":
		v.phase, v.pre = m[3][:1], number(m[4])
	default:
		v.phase, v.pre = "rc", number(m[4])
	}
	if m[5] != "" || m[6] != "" {
		v.post = number(m[5] + m[7])
	}
	if m[8] != "" {
		v.dev = number(m[9])
	}
	v.local = strings.FieldsFunc(m[10], func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	for i, part := range v.local {
		if isNumber(part) {
			v.local[i] = number(part)
		}
	}
	return v, nil
}

func number(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// String returns the version as it was written.
func (v Version) String() string { return v.text }

// Canonical returns a spelling that all equal versions share.
func (v Version) Canonical() string {
	release := v.release
	for len(release) > 1 && release[len(release)-1] == "0" {
		release = release[:len(release)-1]
	}
	text := strings.Join(release, ".") + v.phase + v.pre
	if v.epoch != "0" {
		text = v.epoch + "!" + text
	}
	if v.post != "" {
		text += ".post" + v.post
	}
	if v.dev != "" {
		text += ".dev" + v.dev
	}
	if len(v.local) > 0 {
		text += "+" + strings.Join(v.local, ".")
	}
	return text
}

// Prerelease reports whether v is an alpha, beta, candidate or dev release.
func (v Version) Prerelease() bool { return v.phase != "" || v.dev != "" }

// Segment returns the release's number at index i: 0 is the major version.
func (v Version) Segment(i int) int {
	n, _ := strconv.Atoi(v.segment(i)) // Saturates on overflow.
	return n
}

func (v Version) segment(i int) string {
	if i < len(v.release) {
		return v.release[i]
	}
	return "0"
}

// Compare returns -1, 0 or 1 as v is older than, equal to or newer than w.
func (v Version) Compare(w Version) int {
	return cmp.Or(v.comparePublic(w), slices.CompareFunc(v.local, w.local, compareLocal))
}

func (v Version) comparePublic(w Version) int {
	if order := v.compareRelease(w); order != 0 {
		return order
	}
	dev := compareNumbers(v.dev, w.dev)
	if v.dev == "" || w.dev == "" {
		dev = -dev // A dev release comes before the release itself.
	}
	return cmp.Or(strings.Compare(v.phaseKey(), w.phaseKey()), compareNumbers(v.pre, w.pre), compareNumbers(v.post, w.post), dev)
}

func (v Version) compareRelease(w Version) int {
	order := compareNumbers(v.epoch, w.epoch)
	for i := 0; order == 0 && i < max(len(v.release), len(w.release)); i++ {
		order = compareNumbers(v.segment(i), w.segment(i))
	}
	return order
}

// phaseKey sorts 1.dev0 before 1a0, and 1 after 1rc0.
func (v Version) phaseKey() string {
	if v.phase == "" && (v.post != "" || v.dev == "") {
		return "z"
	}
	return v.phase
}

func compareNumbers(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func compareLocal(a, b string) int {
	switch {
	case isNumber(a) && isNumber(b):
		return compareNumbers(a, b)
	case isNumber(a):
		return 1
	case isNumber(b):
		return -1
	}
	return strings.Compare(a, b)
}
