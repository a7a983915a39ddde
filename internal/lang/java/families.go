package java

import (
	"archive/zip"
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/usage"
	"salve/internal/source"
)

//go:embed families.txt
var families string

// jarName captures the artifact and the version of a jar that has its repository's name.
var jarName = regexp.MustCompile(`^(.+?)-(\d+(?:\.\w+)+(?:-(?i:rc|m|alpha|beta|snapshot)[\w.-]*)?)\.jar$`)

// recognize returns the coordinates of a well-known jar, by its name and a folder in it. No
// repository is asked, since that would tell it the names of private jars.
func recognize(archive *zip.Reader, file string) (name, version string, known bool) {
	match := jarName.FindStringSubmatch(path.Base(file))
	if match == nil {
		return "", "", false
	}
	for line := range strings.Lines(families) {
		words := strings.Fields(line)
		if words[0] == "#" || !source.Match(words[0], match[1]) {
			continue
		}
		if holds, _ := usage.InRange(match[2], strings.Join(words[3:], " ")); holds &&
			slices.ContainsFunc(archive.File, func(member *zip.File) bool { return strings.HasPrefix(member.Name, words[2]) }) {
			return words[1] + ":" + match[1], match[2], true
		}
	}
	return "", "", false
}
