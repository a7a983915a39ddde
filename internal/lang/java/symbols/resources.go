package symbols

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	nativeLibrary = regexp.MustCompile(`(?i)\.(so(\.\d+)*|dll|dylib|jnilib|exe)$`)
	// packaging matches what describes, signs or indexes the jar itself, and what only tools read.
	packaging = regexp.MustCompile(`^META-INF/(MANIFEST\.MF|INDEX\.LIST|[^/]+\.(SF|RSA|DSA|EC|kotlin_module)|(maven|sbom|proguard|native-image|licenses?)/.*|[\w-]*spring-configuration-metadata\.json)$` +
		`|(^|/)(module-info\.class|package\.html|OSGI-INF/MANIFEST\.MF)$`)
	prose = regexp.MustCompile(`^(?i:(.*[-_.])?(licen[cs]es?|notices?|copying|copyright|readme|changelog|changes|authors|release-?notes|third-?party)([-_.].*)?\.(txt|md|html))$` +
		`|^(.*[-_.])?(LICEN[CS]E|NOTICE|COPYING|COPYRIGHT|README|AUTHORS|DEPENDENCIES)([-_.][^.]*)?$`)
	stamp = regexp.MustCompile(`(?i)^([\w.-]*[-_.])?(version|build|build-?info|git|ServerInfo)(\.properties|\.txt)$|^VERSION$`)

	messages   = regexp.MustCompile(`(?i)(messages?|localstrings|localization)\.properties$`)
	translated = regexp.MustCompile(`_(ar|cs|da|de|en|es|fa|fr|hu|it|ja|ko|nl|pl|pt|ro|ru|sk|sv|tr|uk|zh)(_[A-Za-z]+)?\.properties$`)
	localeMark = regexp.MustCompile(`_[a-z]{2}(_[A-Za-z]+)?\.properties$`)
)

// isInert reports whether a member's name shows that no fix is in it.
func isInert(name string) bool {
	return packaging.MatchString(name) || prose.MatchString(path.Base(name)) || stamp.MatchString(path.Base(name))
}

// messageBundles returns the properties files that hold text for people: those that are named so, and those that have translations.
func messageBundles(members []string) map[string]bool {
	bases, bundles := map[string]bool{}, map[string]bool{}
	for _, name := range members {
		if translated.MatchString(name) || messages.MatchString(name) {
			bases[translated.ReplaceAllString(name, ".properties")] = true
		}
	}
	for _, name := range members {
		if bases[name] || bases[localeMark.ReplaceAllString(name, ".properties")] {
			bundles[name] = true
		}
	}
	return bundles
}

// isRestamped reports whether a resource differs only as it would after any build: in the
// release's version, in its line ends, or in the comments and the order of properties.
func isRestamped(name string, was, now []byte, before, after string) bool {
	if bytes.IndexByte(was, 0) >= 0 {
		return false
	}
	return slices.EqualFunc(linesOf(name, was), linesOf(name, now), func(old, recent string) bool {
		// A short version, such as "1.1", may as well be a protocol's or a limit.
		return old == recent || strings.Count(before, ".") > 1 && strings.ReplaceAll(old, before, after) == recent
	})
}

func linesOf(name string, data []byte) []string {
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	lines := strings.Split(text, "\n")
	if path.Ext(name) != ".properties" || strings.Contains(text, "\\\n") {
		return lines
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })
	key := func(line string) string {
		line = strings.TrimSpace(line)
		return line[:strings.IndexAny(line+"=", "=: \t")]
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(key(a), key(b)) })
	return lines
}
