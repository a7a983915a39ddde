package jar

import (
	"path"
	"regexp"
	"strings"

	"salve/internal/lists"
	"salve/internal/textfile"
)

// MaxResourceBytes is the size of the largest resource that is searched for names.
const MaxResourceBytes = 8 << 20

const (
	moduleInfo = "module-info.class"
	services   = "META-INF/services/"
)

// A Resource is a file on the class path that is no class.
type Resource struct {
	Path string
	// Words are its dotted names and identifiers, in order. They may name classes, packages and methods.
	Words []string
}

// neverLoads matches the files by which no running program loads code: media, documents, and what build tools and editors read.
var neverLoads = regexp.MustCompile(`(?i)\.(png|gif|jpe?g|svg|ico|webp|ttf|otf|woff2?|eot|css|scss|less|map|js|mjs|ts|md|adoc|pdf|java|kt|scala|proto|xsd|dtd|` +
	`so|dll|dylib|jnilib|gz|zip|bin|sf|rsa|dsa|pro|kotlin_module|kotlin_metadata|kotlin_builtins|knm|tasty|idx|lombok)$|` +
	`(^|/)(licen[cs]e|notice|readme|changes|changelog|dependencies|package|overview)([^/.]*|[^/]*\.(txt|html?))$|(^|/)(index\.list|manifest\.mf)$|` +
	`^META-INF/(maven|native-image|proguard|gradle|resources/webjars)/|-metadata\.(json|properties)$`)

// MayNameCode reports whether a resource is worth searching. A service's file is named after a type, and so may end in anything.
func MayNameCode(name string) bool {
	return strings.Contains(name, services) || !neverLoads.MatchString(name)
}

// continuation matches the end of a line of properties that goes on in the next.
var continuation = regexp.MustCompile(`\\\r?\n[ \t]*`)

// NewResource finds the words of a file, which may be binary.
func NewResource(name string, data []byte) Resource {
	text := string(data)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		text = string(textfile.Decode(data))
	}
	words := Words(text)
	if path.Ext(name) == ".properties" && continuation.MatchString(text) {
		words = append(words, Words(continuation.ReplaceAllString(text, ""))...)
	}
	if !IsKeyed(name) {
		words = lists.Distinct(words)
	}
	return Resource{name, lists.Map(words, strings.Clone)}
}

// IsKeyed reports whether a resource lists classes after the type that they serve as, so that the order of its words matters.
func IsKeyed(name string) bool { return strings.HasSuffix(name, ".factories") }

// Words returns the dotted names and the identifiers in a text.
func Words(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r != '.' && r != '$' && r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		if word = strings.Trim(word, "."); len(word) > 1 && len(word) < 256 && (word[0] > '9' || word[0] == '$' || strings.Count(word, ".") > 1) {
			words = append(words, word)
		}
	}
	return words
}
